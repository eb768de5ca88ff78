package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/dialect/mysql"
	"github.com/deltaloom/deltaloom/engine"
)

func spellChanges(changes []engine.SchemaChange) string {
	var texts []string
	for _, change := range changes {
		texts = append(texts, change.String()+map[bool]string{true: "!"}[change.LosesData])
	}
	return strings.Join(texts, ", ")
}

func currentVersion(t *testing.T, db *engine.DB) uint64 { return exec(t, db, "SELECT 1").Version }

// migrate applies a schema, and requires that a dry run foretells that and a second call does nothing.
func migrate(t *testing.T, db *engine.DB, schema string, allowed ...string) string {
	t.Helper()
	before := currentVersion(t, db)
	foretold, err := db.Migrate(t.Context(), schema, engine.MigrateOptions{DryRun: true, AllowDataLoss: allowed})
	require.NoError(t, err)
	require.Equal(t, before, currentVersion(t, db))
	changes, err := db.Migrate(t.Context(), schema, engine.MigrateOptions{AllowDataLoss: allowed})
	require.NoError(t, err)
	require.Equal(t, foretold, changes)
	after := currentVersion(t, db)
	require.LessOrEqual(t, after, before+1)
	again, err := db.Migrate(t.Context(), schema, engine.MigrateOptions{})
	require.NoError(t, err)
	require.Empty(t, again)
	require.Equal(t, after, currentVersion(t, db))
	return spellChanges(changes)
}

func TestAnUnchangedSchemaTouchesNothing(t *testing.T) {
	const schema = `CREATE SCHEMA app;
		CREATE TABLE app.t (id serial PRIMARY KEY, k text UNIQUE DEFAULT 'x' || 'y', v numeric(5,1) NOT NULL CHECK (v > 0.5),
			at timestamptz DEFAULT now(), CONSTRAINT named CHECK (k <> '')) WITH (append_only, event_time = at);
		CREATE INDEX ON app.t (v, v);
		CREATE VIEW w (n) AS SELECT id, k FROM app.t WHERE at > now() - interval '1 day';
		CREATE DYNAMIC TABLE d WITH (freshness = '1 minute', refresh_guc_work_mem = '1MB') AS
			WITH a AS (SELECT * FROM w) SELECT k, count(*) FROM a WHERE n IN (SELECT id FROM app.t) GROUP BY k;
		CREATE UNIQUE INDEX by_k ON d (k);
		CREATE MATERIALIZED VIEW m AS SELECT random() FROM d`
	dir := t.TempDir()
	db := openAt(t, dir, noBackground)
	assert.Equal(t, "create schema app, create table app.t, create index t_v_v_idx, create view w, create dynamic table d, create index by_k, create dynamic table m",
		migrate(t, db, schema))
	require.NoError(t, second(db.Subscribe(t.Context(), "d", engine.SubscribeOptions{})))
	require.NoError(t, second(db.Subscribe(t.Context(), "app.t", engine.SubscribeOptions{})))
	require.NoError(t, db.Close())

	db = openAt(t, dir, noBackground)
	const refreshes = "SELECT count(*) FROM system.refresh_history"
	version, count := currentVersion(t, db), query(t, db, refreshes)
	respelled := strings.NewReplacer("SELECT", "select /* all */\n", "'1 minute'", "60").Replace(schema)
	assert.Empty(t, migrate(t, db, respelled))
	assert.Equal(t, []any{version, count}, []any{currentVersion(t, db), query(t, db, refreshes)})

	// Objects that were made without Migrate are adopted as they are.
	assert.Empty(t, migrate(t, open(t, schema), schema))
	assert.Equal(t, "create table t, create index t_k, create view w", migrate(t, open(t, "", mysql.Dialect()),
		"CREATE TABLE `t` (id int AUTO_INCREMENT PRIMARY KEY, k varchar(9), KEY k (k)); CREATE VIEW w AS SELECT ifnull(`k`, \"\") AS k FROM t"))
}

