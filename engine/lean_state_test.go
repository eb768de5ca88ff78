package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/deltaloom/deltaloom/engine"
)

const readings = `CREATE TABLE readings (id int PRIMARY KEY, sensor int, level numeric(30,2), note text, at timestamptz);
	INSERT INTO readings SELECT i, i % 10, i, repeat(md5(i::text), 4), timestamptz '2024-01-01 00:00+00' + i * interval '1 second'
	FROM generate_series(1, 20000) AS i;`

// rowsReadFor returns how many rows the table d reads to take in a write.
func rowsReadFor(t *testing.T, db *engine.DB, write string) (rows int) {
	t.Helper()
	exec(t, db, write+"; REFRESH TABLE d")
	_, err := fmt.Sscan(query(t, db, "SELECT rows_read FROM system.refresh_history ORDER BY refresh_start DESC LIMIT 1"), &rows)
	assert.NoError(t, err)
	assert.Regexp(t, `\|0\|0$`, query(t, db, "VERIFY TABLE d"))
	return rows
}

func createPaused(query string) string {
	return "CREATE DYNAMIC TABLE d WITH (auto_refresh_mode = incremental, auto_refresh_enable = false) AS " + query + "; REFRESH TABLE d"
}

func TestExtremesReadTheirTableOnceAndOnlyWhenCandidatesRunOut(t *testing.T) {
	db := open(t, readings+createPaused("SELECT sensor, min(level), max(at), min(note) AS note FROM readings GROUP BY 1"), noBackground)
	assert.Equal(t, "t", query(t, db, "SELECT state_bytes < 10000 FROM system.dynamic_tables"))
	assert.Less(t, rowsReadFor(t, db, "UPDATE readings SET level = level + 1e25 WHERE sensor = 3"), 5000)
	assert.Less(t, rowsReadFor(t, db, "DELETE FROM readings WHERE sensor = 4"), 5000)
	var scans []int
	for id := 10; id <= 200; id += 10 {
		if rowsReadFor(t, db, fmt.Sprint("DELETE FROM readings WHERE id = ", id)) > 10 {
			scans = append(scans, id)
		}
	}
	assert.Equal(t, []int{40}, scans)
	assert.Equal(t, "210.00", query(t, db, "SELECT min FROM d WHERE sensor = 0"))
}

func TestTopNKeepsReferencesUntilManyRowsTie(t *testing.T) {
	db := open(t, readings+createPaused("SELECT DISTINCT ON (sensor) * FROM readings ORDER BY sensor, at DESC, id DESC"), noBackground)
	const isLean = "SELECT state_bytes < 40 * 20000 FROM system.dynamic_tables"
	assert.Equal(t, "t", query(t, db, isLean))
	assert.Less(t, rowsReadFor(t, db, "DELETE FROM readings WHERE id = 20000"), 10)
	assert.Less(t, rowsReadFor(t, db, "UPDATE readings SET at = '2030-01-01' WHERE id IN (10, 20, 30)"), 20)
	assert.Equal(t, "30|t", query(t, db, "SELECT id, ("+isLean+") FROM d WHERE sensor = 0"))
	rowsReadFor(t, db, "UPDATE readings SET at = '2030-01-01' WHERE sensor = 0")
	assert.Equal(t, "19990|f", query(t, db, "SELECT id, ("+isLean+") FROM d WHERE sensor = 0"))
	assert.Less(t, rowsReadFor(t, db, "DELETE FROM readings WHERE id = 19990"), 10)
}

func TestScansOnSeveralCoresKeepTheOrderOfRowsAndErrors(t *testing.T) {
	db := open(t, `CREATE TABLE t AS SELECT i, CASE WHEN i IN (70000, 110000) THEN 'bad ' ELSE '' END || i AS s FROM generate_series(1, 200000) AS i;
		SET max_parallel_workers = 4`)
	assert.Equal(t, "50001 100001 150001", query(t, db, "SELECT i + 1 FROM t WHERE i % 50000 = 0 LIMIT 3"))
	for _, sql := range []string{"SELECT sum(s::int) FROM t", "SELECT i FROM t WHERE s::int < 0"} {
		_, err := db.Exec(t.Context(), sql)
		assert.ErrorContains(t, err, "bad 70000", sql)
	}
	assert.Equal(t, "40001", query(t, db, "SELECT s::int FROM t OFFSET 40000 LIMIT 1"), "rows that were computed ahead raise no error")
}

func TestGroupsByUUIDOfTheFirstReleaseGoOn(t *testing.T) {
	db := openAt(t, storedByFirstRelease(t, "groups"), noBackground)
	const others = "00000000-0000-0000-0000-000000000000|d|8|8 a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|%s ff010000-0000-4000-8000-00000000ff01|c|4|4"
	const read = "SELECT * FROM by_visitor WHERE visitor IS NOT NULL ORDER BY 1"
	assert.Equal(t, fmt.Sprintf(others, "a|3|2"), query(t, db, read))
	assert.Equal(t, "2", query(t, db, "SELECT count(*) FROM system.refresh_history"), "the release's two builds are the only ones")
	exec(t, db, "DELETE FROM visits WHERE page = 'a'; INSERT INTO visits VALUES (NULL, 'f', 32), ('01000000-0000-0000-0000-000000000000', 'g', NULL)")
	assert.Equal(t, "4", query(t, db, "TABLE visitors"))
	exec(t, db, "DELETE FROM visits WHERE page = 'g'")
	assert.Equal(t, fmt.Sprintf(others, "b|2|2"), query(t, db, read))
	assert.Equal(t, "e|48|32", query(t, db, "SELECT min, sum, max FROM by_visitor WHERE visitor IS NULL"))
}
