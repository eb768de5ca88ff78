package decimal

import (
	"math"
	"math/big"

	"github.com/deltaloom/deltaloom/internal/support/bigfloat"
)

// approximation gives a number at any scale, with an error of a few units in the last place.
type approximation func(scale int) Decimal

// at returns the number correctly rounded. While it looks like a half, more digits may yet show
// on which side it lies, until there are so many that it is taken for one.
func (a approximation) at(scale int) Decimal {
	const unsure = 2
	for guard := 8; ; guard *= 4 {
		near := Round(a(scale+guard+unsure), scale+guard)
		rounded := Round(near, scale)
		isHalf := Cmp(Sub(rounded, near).Abs(), Decimal{Small: 5, Scale: scale + 1}) == 0
		if !isHalf || guard > scale+100 {
			return rounded
		}
	}
}

// bitsFor is enough binary precision for a number of digits.
func bitsFor(digits int) uint { return uint(max(digits, 0))*10/3 + 8 }

func (d Decimal) bigFloat(bits uint) *big.Float {
	f := bigfloat.New(bits).SetInt(d.Coefficient())
	return f.Quo(f, bigfloat.New(bits).SetInt(bigPow10(d.Scale)))
}

func fromBigFloat(f *big.Float, scale int) Decimal {
	coefficient, _ := bigfloat.New(f.Prec()).Mul(f, new(big.Float).SetInt(bigPow10(scale))).Int(nil)
	return FromBig(coefficient, scale)
}

// log10 estimates the logarithm of d's size, also where a float could not hold d.
func (d Decimal) log10() float64 {
	digits := d.digits()
	mantissa := Decimal{Small: d.Small, Large: d.Large, Scale: digits - 1}
	return math.Log10(math.Abs(mantissa.Float64())) + float64(digits-1-d.Scale)
}

// sqrt is never above the root.
func sqrt(d Decimal) approximation {
	return func(scale int) Decimal { return FromBig(new(big.Int).Sqrt(Trunc(d, 2*scale).Coefficient()), scale) }
}

// exp takes an x of at most four whole digits.
func exp(x Decimal) approximation {
	whole := int(x.Float64()*math.Log10E) + 1
	return func(scale int) Decimal {
		return fromBigFloat(bigfloat.Exp(x.bigFloat(bitsFor(whole+scale+4)), bitsFor(whole+scale)), scale)
	}
}

func ln(d Decimal) approximation {
	return func(scale int) Decimal {
		bits := bitsFor(scale)
		return fromBigFloat(bigfloat.Log(d.bigFloat(bits), bits), scale)
	}
}

func logarithm(base, d Decimal) approximation {
	ofBase := lnExponent(base)
	extra := 5 - ofBase + max(0, lnExponent(d)-ofBase)
	return func(scale int) Decimal { return divide(ln(d)(scale+extra), ln(base)(scale+extra), scale, halfUp) }
}

// power takes a positive base, and about how many whole digits the result has.
func power(base, exponent Decimal, whole int) approximation {
	return func(scale int) Decimal {
		logarithm := ln(base)(max(0, whole+scale) + max(0, exponent.wholeDigits()) + 3)
		return exp(Mul(logarithm, exponent))(scale)
	}
}

// repeatedProduct is power for any base but 0, and an exponent of up to ten digits.
func repeatedProduct(base Decimal, exponent int64, whole int) approximation {
	return func(scale int) Decimal {
		bits := bitsFor(whole + scale + 12)
		result, square := bigfloat.New(bits).SetInt64(1), base.bigFloat(bits)
		if exponent < 0 {
			square.Quo(result, square)
		}
		for n := magnitude(exponent); n > 0; n >>= 1 {
			if n&1 == 1 {
				result.Mul(result, square)
			}
			square.Mul(square, square)
		}
		return fromBigFloat(result, scale)
	}
}
