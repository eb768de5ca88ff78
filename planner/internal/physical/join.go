package physical

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
)

const left, right = plan.LeftSide, plan.RightSide

func (p *planner) join(n *physical.Node) *physical.Join {
	o := newJoin(n.Bound)
	switch {
	case p.isView():
		p.prepareSide(n, o, left)
		p.prepareSide(n, o, right)
	case len(p.loops) > 0:
		o.Invariant = invariantSide(n.Bound, p.loops[len(p.loops)-1])
	default:
		o.Filter = chooseRuntimeFilter(n)
	}
	return o
}

// newJoin returns a join with its keys, or the ranges that stand in for them.
func newJoin(n *plan.Node) *physical.Join {
	o := &physical.Join{}
	for _, key := range n.Join.Keys {
		o.Sides[left].Keys = append(o.Sides[left].Keys, key.Left)
		o.Sides[right].Keys = append(o.Sides[right].Keys, key.Right)
	}
	if len(n.Join.Keys) == 0 {
		o.Ranges = findRanges(n)
	}
	if len(o.Ranges) > 0 {
		o.Sides[left].Intervals, o.Sides[right].Intervals = findIntervals(n, o, left), findIntervals(n, o, right)
	}
	return o
}

// prepareSide gives side d of a view's join what the other side needs in order to match against it.
//
// The rows are borrowed if they can be found without storing them, and otherwise arranged. If the
// other side asks whether a row has any match and the key alone decides that, a count for each key
// answers without reading all the matches, unless there is only one to read. A semi, anti or mark
// join then needs no right rows at all. Stored: all of this but the sharing.
func (p *planner) prepareSide(n *physical.Node, o *physical.Join, d int) {
	spec, input, side := n.Bound.Join, n.Inputs[d], &o.Sides[d]
	matchesNulls := slices.ContainsFunc(spec.Keys, func(key plan.JoinKey) bool { return key.NullsMatch })
	access := findAccessPath(input, side.Keys, matchesNulls)
	tested := spec.Kind.TestsForMatch(1 - d)
	counted := tested && spec.Residual == nil && (access == nil || !input.Bound.IsUniqueOn(side.Keys))
	switch {
	case access == nil || counted:
		share(input, physical.Shared)
	case tested:
		share(input, physical.SharedInRefresh)
	}
	if counted {
		side.Counts = p.newState(physical.KeyCountState, p.newTree())
	}
	switch {
	case counted && d == right && !spec.Kind.ReturnsPairs():
	case access != nil:
		side.Access = access
		p.borrowIndexes(access)
	case side.Intervals != nil:
		side.Arrangement = p.arrange(physical.ArrangementState, nil)
	case len(o.Ranges) > 0:
		side.Arrangement = p.arrange(physical.ArrangementState, []int{o.Ranges[0].Cols[d]})
	default:
		side.Arrangement = p.arrange(physical.ArrangementState, side.Keys)
	}
}

func (p *planner) arrange(kind physical.StateKind, cols []int) *physical.Arrangement {
	return &physical.Arrangement{Cols: cols, State: p.newState(kind, p.newTree())}
}

// findRanges returns the conjuncts that compare a column of each side. Stored: the first orders both sides.
func findRanges(n *plan.Node) (ranges []physical.RangeCondition) {
	width := len(n.Inputs[left].Columns)
	for _, e := range expr.Conjuncts(n.Join.Residual) {
		how, ok := comparisonOf(e)
		if !ok || e.Args[0].Op != expr.OpColumn || e.Args[1].Op != expr.OpColumn {
			continue
		}
		a, b := e.Args[0].Index, e.Args[1].Index
		if a > b {
			a, b, how = b, a, -how
		}
		if a < width && b >= width {
			ranges = append(ranges, physical.RangeCondition{Cols: [2]int{a, b - width}, How: how})
		}
	}
	return ranges
}

// findIntervals returns nil unless side d has a column for each end of a range, and is not
// ordered by one that is bounded at both ends. Stored: the two columns order the side.
func findIntervals(n *plan.Node, o *physical.Join, d int) *physical.Intervals {
	bounds := o.BoundsOn(d)
	first := bounds[0]
	closesRange := func(r physical.RangeCondition) bool { return r.How == physical.EqualTo || r.How != first.How }
	if slices.ContainsFunc(bounds, closesRange) {
		return nil
	}
	hasPosition := func(r physical.RangeCondition) bool {
		kind := n.Inputs[d].Columns[r.Cols[d]].Type.Kind
		return !kind.IsBytes() || kind.IsPlainBytes()
	}
	for _, r := range o.Ranges {
		r = r.SeenFrom(d)
		switch {
		case r.How != -first.How || !hasPosition(r) || !hasPosition(first):
		case r.How == physical.AtMost:
			return &physical.Intervals{Low: r, High: first}
		default:
			return &physical.Intervals{Low: first, High: r}
		}
	}
	return nil
}
