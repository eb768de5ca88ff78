package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

func TestAuditIsSilentWhenAllIsWell(t *testing.T) {
	db := open(t, sales+`DELETE FROM sales WHERE id = 1; CREATE TABLE log (v int) WITH (append_only); INSERT INTO log VALUES (1);
		CREATE DYNAMIC TABLE a AS SELECT max(v) FROM log;
		CREATE DYNAMIC TABLE b AS SELECT region FROM sales JOIN shops FOR SYSTEM_TIME AS OF PROCTIME() s ON shop = s.id;
		CREATE DYNAMIC TABLE c WITH (auto_refresh_enable = false) AS SELECT x.amount FROM sales x JOIN sales y USING (id); REFRESH TABLE c`, noBackground)
	assert.Empty(t, query(t, db, "AUDIT"))
	fails(t, db, "42P01", "AUDIT TABLE missing")
}

// A max over archive cannot read its input again, and so keeps every value if sales may lose rows.
const archive = "CREATE TABLE archive (id int, shop int, amount int) WITH (append_only);"

func TestAuditSaysWhatAppendOnlyWouldSave(t *testing.T) {
	const highest = "CREATE DYNAMIC TABLE highest AS SELECT shop, max(id) FROM (TABLE sales UNION ALL TABLE archive) s GROUP BY shop"
	db := open(t, sales+archive+highest, noBackground)
	var object, finding, advice string
	require.NoError(t, db.QueryRow(t.Context(), "AUDIT").Scan(&object, &finding, &advice))
	assert.Equal(t, "sales", object)
	assert.Contains(t, advice, "ALTER TABLE public.sales SET (append_only = true)")
	before := query(t, db, "SELECT state_bytes FROM system.dynamic_tables")
	exec(t, db, "DROP TABLE highest; ALTER TABLE sales SET (append_only = true);"+highest)
	assert.Equal(t, "t", query(t, db, "SELECT substring($1 FROM '([0-9]+) bytes')::float / ($2::int - state_bytes) BETWEEN 0.9 AND 1.1 FROM system.dynamic_tables", finding, before), finding)
	assert.Empty(t, query(t, db, "AUDIT"))
}

func TestAuditFindings(t *testing.T) {
	db := open(t, sales+`CREATE DYNAMIC TABLE wide AS SELECT sales.id, region FROM sales JOIN shops ON shop = shops.id;
		CREATE DYNAMIC TABLE matched AS SELECT sales.id, region FROM sales JOIN shops FOR SYSTEM_TIME AS OF PROCTIME() s ON shop = s.id;
		CREATE DYNAMIC TABLE paused WITH (auto_refresh_enable = false) AS SELECT sum(region) FROM shops; REFRESH TABLE paused;
		CREATE DYNAMIC TABLE churned AS SELECT sum(amount) FROM sales;
		CREATE DYNAMIC TABLE noisy AS SELECT random() FROM shops`, noBackground)
	for range 3 {
		exec(t, db, "UPDATE sales SET amount = amount + 1; SELECT * FROM churned")
	}
	exec(t, db, "SELECT * FROM matched; UPDATE shops SET region = 5 WHERE id = 3")
	for table, finding := range map[string]string{
		"wide":    "one changed row of public.shops rewrites about 700 joined rows",
		"matched": "700 of its 7000 rows",
		"paused":  "old version of public.shops, which has had 1 row inserted and 1 deleted",
		"churned": "falling back to full refresh: 3 of its last 3",
		"noisy":   "random",
	} {
		assert.Regexp(t, "^"+table+`\|[^|]*`+finding+`[^|]*\|[^|]+$`, query(t, db, "AUDIT TABLE "+table))
	}
	assert.Empty(t, query(t, db, "REFRESH OVERWRITE TABLE matched; AUDIT TABLE matched"))
	assert.Empty(t, query(t, db, "REFRESH TABLE paused; AUDIT TABLE paused"))
}

