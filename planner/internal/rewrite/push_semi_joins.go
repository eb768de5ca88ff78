package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

func isSemiJoin(n *node) bool { return n.Kind == plan.Semi || n.Kind == plan.Anti }

// pushSemiJoins moves each semi and anti join down to the input that it filters,
// but not below a join that drops most of those rows, unless it is a threshold.
func (r rewriter) pushSemiJoins(root *node) *node {
	return root.Transform(func(n *node) *node {
		if !isSemiJoin(n) || !logical.All(n.Conds, logical.IsMovable) {
			return n
		}
		reads := logical.Reads(n.Conds...).Intersect(n.Input().Outputs())
		if sunk := r.sink(n, n.Input(), reads); sunk != nil && !reads.IsEmpty() {
			return sunk
		}
		return n
	})
}

// sink returns into with semi applied below one of its joins, or nil if there is none that it can pass.
func (r rewriter) sink(semi, into *node, reads logical.Set) *node {
	sides := 1
	switch {
	case into.IsInner():
		sides = 2
	case into.Op == logical.Filter, into.Op == logical.Map:
	case into.Op != logical.Join || into.Kind == plan.Full || isDimension(into):
		return nil
	}
	for side, input := range into.Inputs[:sides] {
		if !reads.Within(input.Outputs()) {
			continue
		}
		if into.IsInner() && !semi.Inputs[1].AtMostOneRow() && 2*r.Rows(into) < r.Rows(input) {
			return nil
		}
		sunk := r.sink(semi, input, reads)
		if sunk == nil {
			// Passing only other filters gains nothing.
			if into.Op != logical.Join || !into.KeepsRight() {
				return nil
			}
			sunk = semi.With(input, semi.Inputs[1])
		}
		inputs := slices.Clone(into.Inputs)
		inputs[side] = sunk
		return into.With(inputs...)
	}
	return nil
}
