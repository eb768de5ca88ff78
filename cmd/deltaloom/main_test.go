package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type outcome struct {
	status   int
	out, err string
}

func deltaloom(t *testing.T, input string, args ...string) outcome {
	t.Helper()
	var out, err strings.Builder
	status := run(t.Context(), args, console{strings.NewReader(input), &out, &err})
	return outcome{status, out.String(), err.String()}
}

func TestFormats(t *testing.T) {
	const script = `
CREATE TABLE t (id int, "a,b" text, price numeric(5,2), ok boolean, ratio float8);
INSERT INTO t VALUES (1, '', 1.5, true, 'NaN'), (20, NULL, NULL, false, 0.5), (300, E'日本 "<x>"\n', -2, NULL, NULL);
SELECT * FROM t ORDER BY id;
SELECT id FROM t WHERE id < 0;`
	for format, want := range map[string]string{
		"csv": `id,"a,b",price,ok,ratio
1,"",1.50,t,NaN
20,,,f,0.5
300,"日本 ""<x>""
",-2.00,,
id
`,
		"json": `[{"id":1,"a,b":"","price":1.50,"ok":true,"ratio":"NaN"},
 {"id":20,"a,b":null,"price":null,"ok":false,"ratio":0.5},
 {"id":300,"a,b":"日本 \"<x>\"\n","price":-2.00,"ok":null,"ratio":null}]
[]
`,
		"table": `CREATE TABLE
INSERT 0 3
 id  |     a,b      | price | ok | ratio
-----+--------------+-------+----+-------
   1 |              |  1.50 | t  |   NaN
  20 |              |       | f  |   0.5
 300 | 日本 "<x>"\n | -2.00 |    |
(3 rows)

 id
----
(0 rows)

`,
	} {
		assert.Equal(t, outcome{out: want}, deltaloom(t, script, ":memory:", "--format", format))
	}
}

func TestScriptsRunInOrderAndPersist(t *testing.T) {
	dir, file := filepath.Join(t.TempDir(), "new", "db"), filepath.Join(t.TempDir(), "load.sql")
	require.NoError(t, os.WriteFile(file, []byte("INSERT INTO t VALUES (1);\nSELECT nope FROM t;\nINSERT INTO t VALUES (100);"), 0o600))

	got := deltaloom(t, "INSERT INTO t VALUES (10)", "-c", "CREATE TABLE t (n int)", "--format=csv", dir, "-f", "-", "-f", file, "-c", "DROP TABLE t")
	assert.Equal(t, statusFailed, got.status)
	assert.Empty(t, got.out)
	assert.Contains(t, got.err, `load.sql: line 2, column 8: column "nope" does not exist`)

	got = deltaloom(t, "BEGIN; INSERT INTO t VALUES (1000);", dir)
	assert.Contains(t, got.err, "rolled back")
	assert.Equal(t, outcome{out: "sum\n11\n"}, deltaloom(t, "", dir, "--format", "csv", "--memory-limit", "64MB", "-c", "SELECT sum(n) FROM t"))
}

func TestResultsComeBeforeTheInputEnds(t *testing.T) {
	in, typed := io.Pipe()
	printed, out := io.Pipe()
	status := make(chan int)
	go func() {
		status <- run(t.Context(), []string{":memory:", "--format", "json"}, console{in, out, io.Discard})
	}()

	_, err := io.WriteString(typed, "SELECT 1 AS n;\n")
	require.NoError(t, err)
	line, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, "[{\"n\":1}]\n", line)
	require.NoError(t, typed.Close())
	assert.Zero(t, <-status)
}

func TestTiming(t *testing.T) {
	got := deltaloom(t, "SELECT 1; CREATE TABLE t (n int);", "--timing", ":memory:")
	assert.Regexp(t, `^(Time: \d+\.\d{3} ms\n){2}$`, got.err)
}

func TestMySQLDialect(t *testing.T) {
	got := deltaloom(t, "SELECT \"a;b\" AS `x y`; # done", ":memory:", "--dialect", "mysql", "--format", "csv")
	assert.Equal(t, outcome{out: "x y\na;b\n"}, got)
}

func TestUsageErrors(t *testing.T) {
	for args, want := range map[string]string{
		"":                            "name a database directory",
		":memory: load.sql":           `unexpected argument "load.sql"`,
		":memory: --format xml":       "use table, csv or json",
		":memory: --dialect oracle":   "use postgres or mysql",
		":memory: --memory-limit 512": "such as 512MB",
		":memory: --memory-limit 0MB": "positive",
		":memory: --nope":             "--nope",
		":memory: -c":                 "needs an argument",
		"demo now":                    "no arguments",
	} {
		got := deltaloom(t, "", strings.Fields(args)...)
		assert.Equal(t, statusUsage, got.status, args)
		assert.Contains(t, got.err, want)
	}
}

func TestHelp(t *testing.T) {
	got := deltaloom(t, "", "--help")
	assert.Zero(t, got.status)
	assert.Contains(t, got.out, "--memory-limit SIZE")
}

func TestDemo(t *testing.T) {
	var out strings.Builder
	require.NoError(t, showDemo(t.Context(), t.TempDir(), 2000, &out))
	assert.Contains(t, out.String(), "VERIFY TABLE order_details: 2901 rows, 0 missing, 0 unexpected")
	assert.Contains(t, out.String(), "VERIFY TABLE category_sales: 21 rows, 0 missing, 0 unexpected")
}
