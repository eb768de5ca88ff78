package engine_test

import (
	"bytes"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/state"
)

// storedUnderDenversRules runs a script as a system would on which America/Lima has the rules of Denver.
// A process reads each zone once, so the script runs under that name, which is then replaced in what it stored.
func storedUnderDenversRules(t *testing.T, script string) (dir string) {
	dir = t.TempDir()
	db := openAt(t, dir, noBackground)
	exec(t, newSession(t, db), "SET timezone = 'America/Denver';"+script)
	require.NoError(t, db.Close())
	rewriteStored(t, dir, func(definition string) string { return strings.ReplaceAll(definition, "Denver", "Lima") })
	store, root, err := state.Open(dir, state.Options{})
	require.NoError(t, err)
	for id, object := range root.Objects() {
		if changed := *object; object.Derived != nil && object.Derived.Meaning != nil {
			changed.Derived = new(*object.Derived)
			changed.Derived.Meaning = &state.Meaning{Bytes: bytes.ReplaceAll(object.Derived.Meaning.Bytes, []byte("Denver"), []byte("Lima"))}
			root = root.With(id, &changed)
		}
	}
	require.NoError(t, store.Checkpoint(root))
	require.NoError(t, store.Close())
	return dir
}

// In January, 06:00 UTC is 23:00 the day before in Denver, and 01:00 in Lima.
const januarySales = `CREATE TABLE sales (id int PRIMARY KEY, sold timestamptz, shop int);
	INSERT INTO sales VALUES (1, '2026-01-10 06:00+00', 1), (2, '2026-01-10 06:30+00', 1);
	CREATE TABLE shops (id int PRIMARY KEY, name text); INSERT INTO shops VALUES (1, 'old');`

func TestNewZoneRulesRebuildWhatCanBe(t *testing.T) {
	const daily = " AS SELECT sold::date AS day, count(*) FROM sales GROUP BY 1;"
	dir := storedUnderDenversRules(t, januarySales+"CREATE DYNAMIC TABLE daily"+daily+`
		CREATE DYNAMIC TABLE latest AS SELECT max(day) FROM daily;
		CREATE DYNAMIC TABLE lagging WITH (freshness = '1 hour')`+daily+`
		CREATE DYNAMIC TABLE rerun WITH (auto_refresh_mode = full)`+daily+`
		CREATE DYNAMIC TABLE paused WITH (auto_refresh_enable = false)`+daily+` REFRESH TABLE paused;
		CREATE DYNAMIC TABLE untouched AS SELECT sold, count(*) FROM sales GROUP BY 1;
		CREATE TABLE log (sold timestamptz) WITH (append_only); INSERT INTO log SELECT sold FROM sales;
		CREATE DYNAMIC TABLE days AS SELECT sold::date AS day FROM log;
		CREATE DYNAMIC TABLE first_day AS SELECT min(day) FROM days;
		CREATE DYNAMIC TABLE constant AS SELECT '2026-01-10 06:00+00'::timestamptz::date FROM shops;
		SET timezone = 'UTC';
		CREATE DYNAMIC TABLE folded AS SELECT count(*) FROM sales WHERE sold >= '2026-01-10 00:00 America/Denver'`)

	db := openAt(t, dir, engine.WithRefreshSuspended())
	assert.Equal(t, "2026-01-09|2", query(t, db, "TABLE daily"))
	assert.Equal(t, "daily|1|0|0", query(t, db, "VERIFY TABLE daily"))
	require.NoError(t, db.Close())

	db = openAt(t, dir, noBackground)
	exec(t, db, "DELETE FROM sales WHERE id = 1")
	for sql, rows := range map[string]string{
		"TABLE daily": "2026-01-10|1", "TABLE latest": "2026-01-10", "TABLE rerun": "2026-01-10|1", "TABLE first_day": "2026-01-10",
		"TABLE constant": "2026-01-10", "TABLE folded": "1", "TABLE lagging": "2026-01-09|2", "TABLE paused": "2026-01-09|2",
	} {
		assert.Equal(t, rows, query(t, db, sql), sql)
	}
	assert.Contains(t, query(t, db, "AUDIT TABLE paused"), "the rules of time zone America/Lima have changed")
	assert.Equal(t, "2026-01-10|1 2026-01-10|1", query(t, db, "REFRESH TABLE lagging; REFRESH TABLE paused; TABLE lagging UNION ALL TABLE paused"))
	assert.NotContains(t, query(t, db, "AUDIT"), "meaning")
	assert.Equal(t, "1", query(t, db, "TABLE untouched; SELECT count(*) FROM system.refresh_history WHERE table_name = 'untouched' AND refresh_mode = 'full'"))
}

