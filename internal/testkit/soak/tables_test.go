package soak

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

func heapHeld() int64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func bytesAllocatedBy(work func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

// The rows are three times the limit, and no table has enough to seal a chunk.
func TestManyTablesStayWithinTheMemoryLimit(t *testing.T) {
	const limit, tables, steps = 16 << 20, 100, 4
	const rows = "INSERT INTO t%d SELECT g, repeat(md5(g::text), 32) FROM generate_series(%d, %[2]d + 119) g"
	for _, begin := range []string{"SELECT", "BEGIN"} {
		t.Run(begin, func(t *testing.T) {
			dir, crashed, start := t.TempDir(), t.TempDir(), heapHeld()
			db := open(t, dir, engine.WithMemoryLimit(limit))
			session := db.Session()
			value(t, session, "BEGIN")
			for table := range tables {
				value(t, session, fmt.Sprintf("CREATE TABLE t%d (id int PRIMARY KEY, body text)", table))
			}
			value(t, session, "COMMIT; "+begin)
			for i := range tables * steps {
				value(t, session, fmt.Sprintf(rows, i%tables, i*120))
			}
			require.Less(t, heapHeld()-start, int64(limit))
			value(t, session, "COMMIT")
			require.NoError(t, engine.BackupFiles(t.Context(), dir, crashed))
			require.NoError(t, db.Close())

			for _, dir := range []string{dir, crashed} {
				start = heapHeld()
				db = open(t, dir, engine.WithMemoryLimit(limit))
				for table := range tables {
					sql := fmt.Sprintf("SELECT count(*) FROM t%d WHERE body = repeat(md5(id::text), 32)", table)
					require.Equal(t, fmt.Sprint(steps*120), value(t, db, sql))
				}
				require.Less(t, heapHeld()-start, int64(limit))
				require.NoError(t, db.Close())
			}
		})
	}
}

// fillManyTables is a use of memory that gives each of 1,000 tables some commits, none large enough to seal a chunk.
func fillManyTables(commits, rows int) func(*testing.T, string, memorySizes) {
	return func(t *testing.T, address string, _ memorySizes) {
		const tables = 1000
		client, err := connect(t.Context(), address)
		require.NoError(t, err)
		defer func() { require.NoError(t, client.Close(t.Context())) }()
		run := func(format string, args ...any) int64 {
			tag, err := client.Exec(t.Context(), fmt.Sprintf(format, args...))
			require.NoError(t, err)
			return tag.RowsAffected()
		}
		run("CREATE SCHEMA many")
		for table := range tables {
			run("CREATE TABLE many.t%d (id bigint PRIMARY KEY, note text)", table)
			for commit := range commits {
				run("INSERT INTO many.t%d SELECT g, repeat(md5(g::text), 4) FROM generate_series(%d, %d) g", table, commit*rows+1, (commit+1)*rows)
			}
		}
		for table := range tables {
			require.EqualValues(t, commits*rows, run("SELECT id FROM many.t%d WHERE note > ''", table))
		}
		run("DROP SCHEMA many CASCADE")
	}
}

func TestReopeningAfterCheckpointsIsLinear(t *testing.T) {
	sizes := sizes{memory: 128 << 20}
	reopen := func(disk *vfs.MemFS) int64 {
		return bytesAllocatedBy(func() {
			db, err := sizes.open(disk.CrashClone(vfs.CrashCloneCfg{}), "db")
			require.NoError(t, err)
			require.Equal(t, "1", value(t, db, "TABLE keep"))
			require.NoError(t, db.Close())
		})
	}
	disk := vfs.NewCrashableMem()
	db, err := sizes.open(disk, "db")
	require.NoError(t, err)
	exec(t, db, "CREATE TABLE keep AS SELECT 1 AS n")
	const few, factor = 250, 4
	var allocated []int64
	for i := 1; i <= factor*few; i++ {
		exec(t, db, "CREATE TABLE x (n int); INSERT INTO x VALUES (1); DROP TABLE x")
		if i == few || i == factor*few {
			allocated = append(allocated, reopen(disk))
		}
	}
	require.NoError(t, db.Close())
	require.Less(t, allocated[1], factor*allocated[0])
}
