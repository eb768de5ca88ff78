package decimal

import (
	"math/big"
	"math/bits"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const (
	// MaxDigits is the most significant digits that a SQL value has.
	MaxDigits = 38
	// MaxScale is the most digits that a SQL value has after the point.
	MaxScale = 16383
	// smallDigits is how many digits an int64 always holds.
	smallDigits = 18
)

// ErrOverflow is the error for a value of more than MaxDigits.
var ErrOverflow = sqlerr.New(sqlerr.NumericOutOfRange,
	"value overflows numeric format, which holds %d significant digits", MaxDigits)

var powersOfTen = func() (powers [20]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

var bigPowersOfTen = func() (powers [4 * MaxDigits]*big.Int) {
	powers[0] = big.NewInt(1)
	for i := 1; i < len(powers); i++ {
		powers[i] = new(big.Int).Mul(powers[i-1], big.NewInt(10))
	}
	return powers
}()

// Pow10 returns 10^n for n from 0 to 18.
func Pow10(n int) int64 { return int64(powersOfTen[n]) }

// bigPow10 returns 10^n, which the caller must not modify.
func bigPow10(n int) *big.Int {
	if n < len(bigPowersOfTen) {
		return bigPowersOfTen[n]
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

func countDigits(value uint64) int {
	n := bits.Len64(value) * 1233 >> 12 // 1233/4096 is just under log10(2)
	if value >= powersOfTen[n] {
		n++
	}
	return n
}

// digits returns the length of the coefficient, which is 0 for zero.
func (d Decimal) digits() int {
	if d.Large == nil {
		return countDigits(magnitude(d.Small))
	}
	n := (d.Large.BitLen() - 1) * 1233 >> 12
	for d.Large.CmpAbs(bigPow10(n)) >= 0 {
		n++
	}
	return n
}

type rounding uint8

const (
	halfUp rounding = iota
	towardZero
	downward
	upward
)

// step returns what to add to a truncated quotient, given the sign of what was
// cut off and whether that was at least a half.
func (mode rounding) step(sign int, atLeastHalf bool) int64 {
	if mode == halfUp && atLeastHalf || mode == downward && sign < 0 || mode == upward && sign > 0 {
		return int64(sign)
	}
	return 0
}

func (mode rounding) quotient(a, b *big.Int) *big.Int {
	quotient, rest := new(big.Int).QuoRem(a, b, new(big.Int))
	sign := rest.Sign() * b.Sign()
	step := mode.step(sign, rest.Lsh(rest, 1).CmpAbs(b) >= 0)
	return quotient.Add(quotient, rest.SetInt64(step))
}

func (mode rounding) toScale(d Decimal, scale int) Decimal {
	if scale >= d.Scale {
		return d.padded(scale)
	}
	var out Decimal
	if shift := d.Scale - scale; d.Large == nil && shift <= smallDigits {
		unit := Pow10(shift)
		rest := d.Small % unit
		out = Decimal{Small: d.Small/unit + mode.step(FromInt(rest).Sign(), 2*magnitude(rest) >= uint64(unit)), Scale: scale}
	} else {
		out = FromBig(mode.quotient(d.Coefficient(), bigPow10(shift)), scale)
	}
	return out.padded(max(scale, 0))
}

// Round returns d with the given scale, rounding halves away from zero. A
// negative scale rounds to tens, hundreds and so on.
func Round(d Decimal, scale int) Decimal { return halfUp.toScale(d, scale) }

// Trunc is Round toward zero.
func Trunc(d Decimal, scale int) Decimal { return towardZero.toScale(d, scale) }

// Floor returns the greatest integer that is not above d.
func Floor(d Decimal) Decimal { return downward.toScale(d, 0) }

// Ceil returns the least integer that is not below d.
func Ceil(d Decimal) Decimal { return upward.toScale(d, 0) }

// Trim returns d without trailing zeros after the point.
func Trim(d Decimal) Decimal {
	for d.Large != nil && d.Scale > 0 {
		quotient, rest := new(big.Int).QuoRem(d.Large, bigPow10(1), new(big.Int))
		if rest.Sign() != 0 {
			return d
		}
		d = FromBig(quotient, d.Scale-1)
	}
	for d.Scale > 0 && d.Small%10 == 0 {
		d.Small /= 10
		d.Scale--
	}
	return d
}

// excess returns how many digits d has beyond what a SQL value holds.
func (d Decimal) excess() int {
	if d.Large == nil {
		return d.Scale - MaxScale
	}
	return max(d.digits()-MaxDigits, d.Scale-MaxScale)
}

// Check returns d as a SQL value, without as many trailing zeros after the point
// as that takes. It fails if d has more than MaxDigits significant digits.
func Check(d Decimal) (Decimal, error) {
	if d.excess() <= 0 {
		return d, nil
	}
	fitted, err := Fit(d)
	if err != nil || Cmp(fitted, d) != 0 {
		return Decimal{}, ErrOverflow
	}
	return fitted, nil
}

// Fit is Check, but rounds away digits after the point rather than fail.
func Fit(d Decimal) (Decimal, error) {
	// A second round is needed if the first carries into a new digit.
	for excess := d.excess(); excess > 0; excess = d.excess() {
		if excess > d.Scale {
			return Decimal{}, ErrOverflow
		}
		d = Round(d, d.Scale-excess)
	}
	return d, nil
}

// Constrain returns d as a value of numeric(precision, scale).
func Constrain(d Decimal, precision, scale int) (Decimal, error) {
	d = Round(d, scale)
	if d.Sign() != 0 && d.digits()-d.Scale > precision-scale {
		return Decimal{}, sqlerr.New(sqlerr.NumericOutOfRange,
			"numeric field overflow: a field with precision %d, scale %d must round to an absolute value less than 10^%d",
			precision, scale, precision-scale)
	}
	if d.excess() > 0 {
		return Decimal{}, ErrOverflow
	}
	return d, nil
}

// Int64 returns d rounded to an integer, if that fits.
func (d Decimal) Int64() (int64, bool) {
	d = Round(d, 0)
	return d.Small, d.Large == nil
}
