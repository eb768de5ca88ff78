package operators

import (
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/state"
)

// groupedResult reads a view that ends in an aggregate from that aggregate's state.
type groupedResult struct {
	// fingerprint is that of the state in which tree has the groups.
	fingerprint uint64
	tree        int
	// results passes on the aggregate's rows for some of the tree's entries.
	results func(state.Entries, emitter) error
	// above holds the filters and projections above the aggregate, lowest first.
	above []rowwise
	// keySlots gives the result column of each group column. It is nil if one is not in the result.
	keySlots []int
}

func (v *View) newGroupedResult(spec *physical.GroupedResult) *groupedResult {
	groups := v.program.operatorOf(spec.Aggregate).(*aggregate)
	g := &groupedResult{fingerprint: v.fingerprint, tree: groups.groups.index, results: groups.emitResults, keySlots: spec.KeySlots}
	for _, n := range spec.Above {
		g.above = append(g.above, v.program.operatorOf(n).(rowwise))
	}
	return g
}

// Summary returns the aggregate that the view ends in, but for filters and projections,
// and about how many groups o holds for it. It returns nil if o holds none.
func (v *View) Summary(o *state.Object) (aggregate *plan.Node, groups int64) {
	if v.grouped == nil || !v.owns(o.Derived) {
		return nil, 0
	}
	return v.program.plan.Grouped.Aggregate.Bound, o.Derived.Trees[v.grouped.tree].Count()
}

// Groups returns the way to read the rows of Summary's aggregate.
func (v *View) Groups(o *state.Object) Source {
	bare := *v.grouped
	bare.above, bare.keySlots = nil, plan.FirstColumns(len(v.program.plan.Grouped.Aggregate.Bound.Aggregate.Keys))
	return Source{Grouped: &bare, Derived: o.Derived}
}
