package builtin

import (
	"math"
	"math/bits"

	"github.com/deltaloom/deltaloom/internal/decimal"
	"github.com/deltaloom/deltaloom/internal/expr/textform"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

var integerTypes = []string{"int2", "int4", "int8"}

// width is how many of a word's high bits an integer type leaves unused.
type width uint8

func widthOf(kind vector.Kind) width { return width(64 - textform.Bits(kind)) }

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
			types, w := "("+left+", "+right+") "+result, widthOf(signatureKinds[result])
			c.kernel("+"+types, 0, tight(w.add, outOfRange))
			c.kernel("-"+types, 0, tight(w.subtract, outOfRange))
			c.kernel("*"+types, 0, tight(w.multiply, multiplyIntegers))
			c.kernel("/"+types, 0, tight(divideLoop, divideIntegers))
		}
	}
	for _, t := range integerTypes {
		w := widthOf(signatureKinds[t])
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

func (w width) add(out []int64, a, b words) (rest []int32) {
	for i := range out {
		x, y := a.at(i), b.at(i)
		sum := x + y
		if out[i] = sum; (x^sum)&(y^sum) < 0 || !w.holds(sum) {
			rest = append(rest, int32(i))
		}
	}
	return rest
}

func (w width) subtract(out []int64, a, b words) (rest []int32) {
	for i := range out {
		x, y := a.at(i), b.at(i)
		difference := x - y
		if out[i] = difference; (x^y)&(x^difference) < 0 || !w.holds(difference) {
			rest = append(rest, int32(i))
		}
	}
	return rest
}

// productFits reports whether x*y takes at most that many bits besides its sign.
func productFits(x, y int64, size uint) bool {
	hi, lo := bits.Mul64(magnitude(x), magnitude(y))
	return hi|lo>>(size&63) == 0
}

func (w width) multiply(out []int64, a, b words) (rest []int32) {
	for i := range out {
		x, y := a.at(i), b.at(i)
		if out[i] = x * y; !productFits(x, y, 63-uint(w)) {
			rest = append(rest, int32(i))
		}
	}
	return rest
}

func multiplyIntegers(r *row) error {
	return r.tryInteger(decimal.Mul(decimal.FromInt(r.word(0)), decimal.FromInt(r.word(1))).Int64())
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
