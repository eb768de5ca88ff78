// Package rewrite turns a bound tree into an equivalent one that lowers to a good
// plan. Each rule has a file, and rules.go gives their order.
//
// A rule may keep rows from an expression that can fail, but never shows it more.
// There are three exceptions, without which a join would have to try every pair: a join key when
// there is no safer one, a bound like x + 5, and a one-row threshold in a maintained plan.
package rewrite

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

type (
	node = logical.Node
	id   = logical.ID
)

// rewriter holds what every rule may use.
type rewriter struct {
	*logical.Context
	// outputs are the columns wanted from the root.
	outputs logical.Set
	// eager lets a subquery compute, and fail on, rows that its correlation does not
	// select. A recursive term needs that, since its rows cannot be copied into a domain.
	eager bool
}

// Substituting copies an expression, which through nested subqueries could grow without bound.
const maxSubstituted = 200

// isSmall reports whether e is cheap enough to copy.
func isSmall(e *expr.Expr) bool {
	size := 0
	expr.Walk(e, func(*expr.Expr) bool {
		size++
		return size <= maxSubstituted
	})
	return size <= maxSubstituted
}

// substitute returns e with values in place of their columns, unless one of those
// is volatile or makes e large.
func substitute(e *expr.Expr, values map[id]*expr.Expr) (*expr.Expr, bool) {
	grows := false
	for _, column := range expr.Columns(e) {
		if value := values[column]; value != nil {
			if expr.IsVolatile(value) {
				return e, false
			}
			grows = grows || len(value.Args) > 0
		}
	}
	if replaced := logical.Replace(e, values); !grows || isSmall(replaced) {
		return replaced, true
	}
	return e, false
}

func substituteAll(exprs []*expr.Expr, values map[id]*expr.Expr) ([]*expr.Expr, bool) {
	out := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		var ok bool
		if out[i], ok = substitute(e, values); !ok {
			return nil, false
		}
	}
	return out, true
}

// withConds returns n with other conditions and inputs.
func withConds(n *node, conds []*expr.Expr, inputs ...*node) *node {
	n = n.Copy()
	n.Conds, n.Inputs = conds, inputs
	return n
}

// readsNone returns a test for expressions that read none of columns.
func readsNone(columns logical.Set) func(*expr.Expr) bool {
	return func(e *expr.Expr) bool { return !logical.Reads(e).Meets(columns) }
}
