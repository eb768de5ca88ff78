package engine_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

// gate holds up the next build of a table at its first report.
type gate struct {
	table           atomic.Value
	reached, opened chan struct{}
}

func newGate() *gate { return &gate{reached: make(chan struct{}), opened: make(chan struct{})} }

func (g *gate) option() engine.Option {
	return engine.WithProgress(func(p engine.Progress) {
		if g.table.CompareAndSwap(p.Name, "") {
			g.reached <- struct{}{}
			<-g.opened
		}
	})
}

// during runs a statement, and calls meanwhile in the middle of its build of a table.
func (g *gate) during(ctx context.Context, db *engine.DB, table, sql string, meanwhile func()) error {
	g.table.Store(table)
	done := make(chan error, 1)
	go func() { done <- second(db.Exec(ctx, sql)) }()
	select {
	case <-g.reached:
	case err := <-done:
		return fmt.Errorf("nothing was built: %w", err)
	}
	func() {
		defer func() { g.opened <- struct{}{} }()
		meanwhile()
	}()
	return <-done
}

func TestBuildsBlockNeitherWritersNorReaders(t *testing.T) {
	g := newGate()
	db := openAt(t, t.TempDir(), noBackground, g.option())
	exec(t, db, sales+`CREATE DYNAMIC TABLE totals AS SELECT shop, sum(amount) AS total FROM sales GROUP BY shop;
		CREATE DYNAMIC TABLE overall AS SELECT sum(total) FROM totals`)
	sum := 21000
	for _, step := range []struct{ table, sql string }{
		{"regions", "CREATE DYNAMIC TABLE regions AS SELECT region, sum(amount) AS total FROM sales JOIN shops ON shop = shops.id GROUP BY 1"},
		{"totals", "REFRESH OVERWRITE TABLE totals"},
		{"totals", "ALTER DYNAMIC TABLE totals AS SELECT count(*) AS n, sum(amount) AS total FROM sales GROUP BY id % 3"},
		{"totals", "CREATE OR REPLACE DYNAMIC TABLE totals AS SELECT id, amount::bigint AS total FROM sales"},
	} {
		require.NoError(t, g.during(t.Context(), db, step.table, step.sql, func() {
			sum += 5
			assert.Equal(t, fmt.Sprint(sum), query(t, db, "INSERT INTO sales VALUES (0, 3, 5); SELECT * FROM overall"))
		}), step.sql)
		assert.Equal(t, fmt.Sprintf("%d|%[1]d", sum), query(t, db, "SELECT sum(total), (TABLE overall) FROM regions"), step.sql)
	}
	assert.Equal(t, "1", query(t, db, "SELECT count(*) FROM system.refresh_history WHERE table_name = 'regions' AND refresh_mode = 'full'"))
	// The index that the join borrows has the rows that were written during the build.
	assert.Equal(t, "2120", query(t, db, "UPDATE shops SET region = 7 WHERE id = 3; SELECT total FROM regions WHERE region = 7"))
}

func TestABuildStartsAgainIfTheSchemaChanges(t *testing.T) {
	g := newGate()
	db := open(t, sales, noBackground, g.option())
	require.NoError(t, g.during(t.Context(), db, "n", "CREATE DYNAMIC TABLE n AS SELECT count(*) FROM sales", func() {
		exec(t, db, "CREATE TABLE other (v int); DELETE FROM sales WHERE id > 5")
	}))
	assert.Equal(t, "5|0", query(t, db, "SELECT *, (SELECT count(*) FROM other) FROM n"))
	requireCode(t, "42P01", g.during(t.Context(), db, "m", "CREATE DYNAMIC TABLE m AS SELECT v FROM other", func() { exec(t, db, "DROP TABLE other") }))
}

func TestBuildsReportProgressAndCanBeCancelled(t *testing.T) {
	var reports []engine.Progress
	db := open(t, sales, noBackground, engine.WithProgress(func(p engine.Progress) {
		if reports = append(reports, p); len(reports) == 1 {
			time.Sleep(110 * time.Millisecond) // the next report is then due
		}
	}))
	exec(t, db, "CREATE DYNAMIC TABLE n AS SELECT sum(amount) FROM sales")
	require.GreaterOrEqual(t, len(reports), 3)
	assert.Equal(t, engine.Progress{Operation: "build", Name: "n", Total: 7000}, reports[0])
	assert.Positive(t, reports[1].Done)
	assert.Equal(t, engine.Progress{Operation: "build", Name: "n", Rows: 7000, Done: 7000, Total: 7000, Finished: true}, reports[len(reports)-1])

	g := newGate()
	db = open(t, sales+"CREATE DYNAMIC TABLE n AS SELECT count(*) FROM sales", noBackground, g.option())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	requireCode(t, "57014", g.during(ctx, db, "n", "ALTER DYNAMIC TABLE n AS SELECT sum(amount) FROM sales", cancel))
	assert.Equal(t, "7000|NULL", query(t, db, "SELECT count, last_error FROM n, system.dynamic_tables"))
	assert.Equal(t, "canceled", lastRefresh(t, db, "n", "status"))
}

