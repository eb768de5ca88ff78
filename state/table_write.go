package state

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state/internal/blob"
)

// Writer makes the next version of a table, in bounded memory. Every write to
// every table passes through one. After an error it must be dropped.
type Writer struct {
	table Table
	// ownsSealed is true once table.sealed is no longer shared with the version before.
	ownsSealed bool

	rows      []*vector.Batch
	rowCount  int
	rowBytes  int
	deletions []int64
	// unindexed holds, for each index, the keys of the rows from firstUnindexed on.
	unindexed      []keys.Keys
	firstUnindexed int64

	sealedBytes     int64
	wantsCompaction bool
}

// chunkBytes seals a chunk of wide rows before it has the full number of them.
// Reading one row takes a whole column of its chunk, so that must be a small part of the memory limit.
func (s *Store) chunkBytes() int { return int(min(max(s.spillBytes/4, 1<<20), 8<<20)) }

// NewWriter returns a writer that starts from t.
func (t *Table) NewWriter() *Writer {
	w := &Writer{table: *t, unindexed: make([]keys.Keys, len(t.indexes)), firstUnindexed: t.nextID}
	w.table.tail, w.table.indexes = slices.Clone(t.tail), slices.Clone(t.indexes)
	return w
}

// Append adds rows, which have a column for every slot and no weights.
func (w *Writer) Append(b *vector.Batch) error {
	full, fullBytes := w.table.store.chunkRows, w.table.store.chunkBytes()
	for from := 0; from < b.Len; {
		part := b.Slice(from, min(b.Len, from+full-w.rowCount))
		size := part.ValueBytes()
		isFull := w.rowBytes+size >= fullBytes
		if isFull {
			part = part.Slice(0, vector.RowsWithin(part.Cols, 0, part.Len, fullBytes-w.rowBytes))
		}
		from += part.Len
		w.rows, w.rowCount, w.rowBytes = append(w.rows, part), w.rowCount+part.Len, w.rowBytes+size
		if w.rowCount == full || isFull {
			if err := w.flushRows(false); err != nil {
				return err
			}
		}
		if err := w.noteKeys(part); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) noteKeys(b *vector.Batch) error {
	size := 0
	for i, x := range w.table.indexes {
		w.unindexed[i].Append(x.keysOf(b))
		size += w.unindexed[i].MemorySize()
	}
	// Sorting needs several times the keys' own size.
	if 4*int64(size) < w.table.store.spillBytes {
		return nil
	}
	return w.flush()
}

// Finish returns the new version.
func (w *Writer) Finish() (*Table, error) {
	if err := w.flush(); err != nil {
		return nil, err
	}
	if w.wantsCompaction {
		if err := w.compact(); err != nil {
			return nil, err
		}
	}
	if err := w.purgeIndexes(); err != nil {
		return nil, err
	}
	if w.sealedBytes > 0 {
		if err := w.table.spillBacklog(); err != nil {
			return nil, err
		}
	}
	table := w.table
	return &table, nil
}

func (w *Writer) flush() error {
	if err := w.flushRows(false); err != nil {
		return err
	}
	if err := w.flushDeletions(); err != nil {
		return err
	}
	t := &w.table
	for i := range t.indexes {
		if err := t.extend(&t.indexes[i], w.unindexed[i], w.firstUnindexed, nil, false); err != nil {
			return err
		}
		w.unindexed[i] = keys.Keys{}
	}
	w.firstUnindexed = t.nextID
	return nil
}

// flushRows puts the waiting rows in the tail, or seals them with it if asked to or if that makes a fair chunk.
func (w *Writer) flushRows(sealing bool) error {
	if w.rowCount == 0 && (!sealing || len(w.table.tail) == 0) {
		return nil
	}
	t := &w.table
	parts, count, size := w.rows, w.rowCount, w.rowBytes
	w.rows, w.rowCount, w.rowBytes = nil, 0, 0
	total := count
	for _, c := range t.tail {
		total, size = total+c.count, size+c.bytes
	}
	sealing = sealing || total >= t.store.chunkRows || 4*count >= t.store.chunkRows || size >= t.store.chunkBytes()

	// Absorbing the chunks that are no larger keeps the tail short, as in a binary counter.
	kept, first := len(t.tail), t.nextID
	t.nextID += int64(count)
	for kept > 0 && (sealing || t.tail[kept-1].count <= count) {
		kept--
		count, first = count+t.tail[kept].count, t.tail[kept].first
	}
	var absorbed []*vector.Batch
	var dead *deadRows
	for _, c := range t.tail[kept:] {
		rows, err := c.tailRows()
		if err == nil && len(rows.Cols) < len(t.types) {
			rows, err = t.read(c, t.Slots(), 0, c.count, nil)
		}
		if err != nil {
			return err
		}
		absorbed = append(absorbed, rows)
		if c.dead != nil {
			positions := roaring.AddOffset(c.dead.positions, uint32(c.first-first))
			if dead != nil {
				positions.Or(dead.positions)
			}
			dead = newDeadRows(positions)
		}
	}
	t.tail, parts = t.tail[:kept], append(absorbed, parts...)
	if sealing && len(parts) > 1 {
		return w.addSealed(chunk{t.seal(vector.ConcatSharedBatches(parts...), first, nil), dead})
	}
	rows := vector.ConcatBatches(parts...)
	if sealing {
		return w.addSealed(chunk{t.seal(rows, first, nil), dead})
	}
	t.tail = append(t.tail, chunk{t.store.newTail(rows, first), dead})
	return nil
}

func (w *Writer) ownSealed() {
	if !w.ownsSealed {
		w.table.sealed, w.ownsSealed = slices.Clone(w.table.sealed), true
	}
}

func (w *Writer) addSealed(c chunk) error {
	w.ownSealed()
	w.table.sealed = append(w.table.sealed, c)
	w.wantsCompaction = w.wantsCompaction || c.isSparse()
	return w.spill(c.chunkRows)
}

// spillBacklog writes the oldest unwritten chunks if there are more than a
// checkpoint would have left, as in a long transaction, which none can reach.
func (t *Table) spillBacklog() (err error) {
	var backlog int64
	for i, found := len(t.sealed)-1, true; i >= 0 && found && err == nil; i-- {
		found = false
		t.sealed[i].eachBlob(func(h *blob.Handle) {
			size := h.Unwritten()
			if found, backlog = found || size > 0, backlog+size; 2*backlog > 3*t.store.unwrittenLimit && err == nil {
				err = h.WriteSoon()
			}
		})
	}
	return err
}

// spill writes chunks out at once when one writer has made many.
func (w *Writer) spill(c *chunkRows) (err error) {
	c.eachBlob(func(h *blob.Handle) {
		if w.sealedBytes += h.Unwritten(); w.sealedBytes > w.table.store.spillBytes && err == nil {
			err = h.WriteSoon()
		}
	})
	return err
}

func (c chunk) isSparse() bool { return 2*c.live() < c.count }
