package engine_test

import (
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

const spillingRows = "(SELECT g, md5(g::text) AS s FROM generate_series(1, 30000) g)"

// spillingQueries each hold about 2 MB, and count 30000 rows.
var spillingQueries = []string{
	"SELECT count(s) FROM (SELECT s FROM " + spillingRows + " t ORDER BY s OFFSET 0) x",
	"SELECT count(*) FROM (SELECT DISTINCT s FROM " + spillingRows + " t) x",
	"SELECT count(n) FROM (SELECT row_number() OVER (ORDER BY s) AS n FROM " + spillingRows + " t) x",
	"SELECT count(*) FROM " + spillingRows + " a JOIN " + spillingRows + " b USING (s)",
	"SELECT sum(cardinality(l)) FROM (SELECT array_agg(s) AS l FROM " + spillingRows + " t GROUP BY g % 100) x",
	"WITH RECURSIVE r (s) AS (SELECT s FROM " + spillingRows + " t UNION SELECT s FROM r) SELECT count(*) FROM r",
}

// watchedDisk counts the writes to scratch files and to the store's log, and can fail one kind of operation on scratch files.
type watchedDisk struct {
	scratchWrites, logWrites atomic.Int64
	failing                  atomic.Pointer[errorfs.OpKind]
}

func (d *watchedDisk) open(t *testing.T, options ...engine.Option) *engine.DB {
	fs := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		isScratch := strings.Contains(op.Path, "scratch")
		switch failing := d.failing.Load(); {
		case isScratch && failing != nil && *failing == op.Kind:
			return syscall.ENOSPC
		case op.Kind != errorfs.OpFileWrite && op.Kind != errorfs.OpFileWriteAt:
		case isScratch:
			d.scratchWrites.Add(1)
		case strings.HasSuffix(op.Path, ".log"):
			d.logWrites.Add(1)
		}
		return nil
	}))
	return openAt(t, "/db", append(options, engine.WithMemoryLimit(2<<20), tuning.With(tuning.Knobs{FS: fs, NoBackground: true}))...)
}

func TestQueriesSpillToScratchFilesAndNotToTheStore(t *testing.T) {
	var disk watchedDisk
	db := disk.open(t)
	for _, sql := range spillingQueries {
		scratchWrites, logWrites := disk.scratchWrites.Load(), disk.logWrites.Load()
		require.Equal(t, "30000", query(t, db, sql))
		require.Greater(t, disk.scratchWrites.Load(), scratchWrites, sql)
		require.Equal(t, logWrites, disk.logWrites.Load(), sql)
	}
}

func TestChangesAreSortedInScratchFilesAndNotStored(t *testing.T) {
	var disk watchedDisk
	db := disk.open(t)
	exec(t, db, "CREATE TABLE t (g int, s text) WITH (change_retention = '1 hour')")
	version := exec(t, db, "INSERT INTO t "+spillingRows).Version
	logWrites := disk.logWrites.Load()
	require.Equal(t, "30000", query(t, db, "SELECT count(s) FROM changes('t', $1)", version-1))
	require.NotZero(t, disk.scratchWrites.Load())
	require.Equal(t, logWrites, disk.logWrites.Load())
}

func TestPastTheScratchLimitOnlyThatStatementFails(t *testing.T) {
	db := open(t, "CREATE TABLE t (s text)", engine.WithMemoryLimit(2<<20), engine.WithScratchLimit(6<<20))
	const tooLarge = "SELECT md5(g::text) AS s FROM generate_series(1, 1000000) g ORDER BY 1"
	for _, sql := range []string{tooLarge, "INSERT INTO t " + tooLarge} {
		failure := fails(t, db, "53400", sql)
		require.Contains(t, failure.Hint, "scratch_limit")
		exec(t, db, "INSERT INTO t VALUES ('a')")
	}
	require.Equal(t, "2", query(t, db, "SELECT count(*) FROM t"))
	// Each of these takes a third of the limit or more, and gives it back although its rows are not read.
	for range 4 {
		rows, err := db.Query(t.Context(), "SELECT s FROM "+spillingRows+" t ORDER BY s")
		require.NoError(t, err)
		require.NoError(t, rows.Close())
	}
	_, err := engine.Open(engine.Memory, engine.WithScratchLimit(0))
	requireCode(t, "22023", err)
}

func TestAFullDiskUnderAScratchFileFailsOnlyThatStatement(t *testing.T) {
	var disk watchedDisk
	db := disk.open(t)
	exec(t, db, "CREATE TABLE t (n int)")
	for _, kind := range []errorfs.OpKind{errorfs.OpCreate, errorfs.OpFileWriteAt} {
		disk.failing.Store(&kind)
		for _, sql := range spillingQueries {
			failure := fails(t, db, "53100", sql)
			require.Contains(t, failure.Message, "scratch files")
			exec(t, db, "INSERT INTO t VALUES (1)")
		}
	}
	disk.failing.Store(nil)
	require.Equal(t, "30000", query(t, db, spillingQueries[0]))
}

func TestStateThatWasSortedInAScratchFileOutlastsIt(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir, engine.WithMemoryLimit(2<<20))
	exec(t, db, "CREATE TABLE t AS "+spillingRows+`;
		CREATE DYNAMIC TABLE earlier AS SELECT g, lag(g) OVER (ORDER BY g) AS previous, s FROM t;
		CREATE DYNAMIC TABLE lowest AS SELECT g, s FROM t ORDER BY g LIMIT 2`)
	require.NoError(t, db.Close())
	db = openAt(t, dir)
	exec(t, db, "DELETE FROM t WHERE g IN (1, 20000)")
	require.Equal(t, "19999", query(t, db, "SELECT previous FROM earlier WHERE g = 20001"))
	require.Equal(t, "2 3", query(t, db, "SELECT g FROM lowest ORDER BY g"))
}
