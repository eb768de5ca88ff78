package engine_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	shopTables = `
		CREATE TABLE items (id int PRIMARY KEY, product int, amount int, note text);
		CREATE TABLE products (product int PRIMARY KEY, name text, category int, note text);
		CREATE TABLE categories (category int PRIMARY KEY, title text, note text);`
	shopRows = `
		INSERT INTO items SELECT i, i % 500, 1 FROM generate_series(1, 5000) i;
		INSERT INTO products SELECT i, 'p' || i, i % 10 FROM generate_series(0, 499) i;
		INSERT INTO categories SELECT i, 'c' || i FROM generate_series(0, 9) i;`
	shopJoin  = " FROM items l LEFT JOIN products p ON l.product = p.product LEFT JOIN categories c ON p.category = c.category"
	shopWith  = "WITH pc AS (SELECT product, name, title FROM products p LEFT JOIN categories c ON p.category = c.category) "
	manually  = " WITH (auto_refresh_mode = 'incremental', auto_refresh_enable = 'false') AS "
	refreshed = "EXPLAIN ANALYZE REFRESH TABLE d"
)

var timings = regexp.MustCompile(`[\d.]+ ms`)

func TestSpellingsOfAJoinGetTheSamePlanStateAndWork(t *testing.T) {
	for _, rows := range [][2]string{{shopRows, ""}, {"", shopRows}} {
		var first string
		for _, spelling := range []string{
			"SELECT id, name, title" + shopJoin,
			shopWith + "SELECT id, name, title FROM items l LEFT JOIN pc ON l.product = pc.product",
			shopWith + "SELECT /*+HINT Leading(l pc) */ id, name, title FROM items l LEFT JOIN pc ON l.product = pc.product",
		} {
			db := open(t, shopTables+rows[0]+"CREATE DYNAMIC TABLE d"+manually+spelling+";"+rows[1]+`REFRESH TABLE d;
				UPDATE items SET product = 7 WHERE id < 50; UPDATE categories SET title = 'x' WHERE category = 3`, noBackground)
			explained := timings.ReplaceAllString(query(t, db, refreshed), "")
			if first == "" {
				first = explained
			}
			assert.Equal(t, first, explained)
			assert.NotContains(t, explained, "State:", "it needs only the tables' indexes")
		}
	}
}

func TestUpdatesOfUnreadColumnsCostNothing(t *testing.T) {
	db := open(t, shopTables+shopRows+"CREATE DYNAMIC TABLE d"+manually+"SELECT id, amount, title"+shopJoin+"; REFRESH TABLE d", noBackground)
	for _, c := range []struct {
		change            string
		mostRead, changed int
	}{
		{"UPDATE items SET note = 'a'; UPDATE products SET note = 'a'; UPDATE products SET name = 'b'; UPDATE categories SET note = 'a'", 0, 0},
		{"INSERT INTO categories VALUES (1, 'x', 'y') ON CONFLICT (category) DO UPDATE SET note = excluded.note", 0, 0},
		{"MERGE INTO items USING products p ON id = p.product WHEN MATCHED THEN UPDATE SET note = p.name", 0, 0},
		// Among other changes they are read, and go no further.
		{"UPDATE categories SET note = 'b'; INSERT INTO categories VALUES (77, 'new')", 30, 0},
		{"UPDATE categories SET title = title", 30, 0},
		{"UPDATE items SET note = 'b' WHERE id <= 100; UPDATE items SET amount = 2 WHERE id = 5", 220, 2},
		{"UPDATE items SET note = 'c' WHERE product = 3; DELETE FROM items WHERE id = 4; UPDATE products SET category = 4 WHERE product = 3", 120, 21},
		{"MERGE INTO items USING (VALUES (1), (9000)) v (n) ON id = n WHEN MATCHED AND n > 1 THEN UPDATE SET note = '' " +
			"WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (n)", 30, 2},
	} {
		exec(t, db, c.change)
		explained := query(t, db, refreshed)
		assert.LessOrEqual(t, figure(t, explained, "Rows read: "), c.mostRead, c.change)
		assert.Equal(t, c.changed, figure(t, explained, "Rows changed: "), c.change)
		assert.Regexp(t, `\|0\|0$`, query(t, db, "VERIFY TABLE d"), c.change)
	}
}

