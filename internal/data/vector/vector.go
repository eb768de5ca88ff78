package vector

import (
	"math"
	"slices"
	"unsafe"
)

// Vector is a column of values of one type.
type Vector struct {
	Type  Type
	Words []int64
	// Nulls is nil if no value is NULL, and otherwise as long as Words.
	Nulls []bool `json:",omitempty"`
	// Data holds the bytes that words refer to, and may hold others too.
	Data []byte `json:",omitempty"`
}

// New returns n zero values, for the caller to fill in.
func New(t Type, n int) *Vector {
	if n != 1 {
		return &Vector{Type: t, Words: make([]int64, n)}
	}
	// A statement about one row spends most of its time on allocations.
	single := &struct {
		vector Vector
		words  [1]int64
	}{}
	single.vector.Type, single.vector.Words = t, single.words[:]
	return &single.vector
}

// FromWords returns a vector over words, without copying them.
func FromWords(t Type, words ...int64) *Vector { return &Vector{Type: t, Words: words} }

// NewNulls returns n NULLs.
func NewNulls(t Type, n int) *Vector {
	return &Vector{Type: t, Words: make([]int64, n), Nulls: slices.Repeat([]bool{true}, n)}
}

// Len returns the number of values.
func (v *Vector) Len() int { return len(v.Words) }

// IsNull reports whether value i is NULL.
func (v *Vector) IsNull(i int) bool { return v.Nulls != nil && v.Nulls[i] }

// SetNull makes value i NULL in a vector that is still being filled.
func (v *Vector) SetNull(i int) {
	if v.Nulls == nil {
		v.Nulls = make([]bool, len(v.Words), cap(v.Words))
	}
	v.Nulls[i], v.Words[i] = true, 0
}

// Float returns value i of a float vector.
func (v *Vector) Float(i int) float64 { return math.Float64frombits(uint64(v.Words[i])) }

// Floats returns the words of a float vector as floats, sharing their memory.
func (v *Vector) Floats() []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(v.Words))), len(v.Words))
}

// Ref returns the word that refers to length bytes at offset in Data.
// That of an empty value is 0, so that it is valid with any Data.
func Ref(offset, length int) int64 {
	if length == 0 {
		return 0
	}
	return int64(offset)<<32 | int64(length)
}

// Bytes returns value i of a vector whose kind IsBytes, without copying it.
func (v *Vector) Bytes(i int) []byte {
	word := uint64(v.Words[i])
	start := word >> 32
	end := start + word&math.MaxUint32
	return v.Data[start:end:end]
}

// Text is Bytes as a string that shares the vector's memory.
func (v *Vector) Text(i int) string {
	b := v.Bytes(i)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// MemorySize returns the bytes that the vector keeps alive.
func (v *Vector) MemorySize() int {
	return int(unsafe.Sizeof(*v)) + 8*len(v.Words) + len(v.Nulls) + len(v.Data)
}

// Slice returns values [from, to) without copying them.
func (v *Vector) Slice(from, to int) *Vector {
	out := &Vector{Type: v.Type, Words: v.Words[from:to:to], Data: v.Data}
	if v.Nulls != nil {
		out.Nulls = v.Nulls[from:to:to]
	}
	return out
}

// As returns the same values under another type with the same representation.
func (v *Vector) As(t Type) *Vector {
	if v.Type == t {
		return v
	}
	return &Vector{Type: t, Words: v.Words, Nulls: v.Nulls, Data: v.Data}
}

// Repeat returns n copies of value i.
func (v *Vector) Repeat(i, n int) *Vector {
	if v.IsNull(i) {
		return NewNulls(v.Type, n)
	}
	return &Vector{Type: v.Type, Words: slices.Repeat(v.Words[i:i+1], n), Data: v.Data}
}

// Take returns the values at rows, in that order. A negative row gives NULL.
func (v *Vector) Take(rows []int32) *Vector {
	out := New(v.Type, len(rows))
	out.Data = v.Data
	words, source := out.Words[:len(rows)], v.Words
	for i, row := range rows {
		if row >= 0 {
			words[i] = source[row]
		} else {
			out.SetNull(i)
		}
	}
	if v.Nulls != nil {
		for i, row := range rows {
			if row >= 0 && v.Nulls[row] {
				out.SetNull(i)
			}
		}
	}
	return out
}

// TrueRows appends to rows the positions at which a boolean vector is true.
func (v *Vector) TrueRows(rows []int32) []int32 {
	n := len(rows)
	rows = slices.Grow(rows, len(v.Words))[:n+len(v.Words)]
	for i, word := range v.Words {
		rows[n] = int32(i)
		n += int(word)
	}
	return rows[:n]
}

// Sequence returns the row numbers [0, n).
func Sequence(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// Pick returns values[rows[0]], values[rows[1]] and so on.
func Pick[T any, I int | int32](values []T, rows []I) []T {
	out := make([]T, len(rows))
	for i, row := range rows {
		out[i] = values[row]
	}
	return out
}
