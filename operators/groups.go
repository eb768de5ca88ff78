package operators

import (
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/state"
)

// Summary returns the aggregate that the view ends in, but for filters and projections,
// and about how many groups o holds for it. It returns nil if o holds none.
func (v *View) Summary(o *state.Object) (aggregate *plan.Node, groups int64) {
	if v.grouped == nil || o.Derived == nil || o.Derived.Fingerprint != v.fingerprint {
		return nil, 0
	}
	return v.grouped.aggregate.node, o.Derived.Trees[v.grouped.aggregate.groups.index].Count()
}

// Groups returns the way to read the rows of Summary's aggregate.
func (v *View) Groups(o *state.Object) Source {
	bare := *v
	bare.grouped = findGroupedResult(v.grouped.aggregate)
	return Source{View: &bare, Derived: o.Derived}
}
