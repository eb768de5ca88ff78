package engine_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

const (
	visitTables = `
		CREATE TABLE visits (id int PRIMARY KEY, person int, token int, kind int, amount int, ratio float8, took interval, at timestamp);
		CREATE TABLE people (person int PRIMARY KEY, country text, age int);
		CREATE TABLE tags (person int, tag text)`
	visitRows = `
		INSERT INTO visits SELECT i, i % 20, i, i % 3, i % 7, i, '1 hour', timestamp '2024-01-01' + i * interval '1 hour'
			FROM generate_series(1, 20000) i;
		INSERT INTO people SELECT i, 'c' || i % 4, i FROM generate_series(0, 18) i;
		INSERT INTO tags SELECT i % 20, 't' || i % 3 FROM generate_series(1, 40) i`
	byCountry = "SELECT country, sum(amount) FROM visits JOIN people USING (person) GROUP BY country"
)

func isSplit(t *testing.T, db *engine.DB, definition string) bool {
	exec(t, db, "CREATE DYNAMIC TABLE d AS "+definition)
	defer exec(t, db, "DROP DYNAMIC TABLE d")
	require.Regexp(t, `\|0\|0$`, query(t, db, "VERIFY TABLE d"))
	return strings.Count(query(t, db, "EXPLAIN REFRESH TABLE d"), "->  Aggregate") == 2
}

func TestFactsAreGroupedFirstOnlyWhereThatPaysAndIsExact(t *testing.T) {
	const joined = " FROM visits JOIN people USING (person) "
	cases := []struct {
		definition    string
		loaded, empty bool
	}{
		{byCountry, true, true},
		{"SELECT country, count(*), avg(ratio), min(at), sum(age) AS ages, sum(amount * token)" + joined + "GROUP BY 1", true, true},
		{"SELECT country, count(*) AS n, count(id) FROM people LEFT JOIN visits USING (person) GROUP BY 1", true, true},
		{"SELECT sum(amount) FILTER (WHERE kind = 1) AS first, sum(amount) FILTER (WHERE age > 3), count(DISTINCT country)" + joined, true, true},
		{"SELECT country, kind, sum(amount)" + joined + "GROUP BY 1, 2", true, false},
		{"SELECT country, date_trunc('month', at), sum(amount)" + joined + "GROUP BY 1, 2", true, false},
		{"SELECT tag, sum(amount) FROM visits JOIN tags USING (person) GROUP BY 1", true, false},
		{"SELECT country, sum(amount) FROM visits JOIN people ON people.person = id GROUP BY 1", false, false},
		{"SELECT country, sum(amount) FROM visits JOIN people ON people.person = token GROUP BY 1", false, true},
		{"SELECT country, count(DISTINCT token)" + joined + "GROUP BY 1", false, false},
		{"SELECT country, sum(took)" + joined + "GROUP BY 1", false, false},
		{"SELECT country, sum(age::float8)" + joined + "GROUP BY 1", false, false},
	}
	loaded, empty := open(t, visitTables+";"+visitRows), open(t, visitTables)
	for _, c := range cases {
		assert.Equal(t, c.loaded, isSplit(t, loaded, c.definition), c.definition)
		assert.Equal(t, c.empty, isSplit(t, empty, c.definition), "while empty: "+c.definition)
	}
}

// rowsReadBy returns what the latest refresh of a table has read.
func rowsReadBy(t *testing.T, db *engine.DB, table string) int {
	require.Regexp(t, `\|0\|0$`, query(t, db, "VERIFY TABLE "+table))
	rows, err := strconv.Atoi(query(t, db,
		"SELECT rows_read FROM system.refresh_history WHERE table_name = $1 ORDER BY refresh_start DESC LIMIT 1", table))
	require.NoError(t, err)
	return rows
}

func TestMovingADimensionRowReadsNoFacts(t *testing.T) {
	db := open(t, visitTables+"; CREATE DYNAMIC TABLE d AS "+byCountry+";"+visitRows, noBackground)
	assert.NotContains(t, query(t, db, "SELECT count(*) FROM d")+query(t, db, "EXPLAIN REFRESH TABLE d"), "index on visits")
	exec(t, db, "UPDATE people SET country = 'far' WHERE person = 7")
	assert.Equal(t, query(t, db, "SELECT sum(amount) FROM visits WHERE person = 7"), query(t, db, "SELECT sum FROM d WHERE country = 'far'"))
	assert.Less(t, rowsReadBy(t, db, "d"), 20)
	assert.Contains(t, query(t, db, "EXPLAIN "+byCountry), "Query rewrite")
}

