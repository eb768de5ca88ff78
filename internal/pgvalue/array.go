package pgvalue

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr/textform"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// An array is its number of dimensions, whether it has a NULL, and the type of its
// elements. Unless it is empty, its length, its first subscript and its fields follow.
const arrayHeader, dimensionHeader = 12, 8

func appendArray(dst []byte, elements *vector.Vector) []byte {
	var hasNull uint32
	if slices.Contains(elements.Nulls, true) {
		hasNull = 1
	}
	length := uint32(elements.Len())
	dst = order.AppendUint32(order.AppendUint32(order.AppendUint32(dst, min(length, 1)), hasNull), OID(elements.Type))
	if length > 0 {
		dst = order.AppendUint32(order.AppendUint32(dst, length), 1)
	}
	for i := range elements.Len() {
		dst = AppendField(dst, elements, i)
	}
	return dst
}

func parseArray(v *vector.Vector, data []byte) error {
	if len(data) < arrayHeader {
		return malformed(v.Type)
	}
	elements := vector.New(v.Type.Elem.Type(), 0)
	dimensions, oid, rest := order.Uint32(data), order.Uint32(data[8:]), data[arrayHeader:]
	var length uint32
	switch {
	case oid != OID(elements.Type):
		return sqlerr.New(sqlerr.DatatypeMismatch, "binary data has array element type %d instead of expected %d", oid, OID(elements.Type))
	case dimensions > 1:
		return textform.ErrDimensions
	case dimensions == 0:
	case len(rest) < dimensionHeader:
		return malformed(v.Type)
	case order.Uint32(rest) > 0 && order.Uint32(rest[4:]) != 1:
		return sqlerr.Unsupported("an array whose first subscript is not 1")
	default:
		length, rest = order.Uint32(rest), rest[dimensionHeader:]
	}
	for ; length > 0 && len(rest) >= 4; length-- {
		size := order.Uint32(rest)
		if rest = rest[4:]; size == nullLength {
			elements.AppendNull()
			continue
		}
		if uint64(size) > uint64(len(rest)) {
			return malformed(v.Type)
		}
		if err := Parse(elements, rest[:size]); err != nil {
			return err
		}
		rest = rest[size:]
	}
	if length > 0 || len(rest) > 0 {
		return malformed(v.Type)
	}
	v.AppendElements(elements)
	return nil
}