func TestKeyFiltersPassThroughJoinsAtQueryTime(t *testing.T) {
	db := open(t, shopTables+shopRows+`
		CREATE DYNAMIC TABLE totals AS SELECT product, sum(amount) FROM items GROUP BY product;
		CREATE DYNAMIC TABLE pairs AS SELECT id % 3 AS third, product, count(*) FROM items GROUP BY 1, 2;
		CREATE DYNAMIC TABLE d AS SELECT id, category FROM items LEFT JOIN products USING (product);
		CREATE VIEW detail AS SELECT d.*, title FROM d LEFT JOIN categories c ON d.category = c.category`, noBackground)
	for _, c := range []struct {
		sql, want string
		rowsRead  int
	}{
		{"SELECT * FROM detail WHERE id = 42", "42|2|c2", 2},
		{"SELECT name, title" + shopJoin + " WHERE id = 42", "p42|c2", 3},
		{"SELECT id FROM products JOIN items ON id = category WHERE products.product = 42", "2", 2},
		{"SELECT sum(count) FROM pairs LEFT JOIN products USING (product) WHERE product = 42 AND name > ''", "10", 4},
		{"SELECT sum FROM items JOIN totals USING (product) WHERE id = 42", "10", 2},
		{"SELECT name FROM products p WHERE product = 42 AND NOT EXISTS (SELECT FROM items WHERE id = p.category - 2)", "p42", 1},
	} {
		assert.Equal(t, c.want, query(t, db, c.sql), c.sql)
		assert.Equal(t, c.rowsRead, figure(t, query(t, db, "EXPLAIN ANALYZE "+c.sql), "Rows read: "), c.sql)
	}
}

func TestExplainAnalyzeRefreshShowsEachOperator(t *testing.T) {
	db := open(t, shopTables+shopRows+`CREATE TABLE sales (product int, day date) WITH (append_only = true);
		CREATE DYNAMIC TABLE d`+manually+`SELECT name, day, count(*) FROM sales JOIN products USING (product) GROUP BY 1, 2;
		REFRESH TABLE d; INSERT INTO sales VALUES (1, '2024-01-01'), (1, '2024-01-01'), (-1, NULL)`, noBackground)
	explained := timings.ReplaceAllString(query(t, db, refreshed), "T")
	for _, want := range []string{
		`Aggregate count\(\*\) \(rows=\+1 -0 time=T\) +Group key: day, name +Input: has retractions +State: one entry a group \(\d+ bytes\)`,
		`Join \(inner\) \(rows=\+2 -0 time=T\) .* Inputs: left append-only, right has retractions`,
		`shared index on products \(product\) \(\d+ bytes\)`,
		`Scan sales \(product, day\) \(rows=\+3 -0 time=T\)`,
		`Scan products \(product, name\) \(rows=\+0 -0 time=T\) +Rows looked up: 2`,
	} {
		assert.Regexp(t, want, explained)
	}
	assert.Equal(t, "p1|2024-01-01|2", query(t, db, "SELECT * FROM d"), "it has refreshed the table")
	exec(t, db, "INSERT INTO sales VALUES (1, NULL); REFRESH TABLE d")
	assert.Equal(t, "incremental", query(t, db, "SELECT refresh_mode FROM system.refresh_history ORDER BY refresh_start DESC LIMIT 1"))
}

func TestUnusableHintsWarn(t *testing.T) {
	s := newSession(t, open(t, shopTables, noBackground))
	const unusable = "SELECT /*+HINT Leading(l c p) */ id, title" + shopJoin
	for _, start := range []string{"", "", "EXPLAIN ", "CREATE VIEW v AS ", "CREATE DYNAMIC TABLE d AS ", "ALTER DYNAMIC TABLE d AS ", "CREATE TABLE copied AS "} {
		assert.Equal(t, []string{"the hint Leading(l c p) is not used: joining l with c first could change the result"}, exec(t, s, start+unusable).Warnings, start)
	}
	assert.Empty(t, exec(t, s, "SELECT /*+HINT Leading(l (p c)) */ id, title"+shopJoin).Warnings)
	exec(t, s, "SET client_min_messages = error")
	assert.Empty(t, exec(t, s, unusable).Warnings)
}

func TestPausedTableIsPlannedWithTheRowsOfItsFirstBuild(t *testing.T) {
	db := open(t, "CREATE TABLE few (k int); CREATE TABLE many (k int); CREATE DYNAMIC TABLE d"+manually+"SELECT count(*) FROM few JOIN many USING (k)", noBackground)
	assert.Regexp(t, "Scan few.*Scan many", query(t, db, "EXPLAIN REFRESH TABLE d"))
	exec(t, db, "INSERT INTO few VALUES (1); INSERT INTO many SELECT i % 2 FROM generate_series(1, 100) i; REFRESH TABLE d")
	exec(t, db, "INSERT INTO few VALUES (0); REFRESH TABLE d")
	assert.Regexp(t, "Scan many.*Scan few", query(t, db, "EXPLAIN REFRESH TABLE d"), "the smaller table is the build side")
	assert.Equal(t, "100", query(t, db, "SELECT * FROM d"))
}
