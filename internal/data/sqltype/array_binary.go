package sqltype

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// An array is its number of dimensions, whether it has a NULL, and the type of its
// elements. Unless it is empty, its length, its first subscript and its fields follow.
const arrayHeader, dimensionHeader = 12, 8

func appendBinaryArray(dst []byte, v *vector.Vector, row int) []byte {
	elements := v.Elements(row)
	var hasNull uint32
	if slices.Contains(elements.Nulls, true) {
		hasNull = 1
	}
	length := uint32(elements.Len())
	for _, field := range [...]uint32{min(length, 1), hasNull, OID(elements.Type)} {
		dst = bigEndian.AppendUint32(dst, field)
	}
	if length > 0 {
		dst = bigEndian.AppendUint32(bigEndian.AppendUint32(dst, length), 1)
	}
	for i := range elements.Len() {
		dst = AppendField(dst, elements, i)
	}
	return dst
}

func parseBinaryArray(v *vector.Vector, data []byte) error {
	if len(data) < arrayHeader {
		return malformedBinary(v.Type)
	}
	elements := vector.New(v.Type.Element(), 0)
	dimensions, oid, rest := bigEndian.Uint32(data), bigEndian.Uint32(data[8:]), data[arrayHeader:]
	var length uint32
	switch {
	case oid != OID(elements.Type):
		return sqlerr.New(sqlerr.DatatypeMismatch,
			"binary data has array element type %d instead of expected %d", oid, OID(elements.Type))
	case dimensions > 1:
		return ErrDimensions
	case dimensions == 0:
	case len(rest) < dimensionHeader:
		return malformedBinary(v.Type)
	case bigEndian.Uint32(rest) > 0 && bigEndian.Uint32(rest[4:]) != 1:
		return sqlerr.Unsupported("an array whose first subscript is not 1")
	default:
		length, rest = bigEndian.Uint32(rest), rest[dimensionHeader:]
	}
	for ; length > 0 && len(rest) >= 4; length-- {
		size := bigEndian.Uint32(rest)
		rest = rest[4:]
		if size == nullLength {
			elements.AppendNull()
			continue
		}
		if uint64(size) > uint64(len(rest)) {
			return malformedBinary(v.Type)
		}
		if err := ParseBinary(elements, rest[:size]); err != nil {
			return err
		}
		rest = rest[size:]
	}
	if length > 0 || len(rest) > 0 {
		return malformedBinary(v.Type)
	}
	v.AppendElements(elements)
	return nil
}
