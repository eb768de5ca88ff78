package access

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// Divide gives a morsel for each chunk, if the scan reads many and does nothing else.
func (o *Scan) Divide(s *core.Step) (none core.Morsels, err error) {
	if o.profile != nil || o.extremes != nil || o.order != nil {
		return none, nil
	}
	table, span, err := o.newRows(s)
	if table == nil || table.ChunksIn(span) < core.FewestMorsels || s.Lanes() < 2 {
		return none, err
	}
	if s.IsBuild() && o.hasKeyOf(table) {
		return none, nil
	}
	r := o.restrict(s)
	if r.isEmpty() {
		return none, nil
	}
	if s.IsBuild() {
		if path, err := r.pathInto(table, false); err != nil || !path.isScan() {
			return none, err
		}
	}
	parts := table.Divide(span, r.bounds())
	if len(parts) < core.FewestMorsels {
		return none, nil
	}
	return core.Morsels{Count: len(parts), Run: func(lane *core.Step, morsel int, emit core.Emitter) error {
		return table.ScanSpan(parts[morsel], o.node.Scan.Slots, nil, counted(lane, emit))
	}}, nil
}

// newRows returns the rows that the step inserts. The table is nil if those are not the scan's whole change.
func (o *Scan) newRows(s *core.Step) (*state.Table, state.Span, error) {
	if s.IsBuild() {
		source, err := o.source(s.Context)
		if source.Table == nil {
			return nil, state.Span{}, err
		}
		return source.Table, source.Table.Span(nil), err
	}
	old, current := s.Before.Inputs[o.node.Scan.Table], s.Inputs[o.node.Scan.Table]
	if _, deleted := current.ChangedSince(old); deleted != 0 {
		return nil, state.Span{}, nil
	}
	return current, current.Span(old), nil
}

// hasKeyOf reports whether the scan, or each arm of its OR, is likely to find its rows through an index.
// It spares a look-up the work of finding that out twice.
func (o *Scan) hasKeyOf(t *state.Table) bool {
	isIndexed := func(c condition) bool { return t.HasIndexLedBy(c.Slot) }
	hasNoIndex := func(arm []condition) bool { return !slices.ContainsFunc(arm, isIndexed) }
	if o.alternatives != nil && !slices.ContainsFunc(o.alternatives, hasNoIndex) {
		return true
	}
	return slices.ContainsFunc(o.conditions, func(c condition) bool {
		return isIndexed(c) && (c.How == physical.EqualTo || c.Form != physical.Plain)
	})
}
