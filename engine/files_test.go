package engine_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// inDirWith moves to a new directory that has those files, given as names and contents.
func inDirWith(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, os.WriteFile(files[i], []byte(files[i+1]), 0o600))
	}
}

func copyOut(t *testing.T, db *engine.DB, sql string) string {
	t.Helper()
	var out strings.Builder
	_, err := db.Exec(engine.CopyOutput(t.Context(), &out), sql)
	require.NoError(t, err, sql)
	return out.String()
}

func TestCopyToSpellsRows(t *testing.T) {
	db := open(t, `CREATE TABLE t (n numeric, s text); INSERT INTO t VALUES (-1.5, E'a,"b"\t\\\n'), (NULL, ''), (2, '=1+1')`)
	for sql, want := range map[string]string{
		"COPY t TO STDOUT":                                          "-1.5\ta,\"b\"\\t\\\\\\n\n\\N\t\n2\t=1+1\n",
		"COPY t (s, n) TO STDOUT CSV HEADER":                        "s,n\n\"a,\"\"b\"\"\t\\\n\",-1.5\n\"\",\n=1+1,2\n",
		"COPY t (n) TO STDOUT (FORMAT csv, FORCE_QUOTE *)":          "\"-1.5\"\n\n\"2\"\n",
		"COPY (SELECT n FROM t ORDER BY n DESC) TO STDOUT NULL 'x'": "x\n2\n-1.5\n",
		"COPY t TO STDOUT (FORMAT json)":                            `{"n":-1.5,"s":"a,\"b\"\t\\\n"}` + "\n" + `{"n":null,"s":""}` + "\n" + `{"n":2,"s":"=1+1"}` + "\n",

		"COPY (SELECT '=1', '＠a') TO STDOUT (ENCODING 'UTF8BOM')":                  "\ufeff'=1\t'＠a\n",
		"COPY (SELECT '=1') TO STDOUT (ENCODING 'UTF8BOM', ESCAPE_FORMULAS false)": "\ufeff=1\n",
		"COPY (SELECT '=1') TO STDOUT (FORMAT csv, ESCAPE_FORMULAS)":               "'=1\n",

		`COPY (SELECT -1.5 AS "@n", '=1+1' AS s) TO STDOUT
			(FORMAT csv, HEADER, DELIMITER ';', DECIMAL_SEPARATOR ',', ENCODING 'UTF8BOM')`: "\ufeff'@n;s\n-1,5;'=1+1\n",
	} {
		assert.Equal(t, want, copyOut(t, db, sql), sql)
	}
	fails(t, db, "55000", "COPY t TO STDOUT")
	fails(t, db, "55000", "COPY t FROM STDIN")
}

func TestCopyToReplacesAFileWholeOrNotAtAll(t *testing.T) {
	inDirWith(t, "out.csv", "old")
	db := open(t, "CREATE TABLE t AS SELECT i FROM generate_series(1, 50000) i; CREATE DYNAMIC TABLE d AS SELECT sum(i) FROM t")
	fails(t, db, "22012", "COPY (SELECT 1 / (50000 - i) FROM t) TO 'out.csv'")
	fails(t, db, "22P05", "COPY (SELECT 'ł') TO 'out.csv' (ENCODING 'latin1')")
	fails(t, db, "58P01", "COPY t TO 'absent/out.csv'")
	left, err := filepath.Glob("*")
	require.NoError(t, err)
	assert.Equal(t, []string{"out.csv"}, left)
	assert.Equal(t, "old", query(t, db, "SELECT * FROM read_csv('out.csv', header => false)"))

	assert.EqualValues(t, 1, exec(t, db, "DELETE FROM t WHERE i > 3; COPY d TO 'out.csv' CSV HEADER").RowsAffected)
	assert.Equal(t, "6", query(t, db, "SELECT sum FROM read_csv('out.csv')"))
}

