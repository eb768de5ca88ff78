package sqlparse_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// TestTrees prints the tree or the error for each line of input. The commands
// "expr" and "parse" want trees, and "error" wants errors with its code.
func TestTrees(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		datadriven.RunTest(t, file, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for line := range strings.SplitSeq(d.Input, "\n") {
				fmt.Fprintln(&out, runLine(t, d, line))
			}
			return out.String()
		})
	}
}

func runLine(t *testing.T, d *datadriven.TestData, line string) string {
	if d.Cmd == "expr" {
		expr, err := sqlparse.ParseExpr(line)
		require.NoError(t, err, line)
		return show(expr)
	}
	statements, err := sqlparse.Parse(line)
	if d.Cmd == "error" {
		require.Equal(t, d.CmdArgs[0].Key, sqlerr.CodeOf(err), "%s: %v", line, err)
		return strings.TrimSuffix(err.Error(), " (SQLSTATE "+sqlerr.CodeOf(err)+")")
	}
	require.NoError(t, err, line)
	require.Len(t, statements, 1, line)
	return show(statements[0])
}

func TestPositionsCountCharactersFromTheStart(t *testing.T) {
	statements, err := sqlparse.ParseAt("SELECT 'é€', a\n  + f(b), 'x'\n'y'", sqlerr.Pos{Line: 7, Column: 5})
	require.NoError(t, err)
	var places []string
	for _, item := range statements[0].(*sqlparse.Query).Body.(*sqlparse.Select).Items {
		sqlparse.Walk(item.Expr, func(e sqlparse.Expr) bool {
			places = append(places, fmt.Sprintf("%s %d:%d", show(e), e.Pos().Line, e.Pos().Column))
			return true
		})
	}
	require.Equal(t, []string{`"é€" 7:12`, "(a + f[b]) 8:3", "a 7:18", "f[b] 8:5", "b 8:7", `"xy" 8:11`}, places)
}

func TestWalkReachesEveryOperand(t *testing.T) {
	expr, err := sqlparse.ParseExpr(`CASE a WHEN -b THEN c::int IS NULL ELSE d BETWEEN e AND f END
		AND g IN (h) AND i = ANY (j) AND (k, ARRAY[l]) = m[n:o] COLLATE "C" AND EXISTS (SELECT hidden)
		AND f(p ORDER BY q) FILTER (WHERE r) OVER (PARTITION BY s ORDER BY t ROWS BETWEEN u PRECEDING AND v FOLLOWING)
		AND f() WITHIN GROUP (ORDER BY w)`)
	require.NoError(t, err)
	var names string
	sqlparse.Walk(expr, func(e sqlparse.Expr) bool {
		if column, ok := e.(*sqlparse.ColumnRef); ok {
			names += column.Name
		}
		return true
	})
	require.Equal(t, "abcdefghijklmnopqrstuvw", names)
}

func TestInvalidEncoding(t *testing.T) {
	for _, text := range []string{"SELECT '\xff'", "SELECT '\x00'"} {
		_, err := sqlparse.Parse(text)
		require.Equal(t, sqlerr.InvalidEncoding, sqlerr.CodeOf(err))
		require.ErrorContains(t, err, "line 1, column 9")
	}
}

func TestQuoteIdent(t *testing.T) {
	for name, want := range map[string]string{
		"orders": "orders", "date": "date", "year": "year", "a_1": "a_1", "Orders": `"Orders"`, "1a": `"1a"`,
		"select": `"select"`, "left": `"left"`, "values": `"values"`, `a"b`: `"a""b"`, "é": `"é"`, "a b": `"a b"`,
	} {
		require.Equal(t, want, sqlparse.QuoteIdent(name))
		expr, err := sqlparse.ParseExpr(want)
		require.NoError(t, err)
		require.Equal(t, name, expr.(*sqlparse.ColumnRef).Name)
	}
}

