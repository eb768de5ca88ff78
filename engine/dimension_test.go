package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	dimensionTables = `
		CREATE TABLE orders (id int PRIMARY KEY, customer int, amount int, note text);
		CREATE TABLE customers (id int PRIMARY KEY, name text);
		INSERT INTO customers VALUES (1, 'ann');
		INSERT INTO orders VALUES (1, 1, 10), (2, 2, 20);`
	asOfNow = " customers FOR SYSTEM_TIME AS OF PROCTIME() c ON c.id = o.customer"
)

func TestDimensionJoinRetractsWhatItEmittedAcrossRestarts(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir, noBackground)
	exec(t, db, dimensionTables+`
		CREATE DYNAMIC TABLE padded AS SELECT o.id, name, amount FROM orders o LEFT JOIN`+asOfNow+`;
		CREATE DYNAMIC TABLE totals AS SELECT name, sum(amount) FROM orders o JOIN`+asOfNow+` GROUP BY name`)
	for _, step := range []struct{ change, padded, totals string }{
		{"UPDATE customers SET name = 'bea'; INSERT INTO customers VALUES (2, 'cy')", "1|ann|10 2|NULL|20", "ann|10"},
		{"INSERT INTO orders VALUES (3, 1, 10), (4, 2, 5)", "1|ann|10 2|NULL|20 3|bea|10 4|cy|5", "ann|10 bea|10 cy|5"},
		{"DELETE FROM customers WHERE id = 1; UPDATE orders SET note = 'unread'", "1|ann|10 2|NULL|20 3|bea|10 4|cy|5", "ann|10 bea|10 cy|5"},
		// Orders 1 and 3 differ only in a column that totals does not read.
		{"DELETE FROM orders WHERE id = 3", "1|ann|10 2|NULL|20 4|cy|5", "ann|10 cy|5"},
		{"UPDATE orders SET amount = 21 WHERE id = 2", "1|ann|10 2|cy|21 4|cy|5", "ann|10 cy|26"},
		{"REFRESH OVERWRITE TABLE padded; REFRESH OVERWRITE TABLE totals", "1|NULL|10 2|cy|21 4|cy|5", "cy|26"},
		{"TRUNCATE customers, orders", "", ""},
	} {
		exec(t, db, step.change)
		require.NoError(t, db.Close())
		db = openAt(t, dir, noBackground)
		assert.Equal(t, step.padded, query(t, db, "SELECT * FROM padded ORDER BY 1"), step.change)
		assert.Equal(t, step.totals, query(t, db, "SELECT * FROM totals ORDER BY 1"), step.change)
	}
}

func TestDimensionChangeCostsNothing(t *testing.T) {
	db := open(t, dimensionTables+`
		INSERT INTO customers SELECT i, 'c' || i FROM generate_series(2, 5000) i;
		CREATE DYNAMIC TABLE d AS SELECT o.id, name FROM orders o LEFT JOIN`+asOfNow, noBackground)
	const refreshes = "SELECT count(*) FROM system.refresh_history"
	before := query(t, db, refreshes)
	exec(t, db, "UPDATE customers SET name = upper(name)")
	assert.Equal(t, "1|ann 2|c2", query(t, db, "SELECT * FROM d ORDER BY 1"))
	assert.Equal(t, before, query(t, db, refreshes))
	assert.Equal(t, "d|2|2|2", query(t, db, "VERIFY TABLE d"), "both rows have drifted")

	exec(t, db, "INSERT INTO orders VALUES (3, 7)")
	assert.Contains(t, query(t, db, "EXPLAIN ANALYZE REFRESH TABLE d"), "Rows read: 2 ", "the order and its customer")
}

func TestDimensionJoinOfAppendOnlyFactsHasNoState(t *testing.T) {
	db := open(t, dimensionTables+`
		CREATE TABLE events (customer int) WITH (append_only = true);
		CREATE DYNAMIC TABLE d AS SELECT name FROM events o JOIN`+asOfNow+`;
		INSERT INTO events VALUES (1); SELECT * FROM d;
		UPDATE customers SET name = 'bea'; INSERT INTO events VALUES (1), (1), (9)`, noBackground)
	assert.Equal(t, "ann bea bea", query(t, db, "SELECT * FROM d ORDER BY 1"))
	assert.Contains(t, query(t, db, "EXPLAIN REFRESH TABLE d"), "State: none")
}

func TestMisplacedDimensionsAreRefused(t *testing.T) {
	db := open(t, dimensionTables)
	for from, code := range map[string]string{
		"customers FOR SYSTEM_TIME AS OF PROCTIME() c":                            "0A000",
		"orders o RIGHT JOIN" + asOfNow:                                           "0A000",
		"orders o JOIN" + asOfNow + " WHERE random() < 2":                         "0A000",
		"orders o FULL JOIN" + asOfNow:                                            "0A000",
		"orders o JOIN" + asOfNow + " AND o.id IN (SELECT amount FROM orders)":    "42P17",
		"orders p, LATERAL (SELECT FROM orders o JOIN" + asOfNow + " + p.id) sub": "42P17",
	} {
		fails(t, db, code, "CREATE DYNAMIC TABLE d AS SELECT 1 AS one FROM "+from)
	}
	assert.Equal(t, "ann", query(t, db, "SELECT name FROM orders o JOIN"+asOfNow), "a query sees the dimension as it is")
}
