package logical

import (
	"math/bits"
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
)

// Set is a set of columns. The zero value is empty. Only Add and addReads change
// a set, so the others' results may share memory with their operands.
type Set []uint64

// SetOf returns the set of ids.
func SetOf(ids ...ID) Set {
	var s Set
	s.Add(ids...)
	return s
}

// Reads returns the columns that exprs read. A nil expression reads none.
func Reads(exprs ...*expr.Expr) Set {
	var s Set
	s.addReads(exprs...)
	return s
}

// Add puts ids into a set that is still being built.
func (s *Set) Add(ids ...ID) {
	for _, id := range ids {
		for len(*s) <= id/64 {
			*s = append(*s, 0)
		}
		(*s)[id/64] |= 1 << (id % 64)
	}
}

// addReads adds the columns that exprs read.
func (s *Set) addReads(exprs ...*expr.Expr) {
	for _, e := range exprs {
		switch {
		case e == nil:
		case e.Op == expr.OpColumn:
			s.Add(e.Index)
		default:
			s.addReads(e.Args...)
		}
	}
}

func (s Set) word(i int) uint64 {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// Has reports whether id is in the set.
func (s Set) Has(id ID) bool { return s.word(id/64)&(1<<(id%64)) != 0 }

// IsEmpty reports whether the set has no column.
func (s Set) IsEmpty() bool { return s.Within(nil) }

// Within reports whether every column of s is in other.
func (s Set) Within(other Set) bool {
	for i, word := range s {
		if word&^other.word(i) != 0 {
			return false
		}
	}
	return true
}

// Meets reports whether the sets have a column in common.
func (s Set) Meets(other Set) bool {
	for i, word := range s {
		if word&other.word(i) != 0 {
			return true
		}
	}
	return false
}

// Union returns the columns of either set.
func (s Set) Union(other Set) Set {
	if len(s) < len(other) {
		s, other = other, s
	}
	if len(other) == 0 {
		return s
	}
	out := slices.Clone(s)
	for i, word := range other {
		out[i] |= word
	}
	return out
}

// Intersect returns the columns of both sets.
func (s Set) Intersect(other Set) Set {
	out := slices.Clone(s)
	for i := range out {
		out[i] &= other.word(i)
	}
	return out
}

// Minus returns the columns of s that are not in other.
func (s Set) Minus(other Set) Set {
	if !s.Meets(other) {
		return s
	}
	out := slices.Clone(s)
	for i := range out {
		out[i] &^= other.word(i)
	}
	return out
}

// With returns the set with ids added.
func (s Set) With(ids ...ID) Set {
	out := slices.Clone(s)
	out.Add(ids...)
	return out
}

// IDs lists the columns in increasing order.
func (s Set) IDs() []ID {
	var ids []ID
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			ids = append(ids, 64*i+bits.TrailingZeros64(word))
		}
	}
	return ids
}

// WithoutRepeats returns ids in order, each once.
func WithoutRepeats(ids []ID) []ID {
	var seen Set
	out := make([]ID, 0, len(ids))
	for _, id := range ids {
		if !seen.Has(id) {
			seen.Add(id)
			out = append(out, id)
		}
	}
	return out
}
