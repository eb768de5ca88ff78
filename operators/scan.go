package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// scan reads a table. Its change is the difference between two versions of it.
//
// State: none; its paths borrow the table's indexes.
// Cost: the changed rows.
type scan struct {
	node *plan.Node
	// conditions come from the filter above, which still checks every row.
	conditions []condition
}

func (c *compiler) newScan(n *plan.Node, predicate *expr.Expr) *scan {
	if !slices.Contains(c.program.tables, n.Scan.Table) {
		c.program.tables = append(c.program.tables, n.Scan.Table)
	}
	// A view must meet a row's error when it arrives, or deleting the row would fail for ever.
	if predicate == nil || c.maintained && expr.CanFail(predicate) {
		return &scan{node: n}
	}
	return &scan{node: n, conditions: c.conditionsOf(n, predicate)}
}

func (o *scan) changes(s *step, emit emitter) error {
	counted := func(b *vector.Batch) error {
		s.Stats.RowsRead += int64(b.Len)
		if err := s.interrupted(); err != nil {
			return err
		}
		return emit(b)
	}
	id, slots := o.node.Scan.Table, o.node.Scan.Slots
	if s.isBuild() {
		return o.readAll(s, counted)
	}
	old, current := s.before.Inputs[id], s.inputs[id]
	if current.SameRows(old) {
		return nil
	}
	err := current.ScanDeleted(old, slots, func(b *vector.Batch) error { return counted(b.Negated()) })
	if err != nil {
		return err
	}
	return current.ScanSpan(current.Span(old), slots, o.restrict(s).bounds(), counted)
}

func (o *scan) readAll(s *step, emit emitter) error {
	source, err := s.Source(o.node.Scan.Table)
	if err != nil {
		return err
	}
	return source.read(s.Context, o.node.Scan.Slots, o.restrict(s), emit)
}

// read passes on at least the rows that satisfy r.
func (source Source) read(c *Context, slots []int, r restriction, emit emitter) error {
	switch {
	case source.Table != nil:
		if keySlots, wanted := r.bestKey(source.Table); wanted != nil {
			return source.Table.Lookup(keySlots, wanted.distinctKeys(), slots,
				func(b *vector.Batch, _ []int32) error { return emit(b) })
		}
		return source.Table.Scan(slots, r.bounds(), emit)
	case source.Derived != nil:
		return source.readState(c, r, func(b *vector.Batch) error { return emit(b.Select(slots)) })
	case source.Rows != nil:
		return source.Rows.Select(slots).Split(emit)
	}
	return nil
}

func (o *scan) canSearch([]int, bool) bool { return true }

func (o *scan) search(c *compiler, cols []int) path {
	p := &indexPath{o, vector.Pick(o.node.Scan.Slots, cols)}
	if c.program.indexes == nil {
		c.program.indexes = map[uint64][]state.IndexSpec{}
	}
	c.program.indexes[o.node.Scan.Table] = append(c.program.indexes[o.node.Scan.Table], state.IndexSpec{Slots: p.keySlots})
	return p
}

// indexPath finds a table's rows through an index that the table shares with all its readers.
type indexPath struct {
	scan     *scan
	keySlots []int
}

func (p *indexPath) table(s *step, at moment) *state.Table {
	id := p.scan.node.Scan.Table
	switch at {
	case before:
		return s.before.Inputs[id]
	case kept:
		return s.inputs[id].KeptSince(s.before.Inputs[id])
	}
	return s.inputs[id]
}

func (p *indexPath) size(s *step, at moment) int64 { return p.table(s, at).Rows() }

func (p *indexPath) lookup(s *step, at moment, wanted *probes, found finder) error {
	counted := func(b *vector.Batch, owners []int32) error {
		s.Stats.RowsRead += int64(b.Len)
		return found(b, owners)
	}
	table, slots := p.table(s, at), p.scan.node.Scan.Slots
	if wanted == nil {
		return table.Scan(slots, nil, func(b *vector.Batch) error { return counted(b, nil) })
	}
	return table.Lookup(p.keySlots, wanted.keys(), slots, counted)
}
