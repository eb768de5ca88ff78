package keys

import (
	"encoding/binary"
	"math"

	"github.com/deltaloom/deltaloom/internal/data/vector"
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
	data := make([]byte, 0, tailRoom(n, parts))
	encoders := make([]rowEncoder, 0, 4)
	for _, part := range parts {
		encoders = append(encoders, newRowEncoder(part))
	}
	isString, isUUID := alone && isPlainString(first.Values.Type), alone && first.Values.Type.Kind == vector.UUID
	for i := 0; i < n; i++ {
		if isString {
			i, data = out.setShortStrings(tails.Words, data, first.Values, i)
		} else if isUUID {
			i, data = out.setPlainUUIDs(tails.Words, data, first.Values, i)
		}
		if i == n {
			break
		}
		start := len(data)
		data = encoders[0].append(data, i)
		if short := 8 - (len(data) - start); short > 0 {
			data = append(data, make([]byte, short)...)
		}
		out.Heads[i] = binary.BigEndian.Uint64(data[start:])
		if len(data) > start+8 {
			copy(data[start:], data[start+8:])
		}
		data = data[:len(data)-8]
		for part := 1; part < len(encoders); part++ {
			data = encoders[part].append(data, i)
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

// tailRoom is about what the tails of n keys take.
func tailRoom(n int, parts []Column) int {
	size := 2 * slack
	for _, part := range parts {
		size += max(8*n, part.Values.ValueBytes()+2*n)
	}
	return min(size, vector.MaxDataSize)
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
func IsReversible(t vector.Type) bool {
	return t.Kind.IsWord() || isPlainString(t) || t.Kind == vector.UUID
}

func isPlainString(t vector.Type) bool { return t.Kind.IsString() && !t.IsCollated() }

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
