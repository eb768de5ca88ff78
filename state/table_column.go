package state

import (
	"context"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// WithColumn returns the table with new values, of any type, in one slot, which may be the next unused one.
// compute is given rows with all their slots. The rows keep their ids, so a reader of other slots sees no change.
// Indexes on the slot are dropped.
func (t *Table) WithColumn(
	ctx context.Context, slot int, typ vector.Type, compute func(rows *vector.Batch) (*vector.Vector, error),
) (*Table, error) {
	w := t.NewWriter()
	next := &w.table
	next.sealed, next.tail, next.updates = nil, nil, nil
	next.types, next.fills = withElement(t.types, slot, typ), withElement(t.fills, slot, vector.NewNulls(typ, 1))
	next.indexes = slices.DeleteFunc(next.indexes, func(x index) bool { return slices.Contains(x.Slots, slot) })
	for i := range t.chunkCount() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		c := *t.chunk(i)
		rows, err := t.read(c, append(t.Slots(), RowID), 0, c.count, nil)
		if err != nil {
			return nil, err
		}
		ids := rows.Cols[len(t.types)]
		rows = rows.Select(t.Slots())
		values, err := c.computeLive(rows, typ, compute)
		if err != nil {
			return nil, err
		}
		rows = rows.WithCols(withElement(rows.Cols, slot, values))
		if c.tail != nil {
			next.tail = append(next.tail, chunk{t.store.newTail(rows, c.first), c.dead})
		} else if err := w.addSealed(chunk{next.seal(rows, c.first, ids), c.dead}); err != nil {
			return nil, err
		}
	}
	t.statistics.mu.Lock()
	defer t.statistics.mu.Unlock()
	delete(t.statistics.distinct, slot)
	return new(*next), nil
}

// computeLive gives NULL to the deleted among the chunk's rows, as they must raise no error.
func (c chunk) computeLive(
	rows *vector.Batch, typ vector.Type, compute func(*vector.Batch) (*vector.Vector, error),
) (*vector.Vector, error) {
	values, live := vector.NewNulls(typ, 1), c.livePositions(0, c.count)
	err := rows.Keep(live).Split(func(part *vector.Batch) error {
		computed, err := compute(part)
		if err == nil {
			values.Append(computed.As(typ))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	sources := make([]int32, c.count)
	for i, position := range live {
		sources[position] = int32(i + 1)
	}
	return values.Take(sources), nil
}

func withElement[T any](list []T, at int, element T) []T {
	return slices.Concat(list[:at], []T{element}, list[min(at+1, len(list)):])
}
