package builtin

import (
	"cmp"
	"math"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// These functions give the new value for UPDATE's a[i] = x. They take the old value, x, and the subscripts.

func init() {
	ownFunctions = append(ownFunctions, func(c catalog) {
		c.define("assign_element(anyarray, anyelement, int4...) anyarray", CalledOnNull, assignElement)
		c.define("assign_slice(anyarray, anyarray, int8, int8...) anyarray", CalledOnNull, assignSlice)
		c.define("assign_member(jsonb, jsonb, text...) jsonb", CalledOnNull, assignMember)
	})
}

// NoBound stands for a bound of assign_slice that was left out.
const NoBound = math.MaxInt64

func (r *row) checkSubscripts() error {
	for k := 2; k < len(r.Args); k++ {
		if r.isNull(k) {
			return sqlerr.New(sqlerr.NullValueNotAllowed, "a subscript in an assignment must not be null")
		}
	}
	return nil
}

func assignElement(r *row) error {
	part := make(vector.Shape, len(r.Args)-2)
	for axis := range part {
		part[axis] = vector.Dimension{Lower: r.int(2 + axis), Length: 1}
	}
	if err := r.checkSubscripts(); err != nil {
		return err
	}
	v, i := r.arg(1)
	return r.assign(part, v.Slice(i, i+1))
}

func assignSlice(r *row) error {
	if err := r.checkSubscripts(); err != nil {
		return err
	} else if r.isNull(1) {
		return r.putValue(r.arg(0))
	}
	part := r.shape(0)
	for axis := range len(r.Args)/2 - 1 {
		lower, upper := r.int(2+2*axis), r.int(3+2*axis)
		if axis == len(part) && (lower == NoBound || upper == NoBound) {
			return subscriptError("array slice subscript must provide both boundaries")
		} else if axis == len(part) {
			part = append(part, vector.Dimension{})
		}
		if lower == NoBound {
			lower = part[axis].Lower
		}
		if upper == NoBound {
			upper = part[axis].Upper()
		}
		if upper < lower || lower < math.MinInt32 || upper > math.MaxInt32 {
			return subscriptError("upper bound cannot be less than lower bound, and both must be integers")
		}
		part[axis] = vector.Dimension{Lower: lower, Length: upper - lower + 1}
	}
	values := r.elements(1)
	if values.Len() < part.Size() {
		return subscriptError("source array too small")
	}
	return r.assign(part, values)
}

// assign puts values in a part of the first argument. An array with one dimension grows to hold that.
func (r *row) assign(part vector.Shape, values *vector.Vector) error {
	old := r.shape(0)
	shape := old
	switch {
	case old == nil:
		shape = part
	case len(old) != len(part):
		return subscriptError("wrong number of array subscripts")
	case len(old) == 1:
		lower := min(old[0].Lower, part[0].Lower)
		shape = vector.Shape{{Lower: lower, Length: max(old[0].Upper(), part[0].Upper()) - lower + 1}}
	}
	for axis, d := range part {
		if d.Lower < shape[axis].Lower || d.Upper() > shape[axis].Upper() {
			return subscriptError("array subscript out of range")
		}
	}
	if err := sqltype.CheckShape(shape); err != nil {
		return err
	}
	// sources has, for each element, its place among the old ones and then the values, or -1 for NULL.
	elements, sources := r.elements(0), slices.Repeat([]int32{-1}, shape.Size())
	for e, position := range positionsIn(shape, old)[:elements.Len()] {
		sources[position] = int32(e)
	}
	for e, position := range positionsIn(shape, part) {
		sources[position] = int32(elements.Len() + e)
	}
	elements.Append(values)
	data := shape.AppendTo(r.out.Data)
	for _, source := range sources {
		if source < 0 {
			data = nullElement.Identity(data, 0)
		} else {
			data = elements.Identity(data, int(source))
		}
	}
	return r.putAppended(data)
}

var nullElement = vector.NewNulls(vector.Type{}, 1)

func assignMember(r *row) error {
	if err := r.checkSubscripts(); err != nil {
		return err
	}
	var path []string
	for k := 2; k < len(r.Args); k++ {
		path = append(path, r.text(k))
	}
	return r.tryJSON(r.json(0).Assign(path, cmp.Or(r.json(1), jsonb.Null)))
}
