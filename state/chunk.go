package state

import (
	"math"
	"slices"
	"sort"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state/internal/blob"
	"github.com/deltaloom/deltaloom/state/internal/packed"
	"github.com/deltaloom/deltaloom/state/internal/wire"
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
	// plain holds the rows of a chunk in the tail. The fields below it are for sealed chunks.
	plain  *vector.Batch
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
	record    record
}

// headRange bounds the key heads of a column's values, and is empty if all are NULL.
type headRange struct{ low, high uint64 }

func newDeadRows(positions *roaring.Bitmap) *deadRows {
	if positions.IsEmpty() {
		return nil
	}
	return &deadRows{positions: positions, count: int(positions.GetCardinality())}
}

func (c chunk) live() int {
	if c.dead == nil {
		return c.count
	}
	return c.count - c.dead.count
}

func (c chunk) isDead(position int) bool {
	return c.dead != nil && c.dead.positions.Contains(uint32(position))
}

// livePositions returns the positions in [from, to) that are not deleted.
func (c chunk) livePositions(from, to int) []int32 {
	positions := make([]int32, 0, to-from)
	if c.dead != nil {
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

type columnContent struct {
	column  packed.Column
	encoded []byte
}

func (c *columnContent) Encode() []byte  { return c.encoded }
func (c *columnContent) MemorySize() int { return cap(c.encoded) + columnOverhead }

func decodeColumn(encoded []byte) (blob.Content, error) {
	r := wire.NewReader(encoded)
	return &columnContent{packed.Read(r), encoded}, r.Err()
}

func loadColumn(h *blob.Handle) (packed.Column, error) {
	content, err := h.Load()
	if err != nil {
		return packed.Column{}, err
	}
	return content.(*columnContent).column, nil
}

func (s *Store) newColumn(v *vector.Vector) *blob.Handle {
	var w wire.Writer
	packed.Write(&w, v)
	return s.newBlob(&columnContent{packed.Read(wire.NewReader(w)), w}, decodeColumn)
}

// seal encodes rows whose ids count up from first, or are ids if that is not nil.
func (s *Store) seal(rows *vector.Batch, first int64, ids *vector.Vector) *chunkRows {
	c := &chunkRows{first: first, end: first + int64(rows.Len), count: rows.Len}
	if ids != nil {
		c.first, c.end = ids.Words[0], ids.Words[rows.Len-1]+1
		if c.end-c.first > int64(rows.Len) {
			c.ids = s.newColumn(ids)
		}
	}
	for _, col := range rows.Cols {
		c.cols, c.ranges = append(c.cols, s.newColumn(col)), append(c.ranges, rangeOf(col))
	}
	return c
}

func rangeOf(v *vector.Vector) headRange {
	if v.Type.Kind.IsWord() && v.Nulls == nil {
		heads := keys.Of(2, vector.FromWords(v.Type, slices.Min(v.Words), slices.Max(v.Words))).Heads
		return headRange{heads[0], heads[1]}
	}
	low, high := -1, -1
	for i := range v.Words {
		switch {
		case v.IsNull(i):
		case low < 0:
			low, high = i, i
		case keys.Compare(v, i, v, low) < 0:
			low = i
		case keys.Compare(v, i, v, high) > 0:
			high = i
		}
	}
	if low < 0 {
		return headRange{low: math.MaxUint64}
	}
	heads := keys.Of(2, v.Take([]int32{int32(low), int32(high)})).Heads
	return headRange{heads[0], heads[1]}
}

func (c *chunkRows) eachBlob(visit func(*blob.Handle)) {
	for _, col := range c.cols {
		visit(col)
	}
	if c.ids != nil {
		visit(c.ids)
	}
}
