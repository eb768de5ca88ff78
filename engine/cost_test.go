package engine_test

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// Around any one id, these tables look the same at every size. Each grp has ten
// rows, each half grows with the table, and links form rings of ten.
const costTables = `
	CREATE TABLE t (id int PRIMARY KEY, grp int, half int, v int, at timestamptz);
	INSERT INTO t SELECT i, i / 10, i %% 2, i, timestamptz '2024-01-01' + i * interval '1 minute' FROM generate_series(0, %[1]d - 1) i;
	CREATE TABLE groups (grp int PRIMARY KEY, name text);
	INSERT INTO groups SELECT i, 'g' || i FROM generate_series(0, %[1]d / 10 - 1) i;
	CREATE TABLE links (a int, b int);
	INSERT INTO links SELECT i, i / 10 * 10 + (i + 1) %% 10 FROM generate_series(0, %[1]d - 1) i;
	CREATE TABLE events (half int, v int) WITH (append_only = true);
	INSERT INTO events SELECT half, v FROM t;
	CREATE TABLE bar AS SELECT 500 AS height`

const (
	touchRows   = "UPDATE t SET v = v + 1 WHERE id = 300; DELETE FROM t WHERE id = 505"
	touchGroups = touchRows + "; UPDATE groups SET name = 'x' WHERE grp = 7; DELETE FROM groups WHERE grp = 9"
	dropEnds    = "DELETE FROM t WHERE id < 2; DELETE FROM t WHERE id = (SELECT max(id) FROM t)"
	appendRow   = "INSERT INTO t VALUES (1000000, 0, 0, 1, '2030-01-01')"
)

var costCases = []struct{ name, query, change string }{
	{"filter", "SELECT id, v * 2 AS w FROM t WHERE v % 5 = 0", touchRows},
	{"join", "SELECT id, v, name FROM t JOIN groups USING (grp)", touchGroups},
	{"left join", "SELECT id, v, name FROM t LEFT JOIN groups USING (grp)", touchGroups},
	{"full join", "SELECT id, v, name FROM t FULL JOIN groups USING (grp)", touchGroups},
	{"anti join", "SELECT id, v FROM t WHERE NOT EXISTS (SELECT FROM groups g WHERE g.grp = t.grp)", touchGroups},
	{"aggregate", "SELECT half, count(*), sum(v), avg(v) FROM t GROUP BY half", touchRows},
	{"min and max under deletes", "SELECT half, min(v), max(v) FROM t GROUP BY half", dropEnds},
	{"distinct", "SELECT DISTINCT v / 2 AS w FROM t", "DELETE FROM t WHERE id BETWEEN 300 AND 302"},
	{"count distinct", "SELECT half, count(DISTINCT v) FROM t GROUP BY half", touchRows},
	{"threshold subquery", "SELECT id FROM t WHERE v > (SELECT max(height) FROM bar)", "UPDATE bar SET height = 505"},
	{"sliding time window", "SELECT id FROM t WHERE at > now() - interval '1 hour' AND at <= now()", "SELECT 1"},
	{"limit", "SELECT id, v FROM t ORDER BY v LIMIT 10", dropEnds},
	{"offset", "SELECT id, v FROM t ORDER BY v OFFSET 10", dropEnds},
	{"top-N", "SELECT id, rank() OVER (PARTITION BY half ORDER BY v DESC) AS n FROM t QUALIFY n <= 3", dropEnds},
	{"append-only top-N", "SELECT half, v FROM events QUALIFY row_number() OVER (PARTITION BY half ORDER BY v) <= 3", "INSERT INTO events VALUES (0, -1)"},
	{"lag and lead", "SELECT id, lag(v) OVER w AS a, lead(v, 2) OVER w AS b FROM t WINDOW w AS (PARTITION BY half ORDER BY id)", touchRows},
	{"rows frame", "SELECT id, avg(v) OVER (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 2 FOLLOWING) FROM t", touchRows},
	{"range frame", "SELECT id, sum(v) OVER (ORDER BY at RANGE interval '10 minutes' PRECEDING) FROM t", touchRows},
	{"groups frame", "SELECT id, sum(v) OVER (ORDER BY grp GROUPS 1 PRECEDING EXCLUDE TIES) FROM t", touchRows},
	{"running total", "SELECT id, rank() OVER w, sum(v::float8) OVER w, max(v) OVER w FROM t WINDOW w AS (ORDER BY id)", appendRow},
	{"whole partition", "SELECT id, sum(v) OVER (PARTITION BY grp) FROM t", touchRows},
	{
		"recursion on cycles",
		"WITH RECURSIVE r(n) AS (SELECT grp * 10 FROM groups UNION SELECT b FROM r JOIN links ON a = n) SELECT * FROM r",
		"DELETE FROM links WHERE a = 303; DELETE FROM groups WHERE grp = 9",
	},
	{
		"recursion on trees",
		`WITH RECURSIVE r(n, depth) AS (SELECT grp * 10, 0 FROM groups UNION ALL
			SELECT b, depth + 1 FROM r JOIN links ON a = n WHERE b > a) SELECT * FROM r`,
		"UPDATE links SET a = 301 WHERE a = 305",
	},
}

