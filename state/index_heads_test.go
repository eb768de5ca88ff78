package state

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// uuids has the given numbers in order. Each group of so many starts alike, and a negative number is NULL.
func uuids(alike int, numbers ...int) *vector.Vector {
	v := vector.New(vector.UUID.Type(), 0)
	for _, n := range numbers {
		if n < 0 {
			v.AppendNull()
			continue
		}
		id := binary.BigEndian.AppendUint64(nil, uint64(n/alike)<<56)
		v.AppendBytes(binary.BigEndian.AppendUint64(id, uint64(n)))
	}
	return v
}

func numbersOf(v *vector.Vector) (numbers []int) {
	for i := range v.Len() {
		numbers = append(numbers, int(binary.BigEndian.Uint64(v.Bytes(i)[8:])))
	}
	return numbers
}

func TestAbbreviatedIndexAgainstAModel(t *testing.T) {
	const keyCount = 120
	for seed, alike := range []int{1, 3, crowd, 40} {
		random, fs := rand.New(rand.NewPCG(uint64(seed), 9)), vfs.NewCrashableMem()
		store, root := tinyStore(t, Options{FS: fs})
		table, err := store.NewTable([]vector.Type{vector.UUID.Type()}).WithIndexes(t.Context(), []IndexSpec{{Slots: []int{0}, Unique: true}})
		require.NoError(t, err)
		rowIDs := map[int]int64{}
		for step := range 120 {
			w, added := table.NewWriter(), []int{-1}
			for range random.IntN(5) {
				added = append(added, random.IntN(keyCount))
			}
			gone := random.IntN(keyCount)
			if id, found := rowIDs[gone]; found {
				require.NoError(t, w.Delete([]int64{id}))
			}
			var next *Table
			err := w.Append(vector.NewBatch(uuids(alike, added...)))
			if err == nil {
				next, err = w.Finish()
			}
			repeats := len(slices.Compact(slices.Sorted(slices.Values(added)))) < len(added) ||
				slices.ContainsFunc(added, func(n int) bool { _, found := rowIDs[n]; return found && n != gone })
			if repeats {
				require.ErrorAs(t, err, new(*DuplicateKeyError))
				continue
			}
			require.NoError(t, err)
			delete(rowIDs, gone)
			for i, n := range added[1:] {
				rowIDs[n] = table.nextID + 1 + int64(i)
			}
			committed := root.With(1, &Object{Table: next})
			committed.Version++
			wait, err := store.Commit(root, committed)
			require.NoError(t, err)
			require.NoError(t, wait())
			root = committed
			if step%40 == 0 {
				fs = fs.CrashClone(vfs.CrashCloneCfg{})
				store, root = tinyStore(t, Options{FS: fs})
			}
			table = root.Object(1).Table
			from := random.IntN(keyCount)
			requireKeysBetween(t, table, rowIDs, alike, from, from+random.IntN(20))
		}
		require.Equal(t, alike <= crowd, table.indexes[0].abbreviated)
		require.NoError(t, NewChecker(t.Context()).Indexes(table))
	}
}

// requireKeysBetween looks up each key in [from, until), and walks over them both ways.
func requireKeysBetween(t *testing.T, table *Table, rowIDs map[int]int64, alike, from, until int) {
	var asked, want []int
	for n := from; n < until; n++ {
		asked = append(asked, n)
		if _, found := rowIDs[n]; found {
			want = append(want, n)
		}
	}
	var got []int
	require.NoError(t, table.Lookup([]int{0}, keys.Of(len(asked), uuids(alike, asked...)), []int{RowID}, func(b *vector.Batch, owners []int32) error {
		for i, owner := range owners {
			require.Equal(t, rowIDs[asked[owner]], b.Cols[0].Words[i])
			got = append(got, asked[owner])
		}
		return nil
	}))
	require.ElementsMatch(t, want, got)

	ends := keys.Of(2, uuids(alike, from, until))
	for _, backward := range []bool{false, true} {
		got = nil
		for walk := table.Walk([]int{0}, KeySpan{ends.At(0), ends.At(1)}, backward); !walk.IsDone(); {
			var stretch []int
			require.NoError(t, walk.Next(Stretch{Rows: 1, Ties: 1, MostSteps: 1000}, []int{0}, func(b *vector.Batch) error {
				stretch = append(stretch, numbersOf(b.Cols[0])...)
				return nil
			}))
			slices.Sort(stretch)
			if backward {
				got = append(stretch, got...)
			} else {
				got = append(got, stretch...)
			}
		}
		require.Equal(t, want, got)
	}
}
