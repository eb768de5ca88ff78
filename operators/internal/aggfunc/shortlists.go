package aggfunc

import (
	"math"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// shortlists gathers, for each group, as many of the best members in a change as an extreme has candidates.
type shortlists struct {
	extreme
	// best has that many rows for each group, best first.
	best *vector.Batch
	// areWords is set for as long as all members compare as their words do. A word with the bits of flip inverted
	// is then its rank, the lower the better, and the rank vacant ends a list. Otherwise lengths says where they end.
	areWords bool
	flip     int64
	lengths  []uint8
	// A word compares as such if it has tag in the bits of tagMask, which for a numeric is its type's scale.
	tag, tagMask int64
}

const vacant = math.MaxInt64

func newShortlists(f extreme) *shortlists {
	t := f.members.Types[0]
	l := &shortlists{extreme: f, best: vector.EmptyBatch(f.members.Types), areWords: f.members.SkipsNulls && t.Kind.IsWord()}
	if f.members.SkipsNulls && t.Kind == vector.Numeric && t.HasOneSpelling() {
		l.tag, l.areWords = vector.PackNumeric(0, max(int(t.Scale), 0))
		l.tagMask = vector.LargeTag
	}
	if f.largest {
		l.flip = -1
	}
	return l
}

func (l *shortlists) groups() int { return l.best.Cols[0].Len() / l.candidates }

func (l *shortlists) grow(groups int) {
	rows := groups * l.candidates
	if l.areWords {
		l.best.Cols[0].Words = grown(l.best.Cols[0].Words, rows, vacant^l.flip)
		return
	}
	l.lengths = grown(l.lengths, groups, 0)
	for _, col := range l.best.Cols {
		col.Words = grown(col.Words, rows, 0)
		if col.Nulls != nil {
			col.Nulls = grown(col.Nulls, rows, false)
		}
	}
}

func (l *shortlists) wordsOf(group int) []int64 {
	return l.best.Cols[0].Words[group*l.candidates:][:l.candidates]
}

func (l *shortlists) length(group int) int {
	if !l.areWords {
		return int(l.lengths[group])
	}
	if at := slices.Index(l.wordsOf(group), vacant^l.flip); at >= 0 {
		return at
	}
	return l.candidates
}

// appendOf appends a group's list to dst.
func (l *shortlists) appendOf(dst []member, group int) []member {
	for place := range l.length(group) {
		dst = append(dst, member{l.best.Cols, group*l.candidates + place})
	}
	return dst
}

func (l *shortlists) isWord(word int64) bool { return word&l.tagMask == l.tag }

func (l *shortlists) allAreWords(values *vector.Vector) bool {
	end, tag, mask := vacant^l.flip, l.tag, l.tagMask
	for i, word := range values.Words {
		if (word == end || word&mask != tag) && !values.IsNull(i) {
			return false
		}
	}
	return true
}

// add takes in the rows whose weight has the given sign.
func (l *shortlists) add(groups []int32, b *vector.Batch, sign int64) {
	if l.areWords && !l.allAreWords(b.Cols[0]) {
		l.lengths = make([]uint8, l.groups())
		for group := range l.lengths {
			l.lengths[group] = uint8(l.length(group))
		}
		l.areWords = false
	}
	if l.areWords && b.Weights == nil {
		l.addWords(groups, b.Cols[0])
		return
	}
	for i, group := range groups {
		if l.members.SkipsNulls && b.Cols[0].IsNull(i) {
			continue
		}
		for range min(sign*b.Weight(i), int64(l.candidates)) {
			if l.areWords {
				l.addWord(int(group), b.Cols[0].Words[i])
			} else {
				l.addMember(int(group), member{b.Cols, i})
			}
		}
	}
}

// enter puts a rank among four, which are stored with the bits of flip inverted. It has no branch to mispredict.
func enter(best *[Candidates]int64, rank, flip int64) {
	a, b, c, d := best[0]^flip, best[1]^flip, best[2]^flip, best[3]^flip
	best[0], best[1], best[2], best[3] = min(a, rank)^flip, min(b, max(a, rank))^flip, min(c, max(b, rank))^flip, min(d, max(c, rank))^flip
}

func (l *shortlists) addWords(groups []int32, values *vector.Vector) {
	best, words, nulls, flip := l.best.Cols[0].Words, values.Words[:len(groups)], values.Nulls, l.flip
	warm(best, groups, l.candidates)
	for i, group := range groups {
		rank := words[i] ^ flip
		if nulls != nil {
			rank ^= (rank ^ vacant) & -int64(keys.Flag(nulls[i]))
		}
		if l.candidates == 1 {
			best[group] = min(best[group]^flip, rank) ^ flip
		} else {
			enter((*[Candidates]int64)(best[int(group)*Candidates:]), rank, flip)
		}
	}
}

func (l *shortlists) addWord(group int, word int64) {
	rank := word ^ l.flip
	list := l.wordsOf(group)
	for place, held := range list {
		list[place], rank = min(held^l.flip, rank)^l.flip, max(held^l.flip, rank)
	}
}

func (l *shortlists) addMember(group int, next member) {
	first, length := group*l.candidates, int(l.lengths[group])
	place := length
	for place > 0 && l.compare(next, member{l.best.Cols, first + place - 1}) < 0 {
		place--
	}
	if place == l.candidates {
		return
	}
	length = min(length+1, l.candidates)
	l.lengths[group] = uint8(length)
	from, until := first+place, first+length
	for col, values := range l.best.Cols {
		copy(values.Words[from+1:until], values.Words[from:])
		if values.Nulls != nil {
			copy(values.Nulls[from+1:until], values.Nulls[from:])
		}
		values.Set(from, next.cols[col], next.row)
	}
}
