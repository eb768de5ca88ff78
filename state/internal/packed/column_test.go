package packed

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/decimal"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

func randomVector(random *rand.Rand) *vector.Vector {
	kind := []vector.Kind{vector.Int8, vector.Text, vector.Numeric}[random.IntN(3)]
	v := vector.New(kind.Type(), 0)
	width, shift, stride, nulls := random.IntN(65), random.IntN(3)*8, int64(random.IntN(3)*1000), random.IntN(2) == 0
	for i := range random.IntN(300) {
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
		v := randomVector(random)
		var w wire.Writer
		Write(&w, v)
		r := wire.NewReader(w)
		column := Read(r)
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
		Read(truncated)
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
