package engine_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// testClock stands still until it is moved, and counts how often it is read.
type testClock struct{ passed, reads atomic.Int64 }

func (c *testClock) option() engine.Option {
	return engine.WithClock(func() time.Time {
		c.reads.Add(1)
		return time.Date(2030, 1, 10, 0, 0, 0, 0, time.UTC).Add(time.Duration(c.passed.Load()))
	})
}

func (c *testClock) advance(d time.Duration) { c.passed.Add(int64(d)) }

// Every look of the scheduler reads the clock.
func (c *testClock) awaitQuiet(t *testing.T) {
	last := int64(-1)
	require.Eventually(t, func() bool {
		previous := last
		last = c.reads.Load()
		return last == previous
	}, time.Minute, 400*time.Millisecond)
}

func TestAnIdleDatabaseDoesNoWorkAndLagStartsAtTheWrite(t *testing.T) {
	t.Parallel()
	var clock testClock
	db := open(t, `CREATE TABLE t (v int); CREATE DYNAMIC TABLE soon WITH (freshness = '10 ms') AS SELECT count(*) FROM t;
		CREATE DYNAMIC TABLE hourly WITH (freshness = '1 hour') AS SELECT count(*) FROM t`, clock.option())
	clock.awaitQuiet(t)
	clock.advance(24 * time.Hour)
	exec(t, db, "INSERT INTO t VALUES (1)")
	eventually(t, db, "1", "SELECT * FROM soon")
	clock.advance(10 * time.Minute)
	assert.Equal(t, "00:10:00|0", query(t, db, "SELECT lag, count FROM system.dynamic_tables, hourly WHERE table_name = 'hourly'"))
	clock.advance(25 * time.Minute)
	eventually(t, db, "1", "SELECT * FROM hourly")
	clock.awaitQuiet(t)
}

func TestFailuresAreRetriedLessAndLessOften(t *testing.T) {
	t.Parallel()
	db := open(t, `CREATE TABLE t (v int); CREATE DYNAMIC TABLE d WITH (freshness = '1 ms') AS SELECT 1 / v FROM t; INSERT INTO t VALUES (0)`)
	const failures = " FROM system.refresh_history WHERE status = 'failed'"
	for query(t, db, "SELECT count(*) >= 5"+failures) != "t" {
		exec(t, db, "INSERT INTO t VALUES (1)")
		time.Sleep(5 * time.Millisecond)
	}
	assert.Equal(t, "t", query(t, db, "SELECT max(refresh_start) - min(refresh_start) >= '300 ms'"+failures), "20 + 40 + 80 + 160 ms")
	assert.Contains(t, query(t, db, "AUDIT TABLE d"), "division by zero")
	exec(t, db, "DELETE FROM t WHERE v = 0")
	eventually(t, db, "t", "SELECT last_error IS NULL FROM system.dynamic_tables")
}

func TestALongRefreshHoldsUpOnlyItsOwnPool(t *testing.T) {
	g := newGate()
	db := open(t, `CREATE TABLE t (v int); CREATE DYNAMIC TABLE fresh AS SELECT count(*) FROM t;
		CREATE DYNAMIC TABLE near WITH (freshness = '1 ms') AS SELECT sum(v) FROM t;
		CREATE DYNAMIC TABLE slow WITH (freshness = '1 ms', computing_resource = serverless, auto_refresh_mode = full) AS TABLE fresh;
		CREATE TABLE u (v int); CREATE DYNAMIC TABLE queued WITH (freshness = '1 ms', computing_resource = serverless) AS SELECT count(*) FROM u`,
		g.option(), engine.WithServerlessPool(1, 1<<20))
	g.table.Store("slow")
	exec(t, db, "INSERT INTO t VALUES (1)")
	<-g.reached
	assert.Equal(t, "2", query(t, db, "INSERT INTO u VALUES (1); INSERT INTO t VALUES (2); SELECT * FROM fresh"))
	eventually(t, db, "3", "SELECT * FROM near")
	assert.Equal(t, "0|0", query(t, db, "SELECT * FROM slow, queued"))
	// DDL on other tables does not waste the refresh.
	exec(t, db, "CREATE TABLE other (v int)")
	g.opened <- struct{}{}
	eventually(t, db, "2|1", "SELECT * FROM slow, queued")
	eventually(t, db, "3", "SELECT count(*) FROM system.refresh_history WHERE table_name = 'slow' AND status = 'succeeded'")
}

func TestBudgetsBoundARefreshsMemory(t *testing.T) {
	db := open(t, "CREATE TABLE t AS SELECT i AS k FROM generate_series(1, 60000) i", noBackground, engine.WithServerlessPool(1, 1<<20))
	peak := func(options string) (bytes int64) {
		exec(t, db, "CREATE OR REPLACE DYNAMIC TABLE d WITH ("+options+") AS SELECT count(*) FROM t a JOIN t b ON a.k + 1 = b.k - 1")
		require.Equal(t, "59998", query(t, db, "SELECT * FROM d"))
		require.NoError(t, db.QueryRow(t.Context(), "SELECT peak_memory_bytes FROM system.refresh_history ORDER BY refresh_start DESC LIMIT 1").Scan(&bytes))
		return bytes
	}
	unbounded := peak("auto_refresh_mode = full")
	assert.Greater(t, unbounded, int64(1<<20))
	assert.Less(t, peak("auto_refresh_mode = full, computing_resource = serverless, refresh_guc_work_mem = '1GB'"), int64(1<<20))
	assert.Less(t, peak("auto_refresh_mode = full, refresh_guc_work_mem = '64kB'"), unbounded/2)
	requireCode(t, "22023", second(engine.Open(engine.Memory, engine.WithServerlessPool(0, 1<<20))))
}

func TestATableWhoseInputBringsNothingNewWaitsForItsNextTurn(t *testing.T) {
	var clock testClock
	db := open(t, `CREATE TABLE t AS SELECT date '2020-01-01' AS day;
		CREATE DYNAMIC TABLE past AS SELECT count(*) FROM t WHERE day < current_date;
		CREATE DYNAMIC TABLE above WITH (freshness = '1 hour') AS TABLE past`, clock.option())
	time.Sleep(10 * time.Millisecond)
	clock.advance(time.Hour)
	eventually(t, db, "1", "SELECT count(*) FROM system.refresh_history WHERE started_by = 'freshness'")
	reads := clock.reads.Load()
	time.Sleep(100 * time.Millisecond)
	assert.Less(t, clock.reads.Load()-reads, int64(20))
	clock.advance(time.Second)
	assert.Equal(t, "t", query(t, db, "SELECT lag <= '1 s' FROM system.dynamic_tables WHERE table_name = 'above'"))
}
