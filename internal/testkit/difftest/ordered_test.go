package difftest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// The generator's tables are so small that a change reaches most of a partition.
// These histories make small changes to long partitions and deep graphs, so that
// an operator has to decide what to leave alone.

type history struct {
	*rand.Rand
	script.Script
}

func (h *history) add(format string, args ...any) {
	h.Steps = append(h.Steps, script.Step{SQL: fmt.Sprintf(format, args...)})
}

func (h *history) oneOf(choices ...string) string { return choices[h.IntN(len(choices))] }

func (h *history) addView(query string) {
	h.add("CREATE DYNAMIC TABLE v%d WITH (auto_refresh_mode = 'incremental') AS %s", len(h.Steps), query)
	h.Steps[len(h.Steps)-1].Unchecked = true
}

func (h *history) insert(table string, count int, row func() string) {
	var rows []string
	for range count {
		if rows = append(rows, row()); h.IntN(8) == 0 {
			rows = append(rows, rows[len(rows)-1])
		}
	}
	h.add("INSERT INTO %s VALUES %s", table, strings.Join(rows, ", "))
}

// orNull is NULL now and then, and otherwise below limit.
func (h *history) orNull(limit int) string {
	if h.IntN(15) == 0 {
		return "NULL::int"
	}
	return fmt.Sprint(h.IntN(limit))
}

func playHistories(t *testing.T, count uint64, write func(*history)) {
	runner := &Runner{Postgres: ConnectPostgres(t)}
	for seed := range seeds(count) {
		h := &history{Rand: rand.New(rand.NewPCG(seed, 0))}
		if seed%2 == 0 {
			h.Settings = script.Settings{PageRows: 2 + h.IntN(20), WorkMem: 256 << h.IntN(8)}
		}
		write(h)
		err := runner.Run(h.Script)
		if mismatch, ok := errors.AsType[*Mismatch](err); ok {
			smallest, mismatch := shrink(runner.Postgres, h.Script, mismatch)
			t.Fatalf("-seed %d -seeds 1\n%v\n\n%s", seed, mismatch, smallest)
		}
		require.NoError(t, err, "seed %d", seed)
	}
	require.Greater(t, runner.NonEmpty, runner.Compared/2)
}

// readings writes a history of the table t, with views from query.
func (h *history) readings(appendOnly bool, query func() string) {
	span := []int{12, 60, 400}[h.IntN(3)]
	row := func() string { return fmt.Sprintf("(%s, %s, %s)", h.orNull(2), h.orNull(span), h.orNull(9)) }
	h.add("CREATE TABLE t (p int, k int, x int) WITH (append_only = %t)", appendOnly)
	h.insert("t", 90, row)
	for range 5 {
		h.addView(query())
	}
	for range 10 {
		switch k := h.IntN(span); {
		case appendOnly || h.IntN(3) == 0:
			h.insert("t", 1+h.IntN(4), row)
		case h.IntN(2) == 0:
			h.add("UPDATE t SET k = k + %d WHERE k %% %d = %d AND x > %d", h.IntN(9)-4, span/3, k/3, h.IntN(8))
		default:
			h.add("DELETE FROM t WHERE k BETWEEN %d AND %d OR k = (SELECT %s(k) FROM t)", k, k+span/30, h.oneOf("min", "max"))
		}
	}
}

func (h *history) direction() string {
	return h.oneOf("", " DESC") + h.oneOf("", " NULLS FIRST", " NULLS LAST")
}

func TestTopNInLongPartitions(t *testing.T) {
	playHistories(t, 12, func(h *history) {
		h.readings(h.IntN(3) == 0, func() string {
			order, offset := "k"+h.direction(), h.IntN(2)*h.IntN(9)
			if h.IntN(4) == 0 {
				return fmt.Sprintf("SELECT * FROM t ORDER BY %s, p, x OFFSET %d LIMIT %s", order, offset, h.oneOf("1", "7", "40", "ALL"))
			}
			rank := h.oneOf("row_number", "rank", "dense_rank")
			if rank == "row_number" {
				order += ", p, x"
			}
			return fmt.Sprintf("SELECT %s FROM (SELECT *, %s() OVER (%s ORDER BY %s) AS n FROM t) r WHERE n > %d AND n <= %d",
				h.oneOf("*", "p, k, x"), rank, h.oneOf("", "PARTITION BY p", "PARTITION BY x"), order, offset, offset+1+h.IntN(12))
		})
	})
}

