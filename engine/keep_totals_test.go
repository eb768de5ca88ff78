package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

const (
	hitsTable = `CREATE TABLE hits (page text, site int, ms text, seen timestamptz)
		WITH (append_only = true, event_time = 'seen', retention = '1 day');`
	keeping = "CREATE OR REPLACE DYNAMIC TABLE totals WITH (keep_totals = true) AS "
)

// withBadRow has totals over three forgotten rows and one that is left, and then three uncounted ones, of which the second is bad.
func withBadRow(t *testing.T, dir, definition string) *engine.DB {
	db := openAt(t, dir, noBackground)
	exec(t, db, hitsTable+"CREATE DYNAMIC TABLE totals AS "+definition+`;
		INSERT INTO hits VALUES ('a', 1, '1', '2001-01-01'), ('a', 1, '2', '2001-01-01'), ('b', 2, '4', '2001-01-01'), ('a', 1, '8', now());
		CHECKPOINT;
		INSERT INTO hits VALUES ('a', 1, '16', now()), ('c', 3, 'n/a', '2999-01-01'), ('c', 3, '32', now())`)
	require.Equal(t, "4", query(t, db, "SELECT count(*) FROM hits"))
	return db
}

func TestBadRowUnderRetentionIsNamedWithTheWayOut(t *testing.T) {
	dir := t.TempDir()
	db := withBadRow(t, dir, "SELECT count(*) AS hits, sum(ms::int) AS ms FROM hits")
	failure := fails(t, db, "22P02", "TABLE totals")
	assert.Contains(t, failure.Message, "row (page, site, ms, seen)=(c, 3, n/a, 2999-01-01 00:00:00+00) of table public.hits")
	assert.Contains(t, failure.Hint, "keep_totals = true")

	const mended = keeping + "SELECT count(*) AS hits, sum(try_cast(ms AS int)) AS ms FROM hits"
	assert.Equal(t, "7|63", query(t, db, mended+"; TABLE totals"))
	require.NoError(t, db.Close())
	db = openAt(t, dir, noBackground)
	assert.Equal(t, "8|127", query(t, db, "INSERT INTO hits VALUES ('a', 1, '64', now());"+mended+"; TABLE totals"))
}

func TestKeepTotals(t *testing.T) {
	const value = "try_cast(ms AS int)"
	for _, c := range []struct{ name, was, is, rows string }{
		{
			"new aggregates start from the rows that are left",
			"SELECT page, sum(ms::int) FROM hits GROUP BY page",
			"SELECT page, count(*), sum(#) AS other, sum(#), min(#), max(ms), count(DISTINCT ms) AS kinds, array_agg(#) FROM hits GROUP BY page",
			"a|2|27|27|8|8|2|{8,16} b|0|4|4|NULL|NULL|0|NULL c|2|32|32|32|n/a|2|{32,NULL}",
		},
		{
			"columns are paired by name",
			"SELECT sum(ms::int) AS ms, sum(site) AS sites FROM hits",
			"SELECT sum(site * 10) AS added, sum(site + 100) AS sites, sum(# * 2) AS ms FROM hits",
			"80|312|111",
		},
		{
			"renamed columns are paired by what they compute",
			"SELECT sum(ms::int) AS ms, sum(site) AS sites FROM hits",
			"SELECT sum(site) AS places, sum(try_cast(ms AS bigint)) AS time FROM hits",
			"12|63",
		},
		{
			"keys may move",
			"SELECT page, site, count(*), max(ms::int) FROM hits GROUP BY page, site",
			"SELECT site, page, count(*), max(#) FROM hits GROUP BY site, page",
			"1|a|4|16 2|b|1|4 3|c|2|32",
		},
		{
			"a filter applies to uncounted rows",
			"SELECT page, count(*), avg(ms::int)::float8 FROM hits GROUP BY page",
			"SELECT page, count(*), avg(ms::int)::float8 FROM hits WHERE ms ~ '^[0-9]{2}$' GROUP BY page",
			"a|4|6.75 b|1|4 c|1|32",
		},
		{
			"distinct values and lists stay",
			"SELECT count(DISTINCT ms::int % 3), count(DISTINCT page) AS pages, string_agg(ms, '+' ORDER BY ms::int) FROM hits",
			"SELECT count(DISTINCT # % 3), count(DISTINCT page) AS pages, string_agg(ms, '+' ORDER BY #), max(page) FROM hits",
			"2|3|1+2+4+8+16+32+n/a|c",
		},
		{
			"what is above the totals may change",
			"SELECT page, sum(ms::int) FROM hits GROUP BY page",
			"SELECT page, sum(#), rank() OVER (ORDER BY sum(#)) FROM hits GROUP BY page ORDER BY 2 LIMIT 2",
			"a|27|2 b|4|1",
		},
		{
			"a condition on keys applies to kept groups",
			"SELECT page, sum(ms::int) FROM hits GROUP BY page",
			"SELECT page, sum(#) FROM hits GROUP BY page HAVING page <> 'b'",
			"a|27 c|32",
		},
		{
			"a new average shares nothing with a kept count",
			"SELECT count(ms::int) FROM hits",
			"SELECT count(#), avg(#)::int, var_pop(#)::int FROM hits",
			"6|19|100",
		},
		{
			"a sum and an average that shared their state",
			"SELECT sum(ms::int), avg(ms::int)::float8 FROM hits",
			"SELECT sum(#), avg(#)::float8 FROM hits",
			"63|10.5",
		},
		{
			"subqueries may move",
			"SELECT (SELECT sum(ms::int) FROM hits WHERE site = 2) AS b, (SELECT sum(ms::int) FROM hits WHERE site <> 2) AS others",
			"SELECT (SELECT sum(#) FROM hits WHERE site <> 2) AS others, (SELECT sum(#) FROM hits WHERE site = 2) AS b",
			"59|4",
		},
		{
			"the branches of a union may move",
			"SELECT 'b' AS kind, sum(ms::int) FROM hits WHERE site = 2 UNION ALL SELECT 'others', sum(ms::int) FROM hits WHERE site <> 2",
			"SELECT 'others' AS kind, sum(#) FROM hits WHERE site <> 2 UNION ALL SELECT 'b', sum(#) FROM hits WHERE site = 2",
			"b|4 others|59",
		},
		{
			"grouping sets",
			"SELECT page, sum(ms::int) FROM hits GROUP BY ROLLUP (page)",
			"SELECT page, sum(#) FROM hits GROUP BY ROLLUP (page)",
			"a|27 b|4 c|32 NULL|63",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			db := withBadRow(t, engine.Memory, c.was)
			fails(t, db, "22P02", "TABLE totals")
			exec(t, db, keeping+strings.ReplaceAll(c.is, "#", value))
			assert.Equal(t, c.rows, query(t, db, "SELECT * FROM totals ORDER BY 1"))
			exec(t, db, "ALTER TABLE hits ALTER ms SET NOT NULL; ALTER TABLE hits ALTER ms DROP NOT NULL")
			assert.Equal(t, c.rows, query(t, db, "SELECT * FROM totals ORDER BY 1"), "after planning it again")
		})
	}
}

