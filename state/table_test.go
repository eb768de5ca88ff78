package state

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state/internal/blob"
)

// tableModel maps row ids to the row's group. Rows are (id, "group N").
type tableModel map[int64]string

func newTestTable(t *testing.T, store *Store) *Table {
	table, err := store.NewTable([]vector.Type{vector.Int8.Type(), vector.Text.Type()}).
		WithIndexes(t.Context(), []IndexSpec{{Slots: []int{0}, Unique: true}, {Slots: []int{1}}})
	require.NoError(t, err)
	return table
}

func writeRandomly(t testing.TB, random *rand.Rand, table *Table, before tableModel) (*Table, tableModel) {
	model, w := maps.Clone(before), table.NewWriter()
	ids, groups := bigints(nil), texts()
	for i := range random.IntN(1 << random.IntN(6)) {
		id := table.nextID + int64(i)
		model[id] = fmt.Sprint("group ", random.IntN(5))
		ids.AppendWord(id)
		groups.AppendText(model[id])
	}
	require.NoError(t, w.Append(vector.NewBatch(ids, groups)))
	share := []int{0, 0, 5, 70}[random.IntN(4)]
	for _, id := range slices.Sorted(maps.Keys(before)) {
		if random.IntN(100) < share {
			delete(model, id)
			require.NoError(t, w.Delete([]int64{id, id}))
		}
	}
	table, err := w.Finish()
	require.NoError(t, err)
	return table, model
}

func collect(t *testing.T, read func(slots []int, emit func(*vector.Batch) error) error) tableModel {
	got := tableModel{}
	require.NoError(t, read([]int{RowID, 0, 1}, func(b *vector.Batch) error {
		for i, id := range b.Cols[0].Words {
			require.Equal(t, id, b.Cols[1].Words[i])
			require.NotContains(t, got, id)
			got[id] = b.Cols[2].Text(i)
		}
		return nil
	}))
	return got
}

func requireRows(t *testing.T, want tableModel, table *Table) {
	require.Equal(t, want, collect(t, func(slots []int, emit func(*vector.Batch) error) error { return table.Scan(slots, nil, emit) }))
	groups := texts("group 4", "group 0", "group 3", "none", "group 1", "group 2")
	require.Equal(t, want, collect(t, func(slots []int, emit func(*vector.Batch) error) error {
		return table.Lookup([]int{1}, keys.Of(groups.Len(), groups), slots, func(b *vector.Batch, owners []int32) error {
			for i, owner := range owners {
				require.Equal(t, groups.Text(int(owner)), b.Cols[2].Text(i))
			}
			return emit(b)
		})
	}))
}

func without(a, b tableModel) tableModel {
	rest := maps.Clone(a)
	maps.DeleteFunc(rest, func(id int64, _ string) bool { return b[id] != "" })
	return rest
}

func requireChange(t *testing.T, old *Table, oldModel tableModel, table *Table, model tableModel) {
	inserted := without(model, oldModel)
	require.Equal(t, inserted, collect(t, func(slots []int, emit func(*vector.Batch) error) error {
		return table.ScanSpan(table.Span(old), slots, nil, emit)
	}))
	require.Equal(t, without(oldModel, model), collect(t, func(slots []int, emit func(*vector.Batch) error) error {
		return table.ScanDeleted(old, slots, emit)
	}))
	requireRows(t, without(model, inserted), table.KeptSince(old))
}

func TestEveryVersionOfATableStaysReadable(t *testing.T) {
	store, _ := tinyStore(t, Options{})
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 1))
		tables, models := []*Table{newTestTable(t, store)}, []tableModel{{}}
		for step := range 60 {
			table, model := writeRandomly(t, random, tables[step], models[step])
			tables, models = append(tables, table), append(models, model)
			require.EqualValues(t, len(model), table.Rows())
			old := random.IntN(step + 1)
			requireRows(t, model, table)
			requireRows(t, models[old], tables[old])
			requireChange(t, tables[old], models[old], table, model)
		}
	}
}

