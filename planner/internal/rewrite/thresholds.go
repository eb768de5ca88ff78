package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// thresholds turns a join that only compares rows with the values of a single row
// into a semi join with those values. When they move, only the rows that they
// pass are touched.
func (r rewriter) thresholds(root *node) *node { return r.findThresholds(root, r.outputs) }

func (r rewriter) findThresholds(n *node, need logical.Set) *node {
	below := n.InputNeeds(need)
	n = n.MapInputs(func(input *node) *node { return r.findThresholds(input, below) })
	if !n.IsInner() || len(n.Conds) == 0 {
		return n
	}
	for _, side := range []int{1, 0} {
		rows, single := n.Inputs[1-side], n.Inputs[side]
		if single.AtMostOneRow() && !need.Meets(single.Outputs()) {
			if semi := r.threshold(rows, single, n.Conds); semi != nil {
				return semi
			}
		}
	}
	return n
}

func (r rewriter) threshold(rows, single *node, conds []*expr.Expr) *node {
	var compared []*expr.Expr
	for _, cond := range conds {
		if readsNone(rows.Outputs())(cond) && r.Maintained {
			single = logical.Where(single, cond)
			continue
		}
		side := comparedSide(cond, single.Outputs(), rows.Outputs())
		if side < 0 || !r.Maintained && !logical.IsMovable(cond.Args[side]) {
			return nil
		}
		var value []id
		single, value = r.Materialize(single, cond.Args[side])
		args := slices.Clone(cond.Args)
		args[side] = r.Ref(value[0])
		compared = append(compared, logical.WithArgs(cond, args))
	}
	return logical.NewJoin(plan.Semi, rows, single, compared...)
}

// comparedSide returns which operand of a comparison reads only own while the other reads only other, or -1.
func comparedSide(cond *expr.Expr, own, other logical.Set) int {
	if !logical.IsComparison(cond) || expr.IsVolatile(cond) {
		return -1
	}
	readsOnly := func(e *expr.Expr, columns logical.Set) bool {
		reads := logical.Reads(e)
		return !reads.IsEmpty() && reads.Within(columns)
	}
	for side := range cond.Args {
		if readsOnly(cond.Args[side], own) && readsOnly(cond.Args[1-side], other) {
			return side
		}
	}
	return -1
}
