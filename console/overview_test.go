package console_test

import (
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/console"
	"github.com/deltaloom/deltaloom/dialect/mysql"
	"github.com/deltaloom/deltaloom/engine"
)

type table struct {
	ID, Name, Kind, Health, Error string
	Inputs                        []string
	Rows                          int
}

func (f fixture) tables() []table {
	var overview struct{ Tables []table }
	f.get("/api/overview", &overview)
	return overview.Tables
}

func TestOverviewTellsHealth(t *testing.T) {
	f := open(t, console.Config{}, `
		CREATE TABLE t (a int);
		INSERT INTO t VALUES (1);
		CREATE DYNAMIC TABLE on_read AS SELECT a FROM t;
		CREATE DYNAMIC TABLE in_time WITH (freshness = '1 hour') AS SELECT a FROM t;
		CREATE DYNAMIC TABLE late WITH (freshness = '1 microsecond') AS SELECT held(a) AS a FROM t;
		CREATE DYNAMIC TABLE stopped WITH (auto_refresh_enable = false) AS SELECT a FROM t;
		CREATE DYNAMIC TABLE broken AS SELECT 1 / a FROM t;
		CREATE VIEW v AS SELECT * FROM late JOIN t USING (a), system.tables;
		INSERT INTO t VALUES (0);`)
	const dynamic = "dynamic table"
	base := []string{"public.t"}
	assert.Equal(t, []table{
		{"public.t", "t", "table", "", "", []string{}, 2},
		{"public.on_read", "on_read", dynamic, "fresh", "", base, 2},
		{"public.in_time", "in_time", dynamic, "fresh", "", base, 1},
		{"public.late", "late", dynamic, "lagging", "", base, 1},
		{"public.stopped", "stopped", dynamic, "paused", "", base, 0},
		{"public.broken", "broken", dynamic, "failing", "cannot refresh dynamic table public.broken: division by zero", base, 1},
		{"public.v", "v", "view", "", "", []string{"public.late", "public.t"}, 0},
	}, f.tables())
}

func TestATableThatIsNotBuiltIsNotFresh(t *testing.T) {
	f := open(t, console.Config{}, "CREATE DYNAMIC TABLE d AS SELECT 1", engine.WithRefreshSuspended())
	assert.Equal(t, "lagging", f.tables()[0].Health)
}

func TestHealthFollowsAPausedInputAtOnce(t *testing.T) {
	f := open(t, console.Config{}, `CREATE TABLE t (a int);
		CREATE DYNAMIC TABLE first AS TABLE t; CREATE DYNAMIC TABLE second AS TABLE first;
		CREATE DYNAMIC TABLE third WITH (freshness = '1 hour') AS TABLE second`)
	for _, step := range []struct {
		sql  string
		want []string
	}{
		{"ALTER TABLE first SET (auto_refresh_enable = false)", []string{"paused", "fresh", "fresh"}},
		{"INSERT INTO t VALUES (1)", []string{"paused", "stale", "stale"}},
		{"REFRESH TABLE first", []string{"paused", "fresh", "fresh"}},
		{"INSERT INTO t VALUES (2); ALTER TABLE first RESET (auto_refresh_enable)", []string{"fresh", "fresh", "fresh"}},
	} {
		f.exec(step.sql)
		tables := f.tables()
		assert.Equal(t, step.want, []string{tables[1].Health, tables[2].Health, tables[3].Health}, step.sql)
	}
}

func TestATableThatNothingCatchesUpIsNotFresh(t *testing.T) {
	var skipped atomic.Int64
	clock := engine.WithClock(func() time.Time { return time.Now().Add(time.Duration(skipped.Load())) })
	f := open(t, console.Config{}, "CREATE TABLE t (a int); CREATE DYNAMIC TABLE d AS SELECT held(a) FROM t", clock)
	f.tables()
	f.exec("INSERT INTO t VALUES (0)")
	assert.Eventually(t, func() bool {
		skipped.Add(int64(time.Minute))
		return f.tables()[1].Health == "lagging"
	}, time.Minute, time.Millisecond)
}

func TestWatchingAnIdleDatabaseRunsNoSQL(t *testing.T) {
	f := open(t, console.Config{}, "CREATE TABLE t (a int); CREATE DYNAMIC TABLE d AS SELECT 1 / a FROM t; INSERT INTO t VALUES (0)")
	f.tables()
	before, err := f.db.Stats()
	require.NoError(t, err)
	for range 100 {
		f.tables()
	}
	after, err := f.db.Stats()
	require.NoError(t, err)
	assert.Equal(t, before.Calls, after.Calls)
}

func (f fixture) rowsOf(id, sort string) [][]any {
	var a answer
	f.get("/api/rows?"+url.Values{"id": {id}, "sort": {sort}}.Encode(), &a)
	return a.Rows
}

func TestNamesThatLookAlikeStayApart(t *testing.T) {
	f := open(t, console.Config{}, `
		CREATE SCHEMA a;
		CREATE TABLE "a.b" (x int);
		CREATE TABLE a.b (y text);
		INSERT INTO "a.b" VALUES (1), (2);
		INSERT INTO a.b VALUES ('one')`)
	assert.Equal(t, []table{{`public."a.b"`, `"a.b"`, "table", "", "", []string{}, 2}, {"a.b", "a.b", "table", "", "", []string{}, 1}}, f.tables())
	assert.Equal(t, [][]any{{"2"}, {"1"}}, f.rowsOf(`public."a.b"`, "-1"))
	assert.Equal(t, [][]any{{"one"}}, f.rowsOf("a.b", ""))
	assert.Equal(t, 404, f.send(request("GET", "/api/rows?id=a.b+AS+c", "")).Code)
	assert.Equal(t, 400, f.send(request("GET", "/api/rows?id=a.b&sort=y", "")).Code)
}

func TestMySQLDialect(t *testing.T) {
	f := open(t, console.Config{}, "CREATE TABLE `a``b` (x int); INSERT INTO `a``b` VALUES (3); CREATE DYNAMIC TABLE d AS SELECT sum(x) AS total FROM `a``b`", mysql.Dialect())
	tables := f.tables()
	require.Len(t, tables, 2)
	assert.Equal(t, []string{tables[0].ID}, tables[1].Inputs)
	for _, table := range tables {
		assert.Equal(t, [][]any{{"3"}}, f.rowsOf(table.ID, "1"))
	}
	var details struct {
		Plan    []string
		History []any
	}
	f.get("/api/table?id="+url.QueryEscape(tables[1].ID), &details)
	assert.Contains(t, details.Plan, "Refresh d (incremental)")
	assert.Len(t, details.History, 1)
	var audit answer
	f.get("/api/audit?id="+url.QueryEscape(tables[1].ID), &audit)
	assert.Equal(t, "finding", audit.Columns[1].Name)

	session := f.db.Session(engine.PostgresDialect())
	defer func() { assert.NoError(t, session.Close()) }()
	_, err := session.Exec(t.Context(), `CREATE TABLE "D" AS SELECT 7`)
	require.NoError(t, err)
	assert.Equal(t, [][]any{{"7"}}, f.rowsOf(f.tables()[2].ID, ""))
	assert.Equal(t, [][]any{{"3"}}, f.query("SELECT x FROM `a``b`").Rows)
}
