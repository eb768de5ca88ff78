package engine_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

func eventually(t *testing.T, r runner, want, sql string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		got, err := tryQuery(t.Context(), r, sql)
		assert.NoError(c, err)
		assert.Equal(c, want, got)
	}, time.Minute, time.Millisecond)
}

func TestReopeningDoesNotRebuild(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir, noBackground)
	exec(t, db, `CREATE TABLE t AS SELECT i % 10 AS k, i AS v FROM generate_series(1, 10000) i;
		CREATE MATERIALIZED VIEW d AS SELECT k, count(*) AS n FROM t GROUP BY k;
		INSERT INTO t VALUES (1, 0); SELECT * FROM d`)
	requireCode(t, "55006", second(engine.Open(dir)))
	require.NoError(t, db.Close())

	db = openAt(t, dir, noBackground)
	assert.Equal(t, "1001", query(t, db, "SELECT n FROM d WHERE k = 1"))
	assert.Equal(t, "full|definition incremental|read", query(t, db, "SELECT refresh_mode, started_by FROM system.refresh_history"))
	exec(t, db, "INSERT INTO t VALUES (1, 0)")
	assert.Equal(t, "1002", query(t, db, "SELECT n FROM d WHERE k = 1"))
	assert.Equal(t, "d|incremental|read|succeeded|t",
		query(t, db, "SELECT table_name, refresh_mode, started_by, status, rows_read < 10 FROM system.refresh_history OFFSET 2"))
}

func TestWritersDoNotRefresh(t *testing.T) {
	db := open(t, summed, noBackground)
	exec(t, db, "INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)")
	const history = "SELECT table_name FROM system.refresh_history WHERE started_by <> 'definition'"
	assert.Empty(t, query(t, db, history))
	for range 2 {
		assert.Equal(t, "12", query(t, db, "SELECT * FROM doubled"))
	}
	assert.Equal(t, "total doubled", query(t, db, history))
}

func TestTheBackgroundCatchesUp(t *testing.T) {
	db := open(t, summed+`CREATE DYNAMIC TABLE soon WITH (freshness = '5 ms') AS SELECT 100 / sum(v) FROM t;
		CREATE DYNAMIC TABLE late WITH (freshness = '1 day') AS SELECT sum(v) FROM t;
		INSERT INTO t VALUES (4)`)
	eventually(t, db, "20", "SELECT * FROM soon")
	eventually(t, db, "1", "SELECT count(*) FROM system.refresh_history WHERE table_name = 'doubled' AND started_by = 'freshness'")
	assert.Equal(t, "1", query(t, db, "SELECT * FROM late"))
	assert.Equal(t, "late|1|0|0", query(t, db, "VERIFY TABLE late"))

	exec(t, db, "INSERT INTO t VALUES (-5)")
	const status = "SELECT last_error LIKE '%division by zero%' FROM system.dynamic_tables WHERE table_name = 'soon'"
	eventually(t, db, "t", status)
	assert.Equal(t, "20", query(t, db, "SELECT * FROM soon"))
	exec(t, db, "INSERT INTO t VALUES (2)")
	eventually(t, db, "50", "SELECT * FROM soon")
	assert.Equal(t, "NULL", query(t, db, status))
}

func TestTheClock(t *testing.T) {
	var day atomic.Int64
	clock := engine.WithClock(func() time.Time { return time.Date(2024, 1, int(1+day.Load()), 20, 0, 0, 0, time.UTC) })
	db := open(t, `CREATE TABLE t AS SELECT date '2024-01-01' + i AS d FROM generate_series(0, 9) i;
		CREATE MATERIALIZED VIEW past AS SELECT count(*) FROM t WHERE d <= current_date;
		CREATE DYNAMIC TABLE rerun WITH (auto_refresh_mode = 'full') AS SELECT count(*) FROM t WHERE d <= current_date;
		CREATE DYNAMIC TABLE pinned WITH (auto_refresh_enable = false) AS SELECT count(*) FROM t WHERE d <= current_date;
		SET timezone = 'Asia/Tokyo';
		CREATE MATERIALIZED VIEW tokyo AS SELECT count(*) FROM t WHERE d <= current_date;
		REFRESH TABLE pinned WITH (end_time = '2024-01-07')`, clock, noBackground)
	const all = "SELECT * FROM past, rerun, tokyo, pinned"
	assert.Equal(t, "1|1|2|7", query(t, db, all))
	day.Store(3)
	assert.Equal(t, "4|4|5|7", query(t, db, all))
	assert.Equal(t, "pinned|1|0|0", query(t, db, "VERIFY TABLE pinned"))
}

