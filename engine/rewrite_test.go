package engine_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const summarised = `
	CREATE TABLE sales (id int PRIMARY KEY, shop int, item int, n int, price numeric, weight float8, at timestamptz);
	CREATE TABLE shops (shop int PRIMARY KEY, city text);
	INSERT INTO shops VALUES (0, 'a'), (1, 'a'), (2, 'b');
	INSERT INTO sales SELECT i, nullif(i % 5, 4), i % 3, nullif(i % 7, 0), round(i / 8.0, i % 4), 1.0::float8 / i,
		timestamptz '2024-01-01' + i * interval '5 hours' FROM generate_series(1, 300) i;
	CREATE DYNAMIC TABLE pairs AS SELECT shop, item, count(1) AS c, avg(n), max(n), sum(price) AS p, sum(weight) AS w, count(DISTINCT n) AS kinds
		FROM sales GROUP BY 1, 2 HAVING count(1) > 20;
	CREATE DYNAMIC TABLE days AS SELECT date_trunc('day', at), count(*) FROM sales WHERE n > 2 GROUP BY 1;
	CREATE DYNAMIC TABLE cities AS SELECT city, s.shop, min(n) FROM sales s JOIN shops h ON h.shop = s.shop GROUP BY 1, 2;
	CREATE DYNAMIC TABLE padded AS SELECT city, s.shop, min(id) FROM sales s LEFT JOIN shops h ON h.shop = s.shop GROUP BY 1, 2;
	CREATE DYNAMIC TABLE prices AS SELECT price, min(at) FROM sales GROUP BY 1;
	CREATE DYNAMIC TABLE lagging WITH (freshness = '1 hour') AS SELECT n, sum(id) FROM sales GROUP BY 1;`

var rewrittenTo = regexp.MustCompile(`Query rewrite: reads the groups of dynamic table (\w+)`)

func answeredFrom(t *testing.T, r runner, sql string) string {
	t.Helper()
	if match := rewrittenTo.FindStringSubmatch(query(t, r, "EXPLAIN "+sql)); match != nil {
		return match[1]
	}
	return ""
}

func TestQueryRewriteGivesThePlainAnswer(t *testing.T) {
	s := newSession(t, open(t, summarised, noBackground))
	const leftJoin = " FROM sales s LEFT JOIN shops h ON s.shop = h.shop"
	queries := map[string]string{
		"SELECT item, shop, sum(weight), count(DISTINCT n) FROM sales GROUP BY 1, 2":                  "pairs",
		"SELECT shop, count(*), avg(n), sum(n), max(n), sum(price) FROM sales GROUP BY 1":             "pairs",
		"SELECT item % 2, count(DISTINCT shop), min(shop) FROM sales WHERE shop > 0 GROUP BY 1":       "pairs",
		"SELECT count(*), sum(n), max(n) FROM sales WHERE item = 99":                                  "pairs",
		"SELECT sum(weight), count(DISTINCT n) FROM sales WHERE shop = 1 AND item = 2":                "pairs",
		"SELECT city, c FROM shops JOIN (SELECT shop, count(*) c FROM sales GROUP BY 1) USING (shop)": "pairs",
		"SELECT date_trunc('month', at), count(*) FROM sales WHERE n > 2 GROUP BY 1":                  "days",
		"SELECT city, min(n) FROM shops JOIN sales USING (shop) WHERE shops.shop < 2 GROUP BY 1":      "cities",
		"SELECT city, min(id)" + leftJoin + " WHERE s.shop = 3 GROUP BY 1":                            "padded",
		"SELECT shop, min(id) FROM sales GROUP BY 1":                                                  "padded",
		"SELECT price, min(at) FROM sales GROUP BY 1":                                                 "prices",
		"SELECT price::text, min(at) FROM sales GROUP BY 1":                                           "",
		"SELECT shop, sum(weight) FROM sales GROUP BY 1":                                              "",
		"SELECT shop, count(DISTINCT n) FROM sales GROUP BY 1":                                        "",
		"SELECT shop, count(*) FROM sales WHERE n > 3 GROUP BY 1":                                     "",
		"SELECT date_trunc('day', at), count(*) FROM sales GROUP BY 1":                                "",
		"SELECT city, min(n)" + leftJoin + " GROUP BY 1":                                              "",
		"SELECT city, min(id)" + leftJoin + " AND city = 'a' GROUP BY 1":                              "",
		"SELECT n, sum(id) FROM sales GROUP BY 1":                                                     "",
	}
	for _, change := range []string{"SELECT 1", "BEGIN; DELETE FROM sales WHERE id % 4 = 3; UPDATE shops SET city = 'c' WHERE shop = 1", "ROLLBACK", "TRUNCATE sales"} {
		exec(t, s, change)
		for sql, table := range queries {
			sql = "SELECT * FROM (" + sql + ") q ORDER BY 1, 2"
			exec(t, s, "SET enable_query_rewrite = off")
			want := query(t, s, sql)
			assert.Empty(t, answeredFrom(t, s, sql))
			exec(t, s, "RESET enable_query_rewrite")
			assert.Equal(t, want, query(t, s, sql), "%s after %s", sql, change)
			if change != "TRUNCATE sales" {
				assert.Equal(t, table, answeredFrom(t, s, sql), "%s after %s", sql, change)
			}
		}
	}
	exec(t, s, "SET timezone = 'Asia/Tokyo'")
	assert.Empty(t, answeredFrom(t, s, "SELECT date_trunc('day', at), count(*) FROM sales WHERE n > 2 GROUP BY 1"))
}

func TestPreparedQueryFollowsTheDynamicTableThatAnswersIt(t *testing.T) {
	db := open(t, `CREATE TABLE t (k int, v int); INSERT INTO t VALUES (1, 1);
		CREATE DYNAMIC TABLE d AS SELECT k, sum(v), 10 / sum(v) AS share FROM t GROUP BY k`, noBackground)
	const sum = "SELECT sum(v) FROM t WHERE k = 1"
	prepared, err := db.Prepare(t.Context(), sum)
	require.NoError(t, err)
	for _, step := range []struct{ change, want, from string }{
		{"INSERT INTO t VALUES (1, 2)", "3", "d"},
		{"INSERT INTO t VALUES (1, -3)", "0", ""}, // d divides by zero
		{"INSERT INTO t VALUES (1, 4)", "4", "d"},
		{"ALTER TABLE d SET (auto_refresh_enable = 'false'); INSERT INTO t VALUES (1, 1)", "5", ""},
		{"ALTER TABLE d RESET (auto_refresh_enable)", "5", "d"},
		{"CREATE OR REPLACE DYNAMIC TABLE d AS SELECT k, sum(v), 0::bigint AS share FROM t WHERE v > 1 GROUP BY k", "5", ""},
		{"DROP TABLE d", "5", ""},
	} {
		exec(t, db, step.change)
		rows, err := prepared.Query(t.Context())
		require.NoError(t, err)
		require.True(t, rows.Next())
		got, _ := rows.Text(0)
		require.NoError(t, rows.Close())
		assert.Equal(t, step.want, got, step.change)
		assert.Equal(t, step.from, answeredFrom(t, db, sum), step.change)
	}
}
