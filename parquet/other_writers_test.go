package parquet_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each file in testdata was written from these values by the tool in its name. PyArrow wrote the INT96, and DuckDB the variant.
func TestFilesOfOtherTools(t *testing.T) {
	const (
		pandas = "1\t00:01:30\t\\N\ta\t1\t2024-01-01 09:00:00+00\tx\t1\n" +
			"2\t-26:00:00\t\\N\tb\t2\t2024-01-01 09:00:00+00\té\t\\N\n" +
			"3\t\\N\t\\N\t\\N\t1\t2024-01-01 09:00:00+00\t\\N\t3\n"
		polars = "1\ta long string over twelve\t00:01:30\t\\N\t{1,2}\t{01:00:00}\t" +
			`{"a": 1, "b": "x", "d": "00:00:05", "f": "NaN", "m": 12345678901234567890.12, "t": "2024-01-02T03:04:05", "day": "2024-01-02"}` +
			"\ta\ta\t01:02:03\t1.50\t{1,2}\t\\\\x6162\t{a}\n" +
			"2\t\\N\t\\N\t\\N\t{}\t\\N\t\\N\tb\tb\t\\N\t\\N\t\\N\t\\N\t\\N\n"
	)
	dir, err := filepath.Abs("testdata")
	require.NoError(t, err)
	db, run := open(t)
	for name, want := range map[string]string{
		"pandas.parquet": pandas, "pandas.feather": pandas, "polars.parquet": polars, "polars.arrow": polars,
		"js.arrow":       "1\ta\tt\t1970-01-02 00:00:00\n2\tb\t\\N\t1970-01-01 00:00:00\n",
		"duckdb.parquet": "1 year 2 mons 3 days 00:00:04.5\t{\"1 day\"}\t{\"a\": 1}\ta\t\\N\t\\\\x6162\n",
		"int96.parquet": "0001-01-01 00:00:00+00\t{\"9999-01-01 00:00:00+00\"}\n1500-03-01 01:02:03.000456+00\t\\N\n" +
			"\\N\t{}\n9999-12-31 23:59:59.999999+00\t{NULL}\n",
	} {
		function, path := "read_arrow", filepath.Join(dir, name)
		if filepath.Ext(name) == ".parquet" {
			function = "read_parquet"
		}
		assert.Equal(t, want, run("CREATE TABLE t AS SELECT * FROM %s('%s'); COPY t TO STDOUT", function, path), name)
		assert.Equal(t, want, run("TRUNCATE t; COPY t FROM '%s'; COPY t TO STDOUT; DROP TABLE t", path), name)
	}
	assert.Equal(t, "ab\n", run("CREATE TABLE t (raw text); COPY t (raw) FROM '%s/duckdb.parquet'; COPY t TO STDOUT", dir))
	_, err = db.Exec(t.Context(), "SELECT * FROM read_parquet('"+dir+"/variant.parquet')")
	assert.ErrorContains(t, err, "VARIANT")
}

// writeIntegers writes in.parquet with one field, which has one stored column.
func writeIntegers(t *testing.T, field schema.Node, values []int32, definitions, repetitions []int16) []byte {
	var out bytes.Buffer
	w := file.NewParquetWriter(&out, schema.MustGroup(schema.NewGroupNode("schema", format.Repetitions.Required, schema.FieldList{field}, -1)))
	group, err := w.AppendRowGroupChecked()
	require.NoError(t, err)
	column, err := group.NextColumn()
	require.NoError(t, err)
	_, err = column.(*file.Int32ColumnChunkWriter).WriteBatch(values, definitions, repetitions)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	require.NoError(t, os.WriteFile("in.parquet", out.Bytes(), 0o600))
	return out.Bytes()
}

func TestAListOfListsInTwoLevels(t *testing.T) {
	_, run := open(t)
	list := func(name string, repetition format.Repetition, child schema.Node) schema.Node {
		return schema.MustGroup(schema.NewGroupNodeLogical(name, repetition, schema.FieldList{child}, schema.NewListLogicalType(), -1))
	}
	inner := list("array", format.Repetitions.Repeated, schema.NewInt32Node("array", format.Repetitions.Repeated, -1))
	writeIntegers(t, list("a", format.Repetitions.Required, inner), []int32{1, 2, 3}, []int16{2, 2, 2, 1}, []int16{0, 2, 1, 1})
	assert.Equal(t, "[[1, 2], [3], []]\n", run("COPY (SELECT a FROM read_parquet('in.parquet')) TO STDOUT"))
}

func TestALogicalTypeFromTheFuture(t *testing.T) {
	_, run := open(t)
	field := schema.MustPrimitive(schema.NewPrimitiveNodeLogical("a", format.Repetitions.Required, schema.DateLogicalType{}, format.Types.Int32, 0, -1))
	content := writeIntegers(t, field, []int32{2}, nil, nil)
	// In Thrift, field 10 of the element is a union, in which DATE is field 6 and no type is field 9.
	const date, unknown = "\x4c\x6c\x00\x00", "\x4c\x9c\x00\x00"
	require.Contains(t, string(content), date)
	require.NoError(t, os.WriteFile("in.parquet", bytes.Replace(content, []byte(date), []byte(unknown), 1), 0o600))
	assert.Equal(t, "1970-01-03\n", run("COPY (SELECT a FROM read_parquet('in.parquet')) TO STDOUT"), "the older annotation still applies")
}

func TestPartitionsInEveryFormat(t *testing.T) {
	db, run := open(t)
	run("CREATE TABLE t (day date, n numeric, s text)")
	for _, name := range []string{"parquet", "arrow", "json"} {
		for folder, row := range map[string]string{"day=2024-01-01": "1::int2 AS n, 'a' AS s", "day=2024-01-02": "'b' AS s, 2.5::float8 AS n"} {
			require.NoError(t, os.MkdirAll(filepath.Join(name, folder), 0o700))
			run("COPY (SELECT %s) TO '%s/%s/part.%[2]s'", row, name, folder)
		}
		const want = "2024-01-01\t1\ta\n2024-01-02\t2.5\tb\n"
		assert.Equal(t, want, run("COPY (SELECT day, n, s FROM read_%s('%[1]s') WHERE day > '2023-12-31') TO STDOUT", name))
		assert.Equal(t, want, run("TRUNCATE t; COPY t FROM '%s'; COPY t TO STDOUT", name))
	}
	require.NoError(t, os.MkdirAll("local/day=03.04.2024", 0o700))
	run("COPY (SELECT '05/06/2024' AS due) TO 'local/day=03.04.2024/part.parquet'; CREATE TABLE u (day date, due date)")
	assert.Equal(t, "2024-04-03\t2024-06-05\n", run("COPY u FROM 'local' (DATE_ORDER 'DMY'); COPY u TO STDOUT"))
	run("COPY (SELECT 'x' AS n, 'c' AS s) TO 'parquet/day=2024-01-02/text.parquet'")
	_, err := db.Exec(t.Context(), "SELECT * FROM read_parquet('parquet/*/*.parquet')")
	assert.ErrorContains(t, err, `text.parquet", column "n": its type is text`)
}
