package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// fold evaluates constant expressions and puts conditions into their simplest form.
func (r rewriter) fold(root *node) *node {
	return root.Transform(func(n *node) *node {
		n = n.MapExprs(r.Fold)
		if len(n.Conds) == 0 {
			return n
		}
		if conds := simplified(n.Conds...); !slices.Equal(conds, n.Conds) {
			return withConds(n, conds, n.Inputs...)
		}
		return n
	})
}

// simplified returns conds as conjuncts that are as small as they can be.
func simplified(conds ...*expr.Expr) []*expr.Expr {
	var out []*expr.Expr
	for _, cond := range conds {
		for _, conjunct := range expr.Conjuncts(logical.AsCondition(cond)) {
			out = append(out, factorOr(conjunct))
		}
	}
	if slices.ContainsFunc(out, logical.IsNever) {
		return []*expr.Expr{expr.Bool(false)}
	}
	return logical.Conjuncts(out...)
}
