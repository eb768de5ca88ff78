// Package bigfloat computes exponentials and logarithms at any precision.
package bigfloat

import (
	"math"
	"math/big"
)

// guardBits absorb the rounding of each step, and the whole part of a logarithm.
const guardBits = 32

// New returns a zero with a precision.
func New(bits uint) *big.Float { return new(big.Float).SetPrec(bits) }

// Exp returns e^x with a relative error below 2^-bits. x is between -2^24 and 2^24.
func Exp(x *big.Float, bits uint) *big.Float {
	// The series is quick for x / 2^halvings. Squaring undoes each halving, and doubles the error.
	halvings := max(0, x.MantExp(nil)+int(math.Sqrt(float64(bits))))
	bits += uint(halvings) + guardBits
	small := New(bits).Set(x)
	small.SetMantExp(small, -halvings)
	sum, term, product, divisor := New(bits).SetInt64(1), New(bits).SetInt64(1), New(bits), new(big.Float)
	for n := int64(1); term.Sign() != 0 && term.MantExp(nil) > -int(bits); n++ {
		term.Quo(product.Mul(term, small), divisor.SetInt64(n))
		sum, product = product.Add(sum, term), sum
	}
	for range halvings {
		sum, product = product.Mul(sum, sum), sum
	}
	return sum
}

// Log returns the natural logarithm of a positive x with an absolute error below 2^-bits.
func Log(x *big.Float, bits uint) *big.Float {
	const bitsOfEstimate = 30
	if bits <= bitsOfEstimate {
		fraction := new(big.Float)
		exponent := x.MantExp(fraction)
		rough, _ := fraction.Float64()
		return big.NewFloat(math.Log(rough) + float64(exponent)*math.Ln2)
	}
	// A step of Halley's method triples the bits that are right.
	estimate := Log(x, bits/3+2)
	bits += guardBits
	power := Exp(estimate, bits)
	step := New(bits).Quo(New(bits).Sub(x, power), New(bits).Add(x, power))
	return New(bits).Add(estimate, step.SetMantExp(step, 1))
}
