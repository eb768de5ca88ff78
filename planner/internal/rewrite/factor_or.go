package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// factorOr turns (a AND b) OR (a AND c) into a AND (b OR c), where a may be a join key.
func factorOr(cond *expr.Expr) *expr.Expr {
	if cond.Op != expr.OpOr {
		return cond
	}
	arms := logical.Each(cond.Args, expr.Conjuncts)
	in := func(list []*expr.Expr) func(*expr.Expr) bool {
		return func(e *expr.Expr) bool {
			return slices.ContainsFunc(list, func(other *expr.Expr) bool { return expr.Equal(e, other) })
		}
	}
	common, _ := logical.Partition(arms[0], logical.IsMovable)
	for _, arm := range arms[1:] {
		if common, _ = logical.Partition(common, in(arm)); len(common) == 0 {
			return cond
		}
	}
	rest := logical.Each(arms, func(arm []*expr.Expr) *expr.Expr {
		_, own := logical.Partition(arm, in(common))
		return expr.And(own...)
	})
	return expr.And(append(common, logical.AsCondition(expr.Or(rest...)))...)
}

// impliedOn returns a condition on columns alone that follows from an OR, or nil.
// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) implies a.x = 1 OR a.x = 3.
func impliedOn(cond *expr.Expr, columns logical.Set) *expr.Expr {
	if cond.Op != expr.OpOr || logical.Reads(cond).Within(columns) {
		return nil
	}
	var arms []*expr.Expr
	for _, arm := range cond.Args {
		own, _ := logical.Partition(expr.Conjuncts(arm), func(e *expr.Expr) bool {
			reads := logical.Reads(e)
			return !reads.IsEmpty() && reads.Within(columns) && logical.IsMovable(e) && !expr.ReadsClock(e)
		})
		if len(own) == 0 {
			return nil
		}
		arms = append(arms, expr.And(own...))
	}
	return expr.Or(arms...)
}
