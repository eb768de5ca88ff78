package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// extractKeys computes in a join's inputs the operands of the conditions that it
// can look rows up by, so that those compare bare columns: equalities or, if there
// are none, ranges.
func (r rewriter) extractKeys(root *node) *node {
	return root.Transform(func(n *node) *node {
		if n.Op != logical.Join || n.KeyConds != nil {
			return n
		}
		left, right := n.Inputs[0].Outputs(), n.Inputs[1].Outputs()
		isKey := func(cond *expr.Expr) bool {
			_, ok := logical.Across(cond, left, right)
			return ok && (!isDimension(n) || !expr.ReadsClock(cond))
		}
		isRange := func(cond *expr.Expr) bool { return cond.Name != "<>" && comparedSide(cond, left, right) >= 0 }

		// A single row is as quickly compared with each of the others, if that is done only once.
		needsKey := r.Maintained || !slices.ContainsFunc(n.Inputs, (*node).AtMostOneRow)
		chosen := usable(n.Conds, isKey, logical.IsMovable, needsKey)
		if len(chosen) == 0 && needsKey && !isDimension(n) {
			chosen = usable(n.Conds, isRange, isBand, r.Maintained && n.Inputs[1].AtMostOneRow())
		}
		for _, i := range chosen {
			n = r.overColumns(n, i)
		}
		return n
	})
}

// usable returns the positions of the conds that suit and are safe. If there
// are none and one is needed, it returns the first that suits.
func usable(conds []*expr.Expr, suits, isSafe func(*expr.Expr) bool, needed bool) []int {
	var positions []int
	for i, cond := range conds {
		if suits(cond) && isSafe(cond) {
			positions = append(positions, i)
		}
	}
	if first := slices.IndexFunc(conds, suits); len(positions) == 0 && first >= 0 && needed {
		return []int{first}
	}
	return positions
}

// isBand reports whether a comparison cannot fail but for an operand like x + 5 at the very end of its type's range.
func isBand(cond *expr.Expr) bool {
	isShift := func(e *expr.Expr) bool {
		return (logical.IsCall(e, "+") || logical.IsCall(e, "-")) && logical.All(e.Args, logical.IsMovable) &&
			slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return logical.Reads(arg).IsEmpty() })
	}
	return logical.IsMovable(cond) || logical.All(cond.Args, func(arg *expr.Expr) bool { return logical.IsMovable(arg) || isShift(arg) })
}

// overColumns makes the operands of one condition of a join columns of its inputs.
func (r rewriter) overColumns(join *node, position int) *node {
	inputs, conds := slices.Clone(join.Inputs), slices.Clone(join.Conds)
	args := logical.Each(conds[position].Args, func(arg *expr.Expr) *expr.Expr {
		side := 0
		if readsNone(inputs[0].Outputs())(arg) {
			side = 1
		}
		if !logical.IsMovable(arg) {
			guards, _ := logical.Partition(conds[:position], func(cond *expr.Expr) bool {
				return readsNone(inputs[1-side].Outputs())(cond) && !expr.IsVolatile(cond)
			})
			arg = logical.When(expr.And(guards...), arg)
		}
		var column []id
		inputs[side], column = r.Materialize(inputs[side], arg)
		return r.Ref(column[0])
	})
	conds[position] = logical.WithArgs(conds[position], args)
	return withConds(join, conds, inputs...)
}
