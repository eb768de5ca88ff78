package floatmath

import (
	"math"
	"math/big"
)

// hyperbolic returns the sinh and cosh of a positive x, each divided by 2^exponent.
func hyperbolic(x float64) (sinh, cosh pair, exponent int) {
	rising, exponent := exp(pair{x, 0})
	falling := pair{math.Ldexp(1, -2*exponent), 0}.div(rising)
	return rising.add(falling.neg()), rising.add(falling), exponent - 1
}

func preciseHyperbolic(x float64) (sinh, cosh *big.Float) {
	rising := preciseExp(exact(x))
	falling := quo(exact(1), rising)
	return quo(sub(rising, falling), exact(2)), quo(add(rising, falling), exact(2))
}

// Sinh returns the hyperbolic sine.
func Sinh(x float64) float64 {
	size := math.Abs(x)
	if math.IsNaN(x) || size < tiny {
		return x
	}
	size = min(size, widestExponent)
	sinh, _, exponent := hyperbolic(size)
	return math.Copysign(sinh.roundedTimesTwoTo(exponent, 0, func() *big.Float { return first(preciseHyperbolic(size)) }), x)
}

// Cosh returns the hyperbolic cosine.
func Cosh(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	size := min(math.Abs(x), widestExponent)
	_, cosh, exponent := hyperbolic(size)
	return cosh.roundedTimesTwoTo(exponent, 0, func() *big.Float { return second(preciseHyperbolic(size)) })
}

// Tanh returns the hyperbolic tangent.
func Tanh(x float64) float64 {
	size := math.Abs(x)
	if math.IsNaN(x) || size < tiny {
		return x
	}
	size = min(size, widestExponent)
	sinh, cosh, _ := hyperbolic(size)
	return math.Copysign(sinh.div(cosh).rounded(0, func() *big.Float { return quo(preciseHyperbolic(size)) }), x)
}

func logOfPair(p pair) pair { return log(p.hi).add(pair{p.lo / p.hi, 0}) }

// area returns ln(x + √(x² + offset)) for a positive x, and an offset of 1 or -1.
func area(x, offset float64) float64 {
	// From here on, the offset is lost in the slack.
	const large = 0x1p40
	var estimate pair
	if x < large {
		estimate = logOfPair(product(x, x).add(pair{offset, 0}).sqrt().add(pair{x, 0}))
	} else {
		estimate = log(x).add(ln2)
	}
	return estimate.rounded(0, func() *big.Float {
		return preciseLog(add(exact(x), root(add(mul(exact(x), exact(x)), exact(offset)))))
	})
}

// Asinh returns the inverse of Sinh.
func Asinh(x float64) float64 {
	if !isOrdinary(x) || math.Abs(x) < tiny {
		return x
	}
	return math.Copysign(area(math.Abs(x), 1), x)
}

// Acosh returns the inverse of Cosh.
func Acosh(x float64) float64 {
	if !isOrdinary(x) || x <= 1 {
		return math.Acosh(x)
	}
	return area(x, -1)
}

// Atanh returns the inverse of Tanh.
func Atanh(x float64) float64 {
	switch size := math.Abs(x); {
	case math.IsNaN(x) || size < tiny:
		return x
	case size >= 1:
		return math.Atanh(x)
	}
	twice := logOfPair(sum(1, x).div(sum(1, -x))).rounded(0, func() *big.Float {
		return preciseLog(quo(add(exact(1), exact(x)), sub(exact(1), exact(x))))
	})
	return twice / 2
}
