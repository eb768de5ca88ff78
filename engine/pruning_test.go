package engine_test

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

// openDays returns a table with one chunk of 96 rows for each day of January, and a stage of three rows from the 20th.
func openDays(t *testing.T) *engine.DB {
	return open(t, `
		CREATE TABLE t (id int PRIMARY KEY, n int, ts timestamp, tz timestamptz, day date, label text);
		INSERT INTO t SELECT i, i, ts, ts, ts, lpad(i::text, 4, '0')
			FROM generate_series(0, 31 * 96 - 1) i, LATERAL (SELECT timestamp '2024-01-01' + i * interval '15 minutes' AS ts) s;
		CREATE TABLE stage AS SELECT * FROM t WHERE id BETWEEN 1830 AND 1832;
		CREATE VIEW daily AS SELECT date_trunc('day', ts) AS day, count(*) AS n FROM t GROUP BY 1`,
		tuning.With(tuning.Knobs{ChunkRows: 96, NoBackground: true}))
}

// figure returns the number that follows a label in the output of EXPLAIN.
func figure(t *testing.T, explained, label string) int {
	t.Helper()
	match := regexp.MustCompile(regexp.QuoteMeta(label) + `(\d+)`).FindStringSubmatch(explained)
	require.NotNil(t, match, "%q in %s", label, explained)
	n, err := strconv.Atoi(match[1])
	require.NoError(t, err)
	return n
}

func TestStatementsReadOnlyTheChunksTheyNeed(t *testing.T) {
	s := newSession(t, openDays(t))
	const where = "SELECT * FROM t WHERE "
	for _, c := range []struct {
		sql          string
		rows, chunks int
	}{
		{where + "ts >= '2024-01-05' AND ts < '2024-01-06'", 96, 1},
		{where + "ts::date = '2024-01-05'", 96, 1},
		{where + "tz::date > '2024-01-29' AND tz::date <= '2024-01-30'", 96, 2},
		{where + "date_trunc('day', tz) = '2024-01-05'", 96, 1},
		{where + "date_trunc('week', day) < '2024-01-08'", 7 * 96, 7},
		{"SELECT * FROM daily WHERE day >= '2024-01-05' AND day < '2024-01-07'", 2, 2},
		{where + "n IN (5, 2000)", 2, 2},
		{where + "n = ANY (string_to_array('5,2000', ',')::int[] || extract(year FROM now())::int * -1)", 2, 2},
		{where + "id = ANY (CASE WHEN now() IS NULL THEN ARRAY[1] END)", 0, 0},
		{where + "(n, label) IN ((5, '0005'), (2000, '2000'))", 2, 2},
		{where + "ts > (SELECT max(ts) FROM stage)", 1143, 12},
		{where + "ts > (SELECT max(ts) FROM stage WHERE id < 0)", 0, 0},
		{where + "ts >= (SELECT coalesce(max(ts), '1970-01-01') FROM stage) + interval '10 days'", 184, 2},
		{where + "day >= (SELECT max(day) FROM stage) + interval '10 days'", 192, 2},
		{where + "tz >= (SELECT max(day) + 10 FROM stage)", 192, 2},
		{where + "ts::date = (SELECT min(day) FROM stage)", 96, 1},
		{where + "label IN (SELECT label FROM stage)", 3, 1},
		{"SELECT * FROM stage s LEFT JOIN t ON t.n = s.n", 3, 1},
		{"SELECT (SELECT count(*) FROM t WHERE t.day = s.day) FROM stage s", 3, 1},
		{"DELETE FROM t WHERE day BETWEEN '2024-01-05' AND '2024-01-06'", 192, 2},
		{"DELETE FROM t WHERE id IN (SELECT id FROM stage)", 3, 1},
		{"DELETE FROM t WHERE (n, day) IN (SELECT n, day FROM stage)", 3, 1},
		{"DELETE FROM t USING stage s WHERE t.day = s.day", 96, 1},
		{"DELETE FROM t USING stage s WHERE t.day IS NOT DISTINCT FROM s.day", 96, 1},
		{"MERGE INTO t USING stage s ON t.n IS NOT DISTINCT FROM s.n WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (-1)", 3, 1},
		{"UPDATE t SET label = '' FROM stage s WHERE t.n = s.n", 3, 1},
		{"MERGE INTO t USING stage s ON t.n = s.n WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (-1)", 3, 1},
		{"MERGE INTO t USING stage s ON t.label = s.label AND t.n <= (SELECT max(n) FROM stage) WHEN MATCHED THEN DELETE", 3, 1},
	} {
		exec(t, s, "BEGIN")
		explained := query(t, s, "EXPLAIN ANALYZE "+c.sql)
		exec(t, s, "ROLLBACK")
		assert.Equal(t, c.rows, figure(t, explained, "Rows: "), c.sql)
		assert.Contains(t, explained, fmt.Sprintf("Chunks of t: read=%d skipped=%d", c.chunks, 31-c.chunks), c.sql)
	}
}

func TestPruningByKeysKeepsNullsThatMatch(t *testing.T) {
	s := newSession(t, openDays(t))
	exec(t, s, "UPDATE t SET n = NULL WHERE id IN (5, 1831); UPDATE stage SET n = NULL WHERE id = 1831")
	const join = "SELECT count(*) FROM t JOIN stage s ON t.n IS NOT DISTINCT FROM s.n"
	assert.Equal(t, "4", query(t, s, join))
	assert.Equal(t, "3", query(t, s, join+" AND t.day IS NOT DISTINCT FROM s.day"))
	assert.Less(t, figure(t, query(t, s, "EXPLAIN ANALYZE "+join+" AND t.day IS NOT DISTINCT FROM s.day"), "Chunks of t: read="), 4)
}

func TestPruningByLocalDaysLosesNoRow(t *testing.T) {
	s := newSession(t, openDays(t))
	for _, zone := range []string{"Pacific/Kiritimati", "America/Los_Angeles"} {
		exec(t, s, "SET timezone = '"+zone+"'")
		for _, day := range []string{"tz::date", "date_trunc('day', tz)", "tz::timestamp::date", "day::timestamptz"} {
			assert.Equal(t, "96", query(t, s, "SELECT count(*) FROM t WHERE "+day+" = '2024-01-15'"), day)
		}
	}
}

func TestExtremesComeFromChunkRanges(t *testing.T) {
	db := openDays(t)
	const extremes = "SELECT min(n), max(n), max(day), min(label) FROM t"
	for _, step := range []struct {
		change, want string
		chunks       int
	}{
		{"SELECT 1", "0|2975|2024-01-31|0000", 1}, // a range holds only the start of a string
		{"DELETE FROM t WHERE id IN (0, 2975)", "1|2974|2024-01-31|0001", 2},
		{"DELETE FROM t WHERE id > 2850", "1|2850|2024-01-30|0001", 2},
		{"INSERT INTO t (id, n) VALUES (-1, 5000), (-2, NULL)", "1|5000|2024-01-30|0001", 3},
		{"DELETE FROM t", "NULL|NULL|NULL|NULL", 0},
	} {
		exec(t, db, step.change)
		assert.Equal(t, step.want, query(t, db, extremes), step.change)
		assert.Equal(t, step.chunks, figure(t, query(t, db, "EXPLAIN ANALYZE "+extremes), "Chunks read: "), step.change)
	}
	exec(t, db, "INSERT INTO t (id) SELECT generate_series(1, 200); ALTER TABLE t ADD extra int DEFAULT 7")
	assert.Equal(t, "NULL|7", query(t, db, "SELECT max(n), max(extra) FROM t"))
}
