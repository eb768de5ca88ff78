package soak

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

const endlessRows = "SELECT g FROM generate_series(1, 1000000000000) g"

func TestWhatIsAbandonedIsListedAndThenReleased(t *testing.T) {
	requireNoLeaks(t)
	db := open(t, engine.Memory)
	exec(t, db, "CREATE TABLE t (n int)")
	func() {
		tx, err := db.Begin(t.Context())
		require.NoError(t, err)
		_, err = tx.Exec(t.Context(), "INSERT INTO t VALUES (1)")
		require.NoError(t, err)
		inside, err := tx.Query(context.Background(), endlessRows)
		require.NoError(t, err)
		outside, err := db.Query(context.Background(), endlessRows)
		require.NoError(t, err)
		require.Equal(t, "result result transaction", value(t, db, "SELECT held_by FROM system.snapshots"))
		runtime.KeepAlive([]any{tx, inside, outside})
	}()
	require.Eventually(t, func() bool {
		runtime.GC()
		return value(t, db, "TABLE system.snapshots") == ""
	}, time.Minute, 10*time.Millisecond)
	require.Equal(t, "2", value(t, db, "INSERT INTO t VALUES (2); TABLE t"))
}

func TestCloseEndsEverything(t *testing.T) {
	var held []any
	t.Cleanup(func() { runtime.KeepAlive(held) })
	requireNoLeaks(t)
	started := make(chan struct{}, 1)
	db := open(t, t.TempDir(), engine.WithVolatileFunction("started", func() bool {
		started <- struct{}{}
		return true
	}))
	tx, err := db.Begin(t.Context())
	require.NoError(t, err)
	rows, err := db.Query(context.Background(), endlessRows)
	require.NoError(t, err)
	held = append(held, tx, rows)
	ended := make(chan error)
	for _, sql := range []string{"CREATE TABLE waiting (n int)", "SELECT max(g) FROM (SELECT 1 WHERE started()) s, (" + endlessRows + ") e"} {
		go func() {
			_, err := db.Exec(context.Background(), sql)
			ended <- err
		}()
	}
	<-started
	require.NoError(t, db.Close())
	require.ErrorIs(t, <-ended, engine.ErrClosed)
	require.ErrorIs(t, <-ended, engine.ErrClosed)
	for rows.Next() { //nolint:revive // only the error matters
	}
	require.ErrorIs(t, rows.Err(), engine.ErrClosed)
}

func TestRowsCanMoveBetweenLockedThreads(t *testing.T) {
	runtime.LockOSThread()
	rows, err := open(t, engine.Memory).Query(t.Context(), endlessRows)
	runtime.UnlockOSThread()
	require.NoError(t, err)
	for range 10_000 {
		require.True(t, rows.Next())
	}
	require.NoError(t, rows.Close())
}

func TestAPanickingFunctionIsAnError(t *testing.T) {
	var broken atomic.Bool
	db := open(t, engine.Memory, engine.WithFunction("fragile", func(n int64) int64 {
		if broken.Load() {
			panic("out of order")
		}
		return n
	}))
	exec(t, db, `CREATE TABLE t (n bigint);
		CREATE DYNAMIC TABLE fresh AS SELECT n % 7 AS k, sum(fragile(n)) AS total FROM t GROUP BY 1;
		CREATE DYNAMIC TABLE lagging WITH (freshness = '1 ms') AS SELECT fragile(n) FROM t`)
	broken.Store(true)
	exec(t, db, "INSERT INTO t SELECT generate_series(1, 20000)")
	for _, sql := range []string{"TABLE fresh", "SELECT fragile(n) FROM t", "REFRESH TABLE lagging", "UPDATE t SET n = fragile(n)"} {
		_, err := rowsOf(db, sql)
		require.ErrorContains(t, err, "out of order", sql)
	}
	require.Contains(t, value(t, db, "SELECT last_error FROM system.dynamic_tables WHERE table_name = 'lagging'"), "out of order")
	broken.Store(false)
	require.Equal(t, "200010000", value(t, db, "SELECT sum(total) FROM fresh"))
	require.Eventually(t, func() bool { return value(t, db, "SELECT count(*) FROM lagging") == "20000" }, time.Minute, 10*time.Millisecond)
}

// Each statement would run for hours, in a different operator.
func TestRunawayStatementsMeetTheirTimeout(t *testing.T) {
	db := open(t, t.TempDir(), engine.WithMemoryLimit(16<<20))
	exec(t, db, "CREATE TABLE t AS SELECT g AS n, 0 AS k FROM generate_series(1, 20000) g")
	const product = " FROM t a, t b, t c"
	for _, sql := range []string{
		"SELECT a.n" + product,
		"SELECT count(*)" + product,
		"SELECT 1" + product + " WHERE a.n + b.n + c.n < 0",
		"SELECT count(*) FROM t a JOIN t b USING (k) JOIN t c USING (k)",
		"SELECT a.n" + product + " ORDER BY b.n + c.n",
		"SELECT a.n" + product + " ORDER BY b.n + c.n LIMIT 1",
		"SELECT DISTINCT a.n, b.n, c.n" + product,
		"SELECT rank() OVER (ORDER BY a.n + b.n + c.n)" + product,
		"SELECT (SELECT count(*) FROM t b, t c WHERE b.n + c.n > a.n) FROM t a",
		"WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT r.n + t.n FROM r, t) SELECT count(*) FROM r",
		"SELECT count(*) FROM (" + endlessRows + ") e WHERE g < 0",
		"INSERT INTO t SELECT a.n, b.k" + product,
		"CREATE TABLE u AS SELECT a.n" + product,
		"CREATE DYNAMIC TABLE v AS SELECT a.n + b.n + c.n" + product,
		"CREATE DYNAMIC TABLE v AS SELECT max(a.n + b.n + c.n) FROM t a JOIN t b USING (k) JOIN t c USING (k)",
	} {
		start := time.Now()
		_, err := db.Exec(t.Context(), "SET statement_timeout = '50ms'; "+sql)
		require.Equal(t, "57014", codeOf(err), "%s: %v", sql, err)
		t.Log(time.Since(start).Round(time.Millisecond), sql)
	}
	require.Equal(t, "20000|1", value(t, db, "SELECT count(*), (SELECT count(*) FROM system.tables) FROM t"))
}
