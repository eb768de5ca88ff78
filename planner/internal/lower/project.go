package lower

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// exactly returns a plan for n whose columns are ids.
func (l lowerer) exactly(n *logical.Node, ids []logical.ID) lowered {
	if n.Op == logical.Map {
		return l.mapped(n, ids)
	}
	input := l.lower(n, logical.SetOf(ids...))
	if slices.Equal(input.ids, ids) {
		return input
	}
	return l.describe(project(input.node, l.exprs(l.Refs(ids), input.layout)), n, ids)
}

// only returns a plan for n with just those of its columns that are in need.
func (l lowerer) only(n *logical.Node, need logical.Set) lowered {
	input := l.lower(n, need)
	ids, _ := logical.Partition(input.ids, need.Has)
	if len(ids) == len(input.ids) {
		return input
	}
	return l.describe(project(input.node, l.exprs(l.Refs(ids), input.layout)), n, ids)
}

// mapped returns a plan for a Map node whose columns are ids.
func (l lowerer) mapped(n *logical.Node, ids []logical.ID) lowered {
	values := logical.Definitions(n.Defines, n.Exprs)
	// Each column is computed once, however often it is delivered.
	once := logical.WithoutRepeats(ids)
	exprs := logical.Each(once, func(id logical.ID) *expr.Expr {
		if value := values[id]; value != nil {
			return value
		}
		return l.Ref(id)
	})
	input := l.lower(n.Input(), logical.Reads(exprs...))
	node := project(input.node, l.exprs(exprs, input.layout))
	if len(once) < len(ids) {
		l.describe(node, n, once)
		node = project(node, l.exprs(l.Refs(ids), newLayout(once)))
	}
	node.AppendOnly = n.AppendOnly(input.node.AppendOnly)
	return l.describe(node, n, ids)
}

// project returns a node, still to be described, that computes exprs from input.
// Where it can, it changes input, which nothing else refers to, to do so.
func project(input *plan.Node, exprs []*expr.Expr) *plan.Node {
	if input.Project != nil && mergeable(input.Project.Exprs, exprs) {
		inner := input.Project.Exprs
		return project(input.Inputs[0], logical.Each(exprs, func(e *expr.Expr) *expr.Expr { return expr.Substitute(e, inner) }))
	}
	if picked, ok := pickedColumns(exprs); ok {
		switch {
		case len(picked) == len(input.Columns) && slices.IsSorted(picked):
			return input
		case input.Scan != nil:
			input.Scan.Slots = vector.Pick(input.Scan.Slots, picked)
			return input
		case input.Join != nil:
			input.Join.Output = vector.Pick(input.Join.Output, picked)
			return input
		}
	}
	if input.Values != nil && len(input.Values.Rows) == 1 && len(input.Columns) == 0 {
		input.Values.Rows[0] = exprs
		return input
	}
	return &plan.Node{Inputs: []*plan.Node{input}, Project: &plan.Project{Exprs: exprs}, AppendOnly: input.AppendOnly}
}

// pickedColumns returns the positions that exprs are, if they are different bare columns.
func pickedColumns(exprs []*expr.Expr) ([]int, bool) {
	var seen logical.Set
	picked := make([]int, len(exprs))
	for i, e := range exprs {
		if e.Op != expr.OpColumn || seen.Has(e.Index) {
			return nil, false
		}
		seen.Add(e.Index)
		picked[i] = e.Index
	}
	return picked, true
}

// mergeable reports whether outer can take in inner's expressions without computing one twice.
func mergeable(inner, outer []*expr.Expr) bool {
	uses := make([]int, len(inner))
	for _, e := range outer {
		expr.Walk(e, func(e *expr.Expr) bool {
			if e.Op == expr.OpColumn {
				uses[e.Index]++
			}
			return true
		})
	}
	for i, e := range inner {
		if uses[i] > 1 && (len(e.Args) > 0 || e.Op == expr.OpCall || e.Op == expr.OpHostCall) {
			return false
		}
	}
	return true
}
