package keys

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// rowEncoder writes one part of many keys. It gives the bytes of Column.append, without a call for the usual values.
type rowEncoder struct {
	Column
	isWord, isBytes bool
	// isMarked is set if a byte before the value tells it from NULL. inversion is all ones in a descending order.
	isMarked  bool
	inversion uint64
}

func newRowEncoder(c Column) rowEncoder {
	e := rowEncoder{Column: c, isMarked: c.NullsFirst != c.Descending}
	if t := c.Values.Type; !c.Exact {
		e.isWord, e.isBytes = t.Kind.IsWord(), isPlainString(t) || t.Kind == vector.UUID || t.Kind == vector.Bytea
	}
	if c.Descending {
		e.inversion = math.MaxUint64
	}
	return e
}

// slack is the room that writing a value a word at a time may need beyond its length.
const slack = 16

func (e *rowEncoder) append(dst []byte, i int) []byte {
	v := e.Values
	word, at := v.Words[i], len(dst)
	if !e.isWord && !e.isBytes || v.IsNull(i) || word == math.MaxInt64 || word == math.MinInt64 {
		return e.Column.append(dst, i)
	}
	start, length := 0, 0
	if e.isBytes {
		start, length = int(word>>32), int(uint32(word))
	}
	if cap(dst)-at < length+slack {
		dst = slices.Grow(dst, length+slack)
	}
	room := dst[:cap(dst)]
	if e.isMarked {
		room[at] = 2 ^ byte(e.inversion)
		at++
	}
	if e.isWord {
		binary.BigEndian.PutUint64(room[at:], uint64(word)^signBit^e.inversion)
		return room[:at+8]
	}
	if start+length+8 > len(v.Data) {
		return e.Column.append(dst, i)
	}
	const harmless = 0x2020202020202020
	for done := 0; done <= length; done += 8 {
		beyond := uint64(math.MaxUint64) << uint(8*(length-done))
		eight := binary.LittleEndian.Uint64(v.Data[start+done:]) &^ beyond
		if needsEscape(eight | harmless&beyond) {
			return e.Column.append(dst, i)
		}
		binary.LittleEndian.PutUint64(room[at+done:], eight^e.inversion)
	}
	return room[:at+length+1]
}
