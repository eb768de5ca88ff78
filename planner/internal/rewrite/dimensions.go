package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// A dimension join's result depends on when it first sees a row. So no rule moves
// a join past it, or anything else that could hold a row back until a later time.

func isDimension(n *node) bool { return n.Dimension != nil }

// watchReadColumns leaves in each dimension join's Keys the identity and the columns
// that the query reads. Copies of one join keep the same, so that they rematch together.
func (r rewriter) watchReadColumns(root *node) *node {
	withKeys := func(keys func(*node) []id) *node {
		return root.Transform(func(n *node) *node {
			if isDimension(n) {
				n = n.Copy()
				n.Keys = keys(n)
			}
			return n
		})
	}
	var read logical.Set
	r.prune(withKeys(func(*node) []id { return nil })).Any(func(n *node) bool {
		read.Add(n.Defines...)
		return false
	})
	kept := map[*logical.Dimension]logical.Set{}
	root.Any(func(n *node) bool {
		for i, column := range n.Keys {
			if isDimension(n) && (i < n.Dimension.Identity || read.Has(column)) {
				kept[n.Dimension] = kept[n.Dimension].With(i)
			}
		}
		return false
	})
	return withKeys(func(n *node) []id { return vector.Pick(n.Keys, kept[n.Dimension].IDs()) })
}

// pushIntoDimensionJoin is push for a dimension join.
func (r rewriter) pushIntoDimensionJoin(n *node, conds []*expr.Expr) *node {
	left, right := n.Inputs[0], n.Inputs[1]
	toLeft, above := descend(conds, n.Kind == plan.Left, func(e *expr.Expr) (*expr.Expr, bool) {
		return e, logical.Reads(e).Within(left.Outputs()) && !expr.ReadsClock(e)
	})
	toRight, on := descend(n.Conds, false, avoiding(left.Outputs()))
	return logical.Where(withConds(n, slices.Clip(on), r.push(left, toLeft), r.push(right, toRight)), above...)
}