func TestCommitsSurviveCrashes(t *testing.T) {
	for seed := range uint64(4) {
		random, fs := rand.New(rand.NewPCG(seed, 2)), vfs.NewCrashableMem()
		store, root := tinyStore(t, Options{FS: fs})
		model, readerModel := tableModel{}, tableModel{}
		commit := func(table *Table) {
			next := root.With(1, &Object{Table: table})
			next.Version++
			wait, err := store.Commit(root, next)
			require.NoError(t, err)
			require.NoError(t, wait())
			root = next
		}
		commit(newTestTable(t, store))
		for range 80 {
			var table *Table
			table, model = writeRandomly(t, random, root.Object(1).Table, model)
			switch commit(table); random.IntN(10) {
			case 0:
				root, readerModel = root.With(2, &Object{Derived: &Derived{Inputs: map[uint64]*Table{1: table}}}), model
				require.NoError(t, store.Checkpoint(root))
			case 1:
				runtime.GC()
				require.NoError(t, store.disk.Sweep())
			case 2:
				fs = fs.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: random.IntN(100), RNG: random})
				version := root.Version
				store, root = tinyStore(t, Options{FS: fs})
				require.Equal(t, version, root.Version)
				requireRows(t, model, root.Object(1).Table)
				if reader := root.Object(2); reader != nil {
					requireChange(t, reader.Derived.Inputs[1], readerModel, root.Object(1).Table, model)
				}
			}
		}
	}
}

func TestUniqueIndex(t *testing.T) {
	store, _ := tinyStore(t, Options{})
	insert := func(table *Table, ids *vector.Vector) (*Table, error) {
		w := table.NewWriter()
		require.NoError(t, w.Append(vector.NewBatch(ids, vector.NewNulls(vector.Text.Type(), ids.Len()))))
		return w.Finish()
	}
	table, err := insert(newTestTable(t, store), bigints([]int64{3, 1, 2}))
	require.NoError(t, err)
	for _, ids := range [][]int64{{7, 2}, {2, 9, 2}} {
		var duplicate *DuplicateKeyError
		_, err = insert(table, bigints(ids))
		require.ErrorAs(t, err, &duplicate)
		require.Equal(t, []int64{2}, duplicate.Key.Cols[0].Words)
	}
	for range 2 {
		table, err = insert(table, vector.NewNulls(vector.Int8.Type(), 2))
		require.NoError(t, err, "NULLs are distinct")
	}
	_, err = insert(table.Truncate(), bigints([]int64{2}))
	require.NoError(t, err)
}

func TestDroppedTablesLeaveTheDisk(t *testing.T) {
	store, root := tinyStore(t, Options{})
	blobs := func() (n int) {
		require.NoError(t, store.disk.Each('b', 0, func(uint64, func() ([]byte, error)) error { n++; return nil }))
		return n
	}
	func() {
		random, table, model := rand.New(rand.NewPCG(1, 3)), newTestTable(t, store), tableModel{}
		for range 30 {
			table, model = writeRandomly(t, random, table, model)
		}
		require.NoError(t, store.Checkpoint(root.With(1, &Object{Table: table})))
	}()
	require.NotZero(t, blobs())
	require.NoError(t, store.Checkpoint(&Root{Version: 1}))
	for attempt := 0; blobs() > 0; attempt++ {
		require.Less(t, attempt, 1000)
		runtime.GC()
		require.NoError(t, store.disk.Sweep())
	}
}

