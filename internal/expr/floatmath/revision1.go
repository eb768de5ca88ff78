package floatmath

import "math"

// In the first revision of the functions, a pair was rounded however near the middle it was, and package math did the rest.

// FirstRevision has the functions as they were.
var FirstRevision = Functions{
	Cbrt: math.Cbrt, Sinh: math.Sinh, Cosh: math.Cosh, Tanh: math.Tanh,
	Asinh: math.Asinh, Acosh: math.Acosh, Atanh: math.Atanh,
	Sin: roughCircular(math.Sin, first), Cos: roughCircular(math.Cos, second), Tan: roughCircular(math.Tan, pair.div),
	Cot:  func(x float64) float64 { return 1 / roughCircular(math.Tan, pair.div)(x) },
	Atan: func(x float64) float64 { return roughAngle(pair{x, 0}, one) },
	Asin: func(x float64) float64 { return roughAngle(pair{x, 0}, otherSide(x)) },
	Acos: func(x float64) float64 { return roughAngle(otherSide(x), pair{x, 0}) },
	Exp: func(x float64) float64 {
		if math.IsNaN(x) || math.Abs(x) > widestExponent {
			return math.Exp(x)
		}
		return roughExp(pair{x, 0})
	},
	Log: func(x float64) float64 {
		if !isOrdinary(x) {
			return math.Log(x)
		}
		return log(x).hi
	},
	Log10: func(x float64) float64 {
		if !isOrdinary(x) {
			return math.Log10(x)
		}
		natural, exponent := splitLog(x)
		return libraryLog10(natural.hi, exponent)
	},
	Atan2: func(y, x float64) float64 { return roughAngle(pair{y, 0}, pair{x, 0}) },
	Pow: func(x, y float64) float64 {
		return signedPower(x, y, func(_, _ float64, logarithm pair) float64 { return roughExp(logarithm) })
	},
}

func roughExp(x pair) float64 {
	fraction, exponent := exp(x)
	return math.Ldexp(fraction.hi, exponent)
}

func roughCircular(plain func(float64) float64, pick func(sin, cos pair) pair) func(float64) float64 {
	return func(x float64) float64 {
		if !isOrdinary(x) || math.Abs(x) > widestAngle {
			return plain(x)
		}
		return pick(sinCos(x)).hi
	}
}

func roughAngle(y, x pair) float64 {
	estimate := math.Atan2(y.hi, x.hi)
	if !isOrdinary(estimate) || !isOrdinary(float64(x.hi*x.hi)+float64(y.hi*y.hi)) {
		return estimate
	}
	return estimate + remainingAngle(y, x, estimate)
}