func TestANewDefinitionKeepsWhatDependantsUse(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir, noBackground)
	exec(t, db, sales+`CREATE DYNAMIC TABLE totals AS SELECT shop, count(*) AS n, sum(amount) AS total FROM sales GROUP BY shop;
		CREATE DYNAMIC TABLE copy AS SELECT shop, total FROM totals;
		CREATE DYNAMIC TABLE later WITH (auto_refresh_enable = false) AS SELECT sum(total) FROM totals JOIN shops ON id = shop; REFRESH TABLE later;
		CREATE VIEW plain AS SELECT max(shop) FROM totals; CREATE INDEX by_n ON totals (n)`)
	const changed = "ALTER DYNAMIC TABLE totals AS SELECT max(id) AS last, sum(amount) AS total, 'many' AS n, shop FROM sales WHERE shop < 9 GROUP BY shop"
	assert.Contains(t, fails(t, db, "2BP01", changed).Message, "by_n")
	exec(t, db, "DROP INDEX by_n;"+changed)
	assert.Equal(t, "7000|2100|many|0|8|9", query(t, db, "SELECT *, (TABLE plain), (SELECT count(*) FROM copy) FROM totals WHERE shop = 0"))
	assert.Equal(t, "incremental|1", lastRefresh(t, db, "copy", "refresh_mode, rows_changed"))
	assert.Equal(t, "21000", query(t, db, "SELECT * FROM later"))
	assert.Contains(t, fails(t, db, "2BP01", "ALTER DYNAMIC TABLE totals AS SELECT 1::bigint AS total").Message, "drop column shop")
	assert.Contains(t, fails(t, db, "2BP01", "ALTER DYNAMIC TABLE totals AS SELECT 1 AS shop, 1.5 AS total").Message, "type of column total")

	require.NoError(t, db.Close())
	db = openAt(t, dir, noBackground)
	exec(t, db, `DELETE FROM sales WHERE shop = 8; REFRESH TABLE later; CREATE DYNAMIC TABLE newer AS SELECT min(last), max(n) FROM totals;
		ALTER TABLE totals SET (auto_refresh_mode = full); DELETE FROM sales WHERE id = 6991`)
	assert.Equal(t, "16800|8|6981|many", query(t, db, "SELECT (TABLE later), (SELECT count(*) FROM copy), * FROM newer"))
	assert.Equal(t, "totals|8|0|0", query(t, db, "VERIFY TABLE totals"))

	// The old key, shop, no longer tells the rows apart.
	exec(t, db, `CREATE OR REPLACE DYNAMIC TABLE totals AS SELECT shop, amount::bigint AS total, id AS last, 'few' AS n FROM sales WHERE id < 30;
		DELETE FROM sales WHERE id = 11`)
	assert.Equal(t, "0 1", query(t, db, "SELECT total FROM copy WHERE shop = 1 ORDER BY 1"))
}

func TestSwappingATableForAViewIsAtomic(t *testing.T) {
	db := open(t, `CREATE TABLE t AS SELECT 2 AS v; CREATE DYNAMIC TABLE d AS SELECT sum(v) FROM t;
		CREATE DYNAMIC TABLE successor AS SELECT 10 * sum(v) FROM t`, noBackground)
	s := newSession(t, db)
	for _, sql := range []string{"BEGIN", "DROP TABLE d", "CREATE VIEW d AS SELECT * FROM successor"} {
		exec(t, s, sql)
		assert.Equal(t, "2", query(t, db, "SELECT * FROM d"))
	}
	exec(t, s, "END")
	assert.Equal(t, "20", query(t, db, "SELECT * FROM d"))
}

func TestDefinitionsFollowRenames(t *testing.T) {
	db := open(t, sales+`CREATE DYNAMIC TABLE a AS SELECT shop, sum(public.sales.amount) FROM public.sales GROUP BY shop;
		CREATE DYNAMIC TABLE b AS WITH sales AS (SELECT id FROM sales WHERE id < 4) SELECT * FROM sales NATURAL JOIN (TABLE shops) s;
		CREATE DYNAMIC TABLE c AS SELECT region, count(*) FROM sales x (n) JOIN shops FOR SYSTEM_TIME AS OF PROCTIME() ON shops.id = n GROUP BY 1;
		ALTER TABLE sales RENAME TO sold`, noBackground)
	definition := func(table string) string {
		return query(t, db, "SELECT definition FROM system.dynamic_tables WHERE table_name = $1", table)
	}
	assert.Equal(t, "SELECT shop, sum(sales.amount) FROM public.sold AS sales GROUP BY shop", definition("a"))
	exec(t, db, `ALTER TABLE sold RENAME amount TO price; ALTER TABLE shops ADD shop int; ALTER TABLE shops RENAME region TO area;
		CREATE SCHEMA old; ALTER TABLE shops SET SCHEMA old; CREATE TABLE sales (v int)`)
	for _, table := range []string{"a", "b", "c"} {
		assert.Equal(t, query(t, db, "SELECT * FROM "+table+" ORDER BY 1"), query(t, db, definition(table)+" ORDER BY 1"), definition(table))
	}
}

