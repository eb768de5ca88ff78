package files

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// readTable returns a file's columns with their types, and its rows.
func readTable(t *testing.T, function, path string, options ...string) (columns []string, rows [][]string, err error) {
	t.Helper()
	call := &sqlparse.FileCall{Function: function, Path: path}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		call.Options = append(call.Options, sqlparse.Option{Name: name, Value: value})
	}
	table, err := Describe(Env{Context: t.Context(), Workers: 2}, call)
	if err != nil {
		return nil, nil, err
	}
	for _, column := range table.Columns {
		columns = append(columns, column.Name+" "+strings.Replace(column.Type.String(), " without time zone", "", 1))
	}
	err = table.Scan(firstColumns(len(columns)), func(b *vector.Batch) error {
		for i := range b.Len {
			var row []string
			for _, col := range b.Cols {
				row = append(row, spell(col, i))
			}
			rows = append(rows, row)
		}
		return nil
	})
	return columns, rows, err
}

func spellTable(columns []string, rows [][]string) string {
	var spelled []string
	for _, row := range rows {
		spelled = append(spelled, strings.Join(row, "|"))
	}
	return strings.Join(columns, ", ") + ": " + strings.Join(spelled, " ")
}

func TestInference(t *testing.T) {
	for _, c := range []struct{ function, content, option, want string }{
		{"read_csv", "a,b,c,d,e\n1,1.50,true,1e3,\n-2,2,FALSE,NaN,", "", "a bigint, b numeric, c boolean, d double precision, e text: 1|1.50|t|1000|∅ -2|2|f|NaN|∅"},
		{"read_csv", "zip,phone,id\n10,+4930,9223372036854775808\n007,5,1", "", "zip text, phone text, id numeric: 10|+4930|9223372036854775808 007|5|1"},
		{"read_csv", "ip,version,list,code\n192.168.100.200,1.2.3,\"1,2\",555 123", "", "ip text, version text, list text, code text: 192.168.100.200|1.2.3|1,2|555 123"},
		{"read_csv", "a,b,c\n2024-03-04,2024-03-04 10:00,2024-03-04T10:00:00+02:00", "", "a date, b timestamp, c timestamp with time zone: 2024-03-04|2024-03-04 10:00:00|2024-03-04 08:00:00+00"},
		{"read_csv", "a,b\n03/04/2024,25/04/2024", "", "a date, b date: 2024-04-03|2024-04-25"},
		{"read_csv", "a,b\n03/04/24,Mark 5", "date_order=mdy", "a date, b text: 2024-03-04|Mark 5"},
		{"read_csv", "Sales 2024\n\nItem Name;Price;Units\na;1,5;1.200\nb;1.234,25;3\n;;\n", "", "item_name text, price numeric, units bigint: a|1.5|1200 b|1234.25|3"},
		{"read_csv", "Report,,,\r\nA,a,,\r\n1,2,3,\r\n", "", "a bigint, a_2 bigint, column3 bigint: 1|2|3"},
		{"read_csv", "a,b\n\"1,234.50\",\"1,200\"", "", "a numeric, b bigint: 1234.50|1200"},
		{"read_csv", "a,b\n\"101,200\",1.200", "", "a text, b numeric: 101,200|1.200"},
		{"read_csv", "1\t2\n3\tx", "header=false", "column1 bigint, column2 text: 1|2 3|x"},
		{"read_csv", "Price\n1\nNA", "null=NA", "price bigint: 1 ∅"},
		{"read_csv", "Price\n1", "all_text=true", "price text: 1"},
		{"read_csv", "Unit Price,b", "keep_names=true", "Unit Price text, b text: "},
		{
			"read_json", `{"userId": 1, "at": "2024-03-04", "n": "7", "x": 1}` + "\n" + `{"tags": [1], "x": "a", "userId": 2.5, "big": 1e300}`, "",
			`userid numeric, at date, n text, x jsonb, tags jsonb, big double precision: 1|2024-03-04|7|1|∅|∅ 2.5|∅|∅|"a"|[1]|1e+300`,
		},
		{"read_json", "[\n  {\n    \"a\": true,\n    \"A\": null\n  }\n]\n", "", "a boolean, a_2 text: t|∅"},
	} {
		columns, rows, err := readTable(t, c.function, write(t, c.content), strings.Fields(c.option)...)
		require.NoError(t, err, c.content)
		assert.Equal(t, c.want, spellTable(columns, rows))
	}
}

func TestInferenceSeesTheWholeFile(t *testing.T) {
	withChunkSize(t, 64)
	columns, rows, err := readTable(t, "read_csv", write(t, "a,b,c\n"+strings.Repeat("1,1,03/04/2024\n", 100)+"007,1.5,04/25/2024\n"))
	require.NoError(t, err)
	assert.Equal(t, []string{"a text", "b numeric", "c date"}, columns)
	assert.Equal(t, []string{"1", "1", "2024-03-04"}, rows[0])
	assert.Equal(t, []string{"007", "1.5", "2024-04-25"}, rows[100])
}

func TestInferenceNamesTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"":                          "it is empty",
		"a,b\n1,\n2,03/04/2024":     `line 3, column "b": the file does not show the order of day and month`,
		"\"a,b\n1,2":                "line 1: unterminated",
		"a;b\n1;1.234":              "DECIMAL_SEPARATOR",
		"a,b\n1,2\n3,4\n5\n6,7":     `line 4: missing data for column "b"`,
		"a,b\n1,2\n3,4\n5,6,7\n8,9": "line 4: extra data",
	} {
		_, _, err := readTable(t, "read_csv", write(t, content))
		assert.ErrorContains(t, err, want)
	}
}

func TestCSVSpectrum(t *testing.T) {
	const dir = "../../../shared/data/csv-spectrum"
	paths, err := filepath.Glob(dir + "/csvs/*.csv")
	require.NoError(t, err)
	if len(paths) == 0 {
		t.Skip("csv-spectrum is not in " + dir)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".csv")
		expected, err := os.ReadFile(dir + "/json/" + name + ".json")
		require.NoError(t, err)
		var want, got []map[string]string
		require.NoError(t, json.Unmarshal(expected, &want))

		columns, rows, err := readTable(t, "read_csv", path, "all_text=true", "keep_names=true")
		require.NoError(t, err)
		for _, row := range rows {
			got = append(got, map[string]string{})
			for i, value := range row {
				got[len(got)-1][strings.TrimSuffix(columns[i], " text")] = value
			}
		}
		assert.Equal(t, want, got, name)
	}
}