func TestAssumedZoneRulesDoNotOutliveTheirConstants(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir, noBackground)
	exec(t, newSession(t, db), "SET timezone = 'America/Denver';"+januarySales+`
		CREATE DYNAMIC TABLE recent AS SELECT count(*) FROM sales WHERE sold > '2026-01-10 00:00';
		CREATE DYNAMIC TABLE constant AS SELECT '2026-01-10 06:00+00'::timestamptz::date FROM shops`)
	require.NoError(t, db.Close())
	// This is how an upgrade leaves them: with today's rules, and plans that others may have shaped.
	rewriteStored(t, dir, strings.NewReplacer("Denver", "Lima", `"NamedZones"`, `"AssumesZones":true,"NamedZones"`).Replace)
	db = openAt(t, dir, noBackground)
	assert.Equal(t, "2|2026-01-10", query(t, db, "SELECT * FROM recent, constant"))
}

func TestZonesWithoutAnAreaAreRecorded(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir, noBackground)
	exec(t, db, januarySales+`CREATE DYNAMIC TABLE recent AS SELECT count(*) FROM sales
		WHERE sold > '2026-01-10 00:00 Cuba' AND sold > timestamp '2026-01-10' AT TIME ZONE 'Japan'`)
	require.NoError(t, db.Close())
	var stored string
	rewriteStored(t, dir, func(definition string) string { stored += definition; return definition })
	assert.Contains(t, stored, `"NamedZones":["Cuba","Japan"]`)
}

func TestOnlyCopiesKeepTheirZoneRules(t *testing.T) {
	dir := storedUnderDenversRules(t, januarySales+`
		CREATE DYNAMIC TABLE daily AS SELECT sold::date AS day, name, count(*) FROM sales
			JOIN shops FOR SYSTEM_TIME AS OF PROCTIME() s ON s.id = shop GROUP BY 1, 2;
		UPDATE shops SET name = 'new';
		CREATE TABLE visits (zone text, seen timestamptz) WITH (append_only, event_time = seen, retention = '1 day');
		SET timezone = 'UTC';
		CREATE DYNAMIC TABLE hours AS SELECT extract(hour FROM seen AT TIME ZONE zone) AS local,
			extract(hour FROM ('2020-01-01 00:00 ' || zone)::timestamptz) AS midnight, count(*) FROM visits GROUP BY 1, 2;
		INSERT INTO visits VALUES ('America/Denver', '2020-01-10 06:00+00'); CHECKPOINT`)
	for range 2 {
		db := openAt(t, dir, noBackground)
		exec(t, db, "DELETE FROM sales WHERE id = 1")
		assert.Equal(t, "2026-01-09|old|1", query(t, db, "TABLE daily"))
		assert.Contains(t, query(t, db, "AUDIT TABLE daily"), "the rules of time zone America/Lima have changed")
		exec(t, db, "INSERT INTO visits VALUES ('America/Lima', '2020-01-10 06:00+00')")
		assert.Contains(t, query(t, db, "AUDIT TABLE hours"), "keep_totals")
		require.NoError(t, db.Close())
	}
	db := openAt(t, dir, noBackground)
	assert.Equal(t, "23|7|3", query(t, db, "TABLE hours"))
	assert.Equal(t, "2026-01-10|new|1", query(t, newSession(t, db), `SET timezone = 'America/Lima';
		SELECT sold::date, name, count(*) FROM sales JOIN shops s ON s.id = shop GROUP BY 1, 2`))
	exec(t, db, `REFRESH OVERWRITE TABLE daily; INSERT INTO visits VALUES ('America/Lima', '2020-01-10 06:00+00');
		CREATE OR REPLACE DYNAMIC TABLE hours WITH (keep_totals) AS SELECT extract(hour FROM seen AT TIME ZONE zone) AS local,
			extract(hour FROM ('2020-01-01 00:00 ' || zone)::timestamptz) AS midnight, count(*) FROM visits GROUP BY 1, 2`)
	assert.Equal(t, "2026-01-10|new|1", query(t, db, "TABLE daily"))
	assert.Equal(t, "1|5|1 23|7|3", query(t, db, "SELECT * FROM hours ORDER BY 1"))
	assert.NotContains(t, query(t, db, "AUDIT"), "meaning")
}

