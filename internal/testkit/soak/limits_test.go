package soak

import (
	"flag"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/dialect/mysql"
	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
	"github.com/deltaloom/deltaloom/sqlparse"
)

var fullSize = flag.Bool("full", false, "test limits and linearity at their full sizes, and not at a tenth")

var dialects = map[string]engine.Option{"postgres": tuning.WithDialect(sqlparse.Postgres{}), "mysql": mysql.Dialect()}

// list joins n copies of item, in which # counts from 1.
func list(n int, item, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i+1))
	}
	return strings.Join(items, separator)
}

// Each workload returns a script that both dialects read, and its last result.
var largeWorkloads = []struct {
	name   string
	size   int
	script func(n int) (sql, want string)
}{
	{"IN list", 10_000, func(n int) (string, string) {
		return "CREATE TABLE t (k int); CREATE DYNAMIC TABLE v AS SELECT k FROM t WHERE k IN (" + list(n, "#", ", ") + ");" +
			"INSERT INTO t VALUES " + list(n, "(2 * #)", ", ") + "; SELECT count(*) FROM v", fmt.Sprint(n / 2)
	}},
	{"VALUES", 100_000, func(n int) (string, string) {
		return "CREATE TABLE t (k int PRIMARY KEY, s text, f float); INSERT INTO t VALUES " + list(n, "(#, 'row #', #.5)", ", ") +
			"; SELECT count(s) FROM t", fmt.Sprint(n)
	}},
	{"columns", 1000, func(n int) (string, string) {
		return "CREATE TABLE t (" + list(n, "c# int", ", ") + "); CREATE DYNAMIC TABLE v AS SELECT * FROM t WHERE c1 > 0;" +
			"INSERT INTO t VALUES " + list(20, "("+list(n, "#", ", ")+")", ", ") + "; SELECT count(*) FROM v;" +
			"UPDATE t SET " + list(n, "c# = c# + 1", ", ") + fmt.Sprintf("; SELECT sum(c%d) FROM v", n), fmt.Sprint(20 * (n + 1))
	}},
	{"dynamic tables", 500, func(n int) (string, string) {
		return "CREATE TABLE t (k int); BEGIN;" + list(n, "CREATE DYNAMIC TABLE v# AS SELECT k % #  AS r, count(*) AS n FROM t GROUP BY 1", ";") +
			"; COMMIT;" + list(100, "INSERT INTO t VALUES (#)", ";") + ";" + list(n, "SELECT sum(n) FROM v#", ";"), "100"
	}},
	{"dynamic tables, a commit each", 500, func(n int) (string, string) {
		return "CREATE TABLE t (k int);" + list(n, "CREATE DYNAMIC TABLE v# AS SELECT k % # AS r, count(*) AS n FROM t GROUP BY 1", ";") +
			"; INSERT INTO t VALUES (1);" + list(n, "SELECT sum(n) FROM v#", ";"), "1"
	}},
	{"one key with half the rows", 200_000, func(n int) (string, string) {
		return fmt.Sprintf(`CREATE TABLE digits (d int); INSERT INTO digits VALUES %s;
			CREATE TABLE blocks (b int); INSERT INTO blocks VALUES %s;
			CREATE TABLE t (id int PRIMARY KEY, k int); CREATE TABLE names (k int, name int); INSERT INTO names VALUES (0, 1);
			CREATE DYNAMIC TABLE joined AS SELECT id, name FROM t LEFT JOIN names ON t.k = names.k;
			CREATE DYNAMIC TABLE grouped AS SELECT k, max(id) AS top, count(DISTINCT id) AS n FROM t GROUP BY k;
			INSERT INTO t SELECT b * 100 + d, (b * 100 + d) * (d %% 2) FROM blocks, digits;
			SELECT count(*) FROM joined, grouped WHERE id = 0; UPDATE names SET name = 2; DELETE FROM t WHERE id %% 4 = 0;
			SELECT (SELECT sum(name) FROM joined) + (SELECT n FROM grouped WHERE k = 0)`, list(100, "(#)", ", "), list(n/100, "(#)", ", ")), fmt.Sprint(3 * n / 4)
	}},
}

// Allocated bytes stand in for time and bound memory, and do not depend on the machine.
func TestWorkIsLinear(t *testing.T) {
	for dialect, option := range dialects {
		for _, w := range largeWorkloads {
			t.Run(dialect+"/"+w.name, func(t *testing.T) {
				size := w.size
				if !*fullSize {
					size /= 10
				}
				var allocated, seconds [2]float64
				for i, n := range []int{size / 10, size} {
					db := open(t, engine.Memory, option)
					sql, want := w.script(n)
					var before, after runtime.MemStats
					runtime.ReadMemStats(&before)
					start := cpuSeconds()
					require.Equal(t, want, value(t, db, sql))
					seconds[i] = cpuSeconds() - start
					runtime.ReadMemStats(&after)
					allocated[i] = float64(after.TotalAlloc-before.TotalAlloc) / 1e6
					require.NoError(t, db.Close())
				}
				t.Logf("%d and %d: %.1f MB allocated, %.3f s of CPU", size/10, size, allocated, seconds)
				require.Less(t, allocated[1], 13*allocated[0])
			})
		}
	}
}
