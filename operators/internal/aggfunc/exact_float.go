package aggfunc

import (
	"math"
	"math/big"
	"math/bits"
)

// exactFloat is an integer times a power of two, with no rounding. The integer
// is a 128-bit window, or large if the terms lie too far apart for that.
type exactFloat struct {
	high     int64
	low      uint64
	exponent int
	large    *big.Int
}

// windowBits leaves room to add two windows.
const windowBits = 126

func exactOf(f float64) exactFloat {
	word := math.Float64bits(f)
	mantissa, exponent := word&(1<<52-1), int(word>>52&0x7FF)
	if exponent != 0 {
		mantissa |= 1 << 52
	}
	if mantissa == 0 {
		return exactFloat{}
	}
	zeros := bits.TrailingZeros64(mantissa)
	x := exactFloat{low: mantissa >> zeros, exponent: max(exponent, 1) - 1075 + zeros}
	if f < 0 {
		return x.negated()
	}
	return x
}

func (x exactFloat) isZero() bool { return x.high == 0 && x.low == 0 && x.large == nil }

// negated is for a value in its window.
func (x exactFloat) negated() exactFloat {
	low, borrow := bits.Sub64(0, x.low, 0)
	return exactFloat{high: -x.high - int64(borrow), low: low, exponent: x.exponent}
}

// width bounds the number of bits in the window's magnitude.
func (x exactFloat) width() int {
	sign := x.high >> 63
	if x.high != sign {
		return 64 + bits.Len64(uint64(x.high^sign)) + 1
	}
	return bits.Len64(x.low^uint64(sign)) + 1
}

func (x exactFloat) integer() *big.Int {
	if x.large != nil {
		return x.large
	}
	n := big.NewInt(x.high)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(x.low))
}

// fromInteger returns n times two to the exponent, in the window if it fits.
func fromInteger(n *big.Int, exponent int) exactFloat {
	if n.Sign() == 0 {
		return exactFloat{}
	}
	zeros := n.TrailingZeroBits()
	n.Rsh(n, zeros)
	x := exactFloat{exponent: exponent + int(zeros)}
	if n.BitLen() > windowBits {
		x.large = n
		return x
	}
	x.low = new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	x.high = n.Rsh(n, 64).Int64()
	return x
}

func (x exactFloat) plus(y exactFloat) exactFloat {
	if y.isZero() {
		return x
	} else if x.isZero() {
		return y
	}
	if x.exponent > y.exponent {
		x, y = y, x
	}
	gap := uint(y.exponent - x.exponent)
	if x.large != nil || y.large != nil || x.width() > windowBits || y.width()+int(gap) > windowBits {
		sum := new(big.Int).Lsh(y.integer(), gap)
		return fromInteger(sum.Add(sum, x.integer()), x.exponent)
	}
	high := y.high<<gap | int64(y.low>>(64-gap)) | int64(y.low<<(gap-64))
	low, carry := bits.Add64(x.low, y.low<<gap, 0)
	return exactFloat{high: x.high + high + int64(carry), low: low, exponent: x.exponent}
}

func (x exactFloat) times(y exactFloat) exactFloat {
	return fromInteger(new(big.Int).Mul(x.integer(), y.integer()), x.exponent+y.exponent)
}

func (x exactFloat) weighted(weight int64) exactFloat {
	switch {
	case weight == 1:
		return x
	case weight == -1 && x.large == nil:
		return x.negated()
	}
	return x.times(exactFloat{high: weight >> 63, low: uint64(weight)})
}

func (x exactFloat) bigFloat() *big.Float {
	f := new(big.Float).SetInt(x.integer())
	return f.SetMantExp(f, x.exponent)
}

// rounded returns the nearest float64, or the nearest float32 if single is set.
func (x exactFloat) rounded(single bool) float64 {
	if single {
		f, _ := x.bigFloat().Float32()
		return float64(f)
	} else if x.large != nil {
		f, _ := x.bigFloat().Float64()
		return f
	}
	if x.high < 0 {
		return -x.negated().rounded(false)
	}
	// The top 64 bits round correctly once their last bit says whether anything follows.
	excess := uint(bits.Len64(uint64(x.high)))
	top := uint64(x.high)<<(64-excess) | x.low>>excess
	if x.low<<(64-excess) != 0 {
		top |= 1
	}
	return math.Ldexp(float64(top), x.exponent+int(excess))
}
