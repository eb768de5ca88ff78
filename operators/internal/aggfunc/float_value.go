package aggfunc

import (
	"encoding/binary"
	"math"
	"math/big"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Exact is an unrounded float for window frames, which add values and never take
// them away. It is immutable, and its zero value is 0.
type Exact struct {
	finite exactFloat
	// other is the sum of the terms that are not finite.
	other float64
}

// ExactOf returns f.
func ExactOf(f float64) Exact {
	if math.Abs(f) <= math.MaxFloat64 {
		return Exact{finite: exactOf(f)}
	}
	return Exact{other: f}
}

// Plus returns x + y.
func (x Exact) Plus(y Exact) Exact { return Exact{x.finite.plus(y.finite), x.other + y.other} }

// Squared returns x².
func (x Exact) Squared() Exact { return Exact{x.finite.times(x.finite), x.other * x.other} }

// Rounded returns the nearest value of a float kind.
func (x Exact) Rounded(kind vector.Kind) (float64, error) {
	if math.IsNaN(x.other) {
		return math.NaN(), nil
	} else if x.other != 0 {
		return x.other, nil
	}
	return checkedFloat(x.finite.rounded(kind == vector.Float4))
}

// SquaredDeviations returns Σx² - (Σx)²/n, rounded once.
func SquaredDeviations(count int64, sum, squares Exact) (float64, error) {
	if sum.other != 0 {
		return math.NaN(), nil
	}
	scaled := squares.finite.weighted(count).plus(sum.finite.times(sum.finite).weighted(-1))
	result, _ := new(big.Float).SetPrec(53).Quo(scaled.bigFloat(), new(big.Float).SetInt64(count)).Float64()
	return checkedFloat(result)
}

func checkedFloat(f float64) (float64, error) {
	if math.IsInf(f, 0) {
		return 0, errFloatOverflow
	}
	return f, nil
}

// The first byte of an encoded Exact. The last two are followed by an exponent and an odd magnitude.
const (
	encodedZero = iota
	encodedNaN
	encodedInfinity
	encodedMinusInfinity
	encodedPositive
	encodedNegative
)

// Encoded returns bytes that depend on x's value, and not on the order of its terms.
func (x Exact) Encoded() []byte {
	switch {
	case math.IsNaN(x.other):
		return []byte{encodedNaN}
	case x.other > 0:
		return []byte{encodedInfinity}
	case x.other < 0:
		return []byte{encodedMinusInfinity}
	case x.finite.isZero():
		return []byte{encodedZero}
	}
	n, sign := x.finite.integer(), byte(encodedPositive)
	if n.Sign() < 0 {
		sign = encodedNegative
	}
	zeros := n.TrailingZeroBits()
	encoded := binary.AppendVarint(append(make([]byte, 0, 24), sign), int64(x.finite.exponent)+int64(zeros))
	return append(encoded, new(big.Int).Rsh(n, zeros).Bytes()...)
}

// DecodeExact reverses Encoded.
func DecodeExact(encoded []byte) Exact {
	if encoded[0] < encodedPositive {
		others := [...]float64{encodedNaN: math.NaN(), encodedInfinity: math.Inf(1), encodedMinusInfinity: math.Inf(-1)}
		return Exact{other: others[encoded[0]]}
	}
	exponent, length := binary.Varint(encoded[1:])
	n := new(big.Int).SetBytes(encoded[1+length:])
	if encoded[0] == encodedNegative {
		n.Neg(n)
	}
	return Exact{finite: fromInteger(n, int(exponent))}
}