func TestKeepTotalsRefusesWhatWouldLoseOrMixThem(t *testing.T) {
	db := withBadRow(t, engine.Memory, "SELECT page, count(*), max(ms::int) AS most FROM hits GROUP BY page")
	for definition, message := range map[string]string{
		"SELECT count(*), max(site) AS most FROM hits":                                       "groups by 1 keys, and the new one by 0",
		"SELECT site AS page, count(*), max(site) AS most FROM hits GROUP BY 1":              "key of type text in column page",
		"SELECT page, count(*) FROM hits GROUP BY page":                                      "max in column most",
		"SELECT page, count(*), min(site) AS most, max(site) FROM hits GROUP BY page":        "max in column most",
		"SELECT page, count(*), max(site) AS x, max(-site) AS y FROM hits GROUP BY 1":        "max in column most",
		"SELECT page, count(*) / sum(site) AS count, max(site) AS most FROM hits GROUP BY 1": "combines the kept count in column count with a new sum",
		"SELECT page, count(*), max(ms) AS most FROM hits GROUP BY page":                     "max took [integer], and would now take [text]",
		"SELECT page, count(*) OVER (), max(site) OVER () AS most FROM hits":                 "the new query keeps rows",
		"SELECT page, count(*), max(site) AS most FROM hits WHERE seen < now() GROUP BY 1":   "the new query keeps rows",
	} {
		assert.Contains(t, fails(t, db, "42P17", keeping+definition).Message, message, definition)
	}
	fails(t, db, "22023", "CREATE OR REPLACE DYNAMIC TABLE totals WITH (keep_totals, force) AS SELECT 1")
	fails(t, db, "22P02", keeping+"SELECT page, count(*), max(ms::int + 0) AS most FROM hits GROUP BY page")
	exec(t, db, keeping+"SELECT page, count(*), max(try_cast(ms AS int)) AS most FROM hits GROUP BY page")
	assert.Equal(t, "a|4|16 b|1|4 c|2|32", query(t, db, "SELECT * FROM totals ORDER BY 1"))

	const halves = "SELECT sum(site) FROM hits WHERE site < %[1]d UNION ALL SELECT sum(site) FROM hits WHERE site >= %[1]d"
	unclear := withBadRow(t, engine.Memory, fmt.Sprintf(halves, 2))
	assert.Contains(t, fails(t, unclear, "42P17", keeping+fmt.Sprintf(halves, 3)).Message, "not clear which")

	exec(t, db, "CREATE TABLE t (n int); CREATE DYNAMIC TABLE plain WITH (keep_totals) AS SELECT count(*) FROM t")
	assert.Contains(t, fails(t, db, "42P17", "CREATE OR REPLACE DYNAMIC TABLE plain WITH (keep_totals) AS SELECT count(n) FROM t").Message, "no table with a retention")
}

