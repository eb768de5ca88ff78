package lower

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

func (l lowerer) join(n *logical.Node, need logical.Set) lowered {
	below := need.Union(n.Reads())
	left, right := l.only(n.Inputs[0], below), l.only(n.Inputs[1], below)

	join := &plan.Join{Kind: n.Kind, Output: []int{}}
	var residual []*expr.Expr
	for _, cond := range n.Conds {
		key, ok := logical.Across(cond, n.Inputs[0].Outputs(), n.Inputs[1].Outputs())
		if !ok || key.Left.Op != expr.OpColumn || key.Right.Op != expr.OpColumn || n.KeyConds != nil && !slices.Contains(n.KeyConds, cond) {
			residual = append(residual, cond)
			continue
		}
		// Where one side has no NULL, the two kinds of equality are the same.
		nullsMatch := key.NullsMatch && !n.Inputs[0].NotNull().Has(key.Left.Index) && !n.Inputs[1].NotNull().Has(key.Right.Index)
		lowered := plan.JoinKey{Left: left.position(key.Left.Index), Right: right.position(key.Right.Index), NullsMatch: nullsMatch}
		if !slices.Contains(join.Keys, lowered) {
			join.Keys = append(join.Keys, lowered)
		}
	}
	available := slices.Concat(left.ids, right.ids)
	if len(residual) > 0 {
		join.Residual = l.expr(expr.And(residual...), newLayout(available))
	}
	if !n.KeepsRight() {
		available = slices.Concat(left.ids, n.Defines)
	}
	var ids []logical.ID
	for position, id := range available {
		if need.Has(id) {
			join.Output, ids = append(join.Output, position), append(ids, id)
		}
	}
	return l.finish(&plan.Node{Inputs: []*plan.Node{left.node, right.node}, Join: join}, n, ids)
}
