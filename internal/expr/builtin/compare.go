package builtin

import (
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Comparison is one of the six comparison operators, in terms of = and <.
type Comparison struct {
	ordering, swapped bool
	// negated is 1 or 0.
	negated int64
}

// Comparisons are the comparison operators. Their operands must have the same
// kind, or both be integers, floats or strings.
var Comparisons = map[string]Comparison{
	"=":  {},
	"<>": {negated: 1},
	"<":  {ordering: true},
	">":  {ordering: true, swapped: true},
	">=": {ordering: true, negated: 1},
	"<=": {ordering: true, swapped: true, negated: 1},
}

func (c catalog) addComparisons() {
	for name, op := range Comparisons {
		c.kernel(name+"(any, any) bool", Total, func(call *Call) (*vector.Vector, error) {
			return withNulls(call, op.compare(call)), call.Check()
		})
	}
	for name, negated := range map[string]int64{"is_not_distinct_from": 0, "is_distinct_from": 1} {
		c.kernel(name+"(any, any) bool", Total|CalledOnNull, func(call *Call) (*vector.Vector, error) {
			r := &row{Call: call, out: Comparison{negated: negated}.compare(call)}
			for i, null := range anyNull(call) {
				if r.i = i; null {
					r.out.Words[i] = bit(r.isNull(0) == r.isNull(1)) ^ negated
				}
			}
			return r.out, call.Check()
		})
	}
	c.kernel("not(bool) bool", Total, func(call *Call) (*vector.Vector, error) {
		out := vector.New(call.Type, call.Len)
		for i, word := range call.Args[0].Words {
			out.Words[i] = word ^ 1
		}
		return withNulls(call, out), nil
	})
	c.addTest("is_null(any)", 1, 0, 0)
	c.addTest("is_not_null(any)", 0, 1, 1)
	c.addTest("is_true(bool)", 0, 0, 1)
	c.addTest("is_not_true(bool)", 1, 1, 0)
	c.addTest("is_false(bool)", 0, 1, 0)
	c.addTest("is_not_false(bool)", 1, 0, 1)
	c.define("nullif(anyelement, any) anyelement", Total|CalledOnNull, nullIf)
	c.define("nullif(anyarray, any) anyarray", Total|CalledOnNull, nullIf)
	for _, t := range []string{"anyelement", "anyarray"} {
		c.define(forType(t, "greatest(T...) T"), Total|CalledOnNull, extreme(1))
		c.define(forType(t, "least(T...) T"), Total|CalledOnNull, extreme(-1))
	}
	c.define("num_nulls(any...) int4", Total|CalledOnNull, func(r *row) error { return r.putInt(countNulls(r)) })
	c.define("num_nonnulls(any...) int4", Total|CalledOnNull, func(r *row) error { return r.putInt(len(r.Args) - countNulls(r)) })
}

// addTest adds an IS test, given its results for NULL, for a word of 0 and for any other.
func (c catalog) addTest(signature string, ifNull, ifZero, otherwise int64) {
	c.kernel(signature+" bool", Total|CalledOnNull, func(call *Call) (*vector.Vector, error) {
		out := vector.New(call.Type, call.Len)
		for i, word := range call.Args[0].Words {
			out.Words[i] = ifZero ^ (ifZero^otherwise)&bit(word != 0)
		}
		for i, null := range call.Args[0].Nulls {
			out.Words[i] ^= (ifZero ^ ifNull) & bit(null)
		}
		return out, nil
	})
}

func countNulls(r *row) (n int) {
	for k := range r.Args {
		n += int(bit(r.isNull(k)))
	}
	return n
}

// order compares two arguments that are not NULL.
func (r *row) order(first, second int) int {
	a, i := r.arg(first)
	b, j := r.arg(second)
	return keys.Compare(a, i, b, j)
}

func nullIf(r *row) error {
	if !r.isNull(0) && !r.isNull(1) && r.order(0, 1) == 0 {
		return r.putNull()
	}
	return r.putValue(r.arg(0))
}

func extreme(direction int) rowFunc {
	return func(r *row) error {
		best := 0
		for k := 1; k < len(r.Args); k++ {
			if !r.isNull(k) && (r.isNull(best) || direction*r.order(k, best) > 0) {
				best = k
			}
		}
		return r.putValue(r.arg(best))
	}
}

// holds gives the result for operands, already swapped, that are in this order.
func (op Comparison) holds(order int) int64 {
	return bit(op.ordering && order < 0 || !op.ordering && order == 0) ^ op.negated
}

// compare leaves the results for NULLs undefined, and all of them if the call's Check fails.
func (op Comparison) compare(c *Call) *vector.Vector {
	left, right := c.Args[0], c.Args[1]
	if op.swapped {
		left, right = right, left
	}
	result := vector.New(c.Type, c.Len)
	out, a, b := result.Words, wordsOf(left), wordsOf(right)
	switch kind := left.Type.Kind; {
	case kind.IsWord() && op.ordering:
		for i := range out {
			out[i] = bit(a.at(i) < b.at(i)) ^ op.negated
		}
	case kind.IsWord():
		for i := range out {
			out[i] = bit(a.at(i) == b.at(i)) ^ op.negated
		}
	case kind.IsFloat():
		op.compareFloats(out, a, b)
	case kind == vector.Numeric && (startsLarge(left) || startsLarge(right)):
		op.compareWide(out, left, right)
	case kind == vector.Numeric:
		op.compareNumerics(out, left, right)
	case left.Type.IsCollated():
		op.compareByKeys(c, out, left, right)
	case !c.hasLarge && (kind.IsString() || kind == vector.Bytea) || kind == vector.UUID:
		op.compareBytes(out, left, right)
	case kind.IsString() || kind == vector.Bytea:
		for i := 0; i < len(out) && c.Check() == nil; i++ {
			if x, y := left.Text(i&a.mask), right.Text(i&b.mask); op.ordering {
				out[i] = bit(x < y) ^ op.negated
			} else {
				out[i] = bit(x == y) ^ op.negated
			}
		}
	default:
		op.compareByKeys(c, out, left, right)
	}
	return result
}

func (op Comparison) compareByKeys(c *Call, out []int64, left, right *vector.Vector) {
	a, b := wordsOf(left), wordsOf(right)
	for i := 0; i < len(out) && c.Check() == nil; i++ {
		if x, y := i&a.mask, i&b.mask; !left.IsNull(x) && !right.IsNull(y) {
			out[i] = op.holds(keys.Compare(left, x, right, y))
		}
	}
}

// compareFloats has NaN equal to itself and above everything else.
func (op Comparison) compareFloats(out []int64, a, b words) {
	if op.ordering {
		for i := range out {
			x, y := a.float(i), b.float(i)
			out[i] = (bit(x >= y)^1)&bit(x == x) ^ op.negated //nolint:staticcheck // x == x tests for NaN without a branch
		}
		return
	}
	for i := range out {
		x, y := a.float(i), b.float(i)
		out[i] = (bit(x == y) | bit(x != x)&bit(y != y)) ^ op.negated //nolint:staticcheck // as above
	}
}

func (op Comparison) compareNumerics(out []int64, left, right *vector.Vector) {
	a, b := wordsOf(left), wordsOf(right)
	for i := range out {
		switch x, y := a.at(i), b.at(i); {
		case !sameScale(x, y):
			out[i] = op.holds(vector.CompareNumerics(left, i&a.mask, right, i&b.mask))
		case op.ordering:
			out[i] = bit(x < y) ^ op.negated
		default:
			out[i] = bit(x == y) ^ op.negated
		}
	}
}

func (op Comparison) compareBytes(out []int64, left, right *vector.Vector) {
	a, b := wordsOf(left), wordsOf(right)
	if op.ordering {
		for i := range out {
			out[i] = bit(left.Text(i&a.mask) < right.Text(i&b.mask)) ^ op.negated
		}
		return
	}
	for i := range out {
		sameLength := uint32(a.at(i)) == uint32(b.at(i))
		out[i] = bit(sameLength && left.Text(i&a.mask) == right.Text(i&b.mask)) ^ op.negated
	}
}
