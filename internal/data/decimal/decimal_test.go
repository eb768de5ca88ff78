package decimal

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// randomDecimal favours coefficients next to a power of two or ten, where representations change.
func randomDecimal(random *rand.Rand) Decimal {
	coefficient := new(big.Int)
	switch random.IntN(4) {
	case 0:
		coefficient.Lsh(big.NewInt(1), []uint{0, 32, 55, 63, 64, 126, 128, 192, 255, 256}[random.IntN(10)])
	case 1:
		coefficient.Set(bigPow10(random.IntN(WideDigits + 4)))
	default:
		for range random.IntN(WideDigits + 12) {
			coefficient.Mul(coefficient, big.NewInt(10)).Add(coefficient, big.NewInt(random.Int64N(10)))
		}
	}
	if coefficient.Add(coefficient, big.NewInt(random.Int64N(3)-1)); random.IntN(2) == 0 {
		coefficient.Neg(coefficient)
	}
	return FromBig(coefficient, []int{0, 0, 2, 2, 7, 20, 45}[random.IntN(7)])
}

func rational(d Decimal) *big.Rat { return new(big.Rat).SetFrac(d.Coefficient(), bigPow10(d.Scale)) }

// requireRounded checks d against exact, rounded at d's scale with halves away from zero.
func requireRounded(t *testing.T, exact *big.Rat, d Decimal, context ...any) {
	want := exact.FloatString(d.Scale)
	if strings.Trim(want, "-0.") == "" {
		want = strings.TrimPrefix(want, "-")
	}
	require.Equal(t, want, d.String(), "%v", context)
}

func TestArithmeticAgainstRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		a, b := randomDecimal(random), randomDecimal(random)
		x, y := rational(a), rational(b)
		require.Equal(t, x.Cmp(y), Cmp(a, b), "%v %v", a, b)
		require.Zero(t, new(big.Rat).Add(x, y).Cmp(rational(Add(a, b))), "%v + %v", a, b)
		require.Zero(t, new(big.Rat).Sub(x, y).Cmp(rational(Sub(a, b))), "%v - %v", a, b)
		require.Zero(t, new(big.Rat).Mul(x, y).Cmp(rational(Mul(a, b))), "%v * %v", a, b)
		scale := random.IntN(25)
		require.Equal(t, scale, Round(a, scale).Scale)
		requireRounded(t, x, Round(a, scale), a)
		nearest, _ := x.Float64()
		require.Equal(t, nearest, a.Float64(), a)
		parsed, err := Parse(a.String())
		require.NoError(t, err)
		require.Equal(t, a.String(), parsed.String())
		require.Equal(t, len(strings.TrimLeft(a.Coefficient().String(), "-0")), a.digits(), a)
		require.Equal(t, strings.TrimSuffix(strings.TrimRight(Round(a, 50).String(), "0"), "."), Trim(a).String())

		quotient, err := Div(a, b)
		if b.Sign() == 0 {
			require.ErrorIs(t, err, ErrDivisionByZero)
		} else {
			require.NoError(t, err)
			requireRounded(t, new(big.Rat).Quo(x, y), quotient, a, "/", b)
		}
	}
}

func TestLimits(t *testing.T) {
	for text, fits := range map[string]bool{
		"9e131071": true, "1e131072": false, "-9.5e131071": true, "1e-16383": true, "1e-16384": false, "0e-16384": false,
		strings.Repeat("9", MaxWholeDigits) + "." + strings.Repeat("9", MaxScale): true,
	} {
		d, err := Parse(text)
		require.NoError(t, err)
		_, err = Check(d)
		assert.Equal(t, fits, err == nil, "%.20s", text)
	}
}

// The exact results lie on a half, or so near one that the first guard digits do not decide.
func TestHalvesRoundCorrectly(t *testing.T) {
	parse := func(text string) Decimal {
		d, err := Parse(text)
		require.NoError(t, err)
		return d
	}
	for _, c := range [][3]string{
		{"2", "-17", "0.0000076293945313"},            // 0.00000762939453125
		{"-2", "-17", "-0.0000076293945313"},          // and away from zero
		{"0.25", "12.5", "0.00000002980232238769531"}, // 0.0000000298023223876953125
		{"0.25", "11.5", "0.0000001192092895507813"},  // 0.00000011920928955078125
	} {
		got, err := Pow(parse(c[0]), parse(c[1]))
		require.NoError(t, err)
		assert.Equal(t, c[2], got.String(), c)
	}
	// ln(1 + x) is x - x²/2 + x³/3, and here x²/2 is half of the last place.
	got, err := Ln(parse("1." + strings.Repeat("0", 19) + "1" + strings.Repeat("0", 20)))
	require.NoError(t, err)
	assert.Equal(t, "0."+strings.Repeat("0", 19)+"1"+strings.Repeat("0", 20), got.String())
	got, err = Ln(parse("0." + strings.Repeat("9", 20) + strings.Repeat("0", 20)))
	require.NoError(t, err)
	assert.Equal(t, "-0."+strings.Repeat("0", 19)+"1"+strings.Repeat("0", 19)+"1", got.String())
}
