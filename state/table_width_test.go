package state

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// The value repeats, so that its size on disk says nothing of its size when read.
func TestChunksOfWideRowsAreSmall(t *testing.T) {
	const rows, width = 600, 32_000
	store, root, err := Open("", Options{InMemory: true, MemoryLimit: 32 << 20})
	require.NoError(t, err)
	defer func() { require.NoError(t, store.Close()) }()
	requireSmall := func(table *Table, want int) {
		require.EqualValues(t, want, table.Rows())
		for i := range table.chunkCount() {
			require.LessOrEqual(t, table.chunk(i).count*width, 2*store.chunkBytes())
		}
	}
	w := store.NewTable([]vector.Type{vector.Text.Type()}).NewWriter()
	require.NoError(t, w.Append(vector.NewBatch(texts(strings.Repeat("x", width)).Repeat(0, rows))))
	table, err := w.Finish()
	require.NoError(t, err)
	requireSmall(table, rows)

	require.NoError(t, store.Checkpoint(root.With(1, &Object{Table: table})))
	_, err = store.load()
	require.NoError(t, err)
	before := store.durable.Object(1)
	w = before.Table.NewWriter()
	for id := range int64(rows) {
		if id%3 != 0 {
			require.NoError(t, w.Delete([]int64{id}))
		}
	}
	table, err = w.Finish()
	require.NoError(t, err)
	requireSmall(table, rows/3)
}

func TestHistoryKeepsNoLargeDeletionOfFewRows(t *testing.T) {
	store, _, err := Open("", Options{InMemory: true})
	require.NoError(t, err)
	defer func() { require.NoError(t, store.Close()) }()
	for width, steps := range map[int]int{100: 1, 32_000: 0} {
		w := store.NewTable([]vector.Type{vector.Text.Type()}).NewWriter()
		require.NoError(t, w.Append(vector.NewBatch(texts(strings.Repeat("x", width)).Repeat(0, 600))))
		table, err := w.Finish()
		require.NoError(t, err)
		history := History{}.With(1, &Object{Table: table}, &Object{Table: table.Truncate()}, true, 0)
		require.Len(t, history.Recent(0), steps)
	}
}
