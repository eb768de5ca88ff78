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
	// supplied are further conditions, from the joins above in a query.
	supplied []suppliedLimit
	// extremes, if set, are the only aggregates that are wanted of the rows.
	extremes []plan.AggregateCall
	// moves is nil where the scan does not look for updates that cancel out.
	moves   *local[movedRows]
	profile *scanProfile
}

func (c *compiler) newScan(n *plan.Node, predicate *expr.Expr) *scan {
	if !slices.Contains(c.program.tables, n.Scan.Table) {
		c.program.tables = append(c.program.tables, n.Scan.Table)
	}
	o := &scan{node: n, profile: c.profile.newScan()}
	// A view must meet a row's error when it arrives, or deleting the row would fail for ever.
	if predicate != nil && (!c.maintained || !expr.CanFail(predicate)) {
		o.conditions = c.conditionsOf(n, predicate)
	}
	if c.maintained && len(c.loops) == 0 && !slices.Contains(n.Scan.Slots, plan.RowID) {
		o.moves = new(newLocal[movedRows](c))
	}
	c.program.scans = append(c.program.scans, o)
	return o
}

func (o *scan) changes(s *step, emit emitter) error {
	id, slots := o.node.Scan.Table, o.node.Scan.Slots
	if s.isBuild() {
		return o.readAll(s, counted(s, emit))
	}
	old, current := s.before.Inputs[id], s.inputs[id]
	if o.seesNoChange(old, current) {
		return nil
	}
	if s.retracted != o {
		if err := o.deletions(s, old, current, slots, func(b *vector.Batch) error { return emit(b.Negated()) }); err != nil {
			return err
		}
	}
	moved, err := o.moved(s, old, current)
	if err != nil {
		return err
	}
	inserted := counted(s, emit)
	if moved != nil {
		slots, inserted = withRowID(slots), leavingOut(&moved.to, inserted)
	}
	return current.ScanSpan(current.Span(old), slots, o.restrict(s).bounds(), inserted)
}

// deletions passes on some slots of the rows that the step deletes.
func (o *scan) deletions(s *step, old, current *state.Table, slots []int, emit emitter) error {
	moved, err := o.moved(s, old, current)
	if err != nil {
		return err
	}
	if emit = counted(s, emit); moved != nil {
		slots, emit = withRowID(slots), leavingOut(&moved.from, emit)
	}
	return current.ScanDeleted(old, slots, emit)
}

func counted(s *step, emit emitter) emitter {
	return func(b *vector.Batch) error {
		s.Stats.RowsRead += int64(b.Len)
		size := b.ValueBytes()
		s.work.Resize(&s.holds.batch, int64(size))
		if err := s.interrupted(); err != nil {
			return err
		} else if size <= vector.BatchBytes {
			return emit(b)
		}
		return b.Split(emit)
	}
}

func (o *scan) source(c *Context) (Source, error) { return c.Source(o.node.Scan.Table) }

func (o *scan) readAll(s *step, emit emitter) error {
	source, err := o.source(s.Context)
	if err != nil {
		return err
	}
	switch {
	case source.Table != nil && o.extremes != nil:
		return o.readExtremes(source.Table, emit)
	case source.Table != nil && o.profile != nil:
		return o.profile.readTable(s.Context, source.Table, o.node.Scan.Slots, o.restrict(s), emit)
	}
	return source.read(s.Context, o.node.Scan.Slots, o.restrict(s), emit)
}

// read passes on at least the rows that satisfy r.
func (source Source) read(c *Context, slots []int, r restriction, emit emitter) error {
	switch {
	case r.isEmpty():
	case source.Table != nil:
		if keySlots, wanted := r.bestKey(source.Table); wanted != nil {
			return source.Table.Lookup(keySlots, wanted.distinctKeys(), slots,
				func(b *vector.Batch, _ []int32) error { return emit(b) })
		}
		return source.Table.Scan(slots, r.bounds(), emit)
	case source.Derived != nil:
		return source.readState(c, r, func(b *vector.Batch) error { return emit(b.Select(slots)) })
	case source.Stream != nil:
		return source.Stream(slots, emit)
	case source.Rows != nil:
		return source.Rows.Select(slots).Split(emit)
	}
	return nil
}

func (o *scan) canSearch([]int, bool) bool { return true }

func (o *scan) search(c *compiler, cols []int) path {
	p := &indexPath{o, vector.Pick(o.node.Scan.Slots, cols)}
	c.borrowIndex(o.node.Scan.Table, p.keySlots)
	return p
}

func (c *compiler) borrowIndex(table uint64, slots []int) {
	if c.program.indexes == nil {
		c.program.indexes = map[uint64][]state.IndexSpec{}
	}
	c.program.indexes[table] = append(c.program.indexes[table], state.IndexSpec{Slots: slots})
}

// indexPath finds a table's rows through an index that the table shares with all its readers.
type indexPath struct {
	scan     *scan
	keySlots []int
}

func (p *indexPath) table(s *step, at moment) *state.Table {
	id := p.scan.node.Scan.Table
	current := s.inputs[id]
	if at == after {
		return current
	}
	switch old := s.before.Inputs[id]; {
	case p.scan.seesNoChange(old, current):
		return current
	case at == before:
		return old
	default:
		return current.KeptSince(old)
	}
}

func (p *indexPath) size(s *step, at moment) int64 { return p.table(s, at).Rows() }

func (p *indexPath) lookup(s *step, at moment, wanted *probes, found finder) error {
	counted := func(b *vector.Batch, owners []int32) error {
		s.Stats.RowsRead += int64(b.Len)
		p.scan.profile.noteLookup(b.Len)
		return splitFound(b, owners, found)
	}
	table, slots := p.table(s, at), p.scan.node.Scan.Slots
	if at == kept {
		old, current := p.table(s, before), p.table(s, after)
		moved, err := p.scan.moved(s, old, current)
		if err != nil {
			return err
		} else if moved != nil {
			table, slots, counted = current, withRowID(slots), moved.onlyKept(current.Span(old), counted)
		}
	}
	if wanted == nil {
		return table.Scan(slots, nil, func(b *vector.Batch) error { return counted(b, nil) })
	}
	return table.Lookup(p.keySlots, wanted.keys(), slots, counted)
}
