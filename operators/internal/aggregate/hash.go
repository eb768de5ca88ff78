package aggregate

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/support/parallel"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

// hasher gathers rows under their groups as they come.
type hasher struct {
	change  *groupChange
	groups  keys.Set
	numbers []int32
	memo    wordMemo
	dense   denseMemo
	// untried is how many more batches are taken to have few repeats, as an earlier one had.
	untried int
	// sorted and order are the groups' keys and numbers, once it is to be folded.
	sorted keys.Keys
	order  []int32
}

func (h *hasher) add(list []fedRows) {
	rows := 0
	for _, fed := range list {
		rows += fed.rows.Len
	}
	h.numbers = slices.Grow(h.numbers[:0], rows)
	for i, rest := 0, h.numbers[:rows]; i < len(list); i++ {
		fed := &list[i]
		fed.numbers, rest = rest[:fed.rows.Len], rest[fed.rows.Len:]
		keyCols := vector.Pick(fed.rows.Cols, h.change.op.feeds[max(fed.feed, 0)].keyCols)
		if !h.dense.number(keyCols, fed.numbers, h.number) && !h.memo.number(keyCols, fed.numbers, h.number) {
			h.numberRepeated(keyCols, fed.numbers)
		}
	}
	h.change.add(list...)
}

// numberRepeated is number, which it calls just once for the rows of a batch that have the same words.
func (h *hasher) numberRepeated(keyCols []*vector.Vector, numbers []int32) {
	const batchesBetweenTrials = 15
	if h.untried > 0 {
		h.untried--
		h.number(keyCols, numbers)
		return
	}
	firsts := keys.SameWords(keyCols, numbers)
	if firsts == nil {
		h.untried = batchesBetweenTrials
		h.number(keyCols, numbers)
		return
	}
	groups := make([]int32, len(firsts))
	h.number((&vector.Batch{Cols: keyCols}).Take(firsts).Cols, groups)
	for i, number := range numbers {
		numbers[i] = groups[number]
	}
}

// hasPassed reports whether a batch lies wholly beyond most groups, as under a key that starts with
// the time. Those would only push the rest out of the processor's cache, and are best folded now.
func (h *hasher) hasPassed(b *vector.Batch, keyCols []int) bool {
	const cachedGroups = 1 << 14
	if h.groups.Len() < cachedGroups || !b.Cols[keyCols[0]].Type.Kind.IsWord() {
		return false
	}
	lowest, _ := keys.HeadRange(b.Cols[keyCols[0]])
	heads := h.groups.Keys.Heads
	const samples = 16
	for i := range samples - 1 {
		if heads[i*len(heads)/samples] >= lowest {
			return false
		}
	}
	return true
}

// number writes the group of each row to numbers.
func (h *hasher) number(keyCols []*vector.Vector, numbers []int32) {
	h.change.open(keyCols, h.groups.Add(keys.Of(len(numbers), keyCols...), numbers))
}

func (h *hasher) sort() { h.sorted, h.order = h.groups.Keys.Sorted() }

func (h *hasher) fold(s *core.Step, listBytes int) ([]foldedGroups, error) {
	sorted, order := h.sorted, h.order
	round := make([]foldedGroups, parallel.Parts(len(order), s.Workers))
	return round, parallel.Do(len(round), func(part int) (err error) {
		from, to := part*len(order)/len(round), (part+1)*len(order)/len(round)
		round[part], err = h.change.fold(s, sorted.Slice(from, to), order[from:to], listBytes)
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
	if len(keyCols) != 1 || !keys.SharesBytes(keyCols[0]) {
		return false
	}
	col := keyCols[0]
	if !vector.SameBuffer(col.Data, m.data) {
		*m = wordMemo{data: col.Data}
	}
	words := &vector.Vector{Type: vector.Int8.Type(), Words: col.Words, Nulls: col.Nulls}
	firsts := m.words.Add(keys.Of(len(numbers), words), numbers)
	if len(firsts) > 0 {
		groups := make([]int32, len(firsts))
		slow([]*vector.Vector{col.Take(firsts)}, groups)
		m.groups = append(m.groups, groups...)
	}
	for i, number := range numbers {
		numbers[i] = m.groups[number]
	}
	return true
}

// denseMemo speeds up grouping by one column of words that lie close together, as ids do:
// a word's distance from the lowest is its place in a list of groups.
type denseMemo struct {
	lowest int64
	// groups holds each group's number plus one, or 0 for a word that has not been met.
	groups []int32
	rows   int
	missed []int32
}

// number is false if the memo does not apply. It calls slow only for words that it does not hold.
func (m *denseMemo) number(keyCols []*vector.Vector, numbers []int32, slow func([]*vector.Vector, []int32)) bool {
	if len(keyCols) != 1 || !keyCols[0].Type.Kind.IsWord() {
		return false
	}
	col := keyCols[0]
	m.rows += len(numbers)
	if m.groups == nil && !m.cover(col) {
		return false
	}
	missed, groups, lowest := m.missed[:0], m.groups, m.lowest
	for i, word := range col.Words {
		if place := uint64(word - lowest); place < uint64(len(groups)) && groups[place] != 0 && !col.IsNull(i) {
			numbers[i] = groups[place] - 1
		} else {
			missed = append(missed, int32(i))
		}
	}
	m.missed = missed
	if len(missed) == 0 {
		return true
	}
	unknown, found := col.Take(missed), make([]int32, len(missed))
	slow([]*vector.Vector{unknown}, found)
	m.cover(unknown)
	for i, row := range missed {
		numbers[row] = found[i]
		if place := uint64(unknown.Words[i] - m.lowest); place < uint64(len(m.groups)) && !unknown.IsNull(i) {
			m.groups[place] = found[i] + 1
		}
	}
	return true
}

// cover makes room for col's words, unless the list would be long for the rows seen so far.
func (m *denseMemo) cover(col *vector.Vector) bool {
	const longest = 1 << 20
	low, high := keys.HeadRange(col)
	// Heads and words differ in their top bit alone, so distances between them are the same.
	start := uint64(m.lowest) ^ 1<<63
	if low > high || low-start < uint64(len(m.groups)) && high-start < uint64(len(m.groups)) {
		return m.groups != nil
	} else if m.groups != nil {
		low, high = min(low, start), max(high, start+uint64(len(m.groups)-1))
	}
	margin := (high-low)/8 + 1
	if high-low > uint64(min(longest, 4*m.rows)) || low < margin || high+margin < high {
		return false
	}
	groups := make([]int32, high-low+2*margin+1)
	if m.groups != nil {
		copy(groups[start-(low-margin):], m.groups)
	}
	m.lowest, m.groups = int64((low-margin)^1<<63), groups
	return true
}
