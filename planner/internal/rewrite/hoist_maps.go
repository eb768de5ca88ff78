package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// hoistMaps computes columns above a join in place of below it, where that joins
// two groups of joins into one that can be ordered, keeps rows from an expression
// that can fail, or keeps the clock out of the join.
func (r rewriter) hoistMaps(root *node) *node { return root.Transform(hoistFromInputs) }

func hoistFromInputs(n *node) *node {
	if n.Op != logical.Join || n.Kind == plan.Full {
		return n
	}
	for side, input := range n.Inputs {
		if input.Op != logical.Map || side == 1 && (n.Kind != plan.Inner || isDimension(n)) || !worthHoisting(input) {
			continue
		}
		reads := logical.Reads(n.Conds...)
		var stay, rise node
		for i, e := range input.Exprs {
			to := &rise
			if expr.IsVolatile(e) || slices.Contains(n.Keys, input.Defines[i]) || reads.Has(input.Defines[i]) && !logical.IsMovable(e) {
				to = &stay
			}
			to.Defines, to.Exprs = append(to.Defines, input.Defines[i]), append(to.Exprs, e)
		}
		conds, ok := substituteAll(n.Conds, logical.Definitions(rise.Defines, rise.Exprs))
		if !ok || len(rise.Defines) == 0 {
			continue
		}
		inputs := slices.Clone(n.Inputs)
		inputs[side] = logical.Extend(input.Input(), stay.Defines, stay.Exprs)
		return logical.Extend(hoistFromInputs(withConds(n, conds, inputs...)), rise.Defines, rise.Exprs)
	}
	return n
}

func worthHoisting(n *node) bool {
	if n.Op != logical.Map {
		return n.Op == logical.Join
	}
	return n.AnyExpr(expr.CanFail) || n.AnyExpr(expr.ReadsClock) || worthHoisting(n.Input())
}
