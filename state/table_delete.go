package state

import (
	"slices"
	"sort"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Delete removes rows by id. It ignores those that are gone already.
func (w *Writer) Delete(ids []int64) error {
	// Ids wait so that each chunk's bitmap is copied only once. Many that lie together have nothing to gain by that.
	if len(ids) >= vector.BatchSize/4 && ids[len(ids)-1]-ids[0] < int64(4*w.table.store.chunkRows) && slices.IsSorted(ids) {
		return w.deleteSorted(ids)
	}
	w.deletions = append(w.deletions, ids...)
	if 32*int64(len(w.deletions)) < w.table.store.spillBytes {
		return nil
	}
	return w.flushDeletions()
}

// DeleteKeys removes the rows that have one of the given distinct keys in the table of m, which IsKeyed.
// w must have started from that table.
func (w *Writer) DeleteKeys(m *Matcher, wanted *vector.Batch) error {
	// The entries of rows that were deleted earlier do no harm.
	ids := make([]int64, 0, wanted.Len)
	sorted, _ := keys.Of(wanted.Len, wanted.Cols...).Sorted()
	err := m.index.probe(sorted, func(_ int, id int64) (bool, error) {
		ids = append(ids, id)
		return true, nil
	})
	if err != nil {
		return err
	}
	return w.Delete(ids)
}

func (w *Writer) flushDeletions() error {
	ids := w.deletions
	w.deletions = nil
	if !slices.IsSorted(ids) {
		ids = vector.Pick(ids, idOrder(ids))
	}
	return w.deleteSorted(ids)
}

func (w *Writer) deleteSorted(ids []int64) (err error) {
	t := &w.table
	var positions []uint32
	for len(ids) > 0 {
		index := t.findChunk(ids[0])
		if index == t.chunkCount() {
			break
		}
		c := t.chunk(index)
		from, _ := slices.BinarySearch(ids, c.first)
		to, _ := slices.BinarySearch(ids, c.end)
		if positions, err = c.appendPositions(positions[:0], ids[from:to]); err != nil {
			return err
		}
		w.markDead(index, positions)
		ids = ids[to:]
	}
	return nil
}

// appendPositions adds the positions of those sorted ids, all within the chunk's range, that it has.
func (c chunk) appendPositions(positions []uint32, ids []int64) ([]uint32, error) {
	positions = slices.Grow(positions, len(ids))
	if c.ids == nil {
		for _, id := range ids {
			positions = append(positions, uint32(id-c.first))
		}
		return positions, nil
	}
	own, err := loadColumn(c.ids)
	if err != nil {
		return nil, err
	}
	position := 0
	for _, id := range ids {
		// Ids grow by at least one a row, which bounds the search, and ends it at once within a run.
		if gap := id - own.Word(position); gap > 0 {
			from := position + 1
			position = from + sort.Search(int(min(gap-1, int64(c.count-1-from))), func(i int) bool { return own.Word(from+i) >= id })
		}
		if own.Word(position) == id {
			positions = append(positions, uint32(position))
		}
	}
	return positions, nil
}

func (w *Writer) markDead(index int, positions []uint32) {
	if len(positions) == 0 {
		return
	}
	if index < len(w.table.sealed) {
		w.ownSealed()
	}
	c, dead := w.table.chunk(index), roaring.New()
	before := c.live()
	if c.dead != nil {
		dead = c.dead.positions.Clone()
	}
	positions = slices.Compact(positions)
	if first, last := uint64(positions[0]), uint64(positions[len(positions)-1]); last > first && last-first < uint64(len(positions)) {
		dead.AddRange(first, last+1)
	} else {
		dead.AddMany(positions)
	}
	if int(dead.GetCardinality()) == c.count-before {
		return
	}
	c.dead = newDeadRows(dead)
	w.table.deleted += int64(before - c.live())
	w.wantsCompaction = w.wantsCompaction || c.tail == nil && c.isSparse()
}
