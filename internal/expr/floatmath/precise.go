package floatmath

import (
	"math/big"
	"sync"

	"github.com/deltaloom/deltaloom/internal/support/bigfloat"
)

const (
	// trustedBits is more than the hardest known case needs, which is about 120.
	trustedBits = 140
	// workingBits leaves trustedBits after any cancellation.
	workingBits = 256
	// turnBits leaves workingBits of the largest float once whole turns are taken out.
	turnBits = 1400
)

// nearest drops the bits that may be wrong first, so that a power which lies exactly between two floats goes to the even one.
func nearest(value *big.Float) float64 {
	rounded, _ := bigfloat.New(trustedBits).Set(value).Float64()
	return rounded
}

func exact(x float64) *big.Float     { return big.NewFloat(x) }
func add(a, b *big.Float) *big.Float { return bigfloat.New(workingBits).Add(a, b) }
func sub(a, b *big.Float) *big.Float { return bigfloat.New(workingBits).Sub(a, b) }
func mul(a, b *big.Float) *big.Float { return bigfloat.New(workingBits).Mul(a, b) }
func quo(a, b *big.Float) *big.Float { return bigfloat.New(workingBits).Quo(a, b) }
func root(x *big.Float) *big.Float   { return bigfloat.New(workingBits).Sqrt(x) }

func preciseExp(x *big.Float) *big.Float { return bigfloat.Exp(x, workingBits) }
func preciseLog(x *big.Float) *big.Float { return bigfloat.Log(x, workingBits) }

// preciseQuarterTurn is π/2: the sum of n! / (1·3·…·(2n+1)), each term of which adds a bit.
var preciseQuarterTurn = sync.OnceValue(func() *big.Float {
	total, term := bigfloat.New(turnBits), bigfloat.New(turnBits).SetInt64(1)
	for n := 1.0; n <= turnBits; n++ {
		total.Add(total, term)
		term.Mul(term, exact(n)).Quo(term, exact(2*n+1))
	}
	return total
})

func preciseSinCos(x float64) (sin, cos *big.Float) {
	quarters := bigfloat.New(turnBits).Quo(exact(x), preciseQuarterTurn())
	turns, _ := quarters.Int(nil)
	rest := mul(sub(quarters, new(big.Float).SetInt(turns)), preciseQuarterTurn())
	sin, cos = exact(0), exact(0)
	// The terms of e^(i·rest) go to the cosine and the sine in turn.
	for n, term := 1.0, exact(1); term.Sign() != 0 && term.MantExp(nil) > rest.MantExp(nil)-workingBits; n += 2 {
		cos = add(cos, term)
		term = quo(mul(term, rest), exact(n))
		sin = add(sin, term)
		term = quo(mul(term, rest), exact(-n-1))
	}
	for range turns.Bit(0) + 2*turns.Bit(1) {
		sin, cos = cos, sin.Neg(sin)
	}
	return sin, cos
}
