package packed

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

func randomVector(random *rand.Rand, n int) *vector.Vector {
	kind := []vector.Kind{vector.Int8, vector.Text, vector.Numeric}[random.IntN(3)]
	v := vector.New(kind.Type(), 0)
	width, shift, stride, nulls := random.IntN(65), random.IntN(3)*8, int64(random.IntN(3)*1000), random.IntN(2) == 0
	for i := range n {
		word := int64(random.Uint64()>>(64-width))<<shift + int64(i)*stride - 7
		switch {
		case nulls && random.IntN(4) == 0:
			v.AppendNull()
		case kind == vector.Text:
			v.AppendText(strconv.FormatInt(word, 36)[1:])
		case kind == vector.Numeric:
			v.AppendDecimal(decimal.Decimal{Small: word, Scale: 2})
		default:
			v.AppendWord(word)
		}
	}
	return v
}

func TestEveryWayOfReadingGivesWhatWasWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		cols, n := make([]*vector.Vector, 1+random.IntN(4)), random.IntN(3<<random.IntN(11))
		for i := range cols {
			cols[i] = randomVector(random, n)
		}
		var w wire.Writer
		WriteRows(&w, cols...)
		r, chosen := wire.NewReader(w), random.IntN(len(cols))
		v, column := cols[chosen], ReadRows(r, len(cols))[chosen]
		require.NoError(t, r.Err())
		require.Equal(t, v.Len(), column.Len())

		from, all := random.IntN(v.Len()+1), vector.Sequence(v.Len())
		sliced, taken, scattered := column.Slice(from, v.Len()), column.Take(all), vector.New(v.Type, v.Len())
		column.Scatter(scattered, all, all)
		for i := range v.Len() {
			if !vector.Identical(v, i, taken, i) || !vector.Identical(v, i, scattered, i) || i >= from && !vector.Identical(v, i, sliced, i-from) {
				t.Fatalf("value %d of %v differs", i, v)
			}
		}

		truncated := wire.NewReader(w[:random.IntN(len(w))])
		ReadRows(truncated, len(cols))
		require.ErrorIs(t, truncated.Err(), wire.ErrCorrupt)
	}
}

func TestAnEvenSequenceTakesOnlyItsHeader(t *testing.T) {
	v := vector.New(vector.Int8.Type(), 10_000)
	for i := range v.Words {
		v.Words[i] = 1e12 + 3*int64(i)
	}
	var w wire.Writer
	Write(&w, v)
	require.Less(t, len(w), 32)
}

func TestSearchFindsTheFirstWordFromAnyGuess(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		words, spread := make([]uint64, 1+random.IntN(100)), random.IntN(64)
		for i := range words {
			words[i] = random.Uint64() >> spread
		}
		slices.Sort(words)
		v := vector.New(vector.Int8.Type(), 0)
		for _, word := range words {
			v.AppendWord(int64(word))
		}
		var w wire.Writer
		Write(&w, v)
		word, from := words[random.IntN(len(words))]+uint64(random.IntN(2)), random.IntN(len(words))
		want, _ := slices.BinarySearch(words[from:], word)
		require.Equal(t, from+want, Read(wire.NewReader(w)).Search(from, random.IntN(len(words)), word))
	}
}

// BenchmarkDecode shows the gain of vector instructions when it is also run with -tags purego.
func BenchmarkDecode(b *testing.B) {
	random, v := rand.New(rand.NewPCG(1, 2)), vector.New(vector.Int8.Type(), vector.BatchSize)
	for i := range v.Words {
		v.Words[i] = random.Int64N(1 << 21)
	}
	var w wire.Writer
	Write(&w, v)
	column := Read(wire.NewReader(w))
	b.SetBytes(8 * vector.BatchSize)
	for b.Loop() {
		column.encoded.words.decode(v.Words, 0)
	}
}
