package vector

import (
	"encoding/binary"
	"math"
)

// MaxDimensions is PostgreSQL's limit for an array.
const MaxDimensions = 6

// Dimension is the subscripts that an array has along one axis.
type Dimension struct{ Lower, Length int }

// Upper returns the last subscript.
func (d Dimension) Upper() int { return d.Lower + d.Length - 1 }

// Shape has an array's dimensions, outermost first.
//
// An array is stored as the identities of its elements. One that is not a plain list, counted from 1, has
// shapeTag, the number of its dimensions and those before them. An empty array never has a shape.
type Shape []Dimension

const shapeHeader, dimensionSize = 2, 8

// HasShape reports whether a stored array is other than a plain list.
func HasShape(stored []byte) bool { return len(stored) > 0 && stored[0] == shapeTag }

// WithoutShape returns the part of a stored array that has its elements.
func WithoutShape(stored []byte) []byte {
	if !HasShape(stored) {
		return stored
	}
	return stored[shapeHeader+dimensionSize*int(stored[1]):]
}

// Shape returns the dimensions of value i of an array vector, or nil for a plain list.
func (v *Vector) Shape(i int) Shape {
	stored := v.Bytes(i)
	if !HasShape(stored) {
		return nil
	}
	shape := make(Shape, stored[1])
	for axis := range shape {
		numbers := stored[shapeHeader+dimensionSize*axis:]
		shape[axis].Lower = int(int32(binary.LittleEndian.Uint32(numbers)))
		shape[axis].Length = int(binary.LittleEndian.Uint32(numbers[4:]))
	}
	return shape
}

// OrList returns the shape, or in place of nil that of a plain list with so many elements.
func (s Shape) OrList(length int) Shape {
	if s == nil && length > 0 {
		return Shape{{Lower: 1, Length: length}}
	}
	return s
}

// Size returns the number of elements, or math.MaxInt32 if there are more.
func (s Shape) Size() int {
	size := 1
	for _, d := range s {
		size = min(size*d.Length, math.MaxInt32)
	}
	return size
}

// AppendTo appends what comes before the elements of an array with this shape.
func (s Shape) AppendTo(dst []byte) []byte {
	if len(s) == 0 || len(s) == 1 && s[0].Lower == 1 || s.Size() == 0 {
		return dst
	}
	dst = append(dst, shapeTag, byte(len(s)))
	for _, d := range s {
		dst = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(dst, uint32(d.Lower)), uint32(d.Length))
	}
	return dst
}

// AppendArray appends an array that has a shape, which may be nil.
func (v *Vector) AppendArray(shape Shape, elements *Vector) {
	start := len(v.Data)
	v.Data = shape.AppendTo(v.Data)
	for e := range elements.Words {
		v.Data = elements.Identity(v.Data, e)
	}
	v.AppendWord(Ref(start, len(v.Data)-start))
}
