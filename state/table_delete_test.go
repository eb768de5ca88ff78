package state

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Later rounds meet rows that are gone already, and chunks that have been rewritten with gaps among their ids.
func TestLongRunsOfKeysAreDeleted(t *testing.T) {
	const rows = 40_000
	store, _, err := Open("", Options{InMemory: true, ChunkRows: 1024})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	kept := make([]int64, rows)
	for i := range kept {
		kept[i] = int64(i)
	}
	w := store.NewTable([]vector.Type{vector.Int8.Type()}).WithLocator([]int{0}).NewWriter()
	require.NoError(t, w.Append(vector.NewBatch(bigints(slices.Clone(kept)))))
	table, err := w.Finish()
	require.NoError(t, err)

	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		var wanted []int64
		first, percent := random.Int64N(rows), []int{60, 90, 100}[random.IntN(3)]
		for key := first; key < first+3000; key++ {
			if random.IntN(100) < percent {
				wanted = append(wanted, key)
			}
		}
		matcher, err := table.NewMatcher(nil)
		require.NoError(t, err)
		w := table.NewWriter()
		require.NoError(t, w.DeleteKeys(matcher, vector.NewBatch(bigints(wanted))))
		table, err = w.Finish()
		require.NoError(t, err)

		kept = slices.DeleteFunc(kept, func(key int64) bool {
			_, found := slices.BinarySearch(wanted, key)
			return found
		})
		var left []int64
		require.NoError(t, table.Scan([]int{0}, nil, func(b *vector.Batch) error {
			left = append(left, b.Cols[0].Words...)
			return nil
		}))
		require.True(t, slices.Equal(kept, left))
		require.Equal(t, int64(len(kept)), table.Rows())
		sparse := slices.DeleteFunc(slices.Clone(table.sealed), func(c chunk) bool { return !c.isSparse() })
		require.LessOrEqual(t, len(sparse), 1)
	}
}