func TestAuditFindsATableThatKeepsMissingItsFreshness(t *testing.T) {
	db := open(t, `CREATE TABLE t (v int) WITH (append_only); CREATE DYNAMIC TABLE d WITH (freshness = '1 microsecond') AS SELECT sum(v) FROM t`)
	for range 3 {
		want := query(t, db, "INSERT INTO t VALUES (1); SELECT count(*) FROM t")
		eventually(t, db, want, "SELECT * FROM d")
		time.Sleep(time.Millisecond)
	}
	eventually(t, db, "3", "SELECT count(lag) FROM system.refresh_history")
	assert.Contains(t, query(t, db, "AUDIT"), "keeps missing its freshness of 1µs: 3 of its last 3")
}

func TestAuditOffersAppendOnlyOnlyForASavingThatLosesNoTotals(t *testing.T) {
	db := open(t, sales+archive+"CREATE DYNAMIC TABLE total AS SELECT sum(amount) FROM sales", noBackground)
	assert.Empty(t, query(t, db, "AUDIT"))
	exec(t, db, `CREATE DYNAMIC TABLE kept WITH (auto_refresh_enable = false) AS SELECT shop, max(id) FROM (TABLE sales UNION ALL TABLE archive) s GROUP BY shop; REFRESH TABLE kept`)
	exec(t, db, "CREATE VIEW above AS TABLE kept")
	assert.Contains(t, query(t, db, "AUDIT"), "drop dynamic table public.total, view public.above, dynamic table public.kept, run")
	assert.Contains(t, query(t, db, "AUDIT"), "that replaces the rows of dynamic table public.kept with")
	exec(t, db, `CREATE TABLE hits (at date) WITH (append_only, event_time = 'at', retention = '1 day');
		CREATE DYNAMIC TABLE counted AS SELECT count(*) FROM (SELECT 1 FROM hits UNION ALL SELECT 1 FROM above) AS united;
		INSERT INTO hits VALUES ('2000-01-01'); REFRESH TABLE counted; CHECKPOINT`)
	assert.Empty(t, query(t, db, "AUDIT"))
}

func TestATableFedByAPausedOneSharesItsLag(t *testing.T) {
	now := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	db := open(t, `CREATE TABLE t (v int) WITH (append_only);
		CREATE DYNAMIC TABLE paused WITH (auto_refresh_enable = false) AS SELECT v FROM t; REFRESH TABLE paused;
		CREATE DYNAMIC TABLE child AS SELECT v FROM paused;
		CREATE DYNAMIC TABLE grandchild AS SELECT v FROM child UNION ALL SELECT v FROM paused;
		CREATE DYNAMIC TABLE looked_up AS SELECT t.v FROM t JOIN paused FOR SYSTEM_TIME AS OF PROCTIME() p ON t.v = p.v`,
		noBackground, engine.WithClock(func() time.Time { return now }))
	const lagging = "SELECT table_name, lag FROM system.dynamic_tables WHERE lag > '0' ORDER BY 1"
	now = now.Add(time.Hour)
	assert.Empty(t, query(t, db, lagging))

	exec(t, db, "REFRESH TABLE paused; INSERT INTO t VALUES (1)")
	now = now.Add(time.Minute)
	assert.Equal(t, "child|00:01:00 grandchild|00:01:00 paused|00:01:00", query(t, db, lagging))
	stats, err := db.Stats()
	require.NoError(t, err)
	assert.Equal(t, []string{"paused"}, stats.DynamicTables[2].WaitsFor)
	assert.Regexp(t, `^grandchild\|is stale, because it is fed by public.paused,[^|]*\|run REFRESH TABLE public.paused,`, query(t, db, "AUDIT TABLE grandchild"))

	exec(t, db, "REFRESH TABLE paused")
	assert.Empty(t, query(t, db, lagging))
	assert.Empty(t, query(t, db, "AUDIT TABLE grandchild"))
}
