package sqltype

import (
	"fmt"
	"math"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var (
	errTooManyDimensions = sqlerr.New(sqlerr.LimitExceeded, "an array can have at most %d dimensions", vector.MaxDimensions)
	errRagged            = sqlerr.New(sqlerr.InvalidTextRepresentation, "multidimensional arrays must have sub-arrays with matching dimensions")
)

// CheckShape fails for a shape that is beyond PostgreSQL's limits.
func CheckShape(shape vector.Shape) error {
	const mostElements = 1<<27 - 1
	if len(shape) > vector.MaxDimensions {
		return errTooManyDimensions
	}
	if slices.ContainsFunc(shape, func(d vector.Dimension) bool { return d.Upper() >= math.MaxInt32 }) || shape.Size() > mostElements {
		return sqlerr.New(sqlerr.LimitExceeded, "array size or bounds exceed the maximum allowed (%d elements)", mostElements)
	}
	return nil
}

// AppendBounds appends a shape as in [1:2][0:5].
func AppendBounds(dst []byte, shape vector.Shape) []byte {
	for _, d := range shape {
		dst = fmt.Appendf(dst, "[%d:%d]", d.Lower, d.Upper())
	}
	return dst
}

// brackets is the punctuation of nested lists, whose outermost may have its own separator.
type brackets struct {
	opening, closing byte
	outer, inner     string
}

// appendNested appends so many elements as lists in lists. A nil shape is one list.
func appendNested(dst []byte, shape vector.Shape, count int, b brackets, element func(dst []byte, e int) []byte) []byte {
	if len(shape) > 1 {
		size, within := count/shape[0].Length, brackets{b.opening, b.closing, b.inner, b.inner}
		return appendNested(dst, nil, shape[0].Length, b, func(dst []byte, part int) []byte {
			return appendNested(dst, shape[1:], size, within, func(dst []byte, e int) []byte { return element(dst, part*size+e) })
		})
	}
	dst = append(dst, b.opening)
	for e := range count {
		if e > 0 {
			dst = append(dst, b.outer...)
		}
		dst = element(dst, e)
	}
	return append(dst, b.closing)
}

// FromNested appends to an array vector the items of a list, which may all be lists in turn.
// itemsOf reports whether an item is one, and keep appends any other to the elements.
func FromNested[T any](v *vector.Vector, items []T, itemsOf func(T) ([]T, bool), keep func(*vector.Vector, T) error) error {
	shape := vector.Shape{{Lower: 1, Length: len(items)}}
	for len(items) > 0 {
		first, areLists := itemsOf(items[0])
		var next []T
		for _, item := range items {
			inner, isList := itemsOf(item)
			if isList != areLists || len(inner) != len(first) {
				return errRagged
			}
			next = append(next, inner...)
		}
		if !areLists {
			break
		}
		items, shape = next, append(shape, vector.Dimension{Lower: 1, Length: len(first)})
		if err := CheckShape(shape); err != nil {
			return err
		}
	}
	elements := vector.WithCapacity(v.Type.Element(), len(items))
	for _, item := range items {
		if err := keep(elements, item); err != nil {
			return err
		}
	}
	v.AppendArray(shape, elements)
	return nil
}

// Parts returns what an array with several dimensions has at each of its first subscripts, or else its elements.
func Parts(v *vector.Vector, i int) *vector.Vector {
	elements, shape := v.Elements(i), v.Shape(i)
	if len(shape) < 2 {
		return elements
	}
	parts, size := vector.WithCapacity(v.Type, shape[0].Length), shape[1:].Size()
	for from := 0; from < elements.Len(); from += size {
		parts.AppendArray(shape[1:], elements.Slice(from, from+size))
	}
	return parts
}

// Stack appends to v the array that has each of parts, which are arrays of one shape, at its first subscripts.
func Stack(v, parts *vector.Vector) error {
	var inner vector.Shape
	elements := vector.New(v.Type.Element(), 0)
	for i := range parts.Len() {
		part := parts.Elements(i)
		shape := parts.Shape(i).OrList(part.Len())
		if i > 0 && !slices.Equal(shape, inner) {
			return sqlerr.New(sqlerr.ArraySubscriptError, "multidimensional arrays must have parts with matching dimensions")
		}
		inner = shape
		elements.Append(part)
	}
	var shape vector.Shape
	if inner != nil {
		shape = append(vector.Shape{{Lower: 1, Length: parts.Len()}}, inner...)
	}
	err := CheckShape(shape)
	if err == nil {
		v.AppendArray(shape, elements)
	}
	return err
}
