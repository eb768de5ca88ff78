package state

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

func texts(values ...string) *vector.Vector {
	v := vector.New(vector.Text.Type(), 0)
	for _, value := range values {
		v.AppendText(value)
	}
	return v
}

func tinyStore(t *testing.T, o Options) (*Store, *Root) {
	o.InMemory, o.MemoryLimit, o.ChunkRows, o.PageRows = true, 16<<10, 8, 4
	store, root, err := Open("db", o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store, root
}

// keyStyles give keys that sort as their numbers do: with and without tails, long ones, and ones with a long common start.
var keyStyles = []func(n int) string{
	func(n int) string { return fmt.Sprintf("%03d%s", n, []string{"", "-a-longer-key"}[n%2]) },
	func(n int) string { return fmt.Sprintf("%03d%s", n, strings.Repeat("\xff"[:n%2]+"x", 200)) },
	func(n int) string {
		return fmt.Sprintf("%d%s%02d%s", n/50, strings.Repeat("p", 300), n%50, strings.Repeat("s", n%3*150))
	},
}

func TestTreeFollowsAMap(t *testing.T) {
	type entry struct {
		value  string
		weight int64
	}
	store, _ := tinyStore(t, Options{})
	work := store.NewWorkspace(t.Context())
	defer work.Close()
	for seed := range uint64(24) {
		random, merge, treeKey := rand.New(rand.NewPCG(seed, 0)), Merge(seed%2), keyStyles[seed%3]
		tree, model := store.NewTree(merge, []vector.Type{vector.Text.Type()}), map[string]entry{}
		if seed >= 12 {
			tree = work.NewTree(merge, tree.types)
		}
		for step := range 60 {
			changed := map[string]bool{}
			for range 1 + random.IntN(1<<random.IntN(7)) {
				changed[treeKey(random.IntN(150))] = true
			}
			names := slices.Sorted(maps.Keys(changed))
			var values []string
			var weights []int64
			for _, name := range names {
				e := entry{fmt.Sprint(name, step), int64(random.IntN(3))}
				if weights = append(weights, e.weight); merge == Add {
					e.value, weights[len(weights)-1] = name, e.weight-model[name].weight
				}
				if values, model[name] = append(values, e.value), e; e.weight == 0 {
					delete(model, name)
				}
			}
			var err error
			tree, err = tree.Put(Entries{keys.Of(len(names), texts(names...)), vector.NewBatch(texts(values...)).WithWeights(weights)})
			require.NoError(t, err)

			var want, scanned []entry
			live := slices.Sorted(maps.Keys(model))
			for _, name := range live {
				want = append(want, model[name])
			}
			require.NoError(t, tree.Scan(func(e Entries) error {
				for i := range e.Len() {
					scanned = append(scanned, entry{e.Rows.Cols[0].Text(i), e.Rows.Weight(i)})
				}
				return nil
			}))
			require.Equal(t, want, scanned, "seed %d", seed)

			names = names[:0]
			for n := random.IntN(9); n < 160; n += random.IntN(9) {
				names = append(names, treeKey(n))
			}
			got, err := tree.Get(keys.Of(len(names), texts(names...)))
			require.NoError(t, err)
			for i, name := range names {
				if require.Equal(t, model[name].weight, got.Weights[i]); got.Weights[i] != 0 {
					require.Equal(t, model[name].value, got.Cols[0].Text(i))
				}
			}

			cursor := tree.NewCursor()
			for range 4 {
				low, high := treeKey(random.IntN(160)), treeKey(random.IntN(160))
				var inRange, walked []entry
				for i, name := range live {
					if low <= name && name < high {
						inRange = append(inRange, want[i])
					}
				}
				if bounds := keys.Of(2, texts(low, high)); random.IntN(2) == 0 {
					cursor.Forward(bounds.At(0), bounds.At(1))
				} else {
					cursor.Backward(bounds.At(0), bounds.At(1))
					slices.Reverse(inRange)
				}
				for ; cursor.Valid(); cursor.Next() {
					value := texts("")
					cursor.CopyValue(value, 0, 0)
					walked = append(walked, entry{value.Text(0), cursor.Weight()})
				}
				require.NoError(t, cursor.Err())
				require.Equal(t, inRange, walked, "seed %d", seed)
			}
		}
	}
}

func TestAppendingIncreasingKeysLeavesOldPagesAlone(t *testing.T) {
	store, _ := tinyStore(t, Options{})
	tree := store.NewTree(Replace, nil)
	var first *page
	for n := int64(0); n < 400; n += 4 {
		var err error
		tree, err = tree.Put(Entries{keys.Of(4, bigints([]int64{n, n + 1, n + 2, n + 3})), &vector.Batch{Len: 4}})
		require.NoError(t, err)
		if n == 0 {
			first = tree.runs[0].pages[0]
		}
	}
	require.Same(t, first, tree.runs[0].pages[0])
}
