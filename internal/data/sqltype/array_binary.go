package sqltype

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// An array is its number of dimensions, whether it has a NULL, and the type of its
// elements. The length and first subscript of each dimension follow, and then its fields.
const arrayHeader, dimensionHeader = 12, 8

func appendBinaryArray(dst []byte, v *vector.Vector, row int) []byte {
	elements := v.Elements(row)
	var hasNull uint32
	if slices.Contains(elements.Nulls, true) {
		hasNull = 1
	}
	shape := v.Shape(row).OrList(elements.Len())
	for _, field := range [...]uint32{uint32(len(shape)), hasNull, OID(elements.Type)} {
		dst = bigEndian.AppendUint32(dst, field)
	}
	for _, d := range shape {
		dst = bigEndian.AppendUint32(bigEndian.AppendUint32(dst, uint32(d.Length)), uint32(d.Lower))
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
	switch {
	case oid != OID(elements.Type):
		return sqlerr.New(sqlerr.DatatypeMismatch,
			"binary data has array element type %d instead of expected %d", oid, OID(elements.Type))
	case dimensions > vector.MaxDimensions:
		return errTooManyDimensions
	case len(rest) < int(dimensions)*dimensionHeader:
		return malformedBinary(v.Type)
	}
	shape := make(vector.Shape, dimensions)
	for axis := range shape {
		shape[axis] = vector.Dimension{Length: int(bigEndian.Uint32(rest)), Lower: int(int32(bigEndian.Uint32(rest[4:])))}
		rest = rest[dimensionHeader:]
	}
	if err := CheckShape(shape); err != nil {
		return err
	}
	length := min(len(shape), 1) * shape.Size()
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
	v.AppendArray(shape, elements)
	return nil
}
