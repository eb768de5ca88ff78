package mysql

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

var origin = sqlerr.Pos{Line: 1, Column: 1}

// TestLowering prints the PostgreSQL text or the error for each line of input.
// What that text computes is compared with MariaDB in dialect/mysql.
func TestLowering(t *testing.T) {
	datadriven.RunTest(t, "testdata/lowering.txt", func(t *testing.T, d *datadriven.TestData) string {
		var out strings.Builder
		for line := range strings.SplitSeq(d.Input, "\n") {
			_, err := Dialect{}.Parse(line, origin)
			if d.Cmd == "error" {
				require.Equal(t, d.CmdArgs[0].Key, sqlerr.CodeOf(err), "%s: %v", line, err)
				fmt.Fprintln(&out, strings.TrimSuffix(err.Error(), " (SQLSTATE "+sqlerr.CodeOf(err)+")"))
				continue
			}
			require.NoError(t, err, line)
			translations, err := translate(line, origin)
			require.NoError(t, err)
			fmt.Fprintf(&out, "%v\n", each(translations, func(t translation) string { return t.text }))
		}
		return out.String()
	})
}

func parseOne[T sqlparse.Statement](t *testing.T, text string) T {
	statements, err := Dialect{}.Parse(text, origin)
	require.NoError(t, err)
	require.Len(t, statements, 1)
	return statements[0].(T)
}

func TestWhatPostgresHasNoSyntaxFor(t *testing.T) {
	conflict := func(text string) *sqlparse.OnConflict { return parseOne[*sqlparse.Insert](t, text).OnConflict }
	require.True(t, conflict("REPLACE INTO t VALUES (1)").Replace)
	require.False(t, conflict("INSERT IGNORE INTO t VALUES (1)").Replace)
	upsert := conflict("INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = 2")
	require.Empty(t, upsert.Constraint)
	require.Len(t, upsert.Set, 1)

	table := parseOne[*sqlparse.CreateTable](t, "CREATE TABLE t (a int AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT=7")
	require.Equal(t, &sqlparse.Identity{SequenceOptions: sqlparse.SequenceOptions{Start: new(int64(7))}, AutoIncrement: true}, table.Columns[0].Identity)
}

func TestNodesPointAtTheirStatement(t *testing.T) {
	query := parseOne[*sqlparse.Query](t, "# note\n  SELECT 1,\n 2")
	require.Equal(t, sqlerr.Pos{Line: 2, Column: 3}, query.Body.(*sqlparse.Select).Items[1].Expr.Pos())
}

func TestSizeLimits(t *testing.T) {
	nested := func(open, middle, close string, n int) string {
		return "SELECT " + strings.Repeat(open, n) + middle + strings.Repeat(close, n)
	}
	for _, text := range []string{
		nested("", "1", "+1", 500_000), nested("NOT ", "1", "", 500_000), nested("(", "1", ")", 500_000),
		nested("", "1", " 'a'", 500_000), nested("", "1, 2", " UNION SELECT 1, 2", 50_000),
		nested("", "1", "+1", 5_000),
		// Each level would double the text.
		"UPDATE t SET a = 1" + strings.Repeat(", a = a + a", 100),
	} {
		_, err := Dialect{}.Parse(text, origin)
		require.Equal(t, sqlerr.StatementTooComplex, sqlerr.CodeOf(err), "%.40s: %v", text, err)
	}
	for _, text := range []string{
		nested("", "1", " OR a = 1", 5_000), nested("", "1", " UNION ALL SELECT 1", 1_500), nested("", "1", "+1", 300),
		"INSERT INTO t VALUES (1)" + strings.Repeat(", (-1)", 50_000),
	} {
		_, err := Dialect{}.Parse(text, origin)
		require.NoError(t, err, "%.40s", text)
	}
}

func split(t *testing.T, text string) (sources []sqlparse.Source) {
	script := Dialect{}.NewScript(strings.NewReader(text))
	for {
		source, err := script.Next()
		if errors.Is(err, io.EOF) {
			return sources
		}
		require.NoError(t, err)
		sources = append(sources, source)
	}
}

func TestScriptSplits(t *testing.T) {
	var got []string
	for _, source := range split(t, "# a;\n-- b;\n/* c; */ 1--1;\n/*!40101 x */; `;\\`; '\\';' \";\"; end") {
		got = append(got, fmt.Sprintf("%d:%d %s", source.Start.Line, source.Start.Column, source.Text))
	}
	require.Equal(t, []string{"3:10 1--1;", "4:1 /*!40101 x */;", "4:16 `;\\`;", `4:22 '\';' ";";`, "4:33 end"}, got)
}

// FuzzParse checks that nothing panics, that every error has a place, and that
// the script reader cuts where the scanner does.
func FuzzParse(f *testing.F) {
	text, err := os.ReadFile("testdata/lowering.txt")
	require.NoError(f, err)
	for block := range strings.SplitSeq(string(text), "\n\n") {
		input, _, _ := strings.Cut(block, "\n----")
		for line := range strings.SplitSeq(input, "\n") {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.TrimLeft(text, "\uFEFF")
		whole, err := Dialect{}.Parse(text, origin)
		if err != nil {
			var failure *sqlerr.Error
			require.ErrorAs(t, err, &failure)
			require.Positive(t, failure.Line)
			require.NotEqual(t, sqlerr.Internal, failure.Code, err)
			return
		}
		var pieces []sqlparse.Statement
		for _, source := range split(t, text) {
			statements, err := Dialect{}.Parse(source.Text, source.Start)
			require.NoError(t, err)
			pieces = append(pieces, statements...)
		}
		require.Equal(t, whole, pieces)
	})
}