func TestRejects(t *testing.T) {
	const rows = "id,name,price\n1,a,1.5\nx,b,2\n3,,2\n4,\"d\nd\",-1\n5,e\n6,f,3\n"
	inDirWith(t, "in.csv", rows, "open.csv", "1,\"a,1\n2,b,2\n")
	db := open(t, "CREATE TABLE t (id int PRIMARY KEY, name text NOT NULL, price numeric CHECK (price > 0))")
	assert.Contains(t, fails(t, db, "22P02", "COPY t FROM 'in.csv' CSV HEADER").Message, `file "in.csv", line 3, column "id"`)
	fails(t, db, "23514", "COPY t FROM 'in.csv' (FORMAT csv, HEADER, REJECTS 'bad.csv', REJECT_LIMIT 3)")
	fails(t, db, "22023", "COPY t FROM 'in.csv' (FORMAT csv, HEADER, REJECTS './in.csv')")
	fails(t, db, "22P04", "COPY t FROM 'open.csv' (FORMAT csv, REJECTS 'bad.csv')")
	assert.Equal(t, "0", query(t, db, "SELECT count(*) FROM t"))
	assert.NoFileExists(t, "bad.csv")

	assert.EqualValues(t, 2, exec(t, db, "COPY t FROM 'in.csv' (FORMAT csv, HEADER, REJECTS 'bad.csv')").RowsAffected)
	assert.Equal(t, "1|a|1.5 6|f|3", query(t, db, "SELECT * FROM t"))
	assert.Equal(t, "3|id|22P02|x,b,2 4|NULL|23502|NULL 5|NULL|23514|NULL 7|NULL|22P04|5,e",
		query(t, db, "SELECT line, column_name, sqlstate, row_text FROM read_csv('bad.csv') ORDER BY line"))
}

func TestRejectsOfAFunction(t *testing.T) {
	inDirWith(t, "in.csv", "id,name\n1,a\n2\n3,c\n4,d,e\n", "in.jsonl", `{"id": 1}`+"\n{\n"+`{"id": 3}`)
	db := open(t, "")
	const twice = "WITH f AS (SELECT * FROM read_csv('in.csv', rejects => 'bad.csv')) SELECT count(*) FROM f a, f b"
	exec(t, db, "EXPLAIN "+twice)
	assert.NoFileExists(t, "bad.csv")
	assert.Equal(t, "4", query(t, db, twice))
	assert.Equal(t, "3|2 5|4,d,e", query(t, db, "SELECT line, row_text FROM read_csv('bad.csv')"))
	assert.Equal(t, "1", query(t, db, "SELECT id FROM read_json('in.jsonl', rejects => 'bad.csv') LIMIT 1"))
	assert.Equal(t, "2|{", query(t, db, "SELECT line, row_text FROM read_csv('bad.csv')"))
	fails(t, db, "22P04", "SELECT * FROM read_csv('in.csv', rejects => 'bad.csv', reject_limit => 1)")
}

func TestColumnsThatAFileLacksOrAdds(t *testing.T) {
	inDirWith(t, "few.csv", "Name,Kind\na,x\n", "more.csv", "note,name\nx,b\n",
		"in.jsonl", `{"name": "c"}`+"\n"+`{"name": "d", "kind": null, "id": 9}`+"\n"+`{"name": "e", "kind": "y"}`)
	db := open(t, "CREATE TABLE t (id serial, name text, kind text DEFAULT 'plain')")
	exec(t, db, "COPY t FROM 'few.csv' CSV HEADER; COPY t (name) FROM 'more.csv' CSV HEADER; COPY t FROM 'in.jsonl'")
	assert.Equal(t, "1|a|x 2|b|plain 3|c|plain 9|d|NULL 4|e|y", query(t, db, "SELECT * FROM t"))
}

