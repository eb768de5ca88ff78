package decimal

import (
	"math"
	"math/big"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// The errors for arguments outside a function's domain.
var (
	ErrNegativeRoot   = sqlerr.New(sqlerr.InvalidPowerArgument, "cannot take square root of a negative number")
	ErrZeroToNegative = sqlerr.New(sqlerr.InvalidPowerArgument, "zero raised to a negative power is undefined")
	ErrComplexPower   = sqlerr.New(sqlerr.InvalidPowerArgument, "a negative number raised to a non-integer power yields a complex result")
	ErrLogOfZero      = sqlerr.New(sqlerr.InvalidLogArgument, "cannot take logarithm of zero")
	ErrLogOfNegative  = sqlerr.New(sqlerr.InvalidLogArgument, "cannot take logarithm of a negative number")
)

// Series are summed at workingScale, which leaves MaxDigits right even in the
// logarithm of a value that differs from 1 only in its last digit.
const workingScale = 100

var one = FromInt(1)

// finish rounds an approximation once: at scale, or sooner if MaxDigits requires.
func finish(d Decimal, scale int) (Decimal, error) {
	whole := d.digits() - d.Scale
	if d.Sign() != 0 {
		scale = max(0, min(scale, MaxDigits-whole))
	}
	return Check(Round(d, scale))
}

// Sqrt returns the square root.
func Sqrt(d Decimal) (Decimal, error) {
	if d.Sign() < 0 {
		return Decimal{}, ErrNegativeRoot
	}
	scale := inexactScale(2*d.leading().weight+1, d.Scale)
	square := Trunc(d, 2*(scale+1))
	return finish(FromBig(new(big.Int).Sqrt(square.Coefficient()), scale+1), scale)
}

// log10 estimates the logarithm of d's size, also where a float could not hold d.
func (d Decimal) log10() float64 {
	digits := d.digits()
	mantissa := Decimal{Small: d.Small, Large: d.Large, Scale: digits - 1}
	return math.Log10(math.Abs(mantissa.Float64())) + float64(digits-1-d.Scale)
}

// exp returns e^x with about workingScale significant digits.
func exp(x Decimal) Decimal {
	if x.Sign() < 0 {
		inverse := exp(x.Neg())
		return divide(one, inverse, workingScale+inverse.digits()-inverse.Scale, halfUp)
	}
	// The series is quick for x / 2^halvings, and squaring undoes each halving.
	_, exponent := math.Frexp(x.Float64())
	halvings := max(0, exponent+8)
	x = divide(x, FromInt(1<<halvings), workingScale, halfUp)
	sum := one
	for n, term := int64(1), one; term.Sign() != 0; n++ {
		term = divide(Mul(term, x), FromInt(n), workingScale, towardZero)
		sum = Add(sum, term)
	}
	for range halvings {
		sum = Round(Mul(sum, sum), workingScale)
	}
	return sum
}

// Exp returns e^d.
func Exp(d Decimal) (Decimal, error) { return expAtScale(d, d.Scale) }

func expAtScale(d Decimal, leastScale int) (Decimal, error) {
	switch digits := d.Float64() * math.Log10E; {
	case digits > MaxDigits+1:
		return Decimal{}, ErrOverflow
	case digits < -maxDisplayScale-2:
		return Decimal{Scale: maxDisplayScale}, nil
	default:
		return finish(exp(d), inexactScale(int(digits), leastScale))
	}
}

// ln improves a float's estimate twice by Halley's method, which triples the digits each time.
func ln(d Decimal) (Decimal, error) {
	switch d.Sign() {
	case 0:
		return Decimal{}, ErrLogOfZero
	case -1:
		return Decimal{}, ErrLogOfNegative
	}
	estimate, err := FromFloat(d.log10()*math.Ln10, 17)
	for range 2 {
		power := exp(estimate)
		estimate = Add(estimate, divide(Mul(FromInt(2), Sub(d, power)), Add(d, power), workingScale, halfUp))
	}
	return Round(estimate, workingScale-10), err
}

// lnExponent is PostgreSQL's estimate of the power of ten that ln(d) is near.
func lnExponent(d Decimal) int {
	distance := Sub(d, one).Abs()
	switch {
	case distance.Sign() == 0:
		return 0
	case Cmp(distance, Decimal{Small: 1, Scale: 1}) <= 0:
		return distance.digits() - 1 - distance.Scale
	}
	return int(math.Log10(math.Abs(d.log10() * math.Ln10)))
}

// Ln returns the natural logarithm.
func Ln(d Decimal) (Decimal, error) {
	result, err := ln(d)
	if err != nil {
		return Decimal{}, err
	}
	return finish(result, inexactScale(lnExponent(d), d.Scale))
}

// Log returns the logarithm of d to a base.
func Log(base, d Decimal) (Decimal, error) {
	divisor, err := ln(base)
	if err != nil {
		return Decimal{}, err
	}
	dividend, err := ln(d)
	if err != nil {
		return Decimal{}, err
	}
	if divisor.Sign() == 0 {
		return Decimal{}, ErrDivisionByZero
	}
	scale := inexactScale(lnExponent(d)-lnExponent(base), max(base.Scale, d.Scale))
	return finish(divide(dividend, divisor, workingScale, halfUp), scale)
}

// Pow returns base^exponent.
func Pow(base, exponent Decimal) (Decimal, error) {
	whole := Trim(exponent)
	isInteger := whole.Scale == 0
	switch {
	case base.Sign() == 0 && exponent.Sign() < 0:
		return Decimal{}, ErrZeroToNegative
	case base.Sign() < 0 && !isInteger:
		return Decimal{}, ErrComplexPower
	case isInteger && whole.Large == nil && whole.Small == int64(int32(whole.Small)):
		return integerPower(base, whole.Small)
	case base.Sign() == 0:
		return Decimal{Scale: minSignificant}, nil
	}
	logarithm, err := ln(base.Abs())
	if err != nil {
		return Decimal{}, err
	}
	result, err := expAtScale(Mul(logarithm, exponent), max(base.Scale, exponent.Scale))
	if base.Sign() < 0 && whole.Coefficient().Bit(0) == 1 {
		result = result.Neg()
	}
	return result, err
}

func integerPower(base Decimal, exponent int64) (Decimal, error) {
	scale := inexactScale(0, base.Scale)
	if base.Sign() != 0 {
		switch digits := base.log10() * float64(exponent); {
		case digits > MaxDigits+1:
			return Decimal{}, ErrOverflow
		case digits < float64(-scale-2):
			return Decimal{Scale: scale}, nil
		}
	}
	shorten := func(d Decimal) Decimal { return Round(d, d.Scale-max(0, d.digits()-workingScale)) }
	result := one
	for n := magnitude(exponent); n > 0; n >>= 1 {
		if n&1 == 1 {
			result = shorten(Mul(result, base))
		}
		if n > 1 {
			base = Trim(shorten(Mul(base, base)))
		}
	}
	if exponent < 0 {
		result = divide(one, result, scale+workingScale, towardZero)
	}
	return finish(result, scale)
}

// Factorial returns n!.
func Factorial(n int64) (Decimal, error) {
	if n < 0 {
		return Decimal{}, sqlerr.New(sqlerr.NumericOutOfRange, "factorial of a negative number is undefined")
	}
	return Check(FromBig(new(big.Int).MulRange(1, min(n, MaxDigits)), 0)) // MaxDigits! already overflows
}
