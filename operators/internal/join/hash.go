package join

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// hashTable is a matcher over rows of one side that are all in memory.
type hashTable struct {
	join *join
	side int
	rows *vector.Batch
	// Keys are numbered by their distance from lowest if they are dense, and by set otherwise.
	set    *keys.Set
	lowest uint64
	// first gives a row for each key number, and next another with the same key. -1 ends the list.
	first, next []int32
	unique      bool
	// sorted is set if the join has ranges in place of keys.
	sorted *sortedRows
}

// hashInput gathers the rows for a hash table.
type hashInput struct {
	types []vector.Type
	keys  []int
	parts []*vector.Batch
	size  int64
	// memory goes on counting the rows, as their hash table, after all has returned them.
	memory state.Hold
}

func (h *hashInput) add(b *vector.Batch) {
	const hashOverhead = 24
	h.parts, h.size = append(h.parts, b.Trimmed()), h.size+int64((hashOverhead+8*len(b.Cols))*b.Len)
	for i, col := range b.Cols {
		bytes := col.ValueBytes()
		if slices.Contains(h.keys, i) {
			bytes *= 3 // a key is encoded, and the set copies that
		}
		h.size += int64(bytes)
	}
}

func (h *hashInput) outgrows(s *core.Step) bool {
	s.Stats.NotePeak(core.JoinMemory, h.size)
	return !s.Work.Resize(&h.memory, h.size) || h.size > 2*s.WorkBytes()
}

func (h *hashInput) release(s *core.Step) { s.Work.Resize(&h.memory, 0) }

// drain passes the rows on, and lets go of each part as it does.
func (h *hashInput) drain(s *core.Step, emit core.Emitter) error {
	parts := h.parts
	h.parts, h.size = nil, 0
	h.release(s)
	for i, part := range parts {
		parts[i] = nil
		if err := part.Split(emit); err != nil {
			return err
		}
	}
	return nil
}

// all returns the rows as one batch, and leaves h empty.
func (h *hashInput) all() *vector.Batch {
	parts := append(h.parts, vector.EmptyBatch(h.types))
	h.parts, h.size = nil, 0
	return vector.ConcatSharedBatches(parts...)
}

func (o *join) newHashTable(d int, rows *vector.Batch) *hashTable {
	h := &hashTable{join: o, side: d, rows: rows, next: make([]int32, rows.Len), unique: true, sorted: o.sortForRanges(d, rows)}
	usable, positions := o.probesOf(d, rows)
	k, numbers := usable.Keys(), make([]int32, usable.Count)
	span := uint64(0)
	if k.Len() > 0 {
		h.lowest = slices.Min(k.Heads)
		span = slices.Max(k.Heads) - h.lowest
	}
	if k.Tails == nil && span < uint64(8*k.Len()+1024) {
		h.first = slices.Repeat([]int32{-1}, int(span)+1)
		for i, head := range k.Heads {
			numbers[i] = int32(head - h.lowest)
		}
	} else {
		h.set = &keys.Set{}
		if side := o.sides[d]; side.node.IsUniqueOn(side.keys) {
			h.set.Reserve(k.Len())
		}
		h.set.Add(k, numbers)
		h.first = slices.Repeat([]int32{-1}, h.set.Len())
	}
	for i, number := range slices.Backward(numbers) {
		row := int32(i)
		if positions != nil {
			row = positions[i]
		}
		h.next[row], h.first[number] = h.first[number], row
		h.unique = h.unique && h.next[row] < 0
	}
	return h
}

func (h *hashTable) memorySize() int64 {
	size := h.rows.MemorySize() + 4*(len(h.first)+len(h.next))
	if h.set != nil {
		size += h.set.MemorySize()
	}
	return int64(size)
}

// firstMatches returns a matching row, or -1, for each row of b. NULLs that match nothing were never added.
func (h *hashTable) firstMatches(b *vector.Batch) []int32 {
	k := keys.Of(b.Len, vector.Pick(b.Cols, h.join.sides[1-h.side].keys)...)
	matches := make([]int32, b.Len)
	if h.set != nil {
		h.set.Find(k, matches)
		for i, number := range matches {
			if number >= 0 {
				matches[i] = h.first[number]
			}
		}
		return matches
	}
	for i, head := range k.Heads {
		if number := head - h.lowest; number < uint64(len(h.first)) && (k.Tails == nil || k.Tails.Words[i] == 0) {
			matches[i] = h.first[number]
		} else {
			matches[i] = -1
		}
	}
	return matches
}

func (h *hashTable) hashed(int) (*hashTable, error) { return h, nil }

func (h *hashTable) hasKeys(b *vector.Batch) ([]bool, error) {
	found := make([]bool, b.Len)
	for i, match := range h.firstMatches(b) {
		found[i] = match >= 0
	}
	return found, nil
}

func (h *hashTable) candidates(b *vector.Batch, visit func(own, other selection, count int) error) error {
	if h.sorted != nil {
		return h.candidatesInRange(b, visit)
	}
	matches := h.firstMatches(b)
	if h.unique && !slices.Contains(matches, -1) {
		return visit(selection{batch: b}, selection{h.rows, matches}, b.Len)
	}
	own, other := make([]int32, 0, b.Len), make([]int32, 0, b.Len)
	for i, row := range matches {
		for ; row >= 0; row = h.next[row] {
			own, other = append(own, int32(i)), append(other, row)
			if len(own) == vector.BatchSize {
				if err := visit(selection{b, own}, selection{h.rows, other}, len(own)); err != nil {
					return err
				}
				own, other = make([]int32, 0, vector.BatchSize), make([]int32, 0, vector.BatchSize)
			}
		}
	}
	if len(own) == 0 {
		return nil
	}
	return visit(selection{b, own}, selection{h.rows, other}, len(own))
}