func TestDimensionMatchesSurviveACrash(t *testing.T) {
	fs := vfs.NewCrashableMem()
	db := openAt(t, "db", tuning.With(tuning.Knobs{FS: fs, NoBackground: true}))
	exec(t, db, `CREATE TABLE facts (k int); CREATE TABLE names (k int PRIMARY KEY, name text); INSERT INTO names VALUES (1, 'first');
		CREATE DYNAMIC TABLE d AS SELECT name FROM facts JOIN names FOR SYSTEM_TIME AS OF PROCTIME() USING (k);
		INSERT INTO facts VALUES (1); SELECT * FROM d; UPDATE names SET name = 'second'; INSERT INTO names VALUES (2, 'seen')`)
	db = openAt(t, "db", tuning.With(tuning.Knobs{FS: fs.CrashClone(vfs.CrashCloneCfg{}), NoBackground: true}))
	assert.Equal(t, "first", query(t, db, "SELECT * FROM d"))
	exec(t, db, "BEGIN; INSERT INTO facts VALUES (2); SELECT * FROM d; UPDATE names SET name = 'third'; COMMIT")
	assert.Equal(t, "first seen", query(t, db, "SELECT * FROM d ORDER BY 1"))
}

// Each transaction moves money between accounts, so any result that mixes two moments has a sum other than 0.
func TestNoTableMixesTwoMomentsWhileAllIsChanging(t *testing.T) {
	db := open(t, `CREATE TABLE accounts AS SELECT i AS id, 0 AS balance FROM generate_series(0, 49) i;
		CREATE DYNAMIC TABLE parts WITH (freshness = '3 ms', change_retention = '1 hour') AS SELECT id % 4 AS k, sum(balance) AS v FROM accounts GROUP BY 1;
		CREATE DYNAMIC TABLE low WITH (computing_resource = serverless, freshness = '7 ms') AS SELECT sum(v) AS v FROM parts WHERE k < 2;
		CREATE DYNAMIC TABLE high AS SELECT sum(v) AS v FROM parts WHERE k >= 2;
		CREATE DYNAMIC TABLE soon WITH (freshness = '2 ms') AS SELECT low.v + high.v AS v FROM low, high;
		CREATE DYNAMIC TABLE now AS SELECT sum(v) + (SELECT sum(balance) FROM accounts WHERE id % 4 >= 2) AS v FROM low`,
		tuning.With(tuning.Knobs{ChunkRows: 16, PageRows: 8}))
	var workers sync.WaitGroup
	var stop atomic.Bool
	repeat := func(body func()) {
		workers.Go(func() {
			for !stop.Load() && !t.Failed() {
				body()
				time.Sleep(200 * time.Microsecond)
			}
		})
	}
	random := rand.New(rand.NewPCG(3, 4))
	repeat(func() {
		assert.NoError(t, second(db.Exec(t.Context(), "UPDATE accounts SET balance = balance + (id = $1)::int - (id = $2)::int WHERE id IN ($1, $2)", random.IntN(50), random.IntN(50))))
	})
	for _, sql := range []string{"SELECT v FROM soon", "SELECT v FROM now", "SELECT coalesce(sum(v * _weight), 0) FROM changes('parts', 0)"} {
		repeat(func() {
			got, err := tryQuery(t.Context(), db, sql)
			assert.NoError(t, err)
			assert.Equal(t, "0", got, sql)
		})
	}
	for i := range 60 {
		exec(t, db, []string{
			"REFRESH OVERWRITE TABLE parts", "REFRESH TABLE soon", "CREATE TEMP TABLE scratch (v int)",
			fmt.Sprintf("ALTER DYNAMIC TABLE parts AS SELECT id %% 4 AS k, sum(balance) AS v FROM accounts GROUP BY 1, id %% %d", i),
			"CREATE DYNAMIC TABLE more AS SELECT k FROM parts JOIN accounts ON v = balance; DROP TABLE more",
			"BEGIN READ WRITE; SELECT * FROM high; REFRESH TABLE low; COMMIT",
		}[i%6])
		time.Sleep(2 * time.Millisecond)
	}
	stop.Store(true)
	workers.Wait()
	const rows = "SELECT k, v, sum(%s) FROM %s GROUP BY 1, 2 HAVING sum(%[1]s) <> 0 ORDER BY 1, 2"
	exec(t, db, "REFRESH TABLE parts")
	assert.Equal(t, query(t, db, fmt.Sprintf(rows, "1", "parts")), query(t, db, fmt.Sprintf(rows, "_weight", "changes('parts', 0)")))
	assert.Equal(t, "0", query(t, db, "SELECT count(*) FROM system.refresh_history WHERE status = 'failed'"))
}
