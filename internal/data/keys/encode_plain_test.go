package keys

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

func randomBytes(random *rand.Rand, n int) *vector.Vector {
	v := vector.New(vector.Bytea.Type(), 0)
	for range n {
		value := make([]byte, random.IntN(34))
		for i := range value {
			value[i] = 'a' + byte(random.IntN(40)/39)
			if random.IntN(60) == 0 {
				value[i] = []byte{0, 1, 2, 0xFE, 0xFF}[random.IntN(5)]
			}
		}
		v.AppendBytes(value)
	}
	return v
}

func TestRowEncoderGivesTheStoredBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := vector.FromWords(vector.Int8.Type(), math.MinInt64, math.MinInt64+1, -1, 0, 256, math.MaxInt64-1, math.MaxInt64)
	for _, values := range []*vector.Vector{words, randomBytes(random, 2000)} {
		values.AppendNull()
		for order := range 4 {
			c := Column{Values: values, Descending: order&1 != 0, NullsFirst: order&2 != 0}
			e := newRowEncoder(c)
			for i := range values.Len() {
				require.Equal(t, c.append([]byte("x"), i), e.append([]byte("x"), i), "order %d, value %d", order, i)
			}
		}
	}
}

func TestSetTellsKeysOfEveryLengthApart(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var set Set
	known := map[string]int32{}
	for round := range 40 {
		values := randomBytes(random, 1+random.IntN(900))
		if round < 3 { // Keys without tails come first.
			for i, word := range values.Words {
				values.Words[i] = vector.Ref(int(word>>32), min(int(uint32(word)), 3))
			}
		}
		k, found, numbers := Of(values.Len(), values), make([]int32, values.Len()), make([]int32, values.Len())
		set.Find(k, found)
		before := int32(set.Len())
		set.Add(k, numbers)
		for i, number := range numbers {
			if _, isKnown := known[values.Text(i)]; !isKnown {
				known[values.Text(i)] = int32(len(known))
			}
			require.Equal(t, known[values.Text(i)], number)
			require.Zero(t, set.Keys.At(int(number)).Compare(k.At(i)))
			if number >= before {
				number = -1
			}
			require.Equal(t, number, found[i])
		}
	}
}

func TestSameWordsTellsNullFromZero(t *testing.T) {
	col := vector.New(vector.Int8.Type(), 300)
	for i := range col.Words {
		col.Words[i] = int64(i % 3)
		if i%3 == 2 {
			col.SetNull(i)
		}
	}
	firsts, numbers := SameWords(col)
	require.Equal(t, vector.Sequence(3), firsts)
	for i, number := range numbers {
		require.EqualValues(t, i%3, number)
	}
}