func TestTheZoneIsFixedAtCreation(t *testing.T) {
	db := open(t, `CREATE TABLE t AS SELECT 1 AS k, timestamptz '2024-01-01 20:00+00' AS at;
		SET timezone = 'Asia/Tokyo';
		CREATE MATERIALIZED VIEW d AS SELECT k, max(at)::date AS day FROM t GROUP BY k HAVING extract(hour FROM max(at)) = 5`)
	assert.Equal(t, "2024-01-02|1", query(t, db, "SELECT day, row_count FROM d, system.dynamic_tables"))
	assert.Equal(t, "2024-01-02", query(t, db, "CREATE MATERIALIZED VIEW above AS SELECT day FROM d; SELECT * FROM above"))
}

func TestModes(t *testing.T) {
	db := open(t, summed+"CREATE MATERIALIZED VIEW noisy AS SELECT v, random() AS r FROM t", noBackground)
	const modes = "SELECT refresh_mode FROM system.dynamic_tables WHERE table_name IN ('noisy', 'total') ORDER BY table_name"
	assert.Equal(t, "full incremental", query(t, db, modes))
	assert.Contains(t, query(t, db, "EXPLAIN REFRESH TABLE noisy"), "random")
	assert.Contains(t, fails(t, db, "0A000", "REFRESH TABLE noisy WITH (refresh_mode = 'incremental')").Message, "random")
	assert.Contains(t, fails(t, db, "0A000", "VERIFY TABLE noisy").Message, "random")
	fails(t, db, "0A000", "ALTER TABLE noisy SET (auto_refresh_mode = 'incremental')")

	exec(t, db, "ALTER TABLE total SET (auto_refresh_mode = 'FULL'); INSERT INTO t VALUES (2)")
	assert.Equal(t, "full full", query(t, db, modes))
	assert.Equal(t, "6|2", query(t, db, "SELECT v, (SELECT count(*) FROM noisy) FROM doubled"))
	exec(t, db, "ALTER TABLE total RESET (auto_refresh_mode); INSERT INTO t VALUES (3)")
	assert.Equal(t, "full incremental", query(t, db, modes))
	assert.Equal(t, "12", query(t, db, "SELECT * FROM doubled"))
}

func TestPausedTables(t *testing.T) {
	db := open(t, `CREATE TABLE t AS SELECT 1 AS v;
		CREATE DYNAMIC TABLE paused WITH (auto_refresh_enable = 'false') AS SELECT v FROM t;
		CREATE MATERIALIZED VIEW above AS SELECT sum(v) FROM paused`, noBackground)
	assert.Equal(t, "NULL", query(t, db, "SELECT * FROM above"))
	exec(t, db, "REFRESH TABLE paused; INSERT INTO t VALUES (2)")
	assert.Equal(t, "1", query(t, db, "SELECT * FROM above"))
	exec(t, db, "REFRESH TABLE above; ALTER DYNAMIC TABLE paused AS SELECT 10 * v AS v FROM t")
	assert.Equal(t, "3", query(t, db, "SELECT * FROM above"))
	exec(t, db, "REFRESH TABLE paused")
	assert.Equal(t, "30", query(t, db, "SELECT * FROM above"))
}

func TestReplacingADefinition(t *testing.T) {
	db := open(t, `CREATE TABLE t (v int) WITH (append_only); INSERT INTO t VALUES (1), (1), (5);
		CREATE MATERIALIZED VIEW d AS SELECT DISTINCT v FROM t;
		CREATE MATERIALIZED VIEW top AS SELECT max(v), count(DISTINCT v) FROM d`, noBackground)
	// The new result is neither unique nor a superset of the old one.
	exec(t, db, "CREATE OR REPLACE DYNAMIC TABLE d AS SELECT v FROM t WHERE v < 5; INSERT INTO t VALUES (2)")
	assert.Equal(t, "2|2", query(t, db, "SELECT * FROM top"))
	assert.Contains(t, fails(t, db, "2BP01", "ALTER DYNAMIC TABLE d AS SELECT v::text FROM t").Message, "top")
	fails(t, db, "42P17", "ALTER DYNAMIC TABLE d AS SELECT max AS v FROM top")
	fails(t, db, "22012", "ALTER DYNAMIC TABLE top AS SELECT 1 / (v - 1) FROM d")
	assert.Equal(t, "NULL NULL", query(t, db, "SELECT last_error FROM system.dynamic_tables"))
	exec(t, db, "ALTER DYNAMIC TABLE top AS SELECT 'n', count(*) FROM d")
	assert.Equal(t, "n|3", query(t, db, "SELECT * FROM top"))
}