func TestACheckpointWritesOnlyTheObjectsThatDiffer(t *testing.T) {
	fs := vfs.NewMem()
	store, root := tinyStore(t, Options{FS: fs})
	table, _ := writeRandomly(t, rand.New(rand.NewPCG(1, 3)), newTestTable(t, store), tableModel{})
	root = root.With(1, &Object{Table: table})
	reader := func() *Object { return &Object{Derived: &Derived{Inputs: map[uint64]*Table{1: root.Object(1).Table}}} }
	for id := range uint64(20) {
		root = root.With(id+2, reader())
	}
	require.NoError(t, store.Checkpoint(root))
	require.NoError(t, store.Close())

	store, root = tinyStore(t, Options{FS: fs})
	require.Same(t, root.Object(1).Table, root.Object(2).Derived.Inputs[1])
	blobsWrittenBy := func(checkpoint func(*Root) error) uint64 {
		before, err := store.disk.Put([]byte{0})
		require.NoError(t, err)
		root = root.With(2, reader())
		require.NoError(t, checkpoint(root))
		after, err := store.disk.Put([]byte{0})
		require.NoError(t, err)
		return after.ID() - before.ID() - 1
	}
	require.EqualValues(t, 1, blobsWrittenBy(store.Checkpoint))
	require.EqualValues(t, 21+1, blobsWrittenBy(store.Rewrite), "every object, and the table once")
	require.EqualValues(t, 1, blobsWrittenBy(store.Checkpoint))

	runtime.GC()
	require.NoError(t, store.disk.Sweep())
	require.NoError(t, store.Close())
	_, root = tinyStore(t, Options{FS: fs})
	require.NoError(t, NewChecker(t.Context()).Rows(root.Object(21).Derived.Inputs[1]))
}

func TestANewerFormatIsRefused(t *testing.T) {
	fs := vfs.NewMem()
	store, _ := tinyStore(t, Options{FS: fs})
	wait, err := store.disk.Set(blob.Key(kindFormat, 0), []byte{FormatVersion + 1}, blob.Range{})
	require.NoError(t, err)
	require.NoError(t, wait())
	require.NoError(t, store.Close())
	_, _, err = Open("db", Options{FS: fs})
	require.ErrorContains(t, err, fmt.Sprint("format version ", FormatVersion+1))
}

func TestASecondOpenerIsRefused(t *testing.T) {
	dir := t.TempDir()
	store, _, err := Open(dir, Options{})
	require.NoError(t, err)
	_, _, err = Open(dir+"/.", Options{})
	require.Equal(t, sqlerr.ObjectInUse, sqlerr.CodeOf(err))
	require.NoError(t, store.Close())
}

// With every column and page taken off the disk, only a read can tell.
func TestOpeningReadsNoRows(t *testing.T) {
	fs := vfs.NewMem()
	store, root := tinyStore(t, Options{FS: fs})
	w := newTestTable(t, store).NewWriter()
	ids := vector.New(vector.Int8.Type(), 100)
	for i := range ids.Words {
		ids.Words[i] = int64(i)
	}
	require.NoError(t, w.Append(vector.NewBatch(ids, texts("same").Repeat(0, ids.Len()))))
	table, err := w.Finish()
	require.NoError(t, err)
	root = root.With(1, &Object{Table: table})
	blobs, _ := root.unwritten()
	for _, c := range table.tail {
		blobs = slices.DeleteFunc(blobs, func(h *blob.Handle) bool { return h == c.tail })
	}
	require.NoError(t, store.Checkpoint(root))
	for _, h := range blobs {
		wait, err := store.disk.Set([]byte("x"), nil, blob.Range{Kind: 'b', From: h.ID(), Until: h.ID() + 1})
		require.NoError(t, err)
		require.NoError(t, wait())
	}
	require.NoError(t, store.Close())

	_, root = tinyStore(t, Options{FS: fs})
	require.EqualValues(t, 100, root.Object(1).Table.Rows())
	err = root.Object(1).Table.Scan([]int{0}, nil, func(*vector.Batch) error { return nil })
	require.Equal(t, sqlerr.DataCorrupted, sqlerr.CodeOf(err))
}

func TestManyUncommittedWritesStayWithinTheMemoryLimit(t *testing.T) {
	store, _ := tinyStore(t, Options{})
	table := store.NewTable(indexTypes)
	for range 3000 {
		w := table.NewWriter()
		require.NoError(t, w.Append(vector.NewBatch(vector.New(indexTypes[0], store.chunkRows))))
		var err error
		table, err = w.Finish()
		require.NoError(t, err)
	}
	_, unwritten := new(Root).With(1, &Object{Table: table}).unwritten()
	require.Less(t, unwritten, int64(16<<10))
}
