package floatmath

import (
	"math"
	"math/big"
)

var (
	ln2  = pair{math.Ln2, 2.319046813846299558e-17}
	ln10 = pair{math.Ln10, -2.170756223382249351e-16}
)

// steps is how many parts of ln 2 the table of powers covers.
const steps = 128

// powers holds 2^(i/steps).
var powers = func() (table [steps]pair) {
	for i := range table {
		table[i] = series(ln2.mul(pair{float64(i) / steps, 0}), 0, 1, len(inverseFactorials)-1)
	}
	return table
}()

// exp returns e^x as a fraction near 1 and a power of two.
func exp(x pair) (fraction pair, exponent int) {
	n := math.RoundToEven(x.hi * (steps / math.Ln2))
	r := x.add(ln2.mul(pair{-n / steps, 0}))
	// r is under 1/256, so only the first terms need more than a float.
	h := r.hi
	tail := h * h * h * (1.0/6 + h*(1.0/24+h*(1.0/120+h*(1.0/720+h/5040))))
	square := r.mul(r)
	near := one.add(r.add(pair{square.hi / 2, square.lo / 2}.add(pair{tail, 0})))
	return powers[int(n)&(steps-1)].mul(near), int(n) >> 7
}

// widestExponent is past where e^x overflows or underflows.
const widestExponent = 800

// Exp returns e^x.
func Exp(x float64) float64 {
	if math.IsNaN(x) || math.Abs(x) > widestExponent {
		return math.Exp(x)
	}
	fraction, exponent := exp(pair{x, 0})
	return fraction.roundedTimesTwoTo(exponent, 0, func() *big.Float { return preciseExp(exact(x)) })
}

// log improves package math's estimate by one step of Newton's method.
func log(x float64) pair {
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = 2*fraction, exponent-1
	}
	estimate := math.Log(fraction)
	inverse, shift := exp(pair{-estimate, 0})
	correction := inverse.mul(pair{math.Ldexp(fraction, shift), 0}).add(one.neg())
	return ln2.mul(pair{float64(exponent), 0}).add(sum(estimate, correction.hi))
}

func isOrdinary(x float64) bool { return math.Abs(x) > 0 && math.Abs(x) <= math.MaxFloat64 }

// Log returns the natural logarithm.
func Log(x float64) float64 {
	if x < 0 || !isOrdinary(x) {
		return math.Log(x)
	}
	return log(x).rounded(0, func() *big.Float { return preciseLog(exact(x)) })
}

// Log10 returns the decimal logarithm. The C library derives it from a natural one, and is often a unit off.
// The same steps give its answer if that logarithm is not in doubt, and otherwise the result is correctly rounded.
func Log10(x float64) float64 {
	if x < 0 || !isOrdinary(x) {
		return math.Log10(x)
	}
	const errorOfLibraryLog = 0.52
	natural, exponent := splitLog(x)
	if natural.isOnlyFloatWithin(errorOfLibraryLog) {
		return libraryLog10(natural.hi, exponent)
	}
	return log(x).div(ln10).rounded(0, func() *big.Float { return quo(preciseLog(exact(x)), preciseLog(exact(10))) })
}

// splitLog returns the logarithm of x without a power of two.
func splitLog(x float64) (natural pair, exponent float64) {
	fraction, power := math.Frexp(x)
	if power > 0 {
		fraction, power = 2*fraction, power-1
	}
	return log(fraction), float64(power)
}

func libraryLog10(natural, exponent float64) float64 {
	const (
		log2     = math.Ln2 / math.Ln10
		log2High = 0x1.34413509f6p-2
	)
	return float64(exponent*(log2-log2High)) + float64(math.Log10E*natural) + float64(exponent*log2High)
}

// Pow returns x^y.
func Pow(x, y float64) float64 { return signedPower(x, y, positivePower) }

func signedPower(x, y float64, positive func(x, y float64, logarithm pair) float64) float64 {
	switch {
	case y == 2:
		return x * x
	case !isOrdinary(x) || !isOrdinary(y) || math.Abs(x) == 1 || x < 0 && y != math.Trunc(y):
		return math.Pow(x, y)
	}
	logarithm := log(math.Abs(x))
	var result float64
	if math.Abs(logarithm.hi*y) <= widestExponent {
		result = positive(math.Abs(x), y, logarithm.mul(pair{y, 0}))
	} else {
		result = math.Exp(logarithm.hi * y)
	}
	if x < 0 && math.Mod(y, 2) != 0 {
		return -result
	}
	return result
}

// positivePower takes the logarithm of its result.
func positivePower(x, y float64, logarithm pair) float64 {
	fraction, exponent := exp(logarithm)
	// y magnifies the error of log(x), which is small both in itself and beside log(x).
	doubt := min(math.Abs(y)*0x1p-75, math.Abs(logarithm.hi)*0x1p-67)
	return fraction.roundedTimesTwoTo(exponent, doubt, func() *big.Float { return preciseExp(mul(preciseLog(exact(x)), exact(y))) })
}

// Cbrt returns the cube root.
func Cbrt(x float64) float64 {
	if !isOrdinary(x) {
		return x
	}
	fraction, exponent := math.Frexp(math.Abs(x))
	fraction = math.Ldexp(fraction, exponent%3)
	estimate := math.Cbrt(fraction)
	rest := product(estimate, estimate).mul(pair{-estimate, 0}).add(pair{fraction, 0})
	root := sum(estimate, rest.hi/(3*estimate*estimate)).rounded(0, func() *big.Float {
		return preciseExp(quo(preciseLog(exact(fraction)), exact(3)))
	})
	return math.Copysign(math.Ldexp(root, exponent/3), x)
}
