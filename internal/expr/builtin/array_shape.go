package builtin

import (
	"bytes"
	"math"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// This file has what depends on an array's dimensions and bounds. Plain lists are spared most of it.

func init() { ownFunctions = append(ownFunctions, catalog.addArrayShapes) }

func (c catalog) addArrayShapes() {
	for name, measure := range map[string]func(vector.Dimension) int{
		"array_length": func(d vector.Dimension) int { return d.Length },
		"array_lower":  func(d vector.Dimension) int { return d.Lower },
		"array_upper":  vector.Dimension.Upper,
	} {
		c.total(name+"(anyarray, int4) int4", func(r *row) error {
			if d, found := r.dimension(); found {
				return r.putInt(measure(d))
			}
			return r.putNull()
		})
	}
	c.total("array_ndims(anyarray) int4", unlessEmpty(func(r *row) error { return r.putInt(len(r.shape(0))) }))
	c.total("array_dims(anyarray) text", unlessEmpty(func(r *row) error {
		return r.putAppended(sqltype.AppendBounds(r.out.Data, r.shape(0)))
	}))
	c.define("array_fill(anyelement, int4[], int4[]?) anyarray", CalledOnNull, fillArray)
	c.fallible("trim_array(anyarray, int4) anyarray", trimArray)
	c.define("array_of_arrays(anyarray...) anyarray", CalledOnNull, func(r *row) error {
		parts := vector.WithCapacity(r.Type, len(r.Args))
		for k := range r.Args {
			parts.AppendValue(r.arg(k))
		}
		return r.putStacked(parts)
	})
	c.define("array_of_listed(record[], anyarray) anyarray", CalledOnNull, stackListed)
}

func subscriptError(format string, args ...any) error {
	return sqlerr.New(sqlerr.ArraySubscriptError, format, args...)
}

// flat returns the stored elements of array argument k.
func (r *row) flat(k int) []byte { return vector.WithoutShape(r.bytes(k)) }

// storedShape returns nil for a plain list.
func (r *row) storedShape(k int) vector.Shape {
	v, i := r.arg(k)
	return v.Shape(i)
}

// shape returns nil for an empty array.
func (r *row) shape(k int) vector.Shape {
	if shape := r.storedShape(k); shape != nil {
		return shape
	}
	_, count := skipElements(r.bytes(k), math.MaxInt)
	return vector.Shape(nil).OrList(count)
}

// dimension returns the one of the first argument that the second numbers.
func (r *row) dimension() (_ vector.Dimension, found bool) {
	shape, axis := r.storedShape(0), r.int(1)-1
	if shape == nil {
		return vector.Dimension{Lower: 1, Length: r.cardinality()}, axis == 0 && r.text(0) != ""
	} else if axis < 0 || axis >= len(shape) {
		return vector.Dimension{}, false
	}
	return shape[axis], true
}

func (r *row) firstSubscript() int {
	if shape := r.storedShape(0); shape != nil {
		return shape[0].Lower
	}
	return 1
}

func unlessEmpty(compute rowFunc) rowFunc {
	return func(r *row) error {
		if r.text(0) == "" {
			return r.putNull()
		}
		return compute(r)
	}
}

// inList refuses a first argument with several dimensions.
func inList(compute rowFunc) rowFunc {
	return func(r *row) error {
		if len(r.storedShape(0)) > 1 {
			return sqlerr.Unsupported("searching for elements in multidimensional arrays")
		}
		return compute(r)
	}
}

// subscripted returns the position, from 1, of the element that the other arguments pick from the first, or 0.
func (r *row) subscripted() int {
	shape, position := r.storedShape(0), 0
	if len(shape) != len(r.Args)-1 {
		return 0
	}
	for axis, d := range shape {
		at := r.int(1 + axis)
		if r.isNull(1+axis) || at < d.Lower || at > d.Upper() {
			return 0
		}
		position = position*d.Length + at - d.Lower
	}
	return position + 1
}

// positionsIn lists where in an array of some shape the elements of a part of it are.
func positionsIn(shape, part vector.Shape) []int32 {
	positions := []int32{0}
	for axis, d := range part {
		within := make([]int32, 0, len(positions)*d.Length)
		for _, outer := range positions {
			for at := d.Lower; at <= d.Upper(); at++ {
				within = append(within, outer*int32(shape[axis].Length)+int32(at-shape[axis].Lower))
			}
		}
		positions = within
	}
	return positions
}

// slice takes a lower and an upper bound for each of the first dimensions.
func slice(c *Call) (*vector.Vector, error) {
	isPlain := len(c.Args) == 3
	for i := 0; i < c.Args[0].Len() && isPlain; i++ {
		isPlain = !vector.HasShape(c.Args[0].Bytes(i))
	}
	if isPlain {
		return slicer(func(r *row) error { return r.putPart(r.elementRange(r.int(1), r.int(2))) })(c)
	}
	return eachRow(c, true, func(r *row) error {
		part, axes := r.shape(0), (len(r.Args)-1)/2
		if len(part) < axes {
			return nil
		}
		for axis, d := range part[:axes] {
			lower, upper := max(d.Lower, r.int(1+2*axis)), min(d.Upper(), r.int(2+2*axis))
			if upper < lower {
				return nil
			}
			part[axis] = vector.Dimension{Lower: lower, Length: upper - lower + 1}
		}
		return r.putSlice(part)
	})
}

// putSlice sets the result to a part of the first argument, counted from 1.
func (r *row) putSlice(part vector.Shape) error {
	elements := r.elements(0).Take(positionsIn(r.shape(0), part))
	for axis := range part {
		part[axis].Lower = 1
	}
	return r.putArray(part, elements)
}

func trimArray(r *row) error {
	part := r.shape(0)
	switch count := r.int(1); {
	case part == nil && count == 0:
		return nil
	case part == nil || count < 0 || count > part[0].Length:
		return subscriptError("number of elements to trim must be between 0 and the array's length")
	default:
		part[0].Length -= count
	}
	return r.putSlice(part)
}

// joinShaped is joinArrays for two arguments, of which one has a shape.
func joinShaped(r *row) error {
	var shapes [2]vector.Shape
	var body []byte
	hasElement := false
	for k := range shapes {
		if v, i := r.arg(k); v.Type.Kind == vector.Array {
			shapes[k], body = r.shape(k), append(body, r.flat(k)...)
		} else {
			body, hasElement = v.Identity(body, i), true
		}
	}
	larger, smaller := shapes[0], shapes[1]
	if len(smaller) > len(larger) {
		larger, smaller = smaller, larger
	}
	switch {
	case hasElement && len(larger) > 1:
		return sqlerr.New(sqlerr.DataException, "argument must be empty or one-dimensional array")
	case slices.Equal(larger[1:], smaller) && (hasElement || smaller != nil):
		larger[0].Length++
	case smaller == nil:
	case slices.Equal(larger[1:], smaller[1:]):
		larger[0].Length += smaller[0].Length
	default:
		return subscriptError("cannot concatenate incompatible arrays")
	}
	return r.tryAppended(append(larger.AppendTo(r.out.Data), body...), sqltype.CheckShape(larger))
}

func fillArray(r *row) error {
	var numbers [2]*vector.Vector
	for k := 1; k < len(r.Args); k++ {
		numbers[k-1] = r.elements(k)
		if r.isNull(k) || slices.Contains(numbers[k-1].Nulls, true) {
			return sqlerr.New(sqlerr.NullValueNotAllowed, "dimensions and low bounds cannot be null")
		} else if len(r.shape(k)) > 1 || numbers[k-1].Len() != numbers[0].Len() {
			return subscriptError("wrong number of array subscripts")
		}
	}
	shape := make(vector.Shape, numbers[0].Len())
	for axis, length := range numbers[0].Words {
		// A negative length is refused as too large, as in PostgreSQL.
		shape[axis] = vector.Dimension{Lower: 1, Length: int(uint32(length))}
		if r.has(2) {
			shape[axis].Lower = int(numbers[1].Words[axis])
		}
	}
	v, i := r.arg(0)
	element := v.Identity(nil, i)
	if err := sqltype.CheckShape(shape); err != nil || len(shape) == 0 {
		return err
	} else if shape.Size() > maxValueSize/len(element) {
		return errValueTooLarge
	}
	return r.putAppended(append(shape.AppendTo(r.out.Data), bytes.Repeat(element, shape.Size())...))
}

func (r *row) putStacked(parts *vector.Vector) error {
	stacked := vector.WithCapacity(r.Type, 1)
	if err := sqltype.Stack(stacked, parts); err != nil {
		return err
	}
	return r.putText(stacked.Text(0))
}

// stackListed finishes array_agg of arrays, each of which was listed as a record of one field.
func stackListed(r *row) error {
	if r.isNull(0) {
		return r.putNull()
	}
	records := r.elements(0)
	parts := vector.WithCapacity(r.Type, records.Len())
	for e := range records.Len() {
		part, err := fieldOf(records, e, 0, r.Type)
		switch {
		case err != nil:
			return err
		case part.IsNull(0):
			return sqlerr.New(sqlerr.NullValueNotAllowed, "cannot accumulate null arrays")
		case part.Text(0) == "":
			return subscriptError("cannot accumulate empty arrays")
		}
		parts.AppendValue(part, 0)
	}
	return r.putStacked(parts)
}
