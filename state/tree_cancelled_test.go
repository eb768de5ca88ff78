package state

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Stretches of keys leave at random and a few come back, while cursors walk parts of the tree either way.
func TestCancelledStretchesAreCutOut(t *testing.T) {
	const size = 6000
	store, _ := tinyStore(t, Options{})
	store.pageRows = 64
	for seed := range uint64(6) {
		random, treeKey := rand.New(rand.NewPCG(seed, 0)), keyStyles[seed%3]
		names := make([]string, size)
		for n := range names {
			names[n] = treeKey(n)
		}
		slices.Sort(names)
		all := keys.Of(size, texts(names...))
		tree, weights := store.NewTree(Add, nil), make([]int64, size)
		set := func(from, to int, weight int64) {
			changes := make([]int64, to-from)
			for i := range changes {
				changes[i], weights[from+i] = weight-weights[from+i], weight
			}
			var err error
			tree, err = tree.Put(Entries{all.Slice(from, to), &vector.Batch{Len: to - from, Weights: changes}})
			require.NoError(t, err)
		}
		walk := func(from, to int, backward bool) (skipped int64) {
			c, first, step := tree.NewCursor(), from, 1
			if c.Forward(all.At(from), all.At(to)); backward {
				c, first, step = tree.NewCursor(), to-1, -1
				c.Backward(all.At(from), all.At(to))
			}
			for n := first; n >= from && n < to; n += step {
				if weights[n] != 0 {
					require.True(t, c.Valid() && c.Key().Compare(all.At(n)) == 0 && c.Weight() == weights[n], "seed %d, key %d", seed, n)
					c.Next()
				}
			}
			require.False(t, c.Valid())
			require.NoError(t, c.Err())
			return c.Skipped()
		}
		set(0, size, 1)
		set(0, 1000, 0)
		require.EqualValues(t, 1000, walk(0, 1500, seed%2 == 0))
		set(500, 501, 2)
		require.LessOrEqual(t, walk(0, 1500, false), int64(1))
		for range 30 {
			from := random.IntN(size - 700)
			if random.IntN(3) == 0 {
				set(from, from+1+random.IntN(5), 2)
			} else {
				set(from, from+1+random.IntN(600), 0)
			}
			for range 3 {
				from = random.IntN(size - 1)
				walk(from, from+random.IntN(size-from), random.IntN(2) == 0)
			}
		}
		walk(0, size-1, false)
	}
}
