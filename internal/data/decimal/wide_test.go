package decimal

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func toWide(d Decimal) Wide {
	w, size := Wide{Negative: d.Sign() < 0, Scale: d.Scale}, new(big.Int).Abs(d.Coefficient())
	for i := range w.Magnitude {
		w.Magnitude[i] = size.Uint64()
		size.Rsh(size, 64)
	}
	if size.Sign() != 0 {
		w.Scale = -1
	}
	return w
}

func TestWideAgreesOrDeclines(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	answered := map[string]int{}
	for range 20000 {
		a, b, scale := randomDecimal(random), randomDecimal(random), random.IntN(25)
		if toWide(a).Scale < 0 || toWide(b).Scale < 0 {
			continue
		}
		check := func(name string, want Decimal, operation func(x, y *Wide) bool) {
			got, other := toWide(a), toWide(b)
			if !operation(&got, &other) {
				return
			}
			answered[name]++
			if got != toWide(want) || !got.HasDigits(want.digits()) || want.Sign() != 0 && got.HasDigits(want.digits()-1) {
				t.Fatalf("%v %s %v is %v, not %v", a, name, b, want, got.Decimal())
			}
		}
		quotient, _ := Div(a, b)
		check("+", Add(a, b), (*Wide).Add)
		check("-", Sub(a, b), (*Wide).Sub)
		check("*", Mul(a, b), (*Wide).Mul)
		check("/", quotient, (*Wide).Div)
		check("round", Round(a, scale), func(x, _ *Wide) bool { return x.Round(scale) })
		sameScale := b
		sameScale.Scale = a.Scale
		check("total", Add(a, sameScale), func(x, y *Wide) bool {
			var total Total
			fits := total.Add(x) && total.Add(y)
			*x = total.At(a.Scale)
			return fits
		})

		x, y := toWide(a), toWide(b)
		require.Equal(t, a.String(), x.Decimal().String())
		if value, ok := x.Float64(); ok {
			answered["float"]++
			require.Equal(t, a.Float64(), value, a)
		}
		if order, ok := x.Compare(&y); ok {
			answered["compare"]++
			require.Equal(t, Cmp(a, b), order, "%v %v", a, b)
		}
	}
	for _, name := range []string{"+", "-", "*", "/", "round", "total", "float", "compare"} {
		assert.Greater(t, answered[name], 8000, name)
	}
}

// Words of all ones and all zeros are where long division guesses wrong.
func TestLongDivision(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	awkward := func() (w Wide) {
		for i := range 1 + random.IntN(len(w.Magnitude)) {
			w.Magnitude[i] = []uint64{0, 1, 1 << 63, 1<<63 - 1, 1<<64 - 1, 1<<64 - 2, random.Uint64()}[random.IntN(7)]
		}
		return w
	}
	for range 20000 {
		a, b := awkward(), awkward()
		if b.Magnitude.isZero() {
			continue
		}
		quotient, rest := new(big.Int).QuoRem(a.Decimal().Coefficient(), b.Decimal().Coefficient(), new(big.Int))
		got := a.Magnitude
		if got.divide(&b.Magnitude) != toWide(FromBig(rest, 0)).Magnitude || got != toWide(FromBig(quotient, 0)).Magnitude {
			t.Fatalf("%x / %x", a.Magnitude, b.Magnitude)
		}
	}
}
