package state

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state/internal/blob"
)

func note(i int) string { return strings.Repeat(fmt.Sprint("note ", i, ", "), 20) }

// storeNotes stores one chunk of notes, and returns a function that opens the store with an empty cache.
func storeNotes(t *testing.T, rows int) (open func() (*Store, *Table)) {
	options := Options{FS: vfs.NewMem(), ChunkRows: rows}
	store, root, err := Open("db", options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	notes, w := texts(), store.NewTable([]vector.Type{vector.Text.Type()}).NewWriter()
	for i := range rows {
		notes.AppendText(note(i))
	}
	require.NoError(t, w.Append(vector.NewBatch(notes)))
	table, err := w.Finish()
	require.NoError(t, err)
	require.NoError(t, store.Checkpoint(root.With(1, &Object{Table: table})))
	require.Less(t, table.Size(), int64(notes.ValueBytes()/2))
	return func() (*Store, *Table) {
		require.NoError(t, store.Close())
		store, root, err = Open("db", options)
		require.NoError(t, err)
		return store, root.Object(1).Table
	}
}

func TestOneRowReadsOneBlock(t *testing.T) {
	store, table := storeNotes(t, 4096)()
	for range 2 {
		b, err := table.read(table.sealed[0], []int{0}, 3000, 3001, nil)
		require.NoError(t, err)
		require.Equal(t, note(3000), b.Cols[0].Text(0))
	}
	_, cached, err := store.disk.Usage()
	require.NoError(t, err)
	require.EqualValues(t, 2, store.PagesRead(), "the head and a block")
	require.Less(t, cached, table.Size()/10)
}

func TestScansShareOneExpansion(t *testing.T) {
	_, table := storeNotes(t, 2*vector.BatchSize)()
	var buffers [][]byte
	for range 2 {
		row := 0
		require.NoError(t, table.Scan([]int{0}, nil, func(b *vector.Batch) error {
			require.Equal(t, note(row), b.Cols[0].Text(0))
			row, buffers = row+b.Len, append(buffers, b.Cols[0].Data)
			require.True(t, vector.SameBuffer(buffers[0], b.Cols[0].Data))
			return nil
		}))
	}
	require.Len(t, buffers, 4)
}

// Checksums catch real damage first. What gets past them may give other bytes, but must not panic.
func TestDamagedBlocksGiveErrors(t *testing.T) {
	const rows = 64
	open, random, failures := storeNotes(t, rows), rand.New(rand.NewPCG(5, 6)), 0
	store, table := open()
	column := table.sealed[0].cols[0]
	// A blob is condemned when any handle to it is collected.
	kept := []*Table{table}
	defer func() { runtime.KeepAlive(kept) }()
	for range 300 {
		key := blob.Key('b', column.ID()+uint64(random.IntN(2)*random.IntN(1+column.Parts())))
		set := func(value []byte) {
			wait, err := store.disk.Set(key, value, blob.Range{})
			require.NoError(t, err)
			require.NoError(t, wait())
		}
		sound, err := store.disk.Get(key)
		require.NoError(t, err)
		damaged := slices.Clone(sound)
		damaged[random.IntN(len(damaged))] = byte(random.Uint32())
		set(damaged)
		for _, step := range []int{1, rows} {
			_, err = store.load()
			require.NoError(t, err)
			reread := store.durable.Object(1).Table
			for from := 0; from < rows && err == nil; from += step {
				_, err = reread.read(reread.sealed[0], []int{0}, from, from+step, nil)
			}
			if err != nil {
				require.Equal(t, sqlerr.DataCorrupted, sqlerr.CodeOf(err), err)
				failures++
			}
			kept = append(kept, reread)
		}
		set(sound)
	}
	require.Greater(t, failures, 100)
}
