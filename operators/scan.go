package operators

import (
	"fmt"

	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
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

// newScan returns the operator of a physical.Scan.
func newScan(c *compiler, n *physical.Node, spec *physical.Scan) operator {
	o := &scan{node: n.Bound, extremes: spec.Extremes}
	for i := range spec.Conditions {
		o.conditions = append(o.conditions, condition{&spec.Conditions[i], c.expressions(spec.Conditions[i].Values)})
	}
	if spec.CancelsUpdates {
		o.moves = new(newLocal[movedRows](c))
	}
	if c.isMeasured() {
		o.profile = &scanProfile{}
	}
	return o
}

func (o *scan) changes(s *step, emit emitter) error {
	id, slots := o.node.Scan.Table, o.node.Scan.Slots
	if s.isBuild() {
		return o.readAll(s, counted(s, emit))
	}
	old, current := s.before.Inputs[id], s.inputs[id]
	if seesNoChange(o.node.Scan, old, current) {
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
	return readSource(s.Context, source, o.node.Scan.Slots, o.restrict(s), emit)
}

// readSource passes on at least the rows that satisfy r.
func readSource(c *Context, source Source, slots []int, r restriction, emit emitter) error {
	switch {
	case r.isEmpty():
	case source.Table != nil:
		if keySlots, wanted := r.bestKey(source.Table); wanted != nil {
			return source.Table.Lookup(keySlots, distinctKeys(wanted), slots,
				func(b *vector.Batch, _ []int32) error { return emit(b) })
		}
		return source.Table.Scan(slots, r.bounds(), emit)
	case source.Derived != nil:
		return readState(c, source, r, func(b *vector.Batch) error { return emit(b.Select(slots)) })
	case source.Stream != nil:
		return source.Stream(slots, emit)
	case source.Rows != nil:
		return source.Rows.Select(slots).Split(emit)
	}
	return nil
}

func (o *scan) search(spec *physical.AccessPath, _ []path) path {
	return &indexPath{o, vector.Pick(o.node.Scan.Slots, spec.Cols)}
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
	case seesNoChange(p.scan.node.Scan, old, current):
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

func (p *indexPath) tables(s *step, at moment) []*state.Table {
	if current := p.table(s, after); at == after || current.SameRows(p.table(s, before)) {
		return []*state.Table{current}
	}
	return nil
}

func (p *indexPath) describe(x *explainer) string {
	n := p.scan.node
	text := fmt.Sprintf("shared index on %s (%s)", n.Scan.Name, n.ListSlots(p.keySlots))
	if x.derived != nil {
		text += fmt.Sprintf(" (%d bytes)", x.derived.Inputs[n.Scan.Table].IndexSize(p.keySlots))
	}
	return text
}
