package physical

import "github.com/deltaloom/deltaloom/internal/plan"

// Join says how each side of a join is found when the other one changes.
type Join struct {
	Sides [2]JoinSide
	// Ranges holds the inequalities that stand in for keys if there are none.
	Ranges []RangeCondition
	// Filter may be set in a query.
	Filter *RuntimeFilter
	// Invariant is set in the recursive term of a query, to the side that does not read the
	// work table. That side is hashed once for all rounds.
	Invariant *int
}

// JoinSide has at most one of Access and Arrangement. It has neither in a query, or if Counts is all that the other side needs.
type JoinSide struct {
	Keys        []int
	Access      *AccessPath
	Arrangement *Arrangement
	// Counts, if set, has the number of rows under each key.
	Counts *State
	// Intervals is set if the rows are ordered as such.
	Intervals *Intervals
}

// Arrangement is a stored copy of some rows, ordered by Cols and then by the whole row.
type Arrangement struct {
	Cols  []int
	State *State
}

// RangeCondition says how a left column compares with a right one.
type RangeCondition struct {
	Cols [2]int
	How  Comparison
}

// SeenFrom says how the column of a side compares with the other.
func (r RangeCondition) SeenFrom(side int) RangeCondition {
	if side == plan.RightSide {
		r.How = -r.How
	}
	return r
}

// BoundsOn returns the conditions that limit the column by which a side is ordered, as seen from that side.
func (o *Join) BoundsOn(side int) (bounds []RangeCondition) {
	for _, r := range o.Ranges {
		if r.Cols[side] == o.Ranges[0].Cols[side] {
			bounds = append(bounds, r.SeenFrom(side))
		}
	}
	return bounds
}

// Intervals describes a side of a range join that has both ends of a comparison, as lo and hi are in x BETWEEN lo AND hi.
type Intervals struct {
	// Low is at most, and High at least, a column of the other side.
	Low, High RangeCondition
}

// DimensionJoin matches each left row, or fact, once. Its node has only the left input.
type DimensionJoin struct {
	// Lookup is a query that joins NewFacts to the dimension. Its rows are the facts' columns,
	// their number of copies, and the dimension's columns. Output picks the node's columns from them.
	Lookup *Plan
	Output []int
	// Filter, if set, restricts the scans of Lookup to the new facts' keys in a refresh.
	Filter *RuntimeFilter
	// Identity lists the fact columns that matches are found by. They are a key if Unique is set, and otherwise all.
	Identity []int
	Unique   bool
	// Matches keeps the columns Stored of Lookup's rows, Identity first. It is nil if facts are never retracted.
	Matches *Arrangement
	Stored  []int
}

// NewFacts is the left rows that one run of a dimension join's Lookup matches, each with its number of copies.
type NewFacts struct{}

var sideNames = [...]string{"left", "right"}

func (o *Join) describe(p *printer, n *Node) {
	p.line(n, "%s join", n.Bound.Join.Kind)
	for i, side := range o.Sides {
		name, input := sideNames[i], n.Inputs[i].Bound
		if side.Counts != nil {
			p.note("%s: counts by (%s) %s", name, input.ListColumns(side.Keys), inTrees(side.Counts.Trees...))
		}
		switch stored := side.Arrangement; {
		case side.Access != nil:
			p.note("%s: borrows %s", name, side.Access)
		case stored != nil && side.Intervals != nil:
			ends := input.ListColumns([]int{side.Intervals.Low.Cols[i], side.Intervals.High.Cols[i]})
			p.note("%s: stores intervals (%s) %s", name, ends, inTrees(stored.State.Trees...))
		case stored != nil:
			p.note("%s: stores rows by (%s) %s", name, input.ListColumns(stored.Cols), inTrees(stored.State.Trees...))
		}
	}
	if o.Filter != nil {
		o.Filter.describe(p, n)
	}
	if o.Invariant != nil {
		p.note("%s: hashed once for all rounds", sideNames[*o.Invariant])
	}
}

func (o *DimensionJoin) describe(p *printer, n *Node) {
	p.line(n, "%s dimension join", n.Bound.Join.Kind)
	if o.Matches != nil {
		p.note("stores (%s) by (%s) %s", o.Lookup.Root.Bound.ListColumns(o.Stored[len(o.Identity):]),
			n.Inputs[0].Bound.ListColumns(o.Identity), inTrees(o.Matches.State.Trees...))
	}
	if o.Filter != nil {
		o.Filter.describe(p, o.Lookup.Root)
	}
	p.note("looks up:")
	lookup := printer{out: p.out, plan: o.Lookup, depth: p.depth + 3}
	lookup.node(o.Lookup.Root.Inputs[plan.RightSide])
}

func (NewFacts) describe(p *printer, n *Node) { p.line(n, "new facts") }
