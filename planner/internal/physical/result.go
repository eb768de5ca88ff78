package physical

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
)

// findGroupedResult returns nil unless n is an aggregate, under any filters and projections.
// Stored: such a view may have no result table, and could not be read if this were nil for it.
func findGroupedResult(n *physical.Node) *physical.GroupedResult {
	bound := n.Bound
	if bound.Aggregate != nil {
		return &physical.GroupedResult{Aggregate: n, KeySlots: plan.FirstColumns(len(bound.Aggregate.Keys))}
	}
	if bound.Filter == nil && bound.Project == nil {
		return nil
	}
	g := findGroupedResult(n.Inputs[0])
	if g == nil {
		return nil
	}
	g.Above = append(g.Above, n)
	if bound.Project == nil {
		return g
	}
	for i, slot := range g.KeySlots {
		g.KeySlots[i] = slices.IndexFunc(bound.Project.Exprs, func(e *expr.Expr) bool {
			return e.Op == expr.OpColumn && e.Index == slot
		})
	}
	if slices.Contains(g.KeySlots, -1) {
		g.KeySlots = nil
	}
	return g
}

// findKeyPreserved returns the scan that cols of n come from, if they are unique there
// and nothing else reads its changes. Otherwise it returns nil.
func findKeyPreserved(n *physical.Node, cols []int) *physical.KeyPreserved {
	if len(cols) == 0 || n.Sharing != physical.Unshared {
		return nil
	}
	switch op := n.Op.(type) {
	case *physical.Scan:
		if n.Bound.IsUniqueOn(cols) {
			return &physical.KeyPreserved{Scan: n, Slots: vector.Pick(n.Bound.Scan.Slots, cols)}
		}
	case physical.Filter:
		return findKeyPreserved(n.Inputs[0], cols)
	case physical.Project:
		return findKeyPreserved(n.Inputs[0], projectedFrom(n.Bound, cols))
	case *physical.Join:
		side, sources := joinedFrom(n.Bound, cols)
		keepsState := op.Sides[left].Arrangement != nil || op.Sides[left].Counts != nil
		// The right side's deleted rows are also retracted with deleted rows of the left.
		if side == left && n.Bound.Join.Kind != plan.Full && !keepsState {
			return findKeyPreserved(n.Inputs[left], sources)
		}
	}
	return nil
}
