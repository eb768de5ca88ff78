package builtin

import (
	"math"
	"math/bits"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var integerTypes = []string{"int2", "int4", "int8"}

// width is how many of a word's high bits an integer type leaves unused.
type width uint8

func widthOf(kind vector.Kind) width { return width(64 - sqltype.Bits(kind)) }

func (w width) wrap(value int64) int64 { return value << (w & 63) >> (w & 63) }

func (w width) holds(value int64) bool { return w.wrap(value) == value }

func outOfRange(r *row) error {
	return sqlerr.New(sqlerr.NumericOutOfRange, "%s out of range", r.Type)
}

// tryInteger sets the result if ok is set and the result's type holds value.
func (r *row) tryInteger(value int64, ok bool) error {
	if !ok || !widthOf(r.Type.Kind).holds(value) {
		return outOfRange(r)
	}
	return r.putWord(value)
}

func magnitude(value int64) uint64 { return uint64((value ^ value>>63) - value>>63) }

func (c catalog) addIntegers() {
	for i, left := range integerTypes {
		for j, right := range integerTypes {
			result := integerTypes[max(i, j)]
			types, w := "("+left+", "+right+") "+result, widthOf(sqltype.KindNamed(result))
			c.kernel("+"+types, 0, tight(w.add, exactly(decimal.Add)))
			c.kernel("-"+types, 0, tight(w.subtract, exactly(decimal.Sub)))
			c.kernel("*"+types, 0, tight(w.multiply, exactly(decimal.Mul)))
			c.kernel("/"+types, 0, tight(divideLoop, divideIntegers))
		}
	}
	for _, t := range integerTypes {
		w := widthOf(sqltype.KindNamed(t))
		c.kernel(forType(t, "% mod(T, T) T"), 0, tight(remainderLoop, divideIntegers))
		c.kernel(forType(t, "+(T) T"), Total, relabel)
		c.fallible(forType(t, "-(T) T"), func(r *row) error { return r.tryInteger(-r.word(0), r.word(0) != math.MinInt64) })
		c.fallible(forType(t, "abs @(T) T"), func(r *row) error { return r.putUnsigned(magnitude(r.word(0))) })
		c.total(forType(t, "&(T, T) T"), func(r *row) error { return r.putWord(r.word(0) & r.word(1)) })
		c.total(forType(t, "|(T, T) T"), func(r *row) error { return r.putWord(r.word(0) | r.word(1)) })
		c.total(forType(t, "#(T, T) T"), func(r *row) error { return r.putWord(r.word(0) ^ r.word(1)) })
		c.total(forType(t, "~(T) T"), func(r *row) error { return r.putWord(^r.word(0)) })
		// As in C on common processors, the count wraps at the width of int or long.
		countMask := int64(max(63-w, 31))
		c.total(forType(t, "<<(T, int4) T"), func(r *row) error { return r.putWord(w.wrap(r.word(0) << (r.word(1) & countMask))) })
		c.total(forType(t, ">>(T, int4) T"), func(r *row) error { return r.putWord(r.word(0) >> (r.word(1) & countMask)) })
	}
	for _, t := range integerTypes[1:] {
		c.fallible(forType(t, "gcd(T, T) T"), func(r *row) error { return r.putUnsigned(gcd(r.word(0), r.word(1))) })
		c.fallible(forType(t, "lcm(T, T) T"), lcm)
	}
}

func (r *row) putUnsigned(value uint64) error {
	return r.tryInteger(int64(value), value <= math.MaxInt64)
}

// The next loops have no branch. They gather any sign of overflow, and then leave every row to exactly.

func allIf(suspect bool, n int) []int32 {
	if suspect {
		return vector.Sequence(n)
	}
	return nil
}

// spills reports whether any value, of those folded with value ^ value>>63 and then or-ed together, is too wide.
func (w width) spills(folded int64) bool { return folded>>(63-w) != 0 }

func (w width) add(out []int64, a, b words) []int32 {
	var wrapped, folded int64
	for i := range out {
		x, y := a.at(i), b.at(i)
		sum := x + y
		out[i] = sum
		wrapped |= (x ^ sum) & (y ^ sum)
		folded |= sum ^ sum>>63
	}
	return allIf(wrapped < 0 || w.spills(folded), len(out))
}

func (w width) subtract(out []int64, a, b words) []int32 {
	var wrapped, folded int64
	for i := range out {
		x, y := a.at(i), b.at(i)
		difference := x - y
		out[i] = difference
		wrapped |= (x ^ y) & (x ^ difference)
		folded |= difference ^ difference>>63
	}
	return allIf(wrapped < 0 || w.spills(folded), len(out))
}

func (w width) multiply(out []int64, a, b words) []int32 {
	var high, low uint64
	for i := range out {
		x, y := a.at(i), b.at(i)
		out[i] = x * y
		hi, lo := bits.Mul64(magnitude(x), magnitude(y))
		high, low = high|hi, low|lo
	}
	return allIf(high != 0 || w.spills(int64(low)), len(out))
}

func exactly(op func(a, b decimal.Decimal) decimal.Decimal) rowFunc {
	return func(r *row) error {
		return r.tryInteger(op(decimal.FromInt(r.word(0)), decimal.FromInt(r.word(1))).Int64())
	}
}

func divideLoop(out []int64, a, b words) (rest []int32) {
	for i := range out {
		switch x, y := a.at(i), b.at(i); {
		case y == 0 || y == -1:
			rest = append(rest, int32(i))
		case uint64(x|y) <= math.MaxUint32: // 32-bit division is several times faster
			out[i] = int64(uint32(x) / uint32(y))
		default:
			out[i] = x / y
		}
	}
	return rest
}

func remainderLoop(out []int64, a, b words) (rest []int32) {
	for i := range out {
		switch x, y := a.at(i), b.at(i); {
		case y == 0:
			rest = append(rest, int32(i))
		case uint64(x|y) <= math.MaxUint32:
			out[i] = int64(uint32(x) % uint32(y))
		default:
			out[i] = x % y
		}
	}
	return rest
}

// divideIntegers handles the divisors 0 and -1.
func divideIntegers(r *row) error {
	if r.word(1) == 0 {
		return decimal.ErrDivisionByZero
	}
	return r.tryInteger(-r.word(0), r.word(0) != math.MinInt64)
}

func gcd(a, b int64) uint64 {
	x, y := magnitude(a), magnitude(b)
	for y != 0 {
		x, y = y, x%y
	}
	return x
}

func lcm(r *row) error {
	a, b := r.word(0), r.word(1)
	hi, lo := bits.Mul64(magnitude(a)/max(gcd(a, b), 1), magnitude(b))
	if hi != 0 {
		return outOfRange(r)
	}
	return r.putUnsigned(lo)
}