func TestMigrations(t *testing.T) {
	const table, totals = "CREATE TABLE t (k int, v int);", "CREATE DYNAMIC TABLE d AS SELECT k, sum(v) AS n FROM t GROUP BY k;"
	const retained = "CREATE TABLE t (k int, v int, at date DEFAULT '2000-01-01') WITH (append_only, event_time = at, retention = '%s');"
	const joined = "CREATE DYNAMIC TABLE j AS SELECT t.k, u.v%s FROM t JOIN t FOR SYSTEM_TIME AS OF PROCTIME() u ON t.k = u.k AND u.v = 2;"
	for _, c := range []struct{ from, to, changes, check, want string }{
		{table, "CREATE TABLE t (k int DEFAULT 5 NOT NULL, v int, w text NOT NULL DEFAULT 'new', PRIMARY KEY (v), CHECK (k > 0))",
			"set default t.k, set not null t.k, set not null t.v, add column t.w, add constraint t_pkey, add constraint t_k_check",
			"INSERT INTO t (v) VALUES (1), (3) ON CONFLICT (v) DO NOTHING; SELECT * FROM t ORDER BY v", "1|1|new 1|2|new 5|3|new"},
		{"CREATE TABLE t (k int NOT NULL DEFAULT 5 CHECK (k < 9), v int PRIMARY KEY CHECK (v < 9))", "CREATE TABLE t (v int CHECK (v < 10), k int CHECK (k < 9))",
			"drop constraint t_pkey, drop constraint t_v_check, drop not null t.v, drop default t.k, drop not null t.k, add constraint t_v_check",
			"INSERT INTO t (v) VALUES (9), (9) RETURNING *", "NULL|9 NULL|9"},
		{table, "CREATE TABLE t (id serial, k int, v int)", "add column t.id", "SELECT * FROM t ORDER BY id", "1|1|1 1|2|2"},
		{fmt.Sprintf(retained, "9 days") + totals, "CREATE TABLE t (k int, v int, at date DEFAULT '2000-01-01') WITH (append_only);" + totals, "set options t", "TABLE d", "1|3"},
		{table + totals + "CREATE DYNAMIC TABLE e AS SELECT n FROM d",
			table + "CREATE DYNAMIC TABLE d AS SELECT max(v), sum(v) AS n FROM t; CREATE DYNAMIC TABLE e AS SELECT n FROM d",
			"replace dynamic table d", "SELECT * FROM d, e", "2|3|3"},
		{table + totals, table + strings.Replace(totals, "sum(v)", "count(*)", 1), "replace dynamic table d", "TABLE d", "1|2"},
		{table + totals, table + strings.Replace(totals, " AS ", " WITH (freshness = '1 hour') AS ", 1), "set options d",
			"SELECT freshness FROM system.dynamic_tables", "01:00:00"},
		{table + strings.Replace(totals, " AS ", " WITH (auto_refresh_enable = false) AS ", 1), table + totals, "set options d", "TABLE d", "1|3"},
		{table + "CREATE VIEW w AS TABLE t; CREATE DYNAMIC TABLE d AS SELECT max(v) FROM w",
			"CREATE TABLE t (k int, v int, x int DEFAULT 7); CREATE VIEW w AS TABLE t; CREATE DYNAMIC TABLE d AS SELECT max(v) FROM w",
			"add column t.x, replace view w", "SELECT max(x), max(max) FROM w, d", "7|2"},
		{table + "CREATE VIEW w AS TABLE t; CREATE DYNAMIC TABLE d AS SELECT max(v) FROM w",
			table + "CREATE VIEW w AS SELECT v * 1.5 AS v FROM t; CREATE DYNAMIC TABLE d AS SELECT max(v) FROM w",
			"drop dynamic table d, drop view w, create view w, create dynamic table d", "TABLE d", "3.0"},
		{table + strings.Replace(totals, "DYNAMIC TABLE", "VIEW", 1), table + totals, "drop view d, create dynamic table d", "TABLE d", "1|3"},
		{table + totals, "CREATE TABLE t (k int, v int) WITH (append_only);" + totals, "drop dynamic table d, set options t, create dynamic table d",
			"SELECT append_only, n FROM system.tables, d WHERE table_name = 't'", "t|3"},
		{table + "CREATE INDEX i ON t (k); CREATE INDEX ON t (v)", table + "CREATE UNIQUE INDEX i ON t (v)", "drop index i, drop index t_v_idx, create index i",
			"INSERT INTO t VALUES (1, 1), (1, 3) ON CONFLICT (v) DO NOTHING RETURNING v", "3"},
		{table + totals + "CREATE VIEW w AS TABLE d", table + "CREATE VIEW w AS SELECT k, sum(v) AS n FROM t GROUP BY k", "replace view w, drop dynamic table d", "TABLE w", "1|3"},

		{table + totals + "CREATE VIEW w AS TABLE t", "CREATE TABLE t (k int); CREATE DYNAMIC TABLE d AS SELECT k, count(*) AS n FROM t GROUP BY k; CREATE VIEW w AS TABLE t",
			"replace dynamic table d, drop view w, drop column t.v!, create view w", "SELECT * FROM w, d", "1|1|2 1|1|2"},
		{table + totals, "", "drop dynamic table d, drop table t!", "SELECT count(*) FROM system.tables", "0"},
		{table, "CREATE VIEW t AS SELECT 9", "drop table t!, create view t", "TABLE t", "9"},
		{fmt.Sprintf(retained, "9 days"), fmt.Sprintf(retained, "10 days"), "set options t", "SELECT count(*) FROM t", "0"},
		{fmt.Sprintf(retained, "9 days"), fmt.Sprintf(retained, "8 days"), "set options t!", "SELECT count(*) FROM t", "0"},
		{fmt.Sprintf(retained, "9 days") + totals, fmt.Sprintf(retained, "9 days") + strings.Replace(totals, "sum(v)", "count(*)", 1), "replace dynamic table d!", "TABLE d", ""},
		{table + fmt.Sprintf(joined, ""), table + fmt.Sprintf(joined, " + 1"), "replace dynamic table j!", "TABLE j", "1|3 1|3"},
	} {
		t.Run(c.changes, func(t *testing.T) {
			db := open(t, "", noBackground)
			migrate(t, db, c.from)
			version := exec(t, db, "INSERT INTO t (k, v) VALUES (1, 1), (1, 2); CHECKPOINT; SELECT 1").Version
			var allowed []string
			if strings.Contains(c.changes, "!") {
				changes, err := db.Migrate(t.Context(), c.to, engine.MigrateOptions{AllowDataLoss: []string{"something else"}})
				require.ErrorIs(t, err, engine.ErrDataLoss)
				require.Equal(t, version, currentVersion(t, db))
				for _, change := range changes {
					allowed = append(allowed, change.Object)
				}
			}
			assert.Equal(t, c.changes, migrate(t, db, c.to, allowed...))
			assert.Equal(t, c.want, query(t, db, c.check))
		})
	}
}