func TestDepthLimits(t *testing.T) {
	shapes := []struct {
		start, open, middle, close string
		fits                       int
	}{
		{"SELECT ", "(", "1", ")", 900},
		{"SELECT ", "NOT ", "a", "", 900},
		{"SELECT ", "- ", "a", "", 900},
		{"SELECT ", "f(", "1", ")", 900},
		{"SELECT ", "CASE WHEN a THEN ", "1", " END", 900},
		{"SELECT ARRAY", "[", "1", "]", 900},
		{"SELECT GROUP BY ", "GROUPING SETS (", "a", ")", 900},
		{"", "(", "SELECT 1", ")", 900},
		{"", "SELECT * FROM (", "SELECT 1", ") t", 300},
		{"", "WITH c AS (", "SELECT 1", ") TABLE c", 900},
		{"SELECT FROM ", "(", "a CROSS JOIN b", ")", 900},
		{"SELECT FROM ", "a JOIN ", "b", " ON true", 900},
		{"SELECT ", "", "1", " + 1", 9000},
		{"SELECT ", "", "a", "::int", 9000},
		{"SELECT ", "", "a", "[1]", 9000},
		{"SELECT ", "", "a", " IS NULL", 9000},
		{"", "", "SELECT 1", " UNION SELECT a FROM b, c", 9000},
		{"", "", "SELECT 1", " INTERSECT SELECT 1", 9000},
		{"SELECT FROM ", "", "a", " CROSS JOIN b", 9000},
		{"SELECT FROM ", "", "a", ", b", 9000},
		// Chains that are each short enough add up when one is the head of the next.
		{"SELECT ", "(", "1", strings.Repeat("+1", 50) + ")", 150},
	}
	for _, shape := range shapes {
		parse := func(n int) error {
			_, err := sqlparse.Parse(shape.start + strings.Repeat(shape.open, n) + shape.middle + strings.Repeat(shape.close, n))
			return err
		}
		require.NoError(t, parse(shape.fits), "%v", shape)
		require.Equal(t, sqlerr.StatementTooComplex, sqlerr.CodeOf(parse(2*shape.fits)), "%v", shape)
	}
}

func TestFlatListsHaveNoLimit(t *testing.T) {
	const n = 30_000
	for _, text := range []string{
		"SELECT a" + strings.Repeat(" OR b = 1 AND c", n),
		"SELECT a IN (0" + strings.Repeat(", 1 + 1", n) + ")",
		"SELECT CASE" + strings.Repeat(" WHEN a THEN b", n) + " END",
		"VALUES (1)" + strings.Repeat(", (1 + 1)", n),
		strings.Repeat("UPDATE t SET a = 1 FROM u;", n),
	} {
		_, err := sqlparse.Parse(text)
		require.NoError(t, err, text[:30])
	}
}

func TestMemoryIsLinear(t *testing.T) {
	allocated := func(text string) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := sqlparse.Parse(text)
		runtime.ReadMemStats(&after)
		require.NoError(t, err)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	for _, piece := range []string{", 1", " OR a", "\n'more'", " /*+HINT a */"} {
		small := allocated("SELECT 'a'" + strings.Repeat(piece, 5_000))
		large := allocated("SELECT 'a'" + strings.Repeat(piece, 50_000))
		require.Less(t, large/small, 20.0, piece)
	}
}

func TestSharedCasesParse(t *testing.T) {
	files, err := filepath.Glob("../../shared/cases/*.sql")
	require.NoError(t, err)
	if len(files) == 0 {
		t.Skip("../shared is absent")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		_, err = sqlparse.Parse(string(text))
		require.NoError(t, err, file)
	}
}

func BenchmarkInsert(b *testing.B) {
	const row = "(123456, 789, 'some text', 12.50, NULL)"
	for _, rows := range []int{1, 100_000} {
		text := "INSERT INTO orders VALUES " + row + strings.Repeat(", "+row, rows-1)
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := sqlparse.Parse(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
