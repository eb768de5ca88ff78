package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

func isOuterJoin(n *node) bool { return n.Kind == plan.Left || n.Kind == plan.Full }

// simplifyOuterJoins stops a join from padding rows that a condition above it
// would drop, and then moves the conditions that this frees.
func (r rewriter) simplifyOuterJoins(root *node) *node {
	// Conditions that move through a projection can uncover further joins.
	const rounds = 3
	for range rounds {
		simpler := dropPadding(root, nil)
		if simpler == root {
			break
		}
		root = r.pushFilters(simpler)
	}
	return root
}

// dropPadding simplifies the joins in n, whose rows count only if they pass conds.
func dropPadding(n *node, conds []*expr.Expr) *node {
	switch n.Op {
	case logical.Filter, logical.Map, logical.Unnest:
		return n.With(dropPadding(n.Input(), slices.Concat(conds, n.Conds)))
	case logical.Join:
	default:
		return n.MapInputs(func(input *node) *node { return dropPadding(input, nil) })
	}
	needs := func(input *node) bool { return logical.RejectsPadding(conds, input) }
	left, right := n.Inputs[0], n.Inputs[1]
	kind := n.Kind
	if kind == plan.Full && needs(left) {
		kind = plan.Left
	} else if kind == plan.Full && needs(right) {
		kind, left, right = plan.Left, right, left
	}
	if kind == plan.Left && needs(right) {
		kind = plan.Inner
	}
	if kind != n.Kind {
		n = n.Copy()
		n.Kind = kind
	}
	switch kind {
	case plan.Full:
		return n.With(dropPadding(left, nil), dropPadding(right, nil))
	case plan.Inner, plan.Semi:
		conds = slices.Concat(conds, n.Conds)
		return n.With(dropPadding(left, conds), dropPadding(right, conds))
	}
	return n.With(dropPadding(left, conds), dropPadding(right, n.Conds))
}