func TestKeptTotalsReachReadersAndAreNeverRebuilt(t *testing.T) {
	db := open(t, hitsTable+`CREATE DYNAMIC TABLE totals AS SELECT page, sum(site) FROM hits GROUP BY page;
		CREATE DYNAMIC TABLE overall AS SELECT sum(sum) FROM totals;
		INSERT INTO hits VALUES ('a', 1, '', now()); TABLE overall; INSERT INTO hits VALUES ('b', 2, '', now());`+
		keeping+"SELECT page, sum(site * 10) FROM hits GROUP BY page; ALTER TABLE hits RESET (retention)", noBackground)
	assert.Equal(t, "21", query(t, db, "TABLE overall"))
	assert.Equal(t, "a|10 b|20", query(t, db, "SELECT page, sum(site * 10) FROM hits GROUP BY page ORDER BY 1"))
	exec(t, db, "INSERT INTO hits SELECT 'c', 0, '', now() FROM generate_series(1, 50000)")
	assert.Equal(t, "21", query(t, db, "TABLE overall"))
	fails(t, db, "55000", "REFRESH OVERWRITE TABLE totals")
	assert.Equal(t, "30", query(t, db, "REFRESH OVERWRITE TABLE totals WITH (force); TABLE overall"))
}

func TestMigrateKeepsTotals(t *testing.T) {
	db := open(t, "SELECT 1", noBackground)
	schema := hitsTable + "CREATE DYNAMIC TABLE totals WITH (keep_totals = true) AS SELECT sum(%s) FROM hits"
	_, err := db.Migrate(t.Context(), fmt.Sprintf(schema, "ms::int"), engine.MigrateOptions{})
	require.NoError(t, err)
	exec(t, db, "INSERT INTO hits VALUES ('a', 1, '5', '2001-01-01'); CHECKPOINT; INSERT INTO hits VALUES ('a', 1, '?', now()), ('a', 1, '2', now())")
	for _, want := range [][]engine.SchemaChange{{{Action: "replace dynamic table", Object: "totals"}}, nil} {
		changes, err := db.Migrate(t.Context(), fmt.Sprintf(schema, "try_cast(ms AS int)"), engine.MigrateOptions{})
		require.NoError(t, err)
		assert.Equal(t, want, changes)
		assert.Equal(t, "7", query(t, db, "TABLE totals"))
	}
}

// The model is a table that forgets nothing, and has each row with the value that the definition of its time gave it.
func TestKeepTotalsAgainstAModel(t *testing.T) {
	const calls = "count(*), count(#) AS given, sum(#), avg(#), min(#), max((#)::text), count(DISTINCT # % 7) AS kinds, " +
		"var_pop((#)::float8), array_agg(# ORDER BY site, #), bool_or(# > 90)"
	for seed := range uint64(4) {
		random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		small := tuning.With(tuning.Knobs{NoBackground: true, ChunkRows: 8, PageRows: 4, WorkMem: 512})
		db := openAt(t, dir, small)
		definition := func(value string) string {
			return "SELECT page, " + strings.ReplaceAll(calls, "#", value) + " FROM %s GROUP BY page"
		}
		value := "(site + 0)"
		exec(t, db, hitsTable+"CREATE TABLE model (page text, site int, value int);"+keeping+strings.Replace(definition(value), "%s", "hits", 1))
		for round := range 8 {
			rows := fmt.Sprintf("(SELECT 'p' || (g * %d) %% 23 AS page, (g * %d) %% 100 AS site FROM generate_series(1, %d) g) q",
				random.IntN(50), random.IntN(50), random.IntN(60))
			exec(t, db, "INSERT INTO hits SELECT page, site, '', now() - site % 2 * interval '9 days' FROM "+rows)
			if random.IntN(2) == 0 {
				value = fmt.Sprintf("(nullif(site, %d) + %d)", random.IntN(10), round)
				exec(t, db, keeping+strings.Replace(definition(value), "%s", "hits", 1))
			}
			exec(t, db, "INSERT INTO model SELECT page, site, "+value+" FROM "+rows+"; CHECKPOINT")
			if random.IntN(3) == 0 {
				require.NoError(t, db.Close())
				db = openAt(t, dir, small)
			}
			require.Equal(t, answer(t, db, strings.Replace(definition("value"), "%s", "model", 1)), answer(t, db, "TABLE totals"), "seed %d, round %d", seed, round)
		}
	}
}