func (h *history) frame(unit string) string {
	const currentRow = 3
	bounds := []string{"UNBOUNDED PRECEDING", "%d PRECEDING", "%d PRECEDING", "CURRENT ROW", "%d FOLLOWING", "%d FOLLOWING"}
	bound := func(i int) string { return strings.Replace(bounds[i], "%d", fmt.Sprint(h.IntN(5)), 1) }
	start := h.IntN(len(bounds))
	end := max(start, 1+h.IntN(len(bounds)-1))
	exclusion := h.oneOf("", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES")
	// PostgreSQL 15's value functions take the current row to be in any frame that has one of its ties.
	if unit == "ROWS" && exclusion == " EXCLUDE TIES" && (start > currentRow || end < currentRow) {
		exclusion = ""
	}
	return fmt.Sprintf("%s BETWEEN %s AND %s%s", unit, bound(start), bound(end), exclusion)
}

// windowCall is one call over the window w. It tells tied rows apart only if they are identical.
func (h *history) windowCall(totalOrder bool) string {
	aggregate := h.oneOf("count(*)", "count(x)", "sum(x)", "sum(x::bigint)", "sum(x / 4.0)", "sum(x / 4::float8 - 1)", "sum(x * interval '1 day')",
		"min(x)", "max(x::text)", "var_pop(x)") + h.oneOf("", "", " FILTER (WHERE x > 3)")
	switch {
	case h.IntN(6) == 0:
		return h.oneOf("rank()", "dense_rank()") + " OVER w"
	case !totalOrder:
		return fmt.Sprintf("%s OVER (w %s)", aggregate, h.frame(h.oneOf("RANGE", "GROUPS")))
	case h.IntN(3) == 0:
		return h.oneOf("row_number()", "lag(x)", "lag(x, 3, -1)", "lead(k)", "lead(x, 4, k)") + " OVER w"
	}
	call := h.oneOf(aggregate, aggregate, h.oneOf("first_value(x)", "last_value(x)", "nth_value(x, 2)", "array_agg(x)", "string_agg(x::text, ',')"))
	return fmt.Sprintf("%s OVER (w %s)", call, h.frame(h.oneOf("ROWS", "ROWS", "GROUPS")))
}

func TestWindowsInLongPartitions(t *testing.T) {
	playHistories(t, 24, func(h *history) {
		h.readings(false, func() string {
			list, order, totalOrder := "p, k, x", "k"+h.direction(), h.IntN(2) == 0
			if totalOrder {
				order += ", p, x"
			}
			for i := range 1 + h.IntN(3) {
				list += fmt.Sprintf(", %s AS c%d", h.windowCall(totalOrder), i)
			}
			return fmt.Sprintf("SELECT %s FROM t WINDOW w AS (%s ORDER BY %s)", list, h.oneOf("", "PARTITION BY p"), order)
		})
	})
}

var recursiveQueries = []string{
	"r(n) AS (SELECT n FROM roots UNION SELECT b FROM r JOIN edges ON a = n)",
	"r(f, n) AS (SELECT a, b FROM edges UNION SELECT f, b FROM edges JOIN r ON a = n)",
	"r(n, depth) AS (SELECT n, 0 FROM roots UNION ALL SELECT b, depth + 1 FROM r JOIN edges ON a = n WHERE depth < 4)",
	"r(n) AS (SELECT n FROM roots UNION ALL SELECT b FROM r JOIN edges ON a = n AND b > a)",
	"r(n) AS (SELECT n FROM roots UNION SELECT coalesce(b, (n + 1) % 14) FROM r LEFT JOIN edges ON a = n)",
	"r(n) AS (SELECT 0 UNION SELECT b FROM r JOIN edges ON a = n WHERE NOT EXISTS (SELECT FROM roots WHERE roots.n = b))",
	"r(n) AS (SELECT min(n) FROM roots UNION SELECT m FROM r JOIN (SELECT a, max(b) AS m FROM edges GROUP BY a) e ON a = n)",
	"r(n) AS (SELECT n::numeric FROM roots UNION SELECT round(b, a % 3) FROM r JOIN edges ON a = n)",
	"r(n) AS (SELECT n FROM roots UNION SELECT e2.b FROM r JOIN edges e1 ON e1.a = n JOIN edges e2 ON e2.a = e1.b)",
	"r(n) AS (SELECT n FROM roots UNION SELECT b FROM r JOIN edges ON a > n AND a < n + 3)",
	"r(n, seen) AS (SELECT n, ARRAY[n] FROM roots UNION ALL SELECT b, seen || b FROM r JOIN edges ON a = n WHERE b <> ALL (seen) AND cardinality(seen) < 5)",
	`up(n) AS (SELECT n FROM roots UNION SELECT a FROM up JOIN edges ON b = n),
		r(n) AS (SELECT 1 UNION SELECT b FROM r JOIN edges ON a = r.n JOIN up ON up.n = b)`,
}

func TestRecursionOverChangingGraphs(t *testing.T) {
	playHistories(t, 12, func(h *history) {
		const nodes = 14
		edge := func() string { return fmt.Sprintf("(%d, %s)", h.IntN(nodes), h.orNull(nodes)) }
		root := func() string { return fmt.Sprintf("(%d)", h.IntN(nodes)) }
		h.add("CREATE TABLE edges (a int, b int)")
		h.add("CREATE TABLE roots (n int)")
		h.insert("edges", 18, edge)
		h.insert("roots", 2, root)
		// Without statistics PostgreSQL spends its time allocating for millions of rows.
		h.add("ANALYZE")
		for _, i := range h.Perm(len(recursiveQueries))[:5] {
			h.addView("WITH RECURSIVE " + recursiveQueries[i] + " SELECT * FROM r")
		}
		for range 12 {
			switch node := h.IntN(nodes); h.IntN(6) {
			case 0:
				h.add("DELETE FROM edges WHERE a = %d", node)
			case 1:
				h.add("UPDATE edges SET a = b, b = a WHERE %d IN (a, b)", node)
			case 2:
				h.add("UPDATE edges SET a = b WHERE b = %d", node)
			case 3:
				h.add("UPDATE roots SET n = (n + %d) %% %d WHERE n %% 2 = %d", node, nodes, h.IntN(2))
			default:
				h.insert("edges", 2, edge)
			}
		}
	})
}
