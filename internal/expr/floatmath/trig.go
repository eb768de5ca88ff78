package floatmath

import (
	"math"
	"math/big"
)

// quarterTurn is π/2 as a sum of three floats.
var quarterTurn = [...]float64{math.Pi / 2, 6.123233995736766036e-17, -1.497384904859169833e-33}

// widestAngle is where taking out quarter turns would leave too few bits.
const widestAngle = 1 << 50

func sinCos(x float64) (sin, cos pair) {
	turns, r := math.RoundToEven(x/quarterTurn[0]), pair{x, 0}
	for _, part := range quarterTurn {
		r = r.add(product(-turns, part))
	}
	square := r.mul(r).neg()
	sin, cos = r.mul(series(square, 1, 2, 21)), series(square, 0, 2, 20)
	for range int64(turns) & 3 {
		sin, cos = cos, sin.neg()
	}
	return sin, cos
}

// circular returns a function of the sine and the cosine, which it is given in each precision.
func circular(x float64, quick func(sin, cos pair) pair, precise func(sin, cos *big.Float) *big.Float) float64 {
	slow := func() *big.Float { return precise(preciseSinCos(x)) }
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return math.NaN()
	case math.Abs(x) > widestAngle:
		return nearest(slow())
	}
	result := quick(sinCos(x))
	// Taking out quarter turns leaves an error in the angle, which the slope magnifies.
	doubt := min(math.Abs(x), 1) * 0x1p-100 * (1 + result.hi*result.hi)
	return result.rounded(doubt, slow)
}

func first[T any](a, _ T) T { return a }

func second[T any](_, b T) T { return b }

// Sin returns the sine.
func Sin(x float64) float64 {
	if math.Abs(x) < tiny {
		return x
	}
	return circular(x, first, first)
}

// Cos returns the cosine.
func Cos(x float64) float64 { return circular(x, second, second) }

// Tan returns the tangent.
func Tan(x float64) float64 {
	if math.Abs(x) < tiny {
		return x
	}
	return circular(x, pair.div, quo)
}

// Cot returns the cotangent. PostgreSQL divides 1 by a rounded tangent. This does too if the
// C library's tangent is not in doubt, and otherwise the result is correctly rounded.
func Cot(x float64) float64 {
	const errorOfLibraryTan = 0.62
	if math.Abs(x) < tiny {
		return 1 / x
	}
	if math.Abs(x) <= widestAngle {
		if tan := pair.div(sinCos(x)); tan.isOnlyFloatWithin(errorOfLibraryTan) {
			return 1 / tan.hi
		}
	}
	return circular(x, func(sin, cos pair) pair { return cos.div(sin) }, func(sin, cos *big.Float) *big.Float { return quo(cos, sin) })
}

// remainingAngle turns the point back by an estimate of its angle, and returns the little that is left.
func remainingAngle(y, x pair, estimate float64) float64 {
	sin, cos := sinCos(estimate)
	across, along := y.mul(cos).add(x.mul(sin).neg()), x.mul(cos).add(y.mul(sin))
	return across.hi / along.hi
}

// angle takes a point in each precision.
func angle(y, x pair, point func() (y, x *big.Float)) float64 {
	// Package math loses the sign of y if y/x underflows.
	estimate := math.Copysign(math.Atan2(y.hi, x.hi), y.hi)
	if !isOrdinary(y.hi) || !isOrdinary(x.hi) {
		return estimate
	}
	slow := func() *big.Float {
		y, x := point()
		sin, cos := preciseSinCos(estimate)
		return add(exact(estimate), quo(sub(mul(y, cos), mul(x, sin)), add(mul(x, cos), mul(y, sin))))
	}
	// Beyond this, a part of a pair can overflow or underflow.
	const widest = 0x1p300
	if a, b := math.Abs(y.hi), math.Abs(x.hi); max(a, b) > widest || min(a, b) < 1/widest {
		return nearest(slow())
	}
	return sum(estimate, remainingAngle(y, x, estimate)).rounded(0, slow)
}

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x float64) float64 {
	return angle(pair{y, 0}, pair{x, 0}, func() (_, _ *big.Float) { return exact(y), exact(x) })
}

// Atan returns the arctangent.
func Atan(x float64) float64 { return Atan2(x, 1) }

// otherSide returns the square root of 1 - x².
func otherSide(x float64) pair { return sum(1, x).mul(sum(1, -x)).sqrt() }

func preciseOtherSide(x float64) *big.Float { return root(sub(exact(1), mul(exact(x), exact(x)))) }

// Asin returns the arcsine.
func Asin(x float64) float64 {
	return angle(pair{x, 0}, otherSide(x), func() (_, _ *big.Float) { return exact(x), preciseOtherSide(x) })
}

// Acos returns the arccosine.
func Acos(x float64) float64 {
	return angle(otherSide(x), pair{x, 0}, func() (_, _ *big.Float) { return preciseOtherSide(x), exact(x) })
}