// Until its next REFRESH, a paused table's rows need not be what its new query promises.
func TestReplacingAPausedTable(t *testing.T) {
	db := open(t, `CREATE TABLE t (v int) WITH (append_only); INSERT INTO t VALUES (1), (1), (5);
		CREATE DYNAMIC TABLE d WITH (auto_refresh_enable = false) AS SELECT v FROM t; REFRESH TABLE d;
		ALTER DYNAMIC TABLE d AS SELECT DISTINCT v FROM t WHERE v < 5;
		CREATE MATERIALIZED VIEW top AS SELECT max(v) FROM d`, noBackground)
	assert.Equal(t, "1 5", query(t, db, "SELECT DISTINCT v FROM d ORDER BY v"))
	exec(t, db, "REFRESH TABLE d")
	assert.Equal(t, "1", query(t, db, "SELECT * FROM top"))
}

func TestIndexesOnDynamicTables(t *testing.T) {
	db := open(t, `CREATE TABLE t (k int, v int); INSERT INTO t VALUES (1, 5), (2, 6);
		CREATE MATERIALIZED VIEW d AS SELECT k, sum(v) AS v FROM t GROUP BY k;
		CREATE UNIQUE INDEX sums ON d (v); INSERT INTO t VALUES (1, 2)`, noBackground)
	assert.Equal(t, "1", query(t, db, "SELECT k FROM d WHERE v = 7"))
	exec(t, db, "INSERT INTO t VALUES (2, 1)")
	assert.Contains(t, fails(t, db, "23505", "SELECT * FROM d").Message, "(v)=(7)")
	exec(t, db, "DROP INDEX sums")
	assert.Equal(t, "1 2", query(t, db, "SELECT k FROM d WHERE v = 7 ORDER BY k"))
}

func TestRefreshSettings(t *testing.T) {
	db := open(t, `CREATE TABLE t (n bigint);
		CREATE DYNAMIC TABLE d WITH (refresh_guc_statement_timeout = '50ms', auto_refresh_enable = false)
			AS SELECT count(*) FROM t, generate_series(1, n);
		ALTER TABLE d SET (auto_refresh_enable = true);
		INSERT INTO t VALUES (1000000000000000)`, noBackground)
	assert.Contains(t, fails(t, db, "57014", "SELECT * FROM d").Message, "statement timeout")
	fails(t, db, "57014", "ALTER TABLE d RESET (refresh_guc_statement_timeout); REFRESH TABLE d WITH (refresh_guc_statement_timeout = 5)")
	exec(t, db, "UPDATE t SET n = 3")
	assert.Equal(t, "3", query(t, db, "SELECT * FROM d"))

	assert.Contains(t, fails(t, db, "22023", "ALTER TABLE d SET (refresh_guc_workmem = '1MB')").Hint, "refresh_guc_work_mem")
	for _, option := range []string{"refresh_guc_work_mem = 'much'", "freshness = '-1 minute'", "freshness = soon", "computing_resource = cloud", "auto_refresh_enable = 2"} {
		fails(t, db, "22023", "ALTER TABLE d SET ("+option+")")
	}
}

func TestSystemTables(t *testing.T) {
	db := open(t, summed+`CREATE VIEW plain AS SELECT a.v FROM t a JOIN t b ON a.v = b.v;
		CREATE DYNAMIC TABLE slow WITH (freshness = '90 minutes') AS SELECT * FROM plain; INSERT INTO t VALUES (2)`, noBackground)
	assert.Equal(t, "doubled|total|dynamic table plain|t|table slow|plain|view total|t|table",
		query(t, db, "SELECT * FROM system.dependencies ORDER BY 1"))
	assert.Equal(t, "doubled|00:00:00|f|7|1 slow|01:30:00|t|6|1 total|00:00:00|f|7|1",
		query(t, db, "SELECT table_name, freshness, lag > '0', version, row_count FROM system.dynamic_tables ORDER BY 1"))
	fails(t, db, "42809", "DELETE FROM system.dependencies")
	fails(t, db, "42501", "DROP TABLE system.dependencies")

	for range 600 {
		exec(t, db, "UPDATE t SET v = -v; SELECT * FROM doubled")
	}
	assert.Equal(t, "doubled|500 slow|1 total|500", query(t, db, "SELECT table_name, count(*) FROM system.refresh_history GROUP BY 1 ORDER BY 1"))
}

func TestExplainAnalyzeRunsTheStatement(t *testing.T) {
	db := open(t, summed, noBackground)
	assert.Contains(t, query(t, db, "EXPLAIN INSERT INTO t VALUES (2)"), "Insert on t")
	assert.Contains(t, query(t, db, "EXPLAIN ANALYZE INSERT INTO t VALUES (4), (8)"), "Rows: 2")
	assert.Contains(t, query(t, db, "EXPLAIN ANALYZE REFRESH TABLE total"), "Rows changed: 2")
	assert.Equal(t, "13", query(t, db, "SELECT * FROM total"))
}
