package floatmath

import "math"

var ln2 = pair{math.Ln2, 2.319046813846299558e-17}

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
	return math.Ldexp(fraction.hi, exponent)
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
	return log(x).hi
}

// Log10 returns the decimal logarithm. It rounds at the same steps as the C
// library does, which is exact for powers of ten.
func Log10(x float64) float64 {
	if x < 0 || !isOrdinary(x) {
		return math.Log10(x)
	}
	const (
		log2     = math.Ln2 / math.Ln10
		log2High = 0x1.34413509f6p-2
	)
	fraction, exponent := math.Frexp(x)
	if exponent > 0 {
		fraction, exponent = 2*fraction, exponent-1
	}
	scale := float64(exponent)
	return float64(scale*(log2-log2High)) + float64(math.Log10E*Log(fraction)) + float64(scale*log2High)
}

// Pow returns x^y.
func Pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case !isOrdinary(x) || !isOrdinary(y) || math.Abs(x) == 1 || x < 0 && y != math.Trunc(y):
		return math.Pow(x, y)
	}
	logarithm := log(math.Abs(x))
	result := math.Exp(logarithm.hi * y)
	if math.Abs(logarithm.hi*y) <= widestExponent {
		fraction, exponent := exp(logarithm.mul(pair{y, 0}))
		result = math.Ldexp(fraction.hi, exponent)
	}
	if x < 0 && math.Mod(y, 2) != 0 {
		return -result
	}
	return result
}
