package state

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Bound lets a scan skip chunks in which no value of a slot has a key head in [Low, High].
type Bound struct {
	Slot      int
	Low, High uint64
	// Heads, unless nil, lists in order the only heads that are wanted.
	Heads []uint64
}

func (c chunk) mayMatch(bounds []Bound) bool {
	for _, b := range bounds {
		if b.Slot < 0 || b.Slot >= len(c.ranges) {
			continue
		}
		r := c.ranges[b.Slot]
		if r.high < b.Low || r.low > b.High {
			return false
		}
		if at, _ := slices.BinarySearch(b.Heads, r.low); b.Heads != nil && (at == len(b.Heads) || b.Heads[at] > r.high) {
			return false
		}
	}
	return true
}

// RowsWithin returns about how many rows a scan reads under some bounds.
func (t *Table) RowsWithin(bounds []Bound) (rows int64) {
	if len(bounds) == 0 {
		return t.Rows()
	}
	for i := range t.chunkCount() {
		if c := t.chunk(i); c.mayMatch(bounds) {
			rows += int64(c.count)
		}
	}
	return rows
}

// Chunks returns the number of chunks, with the tail as one.
func (t *Table) Chunks() int { return len(t.sealed) + min(len(t.tail), 1) }

// ChunkOf returns which of Chunks holds a row.
func (t *Table) ChunkOf(id int64) int { return min(t.findChunk(id), len(t.sealed)) }

// ScanExtreme passes on values of a slot among which is its lowest or highest, each
// time with the chunk that it read for them, or -1 if a chunk's range was enough.
func (t *Table) ScanExtreme(slot int, highest bool, emit func(values *vector.Vector, chunk int) error) error {
	// Inverting heads makes the lowest the highest.
	end := func(r headRange) uint64 {
		if highest {
			return r.high
		}
		return ^r.low
	}
	best, found, whole := uint64(0), false, t.Span(nil)
	read := func(c chunk) error {
		span := Span{max(c.first, whole.From), min(c.end, whole.Until)}
		return t.ScanSpan(span, []int{slot}, nil, func(b *vector.Batch) error {
			if r := rangeOf(b.Cols[0]); r.low <= r.high {
				best, found = max(best, end(r)), true
			}
			return emit(b.Cols[0], t.ChunkOf(c.first))
		})
	}
	var ranged []chunk
	for i := range t.chunkCount() {
		if c := *t.chunk(i); slot >= len(c.ranges) {
			if err := read(c); err != nil {
				return err
			}
		} else if c.ranges[slot].low <= c.ranges[slot].high {
			ranged = append(ranged, c)
		}
	}
	slices.SortFunc(ranged, func(a, b chunk) int { return cmp.Compare(end(b.ranges[slot]), end(a.ranges[slot])) })
	headIsValue := t.types[slot].Kind.IsWord()
	for _, c := range ranged {
		r := c.ranges[slot]
		if found && (end(r) < best || end(r) == best && headIsValue) {
			break
		}
		// A range still covers rows that are deleted or hidden.
		if headIsValue && c.dead == nil && c.first >= whole.From && c.end <= whole.Until && r.high < End.Head {
			return emit(keys.Keys{Heads: []uint64{r.low, r.high}}.Values(t.types[slot]), -1)
		}
		if err := read(c); err != nil {
			return err
		}
	}
	return nil
}
