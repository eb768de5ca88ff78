package state

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// compact rewrites chunks that are mostly deleted, together with small neighbours.
// Rows keep their ids, and earlier versions keep the old chunks.
func (w *Writer) compact() error {
	t := &w.table
	full, fullBytes := t.store.chunkRows, int64(t.store.chunkBytes())
	old, spared := t.sealed, t.onlySparseChunk()
	isDue := func(c chunk) bool { return c.isSparse() && c.chunkRows != spared }
	rewritable := func(c chunk) bool { return isDue(c) || 4*c.count < full && 4*c.size() < fullBytes }
	compacted := make([]chunk, 0, len(old))
	for len(old) > 0 {
		n, live, size := 0, 0, int64(0)
		for n < len(old) && rewritable(old[n]) && (n == 0 || live+old[n].live() <= full && size < fullBytes) {
			size += old[n].size() * int64(old[n].live()) / int64(old[n].count)
			n, live = n+1, live+old[n].live()
		}
		group := old[:max(n, 1)]
		old = old[len(group):]
		if slices.ContainsFunc(group, isDue) {
			var err error
			if group, err = w.rewrite(group); err != nil {
				return err
			}
		}
		compacted = append(compacted, group...)
	}
	t.sealed, w.ownsSealed, w.wantsCompaction = compacted, true, false
	return nil
}

// onlySparseChunk returns the one chunk of many that is mostly deleted but not empty, or nil. It wastes little
// room, and is usually where a delete of the oldest rows has stopped, so that the next one will empty it.
func (t *Table) onlySparseChunk() (only *chunkRows) {
	const manyChunks = 32
	if len(t.sealed) < manyChunks {
		return nil
	}
	for _, c := range t.sealed {
		switch {
		case !c.isSparse() || c.live() == 0:
		case only != nil:
			return nil
		default:
			only = c.chunkRows
		}
	}
	return only
}

// rewrite returns the live rows of some chunks in new ones.
func (w *Writer) rewrite(old []chunk) (rewritten []chunk, err error) {
	t := &w.table
	var parts []*vector.Batch
	size := 0
	seal := func() error {
		if len(parts) == 0 {
			return nil
		}
		rows := vector.ConcatBatches(parts...)
		c := t.seal(rows.Select(t.Slots()), 0, rows.Cols[len(t.types)])
		parts, size, rewritten = nil, 0, append(rewritten, chunk{chunkRows: c})
		return w.spill(c)
	}
	// Values that repeat take little room on disk, so only now is their size known.
	add := func(b *vector.Batch) error {
		parts, size = append(parts, b), size+b.ValueBytes()
		if size < t.store.chunkBytes() {
			return nil
		}
		return seal()
	}
	slots := append(t.Slots(), RowID)
	for _, c := range old {
		if err := t.emitLive(c, slots, 0, c.count, func(b *vector.Batch) error { return b.Split(add) }); err != nil {
			return nil, err
		}
	}
	err = seal()
	return rewritten, err
}
