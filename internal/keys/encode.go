package keys

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/deltaloom/deltaloom/internal/decimal"
	"github.com/deltaloom/deltaloom/internal/expr/jsonb"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// Column is one part of a key. Its zero order is ascending with NULLs last.
type Column struct {
	Values     *vector.Vector
	Descending bool
	NullsFirst bool
	// Exact tells values apart by their bits, in no useful order.
	Exact bool
}

// Ascending returns cols as parts of a key in the default order.
func Ascending(cols ...*vector.Vector) []Column {
	parts := make([]Column, len(cols))
	for i, col := range cols {
		parts[i].Values = col
	}
	return parts
}

// WholeRow returns parts that order rows by the values of cols, and that are
// the same only for identical rows.
func WholeRow(cols ...*vector.Vector) []Column {
	parts := Ascending(cols...)
	for _, col := range cols {
		if !col.Type.HasOneSpelling() {
			parts = append(parts, Column{Values: col, Exact: true})
		}
	}
	return parts
}

// Of returns the keys of n rows over cols in the default order.
func Of(n int, cols ...*vector.Vector) Keys { return Encode(n, Ascending(cols...)) }

const signBit = 1 << 63

// Encode returns the keys of n rows.
func Encode(n int, parts []Column) Keys {
	out := Keys{Heads: make([]uint64, n)}
	if len(parts) == 0 {
		return out
	}
	first, rest := parts[0], parts[1:]
	alone := first == Column{Values: first.Values} && len(rest) == 0
	if alone && first.Values.Type.Kind.IsWord() {
		out.setWords(first.Values)
		return out
	}
	tails := &vector.Vector{Type: vector.Bytea.Type(), Words: make([]int64, n)}
	data := make([]byte, 0, 8*n*len(parts)+16)
	isString := alone && first.Values.Type.Kind.IsString()
	for i := 0; i < n; i++ {
		if isString {
			if i, data = out.setShortStrings(tails.Words, data, first.Values, i); i == n {
				break
			}
		}
		start := len(data)
		data = first.append(data, i)
		if short := 8 - (len(data) - start); short > 0 {
			data = append(data, make([]byte, short)...)
		}
		out.Heads[i] = binary.BigEndian.Uint64(data[start:])
		data = append(data[:start], data[start+8:]...)
		for _, part := range rest {
			data = part.append(data, i)
		}
		if len(data) > start {
			tails.Words[i] = vector.Ref(start, len(data)-start)
		}
	}
	if len(data) > vector.MaxDataSize {
		panic(vector.ErrTooLarge)
	}
	if len(data) > 0 {
		tails.Data, out.Tails = data, tails
	}
	return out
}

func (k *Keys) setWords(v *vector.Vector) {
	heads, atMax := k.Heads[:len(v.Words)], false
	for i, word := range v.Words {
		heads[i] = uint64(word) ^ signBit
		atMax = atMax || word == math.MaxInt64
	}
	if !atMax && v.Nulls == nil {
		return
	}
	k.Tails = &vector.Vector{Type: vector.Bytea.Type(), Words: make([]int64, len(heads)), Data: []byte{afterMax, afterNull}}
	for i, word := range v.Words {
		if v.IsNull(i) {
			heads[i], k.Tails.Words[i] = math.MaxUint64, vector.Ref(1, 1)
		} else if word == math.MaxInt64 {
			k.Tails.Words[i] = vector.Ref(0, 1)
		}
	}
}

// setShortStrings encodes values from row from on, two words at a time, until one is NULL,
// long or needs escaping. It returns that row, and data with their tails added.
func (k *Keys) setShortStrings(tails []int64, data []byte, v *vector.Vector, from int) (int, []byte) {
	const harmless = 0x2020202020202020
	for i := from; i < len(k.Heads); i++ {
		start, length := int(v.Words[i]>>32), uint(uint32(v.Words[i]))
		if length-1 >= 15 || start+16 > len(v.Data) {
			return i, data
		}
		value := v.Data[start : start+16]
		headPad, tailPad := uint64(math.MaxUint64)>>(8*length), uint64(math.MaxUint64)>>(8*(max(length, 8)-8))
		head, tail := binary.BigEndian.Uint64(value)&^headPad, binary.BigEndian.Uint64(value[8:])&^tailPad
		if needsEscape(head|harmless&headPad) || needsEscape(tail|harmless&tailPad) {
			return i, data
		}
		if k.Heads[i] = head; length >= 8 {
			end := len(data) + int(length) - 7
			tails[i], data = vector.Ref(len(data), end-len(data)), binary.BigEndian.AppendUint64(data, tail)[:end]
		}
	}
	return len(k.Heads), data
}

// IsReversible reports whether Values can recover a single column of type t from its keys.
func IsReversible(t vector.Type) bool { return t.Kind.IsWord() || t.Kind.IsString() }

