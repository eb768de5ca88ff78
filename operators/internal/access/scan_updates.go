package access

import (
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// An update is a delete and an insert. If it leaves a scan's columns as they were,
// the scan counts the row as kept, so that nothing above it hears of the update.

// SeesNoChange reports whether two versions of a table are the same in the slots that a scan reads.
func SeesNoChange(spec *plan.Scan, old, current *state.Table) bool {
	if current.SameRows(old) {
		return true
	}
	_, all := current.Spared(old, spec.Slots)
	return all
}

// cancelledUpdates lists the ids of deleted rows and of inserted rows that cancel out.
type cancelledUpdates struct {
	searched          bool
	deleted, inserted roaring64.Bitmap
}

// cancelledUpdates returns the step's updates that cancel out, or nil if it has none or they are not worth looking for.
func (o *Scan) cancelledUpdates(s *core.Step, old, current *state.Table) (*cancelledUpdates, error) {
	inserted, deleted := current.ChangedSince(old)
	if o.cancelled == nil || inserted == 0 || deleted == 0 {
		return nil, nil
	}
	// The changes of a small table multiply in a join, whatever they assigned.
	likely, _ := current.Spared(old, o.node.Scan.Slots)
	for _, other := range s.Inputs {
		likely = likely || other.Rows() > 4*current.Rows()
	}
	if !likely {
		return nil, nil
	}
	m := o.cancelled.In(s)
	if !m.searched {
		m.searched = true
		if err := m.search(s, o.node.Scan.Slots, old, current); err != nil && !errors.Is(err, core.ErrStopped) {
			return nil, err
		}
	}
	if m.deleted.IsEmpty() {
		return nil, nil
	}
	return m, nil
}

// search pairs inserted rows with identical deleted ones, as many of those as fit in memory.
func (m *cancelledUpdates) search(s *core.Step, slots []int, old, current *state.Table) error {
	keysOf := func(b *vector.Batch) keys.Keys {
		s.Stats.RowsRead += int64(b.Len)
		parts := make([]keys.Column, len(slots))
		for i := range parts {
			parts[i] = keys.Column{Values: b.Cols[i], Exact: true}
		}
		return keys.Encode(b.Len, parts)
	}
	var distinct keys.Set
	// first gives an unpaired entry of ids for each distinct row, and next another. -1 ends the list.
	var ids []int64
	var first, next []int32
	err := current.ScanDeleted(old, withRowID(slots), func(b *vector.Batch) error {
		numbers := make([]int32, b.Len)
		first = append(first, slices.Repeat([]int32{-1}, len(distinct.Add(keysOf(b), numbers)))...)
		for _, number := range numbers {
			next, first[number] = append(next, first[number]), int32(len(next))
		}
		ids = append(ids, b.Cols[len(slots)].Words...)
		if int64(distinct.MemorySize()+24*len(ids)) > 2*s.WorkBytes() {
			return core.ErrStopped
		}
		return s.CheckInterrupt()
	})
	if err != nil && !errors.Is(err, core.ErrStopped) || len(ids) == 0 {
		return err
	}
	return current.ScanSpan(current.Span(old), withRowID(slots), nil, func(b *vector.Batch) error {
		numbers := make([]int32, b.Len)
		distinct.Find(keysOf(b), numbers)
		for i, number := range numbers {
			if number >= 0 && first[number] >= 0 {
				m.deleted.Add(uint64(ids[first[number]]))
				m.inserted.Add(uint64(b.Cols[len(slots)].Words[i]))
				first[number] = next[first[number]]
			}
		}
		return s.CheckInterrupt()
	})
}

func withRowID(slots []int) []int { return append(slices.Clip(slots), state.RowID) }

// whereID returns those rows of b whose id, which is its last column, passes keep. They lose that column.
func whereID(b *vector.Batch, keep func(id int64) bool) (*vector.Batch, []int32) {
	last := len(b.Cols) - 1
	rows := core.RowsWhere(b.Len, func(i int) bool { return keep(b.Cols[last].Words[i]) })
	return b.WithCols(b.Cols[:last]).Keep(rows), rows
}

// leavingOut returns an emitter for rows that end in their id.
func leavingOut(ids *roaring64.Bitmap, emit core.Emitter) core.Emitter {
	return func(b *vector.Batch) error {
		b, _ = whereID(b, func(id int64) bool { return !ids.Contains(uint64(id)) })
		if b.Len == 0 {
			return nil
		}
		return emit(b)
	}
}

// onlyKept returns a FoundFunc for current rows that end in their id.
func (m *cancelledUpdates) onlyKept(inserted state.Span, found core.FoundFunc) core.FoundFunc {
	return func(b *vector.Batch, probeRows []int32) error {
		b, rows := whereID(b, func(id int64) bool { return id < inserted.From || m.inserted.Contains(uint64(id)) })
		if b.Len == 0 {
			return nil
		}
		return found(b, core.PickProbeRows(probeRows, rows))
	}
}
