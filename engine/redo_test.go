package engine_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

// crashing is a database that can lose what it has not synced.
type crashing struct {
	*engine.DB
	fs *vfs.MemFS
}

func openCrashing(t *testing.T, fs *vfs.MemFS) crashing {
	return crashing{openAt(t, "db", tuning.With(tuning.Knobs{NoBackground: true, FS: fs})), fs}
}

func (c crashing) afterCrash(t *testing.T) crashing {
	return openCrashing(t, c.fs.CrashClone(vfs.CrashCloneCfg{}))
}

const pausedTables = `CREATE TABLE t (id int PRIMARY KEY, k int); CREATE TABLE names (k int PRIMARY KEY, name text);
	INSERT INTO t VALUES (1, 1); INSERT INTO names VALUES (1, 'a'), (2, 'b');
	CREATE DYNAMIC TABLE total WITH (auto_refresh_enable = 'false') AS SELECT sum(id) FROM t;
	CREATE DYNAMIC TABLE named WITH (auto_refresh_enable = 'false') AS SELECT id, name FROM t JOIN names USING (k);
	REFRESH TABLE total; REFRESH TABLE named; CHECKPOINT;`

const pausedRows = "SELECT sum, (SELECT string_agg(id || name, ' ' ORDER BY id) FROM named) FROM total"

func TestARefreshSurvivesACrashAndGoesNoFurther(t *testing.T) {
	db := openCrashing(t, vfs.NewCrashableMem())
	exec(t, db, pausedTables+`INSERT INTO t VALUES (2, 2); REFRESH TABLE total; REFRESH TABLE named;
		INSERT INTO t VALUES (4, 1); DELETE FROM t WHERE id = 1; REFRESH TABLE total;
		BEGIN; UPDATE names SET name = 'c' WHERE k = 1; INSERT INTO t VALUES (8, 2); REFRESH TABLE named; COMMIT;
		INSERT INTO t VALUES (16, 1); UPDATE names SET name = 'd'`)
	const progress = "SELECT table_name, version, last_refresh FROM system.dynamic_tables ORDER BY 1"
	refreshed := query(t, db, progress)
	for range 2 {
		db = db.afterCrash(t)
		assert.Equal(t, "6|2b 4c 8b", query(t, db, pausedRows))
		assert.Equal(t, refreshed, query(t, db, progress))
	}
	exec(t, db, "CHECKPOINT")
	db = db.afterCrash(t)
	assert.Equal(t, "6|2b 4c 8b", query(t, db, pausedRows))
	exec(t, db, "REFRESH TABLE total; REFRESH TABLE named")
	assert.Equal(t, "30|2d 4d 8d 16d", query(t, db.afterCrash(t), pausedRows))
}

// In each of these, the inputs as of the commit do not give the table's rows.
func TestARefreshThatCannotBeRepeatedSurvivesACrash(t *testing.T) {
	for name, script := range map[string]string{
		"writes after it": "BEGIN; INSERT INTO t VALUES (2, 2); REFRESH TABLE total; INSERT INTO t VALUES (4, 1); COMMIT; SELECT * FROM total",
		"dynamic input": `CREATE DYNAMIC TABLE twice WITH (auto_refresh_enable = 'false') AS SELECT 2 * sum FROM total;
			REFRESH TABLE twice; INSERT INTO t VALUES (2, 2); REFRESH TABLE twice; INSERT INTO t VALUES (4, 1); REFRESH TABLE total`,
		"volatile": `CREATE DYNAMIC TABLE twice WITH (auto_refresh_enable = 'false') AS SELECT id, random() FROM t;
			REFRESH TABLE twice; INSERT INTO t VALUES (2, 2); REFRESH TABLE twice`,
		"clock": `CREATE DYNAMIC TABLE twice WITH (auto_refresh_enable = 'false') AS SELECT id, now() FROM t;
			REFRESH TABLE twice; INSERT INTO t VALUES (2, 2); REFRESH TABLE twice`,
	} {
		t.Run(name, func(t *testing.T) {
			db, read := openCrashing(t, vfs.NewCrashableMem()), "SELECT * FROM total"
			exec(t, db, pausedTables+script)
			if name != "writes after it" {
				read += ", twice ORDER BY 2"
			}
			assert.Equal(t, query(t, db, read), query(t, db.afterCrash(t), read))
		})
	}
}

func TestARefreshDoesNotWriteItsRows(t *testing.T) {
	db := openCrashing(t, vfs.NewCrashableMem())
	exec(t, db, `CREATE TABLE t (id int);
		CREATE DYNAMIC TABLE hashed WITH (auto_refresh_enable = 'false') AS SELECT id, md5(id::text) FROM t;
		REFRESH TABLE hashed; INSERT INTO t SELECT generate_series(1, 20000)`)
	before, err := db.Stats()
	require.NoError(t, err)
	exec(t, db, "REFRESH TABLE hashed")
	after, err := db.Stats()
	require.NoError(t, err)
	assert.Less(t, after.DiskBytes-before.DiskBytes, int64(300_000))
	assert.Equal(t, "20000", query(t, db.afterCrash(t), "SELECT count(DISTINCT md5) FROM hashed"))
}

// The reads between the writes have the next refresh computed during each sync.
func TestARefreshThatIsComputedAheadShowsOnlyWhatIsSynced(t *testing.T) {
	var stalling atomic.Bool
	stalled, outcome := make(chan struct{}), make(chan error)
	fs := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileWrite && stalling.Swap(false) {
			stalled <- struct{}{}
			return <-outcome
		}
		return nil
	}))
	db := openAt(t, "db", tuning.With(tuning.Knobs{FS: fs}))
	exec(t, db, summed)
	total := 1
	for i := 2; i < 40; i++ {
		stalling.Store(true)
		committed := make(chan error)
		go func() { committed <- second(db.Exec(t.Context(), "INSERT INTO t VALUES ($1)", i)) }()
		<-stalled
		require.Equal(t, fmt.Sprint(2*total), query(t, db, "SELECT * FROM doubled"))
		if i%5 == 4 {
			outcome <- syscall.ENOSPC
			requireCode(t, "53100", <-committed)
			exec(t, db, "INSERT INTO t VALUES ($1)", 1000*i)
			total += 1000 * i
		} else {
			outcome <- nil
			require.NoError(t, <-committed)
			total += i
		}
		require.Equal(t, fmt.Sprint(2*total), query(t, db, "SELECT * FROM doubled"))
	}
}

func TestWritersWhoReadSeeTheirRowsWhileSpaceIsReclaimed(t *testing.T) {
	db := openAt(t, "db", tuning.With(tuning.Knobs{FS: vfs.NewMem(), ChunkRows: 4, PageRows: 4}))
	exec(t, db, "CREATE TABLE t (writer int, n int); CREATE DYNAMIC TABLE counts AS SELECT writer, count(*), max(n) FROM t GROUP BY 1")
	var writers sync.WaitGroup
	for writer := range 3 {
		writers.Go(func() {
			for n := 1; n <= 100; n++ {
				_, err := db.Exec(t.Context(), "INSERT INTO t VALUES ($1, $2)", writer, n)
				if writer == 0 && n%10 == 0 && err == nil {
					_, err = db.Exec(t.Context(), "CHECKPOINT")
				}
				assert.NoError(t, err)
				got, err := tryQuery(t.Context(), db, "SELECT count, max FROM counts WHERE writer = $1", writer)
				assert.NoError(t, err)
				assert.Equal(t, fmt.Sprintf("%d|%[1]d", n), got)
			}
		})
	}
	writers.Wait()
}
