package decimal

import (
	"math"
	"math/bits"
)

// Uint256 is an unsigned integer, lowest word first.
type Uint256 [4]uint64

// widePowersOfTen has all that fit.
var widePowersOfTen = func() (powers [78]Uint256) {
	powers[0] = Uint256{1}
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1]
		powers[i].times(10)
	}
	return powers
}()

func (m *Uint256) isZero() bool { return m[0]|m[1]|m[2]|m[3] == 0 }

// Words returns how many words there are up to the highest that is not 0, and at least one.
func (m *Uint256) Words() int {
	n := len(m)
	for n > 1 && m[n-1] == 0 {
		n--
	}
	return n
}

func (m *Uint256) less(other *Uint256) bool {
	_, borrow := bits.Sub64(m[0], other[0], 0)
	_, borrow = bits.Sub64(m[1], other[1], borrow)
	_, borrow = bits.Sub64(m[2], other[2], borrow)
	_, borrow = bits.Sub64(m[3], other[3], borrow)
	return borrow != 0
}

func (m *Uint256) add(other *Uint256) (carry uint64) {
	m[0], carry = bits.Add64(m[0], other[0], 0)
	m[1], carry = bits.Add64(m[1], other[1], carry)
	m[2], carry = bits.Add64(m[2], other[2], carry)
	m[3], carry = bits.Add64(m[3], other[3], carry)
	return carry
}

func (m *Uint256) subtract(other *Uint256) (borrow uint64) {
	m[0], borrow = bits.Sub64(m[0], other[0], 0)
	m[1], borrow = bits.Sub64(m[1], other[1], borrow)
	m[2], borrow = bits.Sub64(m[2], other[2], borrow)
	m[3], borrow = bits.Sub64(m[3], other[3], borrow)
	return borrow
}

// negate takes the two's complement.
func (m *Uint256) negate() {
	var negated Uint256
	negated.subtract(m)
	*m = negated
}

// multiplyAdd returns x*y + a + b, which always fits two words.
func multiplyAdd(x, y, a, b uint64) (hi, lo uint64) {
	hi, lo = bits.Mul64(x, y)
	lo, carry := bits.Add64(lo, a, 0)
	hi, _ = bits.Add64(hi, 0, carry)
	lo, carry = bits.Add64(lo, b, 0)
	hi, _ = bits.Add64(hi, 0, carry)
	return hi, lo
}

// times reports whether the product fits, as multiply does.
func (m *Uint256) times(factor uint64) bool {
	var carry uint64
	for i, word := range m {
		carry, m[i] = multiplyAdd(word, factor, carry, 0)
	}
	return carry == 0
}

func (m *Uint256) multiply(other *Uint256) bool {
	var product [2 * len(m)]uint64
	for i, x := range other[:other.Words()] {
		var carry uint64
		for j, y := range m {
			carry, product[i+j] = multiplyAdd(x, y, product[i+j], carry)
		}
		product[i+len(m)] = carry
	}
	*m = Uint256(product[:len(m)])
	return (*Uint256)(product[len(m):]).isZero()
}

// over divides by a word that is not 0, and returns the remainder.
func (m *Uint256) over(divisor uint64) (rest uint64) {
	for i := m.Words() - 1; i >= 0; i-- {
		m[i], rest = bits.Div64(rest, m[i], divisor)
	}
	return rest
}

// shifted returns m times two to a power below 64.
func (m *Uint256) shifted(power int) (out [5]uint64) {
	for i, word := range m {
		out[i] |= word << power
		out[i+1] = word >> (64 - power)
	}
	return out
}

// divide is over for any divisor, by Knuth's long division.
func (m *Uint256) divide(divisor *Uint256) (rest Uint256) {
	n := divisor.Words()
	if n == 1 {
		return Uint256{m.over(divisor[0])}
	}
	shift, words := bits.LeadingZeros64(divisor[n-1]), m.Words()
	u, v := m.shifted(shift), divisor.shifted(shift)
	*m = Uint256{}
	for j := words - n; j >= 0; j-- {
		// With the divisor's top bit set, this guess is too large by two at the most.
		digit := uint64(math.MaxUint64)
		if u[j+n] < v[n-1] {
			digit, _ = bits.Div64(u[j+n], u[j+n-1], v[n-1])
		}
		var high, low, borrow uint64
		for i := range n + 1 {
			high, low = multiplyAdd(digit, v[i], high, 0)
			u[j+i], borrow = bits.Sub64(u[j+i], low, borrow)
		}
		for carry := uint64(0); borrow > carry; digit-- {
			for i := range n + 1 {
				u[j+i], carry = bits.Add64(u[j+i], v[i], carry)
			}
		}
		m[j] = digit
	}
	for i := range rest {
		rest[i] = u[i]>>shift | u[i+1]<<(64-shift)
	}
	return rest
}

// divideRounding rounds halves up.
func (m *Uint256) divideRounding(divisor *Uint256) {
	rest, missing := m.divide(divisor), *divisor
	missing.subtract(&rest)
	if !rest.less(&missing) {
		m.add(&Uint256{1})
	}
}

// normalize shifts m, which is not 0, until its top bit is set, and returns by how many bits.
func (m *Uint256) normalize() int {
	n := m.Words()
	shift := bits.LeadingZeros64(m[n-1])
	shifted := m.shifted(shift)
	*m = Uint256{}
	copy(m[len(m)-n:], shifted[:n])
	return shift + 64*(len(m)-n)
}
