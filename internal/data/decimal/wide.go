package decimal

import "math/bits"

// WideDigits is how many digits 128 bits always hold.
const WideDigits = 38

// Wide is a decimal with a 128-bit coefficient, which holds most values without
// allocating. Its operations give the results of Add, Mul, Div and Round, or
// report false if those need more room or more than WideDigits.
type Wide struct {
	Hi, Lo   uint64
	Negative bool
	Scale    int
}

// limitHi and limitLo are the halves of 10^WideDigits.
var limitHi, limitLo = bits.Mul64(powersOfTen[WideDigits/2], powersOfTen[WideDigits/2])

// WideOf returns coefficient / 10^scale.
func WideOf(coefficient int64, scale int) Wide {
	return Wide{Lo: magnitude(coefficient), Negative: coefficient < 0, Scale: scale}
}

func (w Wide) below(hi, lo uint64) bool { return w.Hi < hi || w.Hi == hi && w.Lo < lo }

func (w Wide) checked() (Wide, bool) {
	w.Negative = w.Negative && w.Hi|w.Lo != 0
	return w, w.below(limitHi, limitLo) && w.Scale <= MaxScale
}

func (w Wide) times(factor uint64) (Wide, bool) {
	over, middle := bits.Mul64(w.Hi, factor)
	w.Hi, w.Lo = bits.Mul64(w.Lo, factor)
	var carry uint64
	w.Hi, carry = bits.Add64(w.Hi, middle, 0)
	return w, over|carry == 0
}

func (w Wide) padded(scale int) (Wide, bool) {
	ok := true
	for ok && w.Scale < scale {
		shift := min(scale-w.Scale, len(powersOfTen)-1)
		w, ok = w.times(powersOfTen[shift])
		w.Scale += shift
	}
	return w, ok
}

// Add returns w + other.
func (w Wide) Add(other Wide) (Wide, bool) {
	w, leftFits := w.padded(other.Scale)
	other, rightFits := other.padded(w.Scale)
	if !leftFits || !rightFits {
		return w, false
	}
	if w.below(other.Hi, other.Lo) {
		w, other = other, w
	}
	var carry uint64
	if w.Negative == other.Negative {
		w.Lo, carry = bits.Add64(w.Lo, other.Lo, 0)
		w.Hi, carry = bits.Add64(w.Hi, other.Hi, carry)
	} else {
		w.Lo, carry = bits.Sub64(w.Lo, other.Lo, 0)
		w.Hi, carry = bits.Sub64(w.Hi, other.Hi, carry)
	}
	w, ok := w.checked()
	return w, ok && carry == 0
}

// Sub returns w - other.
func (w Wide) Sub(other Wide) (Wide, bool) {
	other.Negative = !other.Negative
	return w.Add(other)
}

// Mul returns w * other.
func (w Wide) Mul(other Wide) (Wide, bool) {
	if other.Hi != 0 {
		w, other = other, w
	}
	w, fits := w.times(other.Lo)
	w.Scale += other.Scale
	w.Negative = w.Negative != other.Negative
	w, ok := w.checked()
	return w, ok && fits && other.Hi == 0
}

// Div returns w / other, for coefficients of up to 64 bits.
func (w Wide) Div(other Wide) (Wide, bool) {
	if w.Hi != 0 || other.Hi != 0 || other.Lo == 0 {
		return w, false
	}
	scale := quotientScale(leadingOf(w.Lo, w.Scale), leadingOf(other.Lo, other.Scale), max(w.Scale, other.Scale))
	w, fits := w.padded(scale + other.Scale)
	if !fits || w.Scale != scale+other.Scale {
		return w, false
	}
	w.Negative = w.Negative != other.Negative
	return w.over(other.Lo, scale).checked()
}

// over divides the coefficient, rounding halves away from zero, and sets the scale.
func (w Wide) over(divisor uint64, scale int) Wide {
	quotient := Wide{Negative: w.Negative, Scale: scale}
	if w.Hi >= divisor {
		quotient.Hi, w.Hi = w.Hi/divisor, w.Hi%divisor
	}
	var rest, carry uint64
	if quotient.Lo, rest = bits.Div64(w.Hi, w.Lo, divisor); rest >= divisor-rest {
		quotient.Lo, carry = bits.Add64(quotient.Lo, 1, 0)
		quotient.Hi += carry
	}
	return quotient
}

// Round returns w with a scale that is not negative and within 19 of its own.
func (w Wide) Round(scale int) (Wide, bool) {
	dropped := w.Scale - scale
	if scale < 0 || max(dropped, -dropped) >= len(powersOfTen) {
		return w, false
	}
	if dropped > 0 {
		return w.over(powersOfTen[dropped], scale).checked()
	}
	w, fits := w.padded(scale)
	w, ok := w.checked()
	return w, ok && fits
}

// HasDigits reports whether the coefficient has at most n digits, for n up to WideDigits.
func (w Wide) HasDigits(n int) bool { return w.below(bits.Mul64(powersOfTen[n/2], powersOfTen[n-n/2])) }
