package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

const drifted = `CREATE TABLE products (id int PRIMARY KEY, price int, code int UNIQUE); INSERT INTO products VALUES (1, 5, 0);
	CREATE TABLE sales (id int PRIMARY KEY, product int); INSERT INTO sales VALUES (1, 1);
	CREATE VIEW counted AS TABLE sales;
	CREATE DYNAMIC TABLE priced AS SELECT s.id, price FROM counted s JOIN products FOR SYSTEM_TIME AS OF PROCTIME() p ON p.id = product;
	UPDATE products SET price = 9;`

func TestOtherStatementsDoNotRematchADimensionJoin(t *testing.T) {
	db := open(t, drifted, noBackground)
	for _, samePlan := range []string{"ALTER TABLE products DROP CONSTRAINT products_code_key", "CREATE OR REPLACE VIEW counted AS TABLE sales"} {
		assert.Equal(t, "1|5", query(t, db, samePlan+"; TABLE priced"))
	}
	const dropKey = "ALTER TABLE sales DROP CONSTRAINT sales_pkey"
	for _, otherPlan := range []string{dropKey, "CREATE OR REPLACE VIEW counted AS SELECT * FROM sales WHERE id > 0"} {
		assert.Contains(t, fails(t, db, "55000", otherPlan).Hint, "REFRESH OVERWRITE TABLE public.priced")
		assert.Equal(t, "1|5", query(t, db, "TABLE priced"))
	}
	assert.Equal(t, "1|9 1|9", query(t, db, "REFRESH OVERWRITE TABLE priced;"+dropKey+"; INSERT INTO sales VALUES (1, 1); TABLE priced"))
}

func TestRematchingReachesReadersOfAnAppendOnlyResult(t *testing.T) {
	db := open(t, `CREATE TABLE products (id int PRIMARY KEY, price int); INSERT INTO products VALUES (1, 5);
		CREATE TABLE sales (product int) WITH (append_only); INSERT INTO sales VALUES (1);
		CREATE DYNAMIC TABLE priced AS SELECT price FROM sales JOIN products FOR SYSTEM_TIME AS OF PROCTIME() p ON p.id = product;
		CREATE DYNAMIC TABLE cheapest AS SELECT min(price) FROM priced;
		UPDATE products SET price = 9; REFRESH OVERWRITE TABLE priced`, noBackground)
	assert.Equal(t, "9", query(t, db, "TABLE cheapest"))
}

func TestVerifyKnowsWhatAReplannedPausedTableStandsFor(t *testing.T) {
	for _, change := range []string{"ALTER TABLE d SET (auto_refresh_mode = full)", "ALTER TABLE t DROP CONSTRAINT t_pkey"} {
		dir := t.TempDir()
		db := openAt(t, dir, noBackground)
		exec(t, db, `CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 10), (2, 20);
			CREATE DYNAMIC TABLE d AS SELECT id, v FROM t; ALTER TABLE d SET (auto_refresh_enable = false); UPDATE t SET v = v + 1;`+change)
		require.NoError(t, db.Close())
		db = openAt(t, dir, noBackground)
		assert.Equal(t, "d|2|0|0", query(t, db, "VERIFY TABLE d"), change)
		assert.Equal(t, "1|10 2|20", query(t, db, "SELECT * FROM d ORDER BY 1"), change)
		assert.Equal(t, "1|11 2|21", query(t, db, "ALTER TABLE d RESET (auto_refresh_enable); SELECT * FROM d ORDER BY 1"), change)
		assert.Equal(t, "1|11", query(t, db, "DELETE FROM t WHERE id = 2; TABLE d"), change)
	}
}

func TestVerifyDoesNotFaultRowsOfAnEarlierDefinition(t *testing.T) {
	for _, change := range []string{
		"ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'",
		"CREATE OR REPLACE DYNAMIC TABLE d WITH (auto_refresh_enable = false) AS SELECT upper(m::text) AS m FROM t",
	} {
		db := open(t, `CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE t (m mood); INSERT INTO t VALUES ('sad');
			CREATE DYNAMIC TABLE d WITH (auto_refresh_enable = false) AS SELECT m::text FROM t; REFRESH TABLE d;`+change, noBackground)
		assert.Contains(t, fails(t, db, "55000", "VERIFY TABLE d").Hint, "REFRESH TABLE", change)
		assert.Equal(t, "d|1|0|0", query(t, db, "REFRESH TABLE d; VERIFY TABLE d"), change)
	}
}

func TestGoFunctionHidesABuiltInOfItsName(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir)
	exec(t, db, "CREATE TABLE t (s text); CREATE DYNAMIC TABLE earlier AS SELECT lower(s) FROM t")
	require.NoError(t, db.Close())

	db = openAt(t, dir,
		engine.WithFunction("lower", func(s string) string { return "my " + s }),
		engine.WithFunction("sum", func(a, b int64) int64 { return a + b }),
		engine.WithFunction("unnest", func(s string) string { return s + s }),
		engine.WithFunction("timezone", func(a, b string) string { return a + b }))
	exec(t, db, "CREATE DYNAMIC TABLE later AS SELECT lower(s), pg_catalog.lower(s) AS plain FROM t; INSERT INTO t VALUES ('A')")
	assert.Equal(t, "a|my A|a", query(t, db, "SELECT * FROM earlier, later"))
	assert.Equal(t, "my B|3|4|xx|2024-01-01 00:00:00",
		query(t, db, "SELECT lower('B'), sum(1, 2), sum(4), unnest('x'), timestamptz '2024-01-01 00:00Z' AT TIME ZONE 'UTC'"))
	require.NoError(t, db.Close())

	db = openAt(t, dir)
	fails(t, db, "42883", "INSERT INTO t VALUES ('C'); TABLE later")
	fails(t, db, "42883", "ALTER TABLE later SET (auto_refresh_mode = full)")
}