// Values reverses Of for a single column whose type IsReversible.
func (k Keys) Values(t vector.Type) *vector.Vector {
	v := vector.New(t, k.Len())
	if !t.Kind.IsWord() {
		k.fillStrings(v)
		return v
	}
	for i, head := range k.Heads {
		v.Words[i] = int64(head ^ signBit)
		if head == math.MaxUint64 && k.Tail(i)[0] == afterNull {
			v.SetNull(i)
		}
	}
	return v
}

func (k Keys) fillStrings(v *vector.Vector) {
	size := 8*k.Len() + 8
	if k.Tails != nil {
		size += k.Tails.ValueBytes()
	}
	data := make([]byte, 0, size)
	for i, head := range k.Heads {
		if head>>48 == 0xFF00|afterNull {
			v.SetNull(i)
			continue
		}
		start := len(data)
		tail, length := k.tailWord(i, 0)
		data = binary.BigEndian.AppendUint64(data, head)
		// Spaces in place of the closing zero and its padding leave only escapes to be found.
		if length-1 < 8 && length > 0 && !needsEscape(head) && !needsEscape(tail|0x2020202020202020>>uint(8*(length-1))) {
			data = binary.BigEndian.AppendUint64(data, tail)[:start+7+length]
		} else {
			data = append(data, k.Tail(i)...)
			data = data[:start+unescape(data[start:])]
		}
		if len(data) > start {
			v.Words[i] = vector.Ref(start, len(data)-start)
		}
	}
	if len(data) > vector.MaxDataSize {
		panic(vector.ErrTooLarge)
	}
	v.Data = data
}

// unescape reverses appendEscaped in place, and returns the value's length.
func unescape(encoded []byte) (length int) {
	for at := 0; encoded[at] != 0; at, length = at+1, length+1 {
		switch encoded[length] = encoded[at]; encoded[at] {
		case 1:
			at++
			encoded[length] = encoded[at] - 1
		case 0xFF:
			at++
		}
	}
	return length
}

func (c Column) append(dst []byte, i int) []byte {
	if c.Exact {
		return c.Values.Identity(dst, i)
	}
	start := len(dst)
	switch {
	case c.NullsFirst == c.Descending:
		dst = Append(dst, c.Values, i)
	case c.Values.IsNull(i):
		dst = append(dst, 1)
	default:
		dst = Append(append(dst, 2), c.Values, i)
	}
	if c.Descending {
		invert(dst[start:])
	}
	// Keeps PrefixEnd from wrapping, and the next column out of the head.
	if c.Descending && len(dst)-start >= 8 && binary.BigEndian.Uint64(dst[start:]) == math.MaxUint64 {
		dst = append(dst, 0)
	}
	return dst
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}

// The largest value and NULL both start with all ones, and one of these follows.
const (
	afterMax  = 0
	afterNull = 1
)

// Append appends the ascending, NULLs-last encoding of v[i] to dst.
func Append(dst []byte, v *vector.Vector, i int) []byte {
	kind := v.Type.Kind
	if v.IsNull(i) {
		if kind.IsWord() || kind.IsFloat() {
			return append(binary.BigEndian.AppendUint64(dst, math.MaxUint64), afterNull)
		}
		return append(dst, 0xFF, afterNull)
	}
	switch {
	case kind.IsWord():
		return appendWord(dst, v.Words[i])
	case kind.IsFloat():
		return appendWord(dst, floatOrder(v.Float(i)))
	case kind == vector.Numeric:
		return appendDecimal(dst, v.Decimal(i))
	case kind == vector.Interval:
		days, micros := span(v.Interval(i))
		return appendWord(appendWord(dst, days), micros)
	case kind == vector.JSONB:
		return appendJSON(dst, jsonb.Value(v.Text(i)))
	case kind == vector.Array:
		elements := v.Elements(i)
		for e := range elements.Words {
			dst = Append(append(dst, 1), elements, e)
		}
		return append(dst, 0)
	}
	return appendEscaped(dst, v.Bytes(i))
}

func appendWord(dst []byte, word int64) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(word)^signBit)
	if word == math.MaxInt64 {
		dst = append(dst, afterMax)
	}
	return dst
}

// floatOrder maps floats to integers in PostgreSQL's order: one zero, and one NaN above all.
func floatOrder(f float64) int64 {
	if math.IsNaN(f) {
		return math.MaxInt64 - 1
	}
	bits := int64(math.Float64bits(f))
	if bits < 0 {
		return -(bits & math.MaxInt64)
	}
	return bits
}

// span returns an interval's length with 30-day months and 24-hour days.
func span(interval vector.IntervalValue) (days, micros int64) {
	const microsPerDay = 86_400_000_000
	days = int64(interval.Months)*30 + int64(interval.Days) + interval.Micros/microsPerDay
	if micros = interval.Micros % microsPerDay; micros < 0 {
		return days - 1, micros + microsPerDay
	}
	return days, micros
}