func TestSmallChangesCostTheSameOnTenTimesTheData(t *testing.T) {
	for _, c := range costCases {
		t.Run(c.name, func(t *testing.T) {
			small := rowsReadByChange(t, 1000, c.query, c.change)
			assert.Equal(t, small, rowsReadByChange(t, 10_000, c.query, c.change))
			assert.Positive(t, small)
			assert.Less(t, small, 400)
		})
	}
}

// rowsReadByChange builds a dynamic table, and returns what its refresh reads after a change and five minutes.
func rowsReadByChange(t *testing.T, size int, definition, change string) int {
	var minutes atomic.Int64
	clock := engine.WithClock(func() time.Time { return time.Date(2024, 1, 1, 8, int(minutes.Load()), 0, 0, time.UTC) })
	db := open(t, fmt.Sprintf(costTables, size), clock, noBackground)
	exec(t, db, "CREATE DYNAMIC TABLE d WITH (auto_refresh_mode = 'incremental', auto_refresh_enable = 'false') AS "+definition)
	exec(t, db, "REFRESH TABLE d")
	exec(t, db, change)
	minutes.Store(5)
	exec(t, db, "REFRESH TABLE d")

	const latest = " FROM system.refresh_history ORDER BY refresh_start DESC LIMIT 1"
	require.Equal(t, "incremental|t", query(t, db, "SELECT refresh_mode, rows_changed > 0"+latest))
	require.Regexp(t, `\|0\|0$`, query(t, db, "VERIFY TABLE d"))
	rows, err := strconv.Atoi(query(t, db, "SELECT rows_read"+latest))
	require.NoError(t, err)
	return rows
}

func TestOnlyWholePartitionFramesAreLimitedByMemory(t *testing.T) {
	db := open(t, "CREATE TABLE t AS SELECT i, repeat('x', 1000) || i AS pad FROM generate_series(1, 20000) i", engine.WithMemoryLimit(16<<20))
	const windowed = "SELECT max(n), count(pad) FROM (SELECT pad, count(*) OVER (%s) AS n FROM t) w"
	assert.Equal(t, "20000|20000", query(t, db, fmt.Sprintf(windowed, "ORDER BY i")))
	assert.Equal(t, "10|20000", query(t, db, fmt.Sprintf(windowed, "ORDER BY i ROWS 9 PRECEDING")))
	assert.Equal(t, "2000|20000", query(t, db, fmt.Sprintf(windowed, "PARTITION BY i % 10")))
	assert.Contains(t, fails(t, db, "53200", fmt.Sprintf(windowed, "")).Message, "window function")
}