// correctReverse makes reverse return its argument, as a correction in a later release would.
func correctReverse(t *testing.T) {
	overload, corrections := builtin.Lookup("reverse")[0], builtin.Corrections
	earlier := overload.Kernel
	t.Cleanup(func() { overload.Kernel, builtin.Corrections = earlier, corrections })
	builtin.Corrections = append(corrections[:len(corrections):len(corrections)], []string{"reverse"})
	revision := builtin.LatestRevision()
	overload.Kernel = func(c *builtin.Call) (*vector.Vector, error) {
		if c.Predates(revision) {
			return earlier(c)
		}
		return c.Args[0], nil
	}
}

func TestCorrectedFunction(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir, noBackground)
	exec(t, db, `CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t VALUES (1, 'ab'), (2, 'ab');
		CREATE TABLE d (id int PRIMARY KEY); INSERT INTO d VALUES (1), (2), (3);
		CREATE VIEW constant AS SELECT reverse('ab') AS s;
		CREATE DYNAMIC TABLE plain AS SELECT reverse(s), count(*) FROM t GROUP BY 1;
		CREATE DYNAMIC TABLE folded AS SELECT count(*) FROM t JOIN constant USING (s);
		CREATE DYNAMIC TABLE matched AS SELECT reverse(s), count(*) FROM t JOIN d FOR SYSTEM_TIME AS OF PROCTIME() USING (id) GROUP BY 1`)
	require.NoError(t, db.Close())

	correctReverse(t)
	db = openAt(t, dir, noBackground)
	exec(t, db, "DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (3, 'ab')")
	assert.Equal(t, "ab|2|2|ba|2", query(t, db, "SELECT * FROM plain, folded, matched"))
	assert.Contains(t, query(t, db, "AUDIT TABLE matched"), "the answers of reverse have been corrected")
	require.NoError(t, db.Close())
}

// The first revision planned these queries as if they had no ORDER BY.
func TestPlansThatLostAnOrderAreRenewed(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir, noBackground)
	exec(t, db, `CREATE TABLE stops (name text PRIMARY KEY, km int); INSERT INTO stops VALUES ('Mill', 12), ('Abbey', 30), ('Quay', 2);
		CREATE TABLE d (km int PRIMARY KEY); INSERT INTO d VALUES (2), (12), (30);
		CREATE DYNAMIC TABLE route AS SELECT string_agg(name, '>') FROM (SELECT name FROM stops /* sorted */) s;
		CREATE DYNAMIC TABLE nearest AS SELECT name FROM (SELECT name FROM stops /* sorted */) s LIMIT 1;
		CREATE DYNAMIC TABLE matched AS SELECT string_agg(name, '>')
			FROM (SELECT name FROM stops JOIN d FOR SYSTEM_TIME AS OF PROCTIME() USING (km) /* sorted */) s;
		CREATE DYNAMIC TABLE unsorted AS SELECT string_agg(name, '>') FROM stops JOIN d FOR SYSTEM_TIME AS OF PROCTIME() USING (km)`)
	require.NoError(t, db.Close())
	rewriteStored(t, dir, strings.NewReplacer("/* sorted */", "ORDER BY km", `"Revision":2`, `"Revision":1`).Replace)

	db = openAt(t, dir, noBackground)
	assert.Equal(t, "Quay>Mill>Abbey|Quay|Abbey>Mill>Quay", query(t, db, "SELECT * FROM route, nearest, matched"))
	assert.Contains(t, query(t, db, "AUDIT TABLE matched"), "the order in which rows")
	assert.NotContains(t, query(t, db, "AUDIT TABLE unsorted"), "the order in which rows")
	require.NoError(t, db.Close())
}

func TestNewUnicodeRebuildsWhatIgnoresCase(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir, noBackground)
	exec(t, db, `CREATE TABLE t AS SELECT 'É' AS s;
		CREATE DYNAMIC TABLE folding AS SELECT s FROM t WHERE s ~* 'é'; CREATE DYNAMIC TABLE other AS SELECT length(s) FROM t`)
	require.NoError(t, db.Close())
	rewriteStored(t, dir, func(definition string) string { return strings.ReplaceAll(definition, unicode.Version, "1.1") })
	db = openAt(t, dir, noBackground)
	assert.Equal(t, "É|1", query(t, db, "SELECT * FROM folding, other"))
	assert.Equal(t, "folding|2 other|1", query(t, db, "SELECT table_name, count(*) FROM system.refresh_history GROUP BY 1 ORDER BY 1"))
}