// appendEscaped ends value with a zero byte, and keeps that and NULL's marker out of it.
func appendEscaped(dst, value []byte) []byte {
	start, clean := 0, 0
	for clean+8 <= len(value) && !needsEscape(binary.LittleEndian.Uint64(value[clean:])) {
		clean += 8
	}
	for i := clean; i < len(value); i++ {
		b := value[i]
		if b+1 > 2 {
			continue
		}
		dst, start = append(dst, value[start:i]...), i+1
		if b == 0xFF {
			dst = append(dst, 0xFF, afterMax)
		} else {
			dst = append(dst, 1, b+1)
		}
	}
	return append(append(dst, value[start:]...), 0)
}

// appendDecimal writes the sign, the position of the first digit, and the digits
// in pairs without trailing zeros.
func appendDecimal(dst []byte, d decimal.Decimal) []byte {
	const negative, zero, positive = 1, 2, 3
	var buffer [48]byte
	digits := strconv.AppendInt(buffer[:0], d.Small, 10)
	if d.Large != nil {
		digits = d.Large.Append(nil, 10)
	}
	if digits[0] == '0' {
		return append(dst, zero)
	}
	sign := byte(positive)
	if digits[0] == '-' {
		sign, digits = negative, digits[1:]
	}
	dst = append(dst, sign)
	start := len(dst)
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(digits)-d.Scale)^0x8000)
	for digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	for i := 0; i < len(digits); i += 2 {
		pair := 1 + 10*(digits[i]-'0')
		if i+1 < len(digits) {
			pair += digits[i+1] - '0'
		}
		dst = append(dst, pair)
	}
	dst = append(dst, 0)
	if sign == negative {
		invert(dst[start:])
	}
	return dst
}

// Compare orders a[i] and b[j], whose types are key-compatible, with NULLs last.
func Compare(a *vector.Vector, i int, b *vector.Vector, j int) int {
	if !a.IsNull(i) && !b.IsNull(j) {
		switch kind := a.Type.Kind; {
		case kind.IsWord():
			return cmp.Compare(a.Words[i], b.Words[j])
		case kind.IsFloat():
			return cmp.Compare(floatOrder(a.Float(i)), floatOrder(b.Float(j)))
		case kind == vector.Numeric:
			left, leftScale, small := vector.UnpackNumeric(a.Words[i])
			if right, rightScale, _ := vector.UnpackNumeric(b.Words[j]); small && leftScale == rightScale {
				return cmp.Compare(left, right)
			}
		case kind != vector.Interval && kind != vector.Array && kind != vector.JSONB:
			return bytes.Compare(a.Bytes(i), b.Bytes(j))
		}
	}
	var left, right [32]byte
	return bytes.Compare(Append(left[:0], a, i), Append(right[:0], b, j))
}

// HeadRange returns the lowest and highest head that Of gives for v's values
// other than NULL. If there are none, low is above high.
func HeadRange(v *vector.Vector) (low, high uint64) {
	low = math.MaxUint64
	isWord, isString := v.Type.Kind.IsWord(), v.Type.Kind.IsString()
	if isWord && v.Nulls == nil && v.Len() > 0 {
		lowest, highest := v.Words[0], v.Words[0]
		for _, word := range v.Words {
			lowest, highest = min(lowest, word), max(highest, word)
		}
		return uint64(lowest) ^ signBit, uint64(highest) ^ signBit
	} else if v.Type.Kind == vector.Numeric {
		v = numericEnds(v)
	}
	var buffer [64]byte
	for i, word := range v.Words {
		if v.IsNull(i) {
			continue
		}
		head := uint64(word) ^ signBit
		if isString && uint32(word) >= 8 {
			head = binary.BigEndian.Uint64(v.Bytes(i))
		}
		if !isWord && (!isString || uint32(word) < 8 || needsEscape(head)) {
			head = binary.BigEndian.Uint64(append(Append(buffer[:0], v, i), make([]byte, 8)...))
		}
		low, high = min(low, head), max(high, head)
	}
	return low, high
}

// needsEscape reports whether any byte of word may be 0x00, 0x01 or 0xFF.
func needsEscape(word uint64) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	return ((word-2*ones)&^word|(^word-ones)&word)&tops != 0
}

// numericEnds returns v's smallest and largest value, as comparing numerics is cheaper than encoding them.
func numericEnds(v *vector.Vector) *vector.Vector {
	low, high := -1, -1
	for i := range v.Words {
		switch {
		case v.IsNull(i):
		case low < 0:
			low, high = i, i
		case Compare(v, i, v, low) < 0:
			low = i
		case Compare(v, i, v, high) > 0:
			high = i
		}
	}
	return v.Take([]int32{int32(low), int32(high)})
}
