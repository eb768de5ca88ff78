package vector

import (
	"math"
	"slices"
	"unsafe"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// The methods in this file fill a vector that came from New, NewNulls or
// WithCapacity and that nobody else has seen yet.

// MaxDataSize is the most bytes that one vector's values can take together.
const MaxDataSize = math.MaxInt32

// ErrTooLarge is the panic value, recovered at the API, for exceeding MaxDataSize.
var ErrTooLarge = sqlerr.New(sqlerr.LimitExceeded, "one batch of a column's values takes more than 2 GiB")

// WithCapacity returns an empty vector with room for n values.
func WithCapacity(t Type, n int) *Vector { return &Vector{Type: t, Words: make([]int64, 0, n)} }

// WithRoom is WithCapacity that also has room for Append to copy some bytes of values.
func WithRoom(t Type, n, bytes int) *Vector {
	v := WithCapacity(t, n)
	if bytes > 0 {
		v.Data = make([]byte, 0, min(bytes, MaxDataSize)+shortValue)
	}
	return v
}

// OwnBytes returns the bytes that a copy of the values takes besides its words.
func (v *Vector) OwnBytes() int {
	if len(v.Data) == 0 {
		return 0
	} else if v.Type.Kind == Numeric {
		return min(valueBytes([]*Vector{v}, 0, v.Len())-8*v.Len(), len(v.Data))
	}
	return min(v.ValueBytes(), len(v.Data))
}

// referenced returns the bytes that word i refers to, if it is a reference.
func (v *Vector) referenced(i int) ([]byte, bool) {
	switch {
	case v.Type.Kind == Numeric && v.isLarge(i):
		return v.largeBytes(i), true
	case v.Type.Kind.IsBytes():
		return v.Bytes(i), true
	}
	return nil, false
}

// store copies value into Data and returns the word that refers to it.
func (v *Vector) store(value []byte) int64 {
	start := len(v.Data)
	if len(value) == 0 {
		return 0
	}
	if len(value) > MaxDataSize-start {
		panic(ErrTooLarge)
	}
	v.Data = append(v.Data, value...)
	if v.Type.Kind == Numeric {
		return largeRef(start, len(value))
	}
	return Ref(start, len(value))
}

// SetBytes sets value i to a copy of value.
func (v *Vector) SetBytes(i int, value []byte) { v.Words[i] = v.store(value) }

// SetText sets value i to a copy of value.
func (v *Vector) SetText(i int, value string) {
	v.SetBytes(i, unsafe.Slice(unsafe.StringData(value), len(value)))
}

// Set replaces value i, NULL or not, with a copy of source[j].
func (v *Vector) Set(i int, source *Vector, j int) {
	if source.IsNull(j) {
		v.SetNull(i)
		return
	}
	if v.Nulls != nil {
		v.Nulls[i] = false
	}
	if referenced, ok := source.referenced(j); ok {
		v.Words[i] = v.store(referenced)
	} else {
		v.Words[i] = source.Words[j]
	}
}

// AppendWord appends a value that is not NULL.
func (v *Vector) AppendWord(word int64) {
	v.Words = append(v.Words, word)
	if v.Nulls != nil {
		v.Nulls = append(v.Nulls, false)
	}
}

// next appends a zero value and returns its position.
func (v *Vector) next() int {
	v.AppendWord(0)
	return len(v.Words) - 1
}

// AppendNull appends a NULL.
func (v *Vector) AppendNull() { v.SetNull(v.next()) }

// AppendFloat appends a float.
func (v *Vector) AppendFloat(value float64) { v.AppendWord(int64(math.Float64bits(value))) }

// AppendBytes appends a copy of value.
func (v *Vector) AppendBytes(value []byte) { v.AppendWord(v.store(value)) }

// AppendText appends a copy of value.
func (v *Vector) AppendText(value string) { v.SetText(v.next(), value) }

// AppendDecimal appends a numeric.
func (v *Vector) AppendDecimal(value decimal.Decimal) { v.SetDecimal(v.next(), value) }

// AppendInterval appends an interval.
func (v *Vector) AppendInterval(value IntervalValue) { v.SetInterval(v.next(), value) }

// AppendElements appends an array.
func (v *Vector) AppendElements(elements *Vector) { v.SetElements(v.next(), elements) }

// AppendValue appends a copy of source[i].
func (v *Vector) AppendValue(source *Vector, i int) { v.Set(v.next(), source, i) }

// Append appends copies of all of source's values, keeping only the bytes they use.
func (v *Vector) Append(source *Vector) {
	start := len(v.Words)
	v.Words = append(v.Words, source.Words...)
	switch {
	case source.Nulls != nil && v.Nulls == nil:
		v.Nulls = append(make([]bool, start, cap(v.Words)), source.Nulls...)
	case source.Nulls != nil:
		v.Nulls = append(v.Nulls, source.Nulls...)
	case v.Nulls != nil:
		v.Nulls = append(v.Nulls, make([]bool, len(source.Words))...)
	}
	if len(source.Data) != 0 {
		v.adopt(v.Words[start:], source)
	}
}

// adopt rewrites words, a copy of source's, to refer to v.Data.
func (v *Vector) adopt(words []int64, source *Vector) {
	if v.Type.Kind == Numeric {
		v.adoptNumerics(words, source.Data)
		return
	}
	used := source.ValueBytes()
	if used < len(source.Data) || used == len(source.Data) && !slices.IsSorted(words[:min(len(words), 8)]) {
		if used > MaxDataSize-len(v.Data) {
			panic(ErrTooLarge)
		}
		v.Data = gatherBytes(slices.Grow(v.Data, used+shortValue), words, source.Data)
		return
	}
	// Values share their bytes or use them all, so one copy of Data is no larger.
	shift := v.store(source.Data) &^ math.MaxUint32
	for i, word := range words {
		if word != 0 {
			words[i] = word + shift
		}
	}
}

// shortValue is the length up to which a value is moved as a whole, without a call.
const shortValue = 16

// gatherBytes appends the values that words refer to in from, and points the words at
// the copies. data must have room for them all and for shortValue bytes more.
func gatherBytes(data []byte, words []int64, from []byte) []byte {
	end, data := len(data), data[:cap(data)]
	for i, word := range words {
		start, length := int(word>>32), int(uint32(word))
		if length == 0 {
			continue
		} else if length <= shortValue && start+shortValue <= len(from) {
			*(*[shortValue]byte)(data[end:]) = [shortValue]byte(from[start:])
		} else {
			copy(data[end:], from[start:start+length])
		}
		words[i], end = Ref(end, length), end+length
	}
	return data[:end]
}

// Gather is Take into memory of its own, for a vector without NULLs whose kind IsBytes.
func (v *Vector) Gather(rows []int32) *Vector {
	out := &Vector{Type: v.Type, Words: Pick(v.Words, rows)}
	if size := out.ValueBytes(); size > MaxDataSize {
		panic(ErrTooLarge)
	} else if size > 0 {
		out.Data = gatherBytes(make([]byte, 0, size+shortValue), out.Words, v.Data)
	}
	return out
}

// AppendValues appends to dst the bytes of each value in turn. v's kind IsBytes.
func (v *Vector) AppendValues(dst []byte) []byte {
	return gatherBytes(slices.Grow(dst, v.ValueBytes()+shortValue), slices.Clone(v.Words), v.Data)
}

// Concat returns the values of parts, of which there is at least one, in memory of their own.
func Concat(parts ...*Vector) *Vector {
	n, bytes := 0, 0
	for _, part := range parts {
		n += part.Len()
		if len(parts) > 1 {
			bytes += part.OwnBytes()
		}
	}
	out := WithRoom(parts[0].Type, n, bytes)
	for _, part := range parts {
		out.Append(part)
	}
	return out
}

// ConcatShared is Concat, except that it copies no bytes if the parts all refer
// to one small buffer, such as a dictionary. The result must not be appended to.
func ConcatShared(parts ...*Vector) *Vector {
	const largestShared = 4 << 20
	var data []byte
	bare := make([]*Vector, len(parts))
	for i, part := range parts {
		if len(part.Data) > largestShared || len(part.Data) > 0 && data != nil && !SameBuffer(part.Data, data) {
			return Concat(parts...)
		} else if len(part.Data) > 0 {
			data = part.Data
		}
		bare[i] = &Vector{Type: part.Type, Words: part.Words, Nulls: part.Nulls}
	}
	out := Concat(bare...)
	out.Data = data
	return out
}

// SameBuffer reports whether a and b are the same bytes in memory.
func SameBuffer(a, b []byte) bool {
	return len(a) == len(b) && unsafe.SliceData(a) == unsafe.SliceData(b)
}

// ValueBytes returns the total length of the values, if the kind IsBytes, whatever else Data holds.
func (v *Vector) ValueBytes() (size int) {
	if v.Type.Kind.IsBytes() {
		for _, word := range v.Words {
			size += int(uint32(word))
		}
	}
	return size
}
