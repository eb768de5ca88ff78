package state

import (
	"bytes"
	"math"
	"runtime"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state/internal/packed"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// largestChunk bounds what a damaged row count can make a reader allocate.
const largestChunk = 1 << 18

// vectors reads columns of count values each.
func (d *decoder) vectors(count int) []*vector.Vector {
	return readList(d, func() *vector.Vector {
		column := packed.Read(d.Reader)
		if d.Err() == nil && column.Len() != count {
			d.Fail(wire.ErrCorrupt)
		}
		if d.Err() != nil {
			return nil
		}
		v := column.Slice(0, count)
		if v.Type.Kind.IsBytes() && slices.ContainsFunc(v.Words, func(ref int64) bool { return uint64(ref)>>32+uint64(uint32(ref)) > uint64(len(v.Data)) }) {
			d.Fail(wire.ErrCorrupt)
		}
		return v
	})
}

// isWellFormed reports whether a decoded table's chunks are in order and add up to its rows.
func (t *Table) isWellFormed() bool {
	var end, live int64
	for i := range t.chunkCount() {
		c := t.chunk(i)
		switch {
		case (c.tail == nil) != (i < len(t.sealed)), c.first < end, c.end <= c.first, c.end > t.nextID,
			c.ids == nil && c.end-c.first != int64(c.count),
			c.dead != nil && c.dead.last >= c.count:
			return false
		}
		end, live = c.end, live+int64(c.live())
	}
	return live == t.Rows()
}

// standInForDamage gives a run whose record cannot be read one page that covers
// every key. That page is the record, so each use of the run fails as reading it did.
func (r *run) standInForDamage() {
	last := keys.Key{Head: math.MaxUint64, Tail: bytes.Repeat([]byte{0xFF}, 64)}
	r.pages, r.count = []*page{{last: last, count: 1, handle: r.record.handle}}, 1
}

// blameData, when deferred, reports a failed bounds check as damage. Offsets
// within a column are not validated on each load, since checksums cover them.
func blameData(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error:
		*err = damaged("it does not decode: %w", cause)
	default:
		panic(cause)
	}
}
