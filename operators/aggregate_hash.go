package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/parallel"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// hasher gathers rows under their groups as they come.
type hasher struct {
	change  *groupChange
	groups  keys.Set
	numbers []int32
	memo    wordMemo
}

func (h *hasher) add(feed int, keyCols []*vector.Vector, b *vector.Batch) {
	h.numbers = slices.Grow(h.numbers[:0], b.Len)[:b.Len]
	if !h.memo.number(keyCols, h.numbers, h.number) {
		h.number(keyCols, h.numbers)
	}
	h.change.add(feed, h.numbers, b)
}

// number writes the group of each row to numbers.
func (h *hasher) number(keyCols []*vector.Vector, numbers []int32) {
	h.change.open(keyCols, h.groups.Add(keys.Of(len(numbers), keyCols...), numbers))
}

func (h *hasher) fold(s *step) ([]foldedGroups, error) {
	sorted, order := h.groups.Keys.Sorted()
	round := make([]foldedGroups, parallel.Parts(len(order), s.Workers))
	return round, parallel.Do(len(round), func(part int) (err error) {
		from, to := part*len(order)/len(round), (part+1)*len(order)/len(round)
		round[part], err = h.change.fold(s, sorted.Slice(from, to), order[from:to])
		return err
	})
}

// wordMemo speeds up grouping by one text column whose values share their bytes,
// as after a join or from a dictionary: rows with the same word are in the same group.
type wordMemo struct {
	data   []byte
	words  keys.Set
	groups []int32
}

// number is false if the memo does not apply. It calls slow only for words that it has not met.
func (m *wordMemo) number(keyCols []*vector.Vector, numbers []int32, slow func([]*vector.Vector, []int32)) bool {
	if len(keyCols) != 1 || 2*len(keyCols[0].Data) >= keyCols[0].ValueBytes() {
		return false
	}
	col := keyCols[0]
	if !vector.SameBuffer(col.Data, m.data) {
		*m = wordMemo{data: col.Data}
	}
	words := &vector.Vector{Type: vector.Int8.Type(), Words: col.Words, Nulls: col.Nulls}
	if firsts := m.words.Add(keys.Of(len(numbers), words), numbers); len(firsts) > 0 {
		groups := make([]int32, len(firsts))
		slow([]*vector.Vector{col.Take(firsts)}, groups)
		m.groups = append(m.groups, groups...)
	}
	for i, number := range numbers {
		numbers[i] = m.groups[number]
	}
	return true
}
