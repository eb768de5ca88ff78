package engine_test

import (
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

const expiring = `CREATE TABLE events (id int PRIMARY KEY, at timestamptz, v int) WITH (append_only, event_time = at, retention = '2 days');
	CREATE DYNAMIC TABLE totals AS SELECT count(*) AS n, min(v), count(DISTINCT v) AS kinds FROM events;`

func TestRetentionDropsRowsAndKeepsTotals(t *testing.T) {
	var clock testClock
	fs := vfs.NewCrashableMem()
	reopen := func() *engine.DB {
		return openAt(t, "db", clock.option(), tuning.With(tuning.Knobs{FS: fs, NoBackground: true, ChunkRows: 4}))
	}
	db := reopen()
	exec(t, db, expiring+`CREATE DYNAMIC TABLE paused WITH (auto_refresh_enable = false) AS SELECT id, count(*) FROM events GROUP BY id;
		INSERT INTO events SELECT i, now() - i * interval '1 day', -i FROM generate_series(0, 9) i; INSERT INTO events VALUES (10, NULL, 0); CHECKPOINT`)
	const left = "SELECT string_agg(id::text, ',' ORDER BY id), (SELECT concat_ws('/', n, min, kinds) FROM totals) FROM events"
	assert.Equal(t, "0,1,2,3,4,5,6,7,8,9,10|11/-9/10", query(t, db, left), "a table that is not built keeps every row")
	assert.Contains(t, query(t, db, "AUDIT TABLE paused"), "forgets nothing")

	exec(t, db, "REFRESH TABLE paused; INSERT INTO events VALUES (11, '2000-01-01', 0); CHECKPOINT")
	assert.Equal(t, "0,1,2,10,11|12/-9/10", query(t, db, left), "the paused table has not counted row 11")
	version := exec(t, db, "INSERT INTO events VALUES (9, now(), -9)").Version
	fs = fs.CrashClone(vfs.CrashCloneCfg{})
	db = reopen()
	assert.Equal(t, "9|1", query(t, db, "SELECT id, _weight FROM changes('events', $1)", version-1))
	assert.Equal(t, "2", query(t, db, "REFRESH TABLE paused; SELECT count FROM paused WHERE id = 9"), "a forgotten key can come again")
	clock.advance(time.Hour)
	require.NoError(t, db.Close())
	db = reopen()
	assert.Equal(t, "0,1,9,10|13/-9/10", query(t, db, left))

	exec(t, db, "INSERT INTO events SELECT i, '2000-01-01', 0 FROM generate_series(100, 3099) i; DROP TABLE paused; ALTER TABLE events RESET (retention)")
	assert.Equal(t, "3013", query(t, db, "SELECT n FROM totals"), "auto mode does not rebuild")
	for _, sql := range []string{
		"VERIFY TABLE totals", "REFRESH OVERWRITE TABLE totals", "REFRESH TABLE totals WITH (refresh_mode = full)",
		"ALTER TABLE totals SET (auto_refresh_mode = full)", "ALTER DYNAMIC TABLE totals AS SELECT count(*) FROM events",
	} {
		assert.Contains(t, fails(t, db, "55000", sql).Message, "table public.events")
	}
	assert.Equal(t, "3004", query(t, db, "REFRESH OVERWRITE TABLE totals WITH (force = true); SELECT n FROM totals"))
	assert.Equal(t, "3099", query(t, db, "CREATE OR REPLACE DYNAMIC TABLE totals WITH (force) AS SELECT max(id) FROM events; TABLE totals"))
}

func TestRetentionRefusesWhatNeedsOldRows(t *testing.T) {
	db := open(t, expiring+`CREATE TABLE names (v int PRIMARY KEY, name text);
		CREATE TABLE days (day date, v int) WITH (append_only, event_time = day);
		CREATE DYNAMIC TABLE joined AS SELECT name FROM days JOIN names USING (v)`, noBackground)
	for sql, reason := range map[string]string{
		"CREATE DYNAMIC TABLE d AS SELECT name FROM events JOIN names USING (v)":          "a join",
		"CREATE DYNAMIC TABLE d WITH (auto_refresh_mode = full) AS SELECT id FROM events": "reruns",
		"CREATE DYNAMIC TABLE d AS SELECT random() FROM events":                           "random",
		"ALTER TABLE days SET (retention = '1 day')":                                      "joined",
	} {
		assert.Contains(t, fails(t, db, "0A000", sql).Message, reason)
	}
	for _, sql := range []string{
		"CREATE TABLE u (at date) WITH (retention = '1 day', event_time = at)", "CREATE TABLE u (at date) WITH (retention = '1 day', append_only)",
		"ALTER TABLE events RESET (event_time)", "ALTER TABLE events DROP COLUMN at",
		"DROP TABLE totals; CALL set_table_property('events', 'mutate_type', 'none')",
	} {
		fails(t, db, "42P16", sql)
	}
	fails(t, db, "22023", "ALTER TABLE events SET (retention = '0')")
}

func TestPlansThatKeepWhatTheyNeedOutliveTheRows(t *testing.T) {
	var clock testClock
	db := open(t, `CREATE TABLE events (day date, k int) WITH (append_only, event_time = day, retention = '1 day');
		CREATE TABLE names (k int PRIMARY KEY, name text); INSERT INTO names VALUES (1, 'a'), (2, 'b');
		CREATE DYNAMIC TABLE matched AS SELECT name, count(*) FROM events JOIN names FOR SYSTEM_TIME AS OF PROCTIME() USING (k) GROUP BY 1;
		CREATE DYNAMIC TABLE grouped AS SELECT name, n FROM (SELECT k, count(*) AS n FROM events GROUP BY k) JOIN names USING (k);
		CREATE DYNAMIC TABLE top AS SELECT day FROM events ORDER BY day LIMIT 2;
		CREATE DYNAMIC TABLE ranked AS SELECT k, row_number() OVER (ORDER BY day) AS n FROM events;
		INSERT INTO events VALUES ('2030-01-07', 1), ('2030-01-08', 1), ('2030-01-09', 2); CHECKPOINT`, clock.option(), noBackground)
	assert.Equal(t, "2030-01-09", query(t, db, "SELECT day FROM events"))
	exec(t, db, "UPDATE names SET name = upper(name); INSERT INTO events VALUES ('2030-01-01', 1)")
	assert.Equal(t, "A|1 a|2 b|1", query(t, db, "SELECT * FROM matched ORDER BY 1"))
	assert.Equal(t, "A|3 B|1", query(t, db, "SELECT * FROM grouped ORDER BY 1"))
	assert.Equal(t, "2030-01-01 2030-01-07", query(t, db, "SELECT * FROM top ORDER BY 1"))
	assert.Equal(t, "1|1 1|2 1|3 2|4", query(t, db, "SELECT * FROM ranked ORDER BY n"))
	assert.Equal(t, "2", query(t, db, "SELECT count(*) FROM events"))
}

func TestTheBackgroundForgets(t *testing.T) {
	t.Parallel()
	db := open(t, expiring+"INSERT INTO events VALUES (1, '2000-01-01', 1), (2, now(), 1)")
	eventually(t, db, "2|2", "SELECT id, n FROM events, totals")
}