func TestFileFunctions(t *testing.T) {
	inDirWith(t, "a.csv", "id,zip\n1,007\n2,100\n", "b.jsonl", `{"id": 2, "tags": {"k": "v"}}`)
	db := open(t, "CREATE TABLE t AS SELECT * FROM read_csv('a.csv')")
	assert.Equal(t, "bigint text", query(t, db, "SELECT data_type FROM system.columns WHERE table_name = 't' ORDER BY ordinal_position"))
	assert.Equal(t, "100|v", query(t, db, "SELECT z, tags ->> 'k' FROM read_csv('a.csv') a (id, z) JOIN read_json('b.jsonl') USING (id)"))
	assert.Equal(t, "2|4", query(t, db, "WITH f AS (SELECT * FROM read_csv('a.csv')) SELECT max(a.id), count(*) FROM f a, f b"))
	assert.Contains(t, fails(t, db, "0A000", "CREATE DYNAMIC TABLE d AS SELECT * FROM read_csv('a.csv')").Message, "read_csv in a view")
	fails(t, db, "0A000", "CREATE VIEW v AS SELECT * FROM read_json('b.jsonl')")
	fails(t, db, "42601", "SELECT * FROM read_csv($1)", "a.csv")

	const again = "SELECT * FROM read_csv('a.csv') LIMIT 1"
	assert.Equal(t, "1|007", query(t, db, again))
	require.NoError(t, os.WriteFile("a.csv", []byte("x\ntrue\n"), 0o600))
	assert.Equal(t, "t", query(t, db, again))
}

func TestWithoutFileAccess(t *testing.T) {
	inDirWith(t, "in.csv", "1\n")
	db := open(t, "CREATE TABLE t (n int)", engine.WithoutFileAccess())
	for _, sql := range []string{
		"COPY t FROM 'in.csv'", "COPY t TO 'out.csv'", "COPY t FROM STDIN (REJECTS 'out.csv')", "SELECT * FROM read_csv('in.csv')",
		"COPY t FROM '.'", "SELECT * FROM read_csv('*.csv')",
		"EXPLAIN SELECT * FROM read_json('absent')", "CREATE TABLE u AS SELECT * FROM read_parquet('in.csv')", "COPY (SELECT * FROM read_arrow('in.csv')) TO STDOUT",
	} {
		_, err := db.Exec(engine.CopyOutput(engine.CopyInput(t.Context(), strings.NewReader("x\n")), new(bytes.Buffer)), sql)
		requireCode(t, "42501", err)
	}
	assert.NoFileExists(t, "out.csv")
	_, err := db.Exec(engine.CopyInput(t.Context(), strings.NewReader("7\n")), "COPY t FROM STDIN")
	require.NoError(t, err)
	assert.Equal(t, "7\n", copyOut(t, db, "COPY t TO STDOUT"))
}

func TestCopyFromAFailingStreamLoadsNothing(t *testing.T) {
	db := open(t, "CREATE TABLE t (n int)")
	_, err := db.Exec(engine.CopyInput(t.Context(), iotest.TimeoutReader(strings.NewReader("1\n2\n3\n4\n5\n6\n7\n8\n9\n"))), "COPY t FROM STDIN")
	require.ErrorIs(t, err, iotest.ErrTimeout)
	assert.Equal(t, "0", query(t, db, "SELECT count(*) FROM t"))
}

func TestScriptsHoldTheRowsOfCopy(t *testing.T) {
	db := open(t, "CREATE TABLE t (s text)")
	const script = "COPY t FROM stdin; -- rows\r\nit's;\r\n\\N\r\n\\.\r\nCOPY t FROM stdin;\n\\.\nINSERT INTO t VALUES ('z');\nSELECT nothing;"
	err := newSession(t, db).RunScript(t.Context(), strings.NewReader(script), func(*engine.Rows) error { return nil })
	assert.Equal(t, 8, requireCode(t, "42703", err).Line)
	assert.Equal(t, "it's; NULL z", query(t, db, "SELECT * FROM t"))
}

func TestCopyReportsProgress(t *testing.T) {
	const rows = 1000
	inDirWith(t, "in.csv", strings.Repeat("1\n", rows))
	var last engine.Progress
	db := open(t, "CREATE TABLE t (n int); COPY t FROM 'in.csv'", engine.WithProgress(func(p engine.Progress) { last = p }))
	assert.Equal(t, engine.Progress{Operation: "copy", Name: "t", Rows: rows, Done: 2 * rows, Total: 2 * rows, Finished: true}, last)
	exec(t, db, "COPY t TO 'out.csv.gz'")
	assert.Equal(t, `copy file "out.csv.gz" 1000 true`, fmt.Sprint(last.Operation+" "+last.Name+" ", last.Rows, last.Finished))
}