func TestAFailedMigrationChangesNothing(t *testing.T) {
	const table, view = "CREATE TABLE t (k int, v int);", "CREATE VIEW w AS SELECT v FROM t;"
	db := open(t, "", noBackground)
	migrate(t, db, table+view)
	version := exec(t, db, "INSERT INTO t VALUES (1, 0), (1, 2); CREATE VIEW theirs AS TABLE w; CREATE TABLE kept (v int); CREATE INDEX ON t (k)").Version
	for schema, cause := range map[string]string{
		"CREATE TABLE t (k int PRIMARY KEY, v int);" + view:               "add constraint t_pkey: ",
		"CREATE TABLE t (k int, v int, x int NOT NULL);" + view:           "add column t.x: ",
		"CREATE TABLE t (k date, v int);" + view:                          "cannot be cast automatically",
		"CREATE TABLE t (k serial, v int);" + view:                        "generates its values",
		table + view + "CREATE DYNAMIC TABLE d AS SELECT 1 / v FROM t":    "division by zero",
		table + view + "\nINSERT INTO t VALUES (1, 1)":                    "line 3, column 1: a schema can only create",
		table + view + "CREATE TABLE u AS SELECT 1":                       "a schema can only create",
		table + view + table:                                              "twice",
		table + view + "CREATE INDEX i ON t (k); CREATE INDEX i ON t (v)": "twice",
		view + table: "used before",
		view:         "no longer declares",
		table:        "would drop view public.theirs",
		table + "CREATE VIEW w AS SELECT k FROM t": "would drop view public.theirs",
	} {
		_, err := db.Migrate(t.Context(), "CREATE TABLE first (v int);\n"+schema, engine.MigrateOptions{AllowDataLoss: []string{"t"}})
		assert.ErrorContains(t, err, cause)
		require.Equal(t, version, currentVersion(t, db))
	}
	assert.Empty(t, migrate(t, db, table+view), "what no schema declared is left alone")
	exec(t, db, "DROP VIEW theirs")
	requireCode(t, "42703", second(db.Migrate(t.Context(), "CREATE TABLE t (k int);"+view, engine.MigrateOptions{AllowDataLoss: []string{"t.v"}})))
}

func TestOthersReadAndWriteWhileAMigrationBuilds(t *testing.T) {
	t.Run("a view", func(t *testing.T) { testWritingDuringMigration(t, "") })
	t.Run("and its table", func(t *testing.T) { testWritingDuringMigration(t, ", added int") })
}

func testWritingDuringMigration(t *testing.T, newColumn string) {
	building, resume := make(chan struct{}, 1), make(chan struct{})
	db := open(t, "", engine.WithFunction("slowly", func(v int) int {
		select {
		case building <- struct{}{}:
		default:
		}
		select {
		case <-resume:
		case <-time.After(time.Minute):
		}
		return 10 * v
	}))
	const schema = "CREATE TABLE t (k int, v int%s); CREATE DYNAMIC TABLE d AS SELECT k, sum(%s(v))::bigint AS v FROM t GROUP BY k"
	migrate(t, db, fmt.Sprintf(schema, "", "abs"))
	exec(t, db, "INSERT INTO t VALUES (1, 1)")
	s := subscribe(t, db, "d", engine.SubscribeOptions{})
	done := make(chan error)
	go func() {
		done <- second(db.Migrate(t.Context(), fmt.Sprintf(schema, newColumn, "slowly"), engine.MigrateOptions{}))
	}()
	<-building
	exec(t, db, "SET statement_timeout = '20s'; INSERT INTO t VALUES (1, 2)")
	assert.Equal(t, "1|3", query(t, db, "TABLE d"))
	close(resume)
	require.NoError(t, <-done)
	assert.Equal(t, "1|30", query(t, db, "TABLE d"))
	assert.Equal(t, []string{"-1(1,1) +1(1,3)", "-1(1,3) +1(1,30)"}, []string{nextText(t, s), nextText(t, s)})
}
