package planner_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// repeated joins n copies of format, in which %[1]d counts from 0 and %[2]d from 1.
func repeated(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format+"%[3]s", i, i+1, "")
	}
	return strings.Join(parts, separator)
}

// nested puts inner into n levels of format, which has one %s.
func nested(n int, format, inner string) string {
	for range n {
		inner = fmt.Sprintf(format, inner)
	}
	return inner
}

func sizedCatalog(t testing.TB) catalog {
	c := catalog{}
	c.define(t, "CREATE TABLE t (id bigint PRIMARY KEY, k int, x int, s text DEFAULT 'none')")
	c.define(t, "CREATE TABLE wide ("+repeated(1000, "c%[1]d int", ", ")+")")
	return c
}

// large gives statements of size n, which is at most 1000.
var large = map[string]func(n int) string{
	"insert rows": func(n int) string { return "INSERT INTO t VALUES " + repeated(20*n, "(%[1]d, 1, NULL, 'a')", ", ") },
	"values":      func(n int) string { return "VALUES " + repeated(20*n, "(%[1]d, 'a')", ", ") },
	"in list":     func(n int) string { return "SELECT x FROM t WHERE id IN (" + repeated(10*n, "%[1]d", ", ") + ")" },
	"row in list": func(n int) string {
		return "SELECT x FROM t WHERE (k, x) IN (" + repeated(5*n, "(%[1]d, 1)", ", ") + ")"
	},
	"conjuncts": func(n int) string {
		return "SELECT 1 FROM t JOIN t u USING (k) WHERE " + repeated(5*n, "k <> %[1]d", " AND ")
	},
	"select list":   func(n int) string { return "SELECT " + repeated(n, "c%[1]d + 1", ", ") + " FROM wide" },
	"aggregates":    func(n int) string { return "SELECT " + repeated(n, "avg(c%[1]d)", ", ") + " FROM wide" },
	"group keys":    func(n int) string { return "SELECT 1 FROM wide GROUP BY " + repeated(n, "c%[1]d", ", ") },
	"assignments":   func(n int) string { return "UPDATE wide SET " + repeated(n, "c%[1]d = 1", ", ") },
	"union of many": func(n int) string { return repeated(n/4, "SELECT k FROM t WHERE x = %[1]d", " UNION ALL ") },
}

// Allocated bytes stand in for time, which would make the test depend on the machine.
func TestWorkIsLinearInTheStatement(t *testing.T) {
	c := sizedCatalog(t)
	for name, sql := range large {
		t.Run(name, func(t *testing.T) {
			work := func(n int) uint64 {
				statement := parse(t, sql(n))[0]
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				_, _, err := planStatement(c.planner(), statement, false)
				runtime.ReadMemStats(&after)
				require.NoError(t, err)
				return after.TotalAlloc - before.TotalAlloc
			}
			require.Less(t, work(1000), 7*work(250))
		})
	}
}

func TestHugeStatementsAreRefused(t *testing.T) {
	c := sizedCatalog(t)
	c.define(t, "CREATE VIEW v0 AS SELECT k FROM t")
	for i := range 40 {
		view := *c["v0"]
		view.ID, view.Query = uint64(100+i), parse(t, fmt.Sprintf("TABLE v%d UNION ALL TABLE v%[1]d", i))[0].(*sqlparse.Query)
		c[fmt.Sprint("v", i+1)] = &view
	}
	for name, sql := range map[string]string{
		"views":   "TABLE v40",
		"ctes":    "WITH c0 AS (SELECT 1), " + repeated(40, "c%[2]d AS (TABLE c%[1]d UNION ALL TABLE c%[1]d)", ", ") + " TABLE c40",
		"between": "SELECT " + nested(40, "(%s BETWEEN true AND true)", "true") + " FROM t",
		"case":    "SELECT " + nested(40, "CASE %s WHEN 1 THEN 2 WHEN 2 THEN 1 END", "k") + " FROM t",
		"not in":  nested(40, "SELECT k FROM t WHERE k NOT IN (%s)", "SELECT k FROM t"),
		"tables":  "SELECT 1 FROM " + repeated(2000, "t t%[1]d", ", "),
		"exists":  "SELECT 1 FROM t WHERE " + repeated(2000, "EXISTS (SELECT FROM t u WHERE u.k = t.k + %[1]d)", " OR "),
		"cube":    nested(4, "SELECT k, x, s, id FROM (%s) q GROUP BY CUBE (k, x, s, id), CUBE (k, x)", "TABLE t"),
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := planStatement(c.planner(), parse(t, sql)[0], false)
			require.Equal(t, sqlerr.StatementTooComplex, sqlerr.CodeOf(err), err)
		})
	}
}

func TestDeepStatementsStaySmall(t *testing.T) {
	c := sizedCatalog(t)
	for name, sql := range map[string]string{
		"doubling":   nested(40, "SELECT k + k AS k FROM (%s) q WHERE k > 0", "TABLE t"),
		"hoisting":   nested(40, "SELECT coalesce(q.k, q.k) AS k FROM (%s) q JOIN t ON t.id = q.k", "TABLE t"),
		"stddev":     "SELECT " + nested(40, "stddev((SELECT %s FROM t))", "k") + " FROM t",
		"lifting":    "SELECT (" + nested(40, "SELECT k + k AS k FROM (%s) q", "SELECT t.k + x AS k FROM t u") + " LIMIT 1) FROM t",
		"in":         nested(40, "SELECT k FROM t WHERE k IN (%s)", "SELECT k FROM t"),
		"subqueries": "SELECT " + repeated(40, "(SELECT count(*) FROM t u WHERE u.k < t.k AND u.x = %[1]d)", ", ") + " FROM t",
		"exists":     "SELECT 1 FROM t WHERE " + repeated(40, "EXISTS (SELECT FROM t u WHERE u.k < t.k GROUP BY x HAVING count(*) = %[1]d)", " AND "),
		"joins":      "SELECT 1 FROM t t0 " + repeated(200, "JOIN t t%[2]d ON t%[2]d.id = t%[1]d.k", " "),
		"crosses":    "SELECT 1 FROM " + repeated(200, "t t%[1]d", ", "),
	} {
		t.Run(name, func(t *testing.T) {
			planned, _, err := planStatement(c.planner(), parse(t, sql)[0], true)
			require.NoError(t, err)
			var shown formatter
			shown.node(roundTrip(t, planned.Plan), 0)
			require.Less(t, shown.Len(), 1<<20)
		})
	}
}

func BenchmarkPlan(b *testing.B) {
	c := sizedCatalog(b)
	statements := map[string]string{
		"insert one row": "INSERT INTO t (id, k, x) VALUES ($1, $2, 7)",
		"look up by key": "SELECT k, x, s FROM t WHERE id = $1",
		"update by key":  "UPDATE t SET x = x + 1 WHERE id = $1",
	}
	for name, sql := range large {
		statements[name] = sql(1000)
	}
	for name, sql := range statements {
		b.Run(name, func(b *testing.B) {
			statement, p := parse(b, sql)[0], c.planner()
			for b.Loop() {
				if _, _, err := planStatement(p, statement, false); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestTextLiteralCostsLittle(t *testing.T) {
	c := sizedCatalog(t)
	allocations := func(value string) float64 {
		statement := parse(t, "INSERT INTO t (id, s) VALUES (1, "+value+")")[0]
		return testing.AllocsPerRun(10, func() {
			_, _, err := planStatement(c.planner(), statement, false)
			require.NoError(t, err)
		})
	}
	require.Less(t, allocations("'word'"), allocations("NULL")+25)
}
