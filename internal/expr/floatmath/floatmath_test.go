package floatmath

import (
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	unary = map[string]func(float64) float64{
		"exp": Exp, "log": Log, "log10": Log10, "cbrt": Cbrt,
		"sin": Sin, "cos": Cos, "tan": Tan, "cot": Cot, "asin": Asin, "acos": Acos, "atan": Atan,
		"sinh": Sinh, "cosh": Cosh, "tanh": Tanh, "asinh": Asinh, "acosh": Acosh, "atanh": Atanh,
	}
	binary = map[string]func(x, y float64) float64{"pow": Pow, "atan2": Atan2}
)

func TestKnownResults(t *testing.T) {
	text, err := os.ReadFile("testdata/rounded.txt")
	require.NoError(t, err)
	floats := func(list string) (values []float64) {
		for field := range strings.FieldsSeq(list) {
			value, err := strconv.ParseFloat(field, 64)
			require.NoError(t, err)
			values = append(values, value)
		}
		return values
	}
	for line := range strings.Lines(string(text)) {
		call, results, isCase := strings.Cut(line, " => ")
		if !isCase {
			continue
		}
		name, list, _ := strings.Cut(call, " ")
		if args := floats(list); len(args) == 1 {
			assert.Contains(t, floats(results), unary[name](args[0]), call)
		} else {
			assert.Contains(t, floats(results), binary[name](args[0], args[1]), call)
		}
	}
}

// A pair that is taken for sure is only as good as the bound on its error.
func TestPairsAreWithinTheSlack(t *testing.T) {
	within := func(name string, x float64, got pair, exponent int, want *big.Float) {
		value := add(exact(got.hi), exact(got.lo))
		relative, _ := quo(sub(value.SetMantExp(value, exponent), want), want).Float64()
		require.Less(t, math.Abs(relative), slack/2, "%s(%v)", name, x)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		x := math.Ldexp(1+random.Float64(), random.IntN(36)-27)
		fraction, exponent := exp(pair{x, 0})
		within("exp", x, fraction, exponent, preciseExp(exact(x)))
		within("log", x, log(x), 0, preciseLog(exact(x)))
		within("log1p", x, logOfPair(sum(1, x)), 0, preciseLog(add(exact(1), exact(x))))
		sinh, _, exponent := hyperbolic(x)
		within("sinh", x, sinh, exponent, first(preciseHyperbolic(x)))
		angle := x * float64(int(1)<<random.IntN(20))
		within("tan", angle, pair.div(sinCos(angle)), 0, quo(preciseSinCos(angle)))
	}
}

func BenchmarkFunctions(b *testing.B) {
	for name, f := range unary {
		b.Run(name, func(b *testing.B) {
			least := map[string]float64{"acosh": 1}[name]
			for i := 1; b.Loop(); i++ {
				f(least + float64(i%1_000_003)/1_000_003)
			}
		})
	}
}
