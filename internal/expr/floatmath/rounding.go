// Package floatmath computes elementary functions, correctly rounded. So a result is the same on every
// processor, and is either that of the C library under PostgreSQL or nearer the truth. Package math is neither.
//
// Each function is first computed in a pair of floats, with about 70 bits. About once in a few thousand
// times that is too near the middle between two floats to decide, and it is computed again with math/big.
package floatmath

import (
	"math"
	"math/big"
)

// slack bounds the relative error of a pair that this package has computed.
const slack = 0x1p-66

// Below tiny, an odd function with a slope of 1 rounds to its argument.
const tiny = 0x1p-27

// isSure reports whether all values within doubt of p round to p.hi.
func (p pair) isSure(doubt float64) bool { return p.hi+(p.lo+doubt) == p.hi+(p.lo-doubt) }

// rounded returns the float nearest to a value, of which p is an estimate. doubt is any error beyond slack.
func (p pair) rounded(doubt float64, precise func() *big.Float) float64 {
	if p.isSure(math.Abs(p.hi)*slack + doubt) {
		return p.hi
	}
	return nearest(precise())
}

// roundedTimesTwoTo is rounded for the estimate p·2^exponent. Here doubt is relative.
func (p pair) roundedTimesTwoTo(exponent int, doubt float64, precise func() *big.Float) float64 {
	// Below this, floats have fewer bits.
	const lowestExponent = -1021
	if exponent >= lowestExponent && p.isSure(math.Abs(p.hi)*(slack+doubt)) {
		return math.Ldexp(p.hi, exponent)
	}
	return nearest(precise())
}

// isOnlyFloatWithin reports whether a function whose error is at most some units in the last place has to give p.hi.
func (p pair) isOnlyFloatWithin(units float64) bool {
	size := math.Abs(p.hi)
	return p.isSure((units - 0.5) * (math.Nextafter(size, math.Inf(1)) - size))
}
