package aggregate

import (
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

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
