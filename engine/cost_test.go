package engine_test

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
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
	CREATE TABLE bands AS SELECT id AS lo, id + 5 AS hi FROM t WHERE id %% 5 = 0;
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
	{"left range join", "SELECT lo, id FROM bands LEFT JOIN t ON v >= lo AND v < hi", touchRows + "; UPDATE bands SET hi = hi + 2 WHERE lo = 400"},
	{"between join", "SELECT id, lo FROM t JOIN bands ON v BETWEEN lo AND hi", dropEnds},
	{"overlap join", "SELECT a.lo, b.hi FROM bands a JOIN bands b ON a.lo <= b.hi AND b.lo <= a.hi", "DELETE FROM bands WHERE lo = (SELECT max(lo) FROM bands)"},
	{"semi join", "SELECT name FROM groups WHERE grp IN (SELECT grp FROM t WHERE v % 10 = 5)", touchGroups},
	{"not in", "SELECT id FROM t WHERE grp NOT IN (SELECT nullif(grp, -1) FROM groups)", touchGroups},
	{"correlated scalar", "SELECT name, (SELECT sum(v) FROM t WHERE t.grp = g.grp) FROM groups g", touchGroups},
	{"lateral top-N", "SELECT name, v FROM groups g, LATERAL (SELECT v FROM t WHERE t.grp = g.grp ORDER BY v LIMIT 2) l", touchGroups},
	{"comparison with all", "SELECT id FROM t WHERE v > ALL (SELECT height FROM bar)", "UPDATE bar SET height = 505"},
	{"unnest and union all", "SELECT unnest(ARRAY[v, grp]) AS n FROM t UNION ALL SELECT grp FROM groups", touchGroups},
	{"intersect", "SELECT v FROM t INTERSECT SELECT a FROM links", touchRows},
	{"except all", "SELECT v FROM t EXCEPT ALL SELECT grp FROM groups", touchGroups},
	{"distinct on", "SELECT DISTINCT ON (half) half, id FROM t ORDER BY half, v", dropEnds},
	{"rollup", "SELECT half, grp, sum(v) FROM t GROUP BY ROLLUP (half, grp)", touchRows},
	{"ordered aggregates", "SELECT grp, array_agg(v ORDER BY id), percentile_cont(0.5) WITHIN GROUP (ORDER BY v) FROM t GROUP BY grp", touchRows},
	{"min_by and variance", "SELECT half, min_by(id, v), variance(v) FROM t GROUP BY half", dropEnds},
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
			small, large := costOfChange(t, 1000, c.query, c.change), costOfChange(t, 10_000, c.query, c.change)
			t.Logf("%+v, and on ten times the data %+v", small, large)
			assert.Equal(t, small.rows, large.rows)
			assert.Positive(t, small.rows)
			assert.Less(t, small.rows, int64(400))
			// A larger tree has a few more runs to look in, and the same rows fall on its pages differently.
			assert.Positive(t, large.pages)
			assert.LessOrEqual(t, large.pages, 2*small.pages+2)
		})
	}
}

type cost struct{ rows, pages int64 }

// costOfChange builds a dynamic table, and returns what its refresh reads after a change
// and five minutes. It reopens the database first, so that every page touched is a page read.
func costOfChange(t *testing.T, size int, definition, change string) cost {
	var minutes atomic.Int64
	clock := engine.WithClock(func() time.Time { return time.Date(2024, 1, 1, 8, int(minutes.Load()), 0, 0, time.UTC) })
	knobs := tuning.With(tuning.Knobs{FS: vfs.NewMem(), ChunkRows: 64, PageRows: 64, NoBackground: true})
	db := openAt(t, "db", clock, knobs)
	exec(t, db, fmt.Sprintf(costTables, size))
	exec(t, db, "CREATE DYNAMIC TABLE d WITH (auto_refresh_mode = 'incremental', auto_refresh_enable = 'false') AS "+definition)
	exec(t, db, "REFRESH TABLE d")
	exec(t, db, change)
	minutes.Store(5)
	require.NoError(t, db.Close())
	db = openAt(t, "db", clock, knobs)
	pages := -db.PagesRead()
	exec(t, db, "REFRESH TABLE d")
	pages += db.PagesRead()

	const latest = " FROM system.refresh_history ORDER BY refresh_start DESC LIMIT 1"
	require.Equal(t, "incremental|t", query(t, db, "SELECT refresh_mode, rows_changed > 0"+latest))
	require.Regexp(t, `\|0\|0$`, query(t, db, "VERIFY TABLE d"))
	rows, err := strconv.ParseInt(query(t, db, "SELECT rows_read"+latest), 10, 64)
	require.NoError(t, err)
	return cost{rows, pages}
}

func TestOnlyWholePartitionFramesAreLimitedByMemory(t *testing.T) {
	db := open(t, "CREATE TABLE t AS SELECT i, repeat('x', 1000) || i AS pad FROM generate_series(1, 20000) i", engine.WithMemoryLimit(16<<20))
	const windowed = "SELECT max(n), count(pad) FROM (SELECT pad, count(*) OVER (%s) AS n FROM t) w"
	assert.Equal(t, "20000|20000", query(t, db, fmt.Sprintf(windowed, "ORDER BY i")))
	assert.Equal(t, "10|20000", query(t, db, fmt.Sprintf(windowed, "ORDER BY i ROWS 9 PRECEDING")))
	assert.Equal(t, "2000|20000", query(t, db, fmt.Sprintf(windowed, "PARTITION BY i % 10")))
	assert.Contains(t, fails(t, db, "53200", fmt.Sprintf(windowed, "")).Message, "window function")
}
