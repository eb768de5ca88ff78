package physical

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
)

// findAccessPath returns a way to find n's rows by cols without storing them, or nil.
// withNulls says that the values sought may be NULL.
//
// Stored: a join stores exactly the sides for which this is nil. A new case for a kind of
// node that stored plans can have would take away their trees.
func findAccessPath(n *physical.Node, cols []int, withNulls bool) *physical.AccessPath {
	if len(cols) == 0 {
		return nil
	}
	through := func(inputs []*physical.Node, inputCols []int) *physical.AccessPath {
		access := &physical.AccessPath{Node: n, Cols: cols}
		for _, input := range inputs {
			access.Inputs = append(access.Inputs, findAccessPath(input, inputCols, withNulls))
		}
		if slices.Contains(access.Inputs, nil) {
			return nil
		}
		return access
	}
	switch n.Op.(type) {
	case *physical.Scan, physical.Filter, physical.UnionAll:
		return through(n.Inputs, cols)
	case physical.Project:
		return through(n.Inputs, projectedFrom(n.Bound, cols))
	case *physical.Aggregate:
		if slices.Equal(slices.Sorted(slices.Values(cols)), plan.FirstColumns(len(n.Bound.Aggregate.Keys))) {
			return &physical.AccessPath{Node: n, Cols: cols}
		}
	case *physical.Join:
		side, sideCols := joinedFrom(n.Bound, cols)
		// Padding makes NULLs that no row of the padded side has.
		kind := n.Bound.Join.Kind
		if kind == plan.Inner || side == left && kind != plan.Full || kind == plan.Left && !withNulls {
			return through(n.Inputs[side:side+1], sideCols)
		}
	}
	return nil
}

// borrowIndexes asks for the table indexes in which a path ends.
func (p *planner) borrowIndexes(access *physical.AccessPath) {
	access.Node.IsSearched = true
	if scan := access.Node.Bound.Scan; scan != nil {
		p.Indexes = append(p.Indexes, physical.Index{Table: scan.Table, Slots: vector.Pick(scan.Slots, access.Cols)})
	}
	for _, input := range access.Inputs {
		p.borrowIndexes(input)
	}
}

// projectedFrom returns the input columns that cols of a projection repeat, or nil if any is computed.
func projectedFrom(n *plan.Node, cols []int) []int {
	sources := make([]int, len(cols))
	for i, col := range cols {
		e := n.Project.Exprs[col]
		if e.Op != expr.OpColumn {
			return nil
		}
		sources[i] = e.Index
	}
	return sources
}

// joinedFrom maps cols of a join to the columns of one side. sources is nil if they span both.
func joinedFrom(n *plan.Node, cols []int) (side int, sources []int) {
	width := len(n.Inputs[left].Columns)
	sources = vector.Pick(n.Join.Output, cols)
	switch {
	case slices.Max(sources) < width:
		return left, sources
	case slices.Min(sources) < width:
		return left, nil
	}
	for i := range sources {
		sources[i] -= width
	}
	return right, sources
}
