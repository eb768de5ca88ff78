package parquet_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/parquet"
)

// open returns a database that works in a new directory, and a function that runs SQL and returns what it copies out.
func open(t *testing.T) (*engine.DB, func(format string, args ...any) string) {
	t.Chdir(t.TempDir())
	db, err := engine.Open(engine.Memory, parquet.Format())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db, func(format string, args ...any) string {
		t.Helper()
		var out strings.Builder
		_, err := db.Exec(engine.CopyOutput(t.Context(), &out), fmt.Sprintf(format, args...))
		require.NoError(t, err, fmt.Sprintf(format, args...))
		return out.String()
	}
}

const everyType = `
	CREATE TABLE t (id int, b bool, i2 smallint, i8 bigint, f4 real, f8 float8, n numeric, d numeric(30,4), s text, v varchar(5), y bytea,
		day date, ts timestamp, tz timestamptz, p interval, u uuid, j jsonb, ai int[], at text[], an numeric[], au uuid[]);
	INSERT INTO t VALUES
		(1, true, -32768, -9223372036854775808, 0.1, 1e300, 1.50, 12345678901234567890123456.789, E'é,"\n', '007', '\x00ff', '1969-07-20',
			'2024-02-29 23:59:59.000001', '2024-03-10 07:30+02', '1 mon -2 days 00:00:01.5', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
			'{"a": [1, null]}', '{1,NULL}', '{"a b",""}', '{0.10}', '{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}'),
		(2, false, 0, 0, 'NaN', '-Infinity', -1e-20, 0, '', '', '', '9999-12-31', '0001-01-01', '1900-01-01', '0', NULL, '"x"', '{}', '{}', '{}', '{}');
	INSERT INTO t (id) SELECT generate_series(3, 5000)`

func TestEveryTypeSurvivesEveryFormat(t *testing.T) {
	_, run := open(t)
	want := run(everyType + "; COPY t TO STDOUT")
	for _, file := range []string{
		"'t.txt'", "'t.csv.gz' (FORMAT csv, HEADER)", "'t.tsv' (FORMAT tsv)", "'t.jsonl'", "'t.ndjson.gz'",
		"'t.arrow'", "'t.arrows'", "'t.arrow.gz'", "'t.parquet'", "'t.parquet.gz'", "'t.bin' (FORMAT parquet)",
	} {
		assert.Equal(t, want, run("COPY t TO %s; TRUNCATE t; COPY t FROM %[1]s; COPY t TO STDOUT", file), file)
	}
	const types = "COPY (SELECT data_type FROM system.columns WHERE table_name = '%s' AND column_name <> 'v' ORDER BY ordinal_position) TO STDOUT"
	for _, format := range []string{"arrow", "parquet"} {
		assert.Equal(t, want, run("CREATE TABLE %s AS SELECT * FROM read_%[1]s('t.%[1]s'); COPY %[1]s TO STDOUT", format))
		assert.Equal(t, run(types, "t"), run(types, format))
		assert.Equal(t, "5000\n", run("COPY (SELECT count(*) FROM read_%s('t.%[1]s')) TO STDOUT", format))
		assert.Equal(t, "{1,NULL}\t1\n", run("COPY (SELECT ai, id FROM read_%s('t.%[1]s') WHERE b) TO STDOUT", format))
	}
	assert.Equal(t, "12502500\n", run("COPY t TO 'z.parquet' (COMPRESSION zstd); COPY (SELECT sum(id) FROM read_parquet('z.parquet')) TO STDOUT"))
}

func TestTypesThatSQLLacks(t *testing.T) {
	db, run := open(t)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "Place", Type: arrow.StructOf(arrow.Field{Name: "x", Type: arrow.PrimitiveTypes.Int8}, arrow.Field{Name: "y", Type: arrow.BinaryTypes.String})},
		{Name: "grid", Type: arrow.ListOf(arrow.ListOf(arrow.PrimitiveTypes.Int32))},
		{Name: "big", Type: arrow.PrimitiveTypes.Uint64},
		{Name: "at", Type: arrow.FixedWidthTypes.Time64us},
		{Name: "day", Type: arrow.BinaryTypes.String},
	}, nil), strings.NewReader(`[
		{"Place": {"x": 1, "y": "a"}, "grid": [[1], []], "big": 1, "at": "10:30:00", "day": "2024-03-04"},
		{"Place": {"x": 2, "y": "b"}, "grid": [], "big": 4294967296, "at": "00:00:00.5", "day": "soon"}]`))
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, pqarrow.WriteTable(array.NewTableFromRecords(record.Schema(), []arrow.RecordBatch{record}), &file, 1, nil, pqarrow.DefaultWriterProps()))
	require.NoError(t, os.WriteFile("in.parquet", file.Bytes(), 0o600))

	assert.Equal(t, "a\t[[1], []]\t1\t10:30:00\nb\t[]\t4294967296\t00:00:00.5\n", run("COPY (SELECT place ->> 'y', grid, big, at FROM read_parquet('in.parquet')) TO STDOUT"))
	run("CREATE TABLE t (big int, day date)")
	for sql, want := range map[string]string{
		"COPY t FROM 'in.parquet'":              `the table has no column "Place"`,
		"COPY t (big) FROM 'in.parquet'":        `row 2, column "big": value 4294967296 is out of range`,
		"COPY t (day) FROM 'in.parquet'":        `row 2, column "day"`,
		"COPY t FROM 'in.parquet' (FORMAT csv)": "use FORMAT parquet",
	} {
		_, err := db.Exec(t.Context(), sql)
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, "1\t2024-03-04\n", run("COPY t (big, day) FROM 'in.parquet' (REJECTS 'bad.csv'); COPY t TO STDOUT"))
}

func TestDamagedFilesFailCleanly(t *testing.T) {
	db, run := open(t)
	run("CREATE TABLE t AS SELECT n, 'row ' || n AS s, ARRAY[n] AS a FROM generate_series(1, 3) n")
	run("COPY t TO 't.arrow'")
	withFooter, err := os.ReadFile("t.arrow")
	require.NoError(t, err)
	for whole, format := range map[string]string{
		run("COPY t TO STDOUT (FORMAT arrow)"): "arrow", string(withFooter): "arrow", run("COPY t TO STDOUT (FORMAT parquet)"): "parquet",
	} {
		load := func(content []byte) error {
			_, err := db.Exec(engine.CopyInput(t.Context(), bytes.NewReader(content)), "BEGIN; COPY t FROM STDIN (FORMAT "+format+"); ROLLBACK")
			return err
		}
		require.NoError(t, load([]byte(whole)))
		for at := range len(whole) {
			if at%8 == 0 {
				require.Error(t, load([]byte(whole[:at])), "%s cut at %d", format, at)
			}
			damaged := []byte(whole)
			damaged[at] ^= 0x40
			if err := load(damaged); err != nil {
				require.NotContains(t, err.Error(), "XX000", "%s damaged at %d", format, at)
			}
		}
	}
}

func TestEngineDoesNotLinkParquet(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "../engine").Output()
	require.NoError(t, err)
	assert.Contains(t, string(packages), "arrow/ipc")
	assert.NotRegexp(t, "parquet|grpc|thrift", string(packages))
}
