package jsonb

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Field returns an object's value for key.
func (v Value) Field(key string) (Value, bool) {
	from, to, _ := v.FindField(key)
	return v[from:to], to > 0
}

// FindField returns where an object's value for key lies, or zeros. isPlain is set for a string without escapes.
func (v Value) FindField(key string) (from, to int, isPlain bool) {
	if !v.IsObject() {
		return 0, 0, false
	}
	for at := 1; at < len(v)-1; at = to + separator {
		keyEnd, isPlainKey := v.stringEnd(at)
		from = keyEnd + separator
		if v[from] == '"' {
			to, isPlain = v.stringEnd(from)
		} else {
			to, isPlain = from+len(first(v[from:len(v)-1])), false
		}
		if isPlainKey && string(v[at+1:keyEnd-1]) == key || !isPlainKey && v[at:keyEnd].Text() == key {
			return from, to, isPlain
		}
	}
	return 0, 0, false
}

// stringEnd returns the position after the string that starts at from, and whether that has no escape.
func (v Value) stringEnd(from int) (end int, isPlain bool) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	text, isPlain := unsafe.Slice(unsafe.StringData(string(v)), len(v)), true
	for at := from + 1; ; at++ {
		for at+8 <= len(text) {
			word := binary.LittleEndian.Uint64(text[at:])
			quotes, backslashes := word^(ones*'"'), word^(ones*'\\')
			// The lowest mark is exact, and only that is used.
			marks := ((quotes-ones)&^quotes | (backslashes-ones)&^backslashes) & tops
			at += bits.TrailingZeros64(marks) / 8
			if marks != 0 {
				break
			}
		}
		switch text[at] {
		case '"':
			return at + 1, isPlain
		case '\\':
			at, isPlain = at+1, false
		}
	}
}
