package floatmath

import "math"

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

func circular(x float64, plain func(float64) float64, pick func(sin, cos pair) pair) float64 {
	if !isOrdinary(x) || math.Abs(x) > widestAngle {
		return plain(x)
	}
	return pick(sinCos(x)).hi
}

// Sin returns the sine.
func Sin(x float64) float64 { return circular(x, math.Sin, func(sin, _ pair) pair { return sin }) }

// Cos returns the cosine.
func Cos(x float64) float64 { return circular(x, math.Cos, func(_, cos pair) pair { return cos }) }

// Tan returns the tangent.
func Tan(x float64) float64 { return circular(x, math.Tan, pair.div) }

// angle turns the point back by package math's estimate, and adds the little that is left.
func angle(y, x pair) float64 {
	estimate := math.Atan2(y.hi, x.hi)
	if !isOrdinary(estimate) || !isOrdinary(float64(x.hi*x.hi)+float64(y.hi*y.hi)) {
		return estimate
	}
	sin, cos := sinCos(estimate)
	across, along := y.mul(cos).add(x.mul(sin).neg()), x.mul(cos).add(y.mul(sin))
	return estimate + across.hi/along.hi
}

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x float64) float64 { return angle(pair{y, 0}, pair{x, 0}) }

// Atan returns the arctangent.
func Atan(x float64) float64 { return Atan2(x, 1) }

// otherSide returns the square root of 1 - x².
func otherSide(x float64) pair { return sum(1, x).mul(sum(1, -x)).sqrt() }

// Asin returns the arcsine.
func Asin(x float64) float64 { return angle(pair{x, 0}, otherSide(x)) }

// Acos returns the arccosine.
func Acos(x float64) float64 { return angle(otherSide(x), pair{x, 0}) }
