package state

import (
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state/internal/blob"
)

type storedValue struct {
	kind  byte
	n     uint64
	value []byte
}

// storeEverything fills a store with every kind of record, and returns them.
func storeEverything(f *testing.F) (*Store, *Root, []storedValue) {
	store, root, err := Open("db", Options{FS: vfs.NewMem(), ChunkRows: 16, PageRows: 16})
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, store.Close()) })
	table, err := store.NewTable([]vector.Type{vector.Int8.Type(), vector.Text.Type()}).
		WithIndexes(f.Context(), []IndexSpec{{Slots: []int{0}, Unique: true}, {Slots: []int{1}}})
	require.NoError(f, err)
	random, model := rand.New(rand.NewPCG(1, 2)), tableModel{}
	root = root.With(1, &Object{Table: table, History: History{}.Retaining(Retention{Time: 1e9, Bytes: 1e9})})
	for version := range uint64(12) {
		earlier := table
		table, model = writeRandomly(f, random, table, model)
		next := root.With(1, &Object{Table: table})
		next.Version = version + 1
		next.RecordWrites(root, 1)
		if version == 8 {
			next = next.With(2, &Object{Derived: &Derived{Inputs: map[uint64]*Table{1: earlier}, Trees: []*Tree{nil, table.indexes[1].tree}}})
		}
		wait, err := store.Commit(root, next)
		require.NoError(f, err)
		require.NoError(f, wait())
		root = next
	}
	var stored []storedValue
	for _, kind := range []byte{kindRoot, kindLog, 'b'} {
		require.NoError(f, store.disk.Each(kind, 0, func(n uint64, read func() ([]byte, error)) error {
			value, err := read()
			stored = append(stored, storedValue{kind, n, value})
			return err
		}))
	}
	return store, root, stored
}

// FuzzStoredValues replaces one value of a store, as damage that escaped the
// checksums would. Opening and checking must then work or report damage.
func FuzzStoredValues(f *testing.F) {
	store, _, stored := storeEverything(f)
	for i, s := range stored {
		f.Add(uint16(i), s.value)
	}
	f.Fuzz(func(t *testing.T, which uint16, value []byte) {
		victim := stored[int(which)%len(stored)]
		set := func(value []byte) {
			wait, err := store.disk.Set(blob.Key(victim.kind, victim.n), value, blob.Range{})
			require.NoError(t, err)
			require.NoError(t, wait())
		}
		set(value)
		defer set(victim.value)
		if err := loadAndCheck(t, store); err != nil {
			require.Equal(t, sqlerr.DataCorrupted, sqlerr.CodeOf(err), err)
			require.NotEqual(t, victim.value, value, err)
		}
	})
}

func loadAndCheck(t *testing.T, open *Store) error {
	// A second store on the same disk, which sweeps nothing and so harms nothing.
	s := &Store{disk: open.disk, chunkRows: open.chunkRows, pageRows: open.pageRows, spillBytes: open.spillBytes, unwrittenLimit: open.unwrittenLimit}
	loaded, err := s.load()
	if err != nil {
		return err
	}
	root, err := s.replayLog(loaded)
	if err != nil {
		return err
	}
	checker := NewChecker(t.Context())
	for _, o := range root.Objects() {
		if err = checker.History(o); err == nil && o.Derived != nil {
			err = checker.Derived(o.Derived)
		}
		if err == nil && o.Table != nil {
			if err = checker.Rows(o.Table); err == nil {
				err = checker.Indexes(o.Table)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
