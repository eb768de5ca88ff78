package aggregate

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

func TestDenseMemoNumbersGroupsAsHashingDoes(t *testing.T) {
	random, applied := rand.New(rand.NewPCG(1, 2)), 0
	for range 200 {
		var memo denseMemo
		var behind, plain keys.Set
		centre := []int64{0, -70, 1e15, math.MinInt64 + 50, math.MaxInt64 - 50}[random.IntN(5)]
		for range 20 {
			col := vector.New(vector.Int8.Type(), 1+random.IntN(100))
			centre += random.Int64N(21) - 10
			for i := range col.Words {
				col.Words[i] = centre + random.Int64N(40) - 20
				if random.IntN(30) == 0 {
					col.SetNull(i)
				} else if random.IntN(1000) == 0 {
					col.Words[i] = random.Int64()
				}
			}
			slow := func(cols []*vector.Vector, numbers []int32) { behind.Add(keys.Of(len(numbers), cols...), numbers) }
			got, want := make([]int32, col.Len()), make([]int32, col.Len())
			if memo.number([]*vector.Vector{col}, got, slow) {
				applied++
			} else {
				slow([]*vector.Vector{col}, got)
			}
			plain.Add(keys.Of(col.Len(), col), want)
			require.Equal(t, want, got)
		}
	}
	require.Greater(t, applied, 2000)
}

func TestWordMemoNumbersGroupsAsHashingDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var memo wordMemo
	var behind, plain keys.Set
	var dictionary *vector.Vector
	spared := 0
	for round := range 40 {
		if round%4 == 0 { // The same words then stand for other texts.
			dictionary = vector.New(vector.Text.Type(), 0)
			for range 60 {
				dictionary.AppendText([]string{"", "ab", "cd", "ef", "gh"}[random.IntN(5)])
			}
		}
		rows, words := make([]int32, fewestMemoRows+random.IntN(3000)), vector.New(vector.Int8.Type(), 0)
		for i := range rows {
			rows[i] = random.Int32N(int32(dictionary.Len())+1) - 1
			words.AppendWord(random.Int64N(40) << (8 * (round % 8)))
			if random.IntN(20) == 0 {
				words.SetNull(i)
			}
		}
		cols := []*vector.Vector{dictionary.Take(rows), words}
		got, want := make([]int32, len(rows)), make([]int32, len(rows))
		require.True(t, memo.number(cols, got, func(cols []*vector.Vector, numbers []int32) {
			spared += len(rows) - len(numbers)
			behind.Add(keys.Of(len(numbers), cols...), numbers)
		}))
		plain.Add(keys.Of(len(rows), cols...), want)
		require.Equal(t, want, got)
	}
	require.Greater(t, spared, 20000)
}
