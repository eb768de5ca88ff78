package aggfunc

import (
	"math"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// extreme is min, max or first. Its state is the best member so far. That of first
// may be NULL, and so is followed by a flag for whether there is one. Members are read only after a retraction.
type extreme struct {
	members *Members
	largest bool
}

func (f extreme) StateTypes() []vector.Type {
	if f.members.SkipsNulls {
		return f.members.Types
	}
	return append(append([]vector.Type{}, f.members.Types...), vector.Bool.Type())
}

// HadFlagInVersion1 reports whether f's state then ended in a flag that it has no more.
func HadFlagInVersion1(f Function) bool {
	e, is := f.(extreme)
	return is && e.members.SkipsNulls
}

func (f extreme) hasBest(m *Merge, old []*vector.Vector, i int) bool {
	if f.members.SkipsNulls {
		return m.OldRows[i] != 0 && !old[0].IsNull(i)
	}
	return old[len(f.members.Types)].Words[i] != 0
}

func (f extreme) NewAccumulator() Accumulator {
	return &extremeAccumulator{extreme: f, best: vector.EmptyBatch(f.members.Types)}
}

func (f extreme) Result(state []*vector.Vector) (*vector.Vector, error) { return state[0], nil }

func (f extreme) beats(a []*vector.Vector, i int, b []*vector.Vector, j int) bool {
	if f.largest {
		return f.members.compare(a, i, b, j) > 0
	}
	return f.members.compare(a, i, b, j) < 0
}

type extremeAccumulator struct {
	extreme
	best                *vector.Batch
	inserted, retracted []bool
}

func (a *extremeAccumulator) Grow(groups int) {
	a.inserted, a.retracted = grown(a.inserted, groups, false), grown(a.retracted, groups, false)
	for _, col := range a.best.Cols {
		for col.Len() < groups {
			col.AppendWord(0)
		}
	}
}

func (a *extremeAccumulator) MemorySize() int { return a.best.MemorySize() }

func (a *extremeAccumulator) Add(groups []int32, b *vector.Batch) {
	for i, group := range groups {
		switch {
		case a.members.SkipsNulls && b.Cols[0].IsNull(i):
		case b.Weight(i) < 0:
			a.retracted[group] = true
		case !a.inserted[group] || a.beats(b.Cols, i, a.best.Cols, int(group)):
			a.inserted[group] = true
			for col, values := range a.best.Cols {
				values.Set(int(group), b.Cols[col], i)
			}
		}
	}
}

func (a *extremeAccumulator) Merge(m *Merge, old []*vector.Vector) ([]*vector.Vector, error) {
	width := len(a.members.Types)
	best, present := make([]*vector.Vector, width), vector.New(vector.Bool.Type(), len(m.Groups))
	for col, t := range a.members.Types {
		best[col] = vector.New(t, len(m.Groups))
	}
	emptied := func(i int) {
		present.Words[i] = 0
		for _, values := range best {
			values.SetNull(i)
		}
	}
	var doubtful []int32
	for i, group := range m.Groups {
		source, row := old, i
		had := a.hasBest(m, old, i)
		if a.inserted[group] && (!had || a.beats(a.best.Cols, int(group), old, i)) {
			source, row = a.best.Cols, int(group)
		} else if !had {
			emptied(i)
			continue
		}
		present.Words[i] = 1
		for col, values := range best {
			values.Set(i, source[col], row)
		}
		if a.retracted[group] {
			doubtful = append(doubtful, int32(i))
		}
	}
	err := m.Members.reseat(a.members, doubtful, best, a.largest, emptied)
	if a.members.SkipsNulls {
		return best, err
	}
	return append(best, present), err
}

// wordExtreme is min or max of a type that compares as its words do. It works
// as min, on words with every bit flipped for max.
type wordExtreme struct {
	members *Members
	flip    int64
}

func newWordExtreme(members *Members, largest bool) wordExtreme {
	if largest {
		return wordExtreme{members, -1}
	}
	return wordExtreme{members, 0}
}

func (f wordExtreme) StateTypes() []vector.Type   { return f.members.Types }
func (f wordExtreme) NewAccumulator() Accumulator { return &wordExtremeAccumulator{wordExtreme: f} }

func (f wordExtreme) Result(state []*vector.Vector) (*vector.Vector, error) { return state[0], nil }

// unset marks a group without a value.
const unset = math.MaxInt64

type wordExtremeAccumulator struct {
	wordExtreme
	inserted []int64
	// retracted is nil until the first retraction.
	retracted []int64
	// atUnset lists the groups that met a real value equal to unset.
	atUnset map[int32]bool
}

func (a *wordExtremeAccumulator) Grow(groups int) {
	a.inserted = grown(a.inserted, groups, unset)
	if a.retracted != nil {
		a.retracted = grown(a.retracted, groups, unset)
	}
}

func (a *wordExtremeAccumulator) MemorySize() int { return 8 * (len(a.inserted) + len(a.retracted)) }

func (a *wordExtremeAccumulator) Add(groups []int32, b *vector.Batch) {
	values, inserted := b.Cols[0], a.inserted
	words, flip := values.Words[:len(groups)], a.flip
	if b.Weights == nil && lower(inserted, groups, words, values.Nulls, flip) {
		return
	}
	for i, group := range groups {
		word := words[i] ^ flip
		switch {
		case values.IsNull(i):
		case word == unset:
			if a.atUnset == nil {
				a.atUnset = map[int32]bool{}
			}
			a.atUnset[group] = true
		case b.Weights == nil || b.Weights[i] > 0:
			inserted[group] = min(inserted[group], word)
		default:
			a.retracted = grown(a.retracted, len(inserted), unset)
			a.retracted[group] = min(a.retracted[group], word)
		}
	}
}

// lower takes in inserted words, and reports whether none of them was equal to unset.
func lower(lowest []int64, groups []int32, words []int64, nulls []bool, flip int64) bool {
	highest := int64(math.MinInt64)
	for i, group := range groups {
		word := words[i] ^ flip
		highest = max(highest, word)
		if nulls != nil {
			word ^= (word ^ unset) & -int64(keys.Flag(nulls[i]))
		}
		lowest[group] = min(lowest[group], word)
	}
	return highest != unset
}

func (a *wordExtremeAccumulator) Merge(m *Merge, old []*vector.Vector) ([]*vector.Vector, error) {
	best := vector.New(a.members.Types[0], len(m.Groups))
	var doubtful []int32
	for i, group := range m.Groups {
		word, had := a.inserted[group], m.OldRows[i] != 0 && !old[0].IsNull(i)
		if had {
			word = min(word, old[0].Words[i]^a.flip)
		}
		best.Words[i] = word ^ a.flip
		switch {
		case word == unset && !had && !a.atUnset[group]:
			best.SetNull(i)
		case m.Members != nil && (word == unset || a.retracted != nil && a.retracted[group] <= word):
			doubtful = append(doubtful, int32(i))
		}
	}
	state := []*vector.Vector{best}
	return state, m.Members.reseat(a.members, doubtful, state, a.flip != 0, best.SetNull)
}