func TestAFactFailsOnlyOnceItHasAMatch(t *testing.T) {
	db := open(t, visitTables+";"+visitRows+`;
		CREATE DYNAMIC TABLE d AS SELECT country, sum(60 / (amount + 1)) FROM visits JOIN people USING (person) GROUP BY 1;
		INSERT INTO visits (id, person, amount) VALUES (0, 19, -1), (-1, 19, 4)`)
	assert.Equal(t, "4", query(t, db, "SELECT count(*) FROM d"))
	exec(t, db, "INSERT INTO people VALUES (19, 'far')")
	assert.Contains(t, fails(t, db, "22012", "SELECT * FROM d").Message, "division by zero")
	exec(t, db, "DELETE FROM visits WHERE person = 19 AND id <> -1")
	assert.Equal(t, "12", query(t, db, "SELECT sum FROM d WHERE country = 'far'"))
}

func TestARetentionIsRefusedWhetherOrNotFactsAreGroupedFirst(t *testing.T) {
	db := open(t, `CREATE TABLE visits (person int, amount int, at timestamp) WITH (append_only = true, event_time = 'at');
		CREATE TABLE people (person int PRIMARY KEY, country text)`)
	const retain = "ALTER TABLE visits SET (retention = '1 day')"
	exec(t, db, "CREATE DYNAMIC TABLE d AS "+byCountry)
	fails(t, db, "0A000", retain)
	exec(t, db, "DROP DYNAMIC TABLE d;"+retain)
	fails(t, db, "0A000", "CREATE DYNAMIC TABLE d AS "+byCountry)
}

func TestDynamicTablesComputeACommonPartOnce(t *testing.T) {
	const changed = 300
	for _, definition := range []string{
		"SELECT country, sum(amount) FROM visits JOIN people USING (person) GROUP BY 1 HAVING count(*) > %d",
		"SELECT id + %d AS id, country FROM visits JOIN people USING (person)",
	} {
		db := open(t, visitTables+";"+visitRows, noBackground)
		for i, name := range []string{"a", "b", "late"} {
			exec(t, db, "CREATE DYNAMIC TABLE "+name+" AS "+fmt.Sprintf(definition, i))
		}
		add := func(first int) {
			exec(t, db, "INSERT INTO visits (id, person, amount) SELECT -i, i % 20, 1 FROM generate_series($1::int, $2::int) i", first, first+changed-1)
		}
		// The tables have seen the same rows, but not yet the same versions.
		add(0)
		query(t, db, "SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b), (SELECT count(*) FROM late)")
		add(1000)
		query(t, db, "SELECT count(*) FROM a")
		query(t, db, "SELECT count(*) FROM b")
		assert.GreaterOrEqual(t, rowsReadBy(t, db, "a"), changed)
		assert.Zero(t, rowsReadBy(t, db, "b"))

		// What a transaction has computed is of no use once it is rolled back, though the next write gets the same row ids.
		s := newSession(t, db)
		exec(t, s, "BEGIN; INSERT INTO visits (id, person, amount) VALUES (-9000, 1, 1000)")
		query(t, s, "SELECT count(*) FROM a")
		exec(t, s, "ROLLBACK; INSERT INTO visits (id, person, amount) VALUES (-9001, 2, 5)")
		query(t, db, "SELECT count(*) FROM b")
		assert.Positive(t, rowsReadBy(t, db, "b"))
		query(t, db, "SELECT count(*) FROM late")
		assert.Greater(t, rowsReadBy(t, db, "late"), changed)
	}
}

func TestRepeatedSubplansReadTheirTablesOnce(t *testing.T) {
	db := open(t, visitTables+";"+visitRows, noBackground)
	for _, sql := range []string{
		"SELECT person, kind, amount, count(*), sum(token), max(at) FROM visits GROUP BY CUBE (person, kind, amount)",
		"WITH q AS (SELECT person, sum(amount) FROM visits GROUP BY 1) SELECT * FROM q WHERE sum = (SELECT max(sum) FROM q)",
	} {
		assert.Contains(t, query(t, db, "EXPLAIN ANALYZE "+sql), "Rows read: 20000 ", sql)
		exec(t, db, "CREATE DYNAMIC TABLE d AS "+sql)
		assert.Less(t, rowsReadBy(t, db, "d"), 21000, sql)
		exec(t, db, "DROP DYNAMIC TABLE d")
	}
}
