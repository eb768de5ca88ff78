package state

import (
	"math"
	"sort"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state/internal/blob"
)

// chunk is some rows of a table, and which of them one version has deleted.
type chunk struct {
	*chunkRows
	// dead is nil if no row is deleted.
	dead *deadRows
}

// chunkRows holds rows with ids in [first, end), in id order.
type chunkRows struct {
	first, end int64
	count      int
	// bytes is the size of the rows in memory, or 0 in a sealed chunk that was stored before the database was opened.
	bytes int
	// tail holds the rows of a chunk in the tail. The fields below it are for sealed chunks.
	tail   *blob.Handle
	cols   []*blob.Handle
	ranges []headRange
	// ids is nil unless compaction has left gaps between the ids.
	ids    *blob.Handle
	record record
}

// deadRows marks positions in a chunk.
type deadRows struct {
	positions *roaring.Bitmap
	count     int
	// first and last bound the positions.
	first, last int
	record      record
}

// headRange bounds the key heads of a column's values, and is empty if all are NULL.
type headRange struct{ low, high uint64 }

func newDeadRows(positions *roaring.Bitmap) *deadRows {
	if positions.IsEmpty() {
		return nil
	}
	dead := &deadRows{}
	dead.set(positions)
	return dead
}

func (d *deadRows) set(positions *roaring.Bitmap) {
	d.positions, d.count = positions, int(positions.GetCardinality())
	d.first, d.last = int(positions.Minimum()), int(positions.Maximum())
}

func (c chunk) live() int {
	if c.dead == nil {
		return c.count
	}
	return c.count - c.dead.count
}

func (c chunk) isDead(position int) bool {
	return c.dead != nil && position >= c.dead.first && position <= c.dead.last && c.dead.positions.Contains(uint32(position))
}

// livePositions returns the positions in [from, to) that are not deleted.
func (c chunk) livePositions(from, to int) []int32 {
	positions := make([]int32, 0, min(to-from, c.live()))
	if c.live() == 0 {
		return positions
	} else if c.dead != nil && c.dead.first < to && c.dead.last >= from {
		dead := c.dead.positions.Iterator()
		for dead.AdvanceIfNeeded(uint32(from)); dead.HasNext() && int(dead.PeekNext()) < to; from++ {
			for next := int(dead.Next()); from < next; from++ {
				positions = append(positions, int32(from))
			}
		}
	}
	for ; from < to; from++ {
		positions = append(positions, int32(from))
	}
	return positions
}

// position returns the position of the first row whose id is not below id, and whether it has that id.
func (c chunk) position(id int64) (position int, found bool, err error) {
	switch {
	case id < c.first:
		return 0, false, nil
	case id >= c.end:
		return c.count, false, nil
	case c.ids == nil:
		return int(id - c.first), true, nil
	}
	ids, err := loadColumn(c.ids)
	if err != nil {
		return 0, false, err
	}
	position = sort.Search(c.count, func(i int) bool { return ids.Word(i) >= id })
	return position, position < c.count && ids.Word(position) == id, nil
}

// seal makes a chunk of rows whose ids count up from first, or are ids if that is not nil.
func (t *Table) seal(rows *vector.Batch, first int64, ids *vector.Vector) *chunkRows {
	c := &chunkRows{first: first, end: first + int64(rows.Len), count: rows.Len, bytes: rows.ValueBytes()}
	if ids != nil {
		c.first, c.end = ids.Words[0], ids.Words[rows.Len-1]+1
		if c.end-c.first > int64(rows.Len) {
			c.ids = t.newColumn(RowID, ids)
		}
	}
	for slot, col := range rows.Cols {
		c.cols, c.ranges = append(c.cols, t.newColumn(slot, col)), append(c.ranges, rangeOf(col))
	}
	return c
}

func rangeOf(v *vector.Vector) headRange {
	// The head of a jsonb takes a pass over the whole value, and seldom rules a chunk out.
	if v.Type.Kind == vector.JSONB {
		return headRange{0, math.MaxUint64}
	}
	low, high := keys.HeadRange(v)
	return headRange{low, high}
}

// size is about what the rows take once they are read.
func (c *chunkRows) size() (size int64) {
	if c.bytes == 0 {
		c.eachBlob(func(h *blob.Handle) { size += h.Size() })
	}
	return size + int64(c.bytes)
}

func (c *chunkRows) eachBlob(visit func(*blob.Handle)) {
	if c.tail != nil {
		visit(c.tail)
	}
	for _, col := range c.cols {
		visit(col)
	}
	if c.ids != nil {
		visit(c.ids)
	}
}
