package csvload

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/expr/textform"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "in.csv")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func copyOptions(t *testing.T, options string) []sqlparse.Option {
	t.Helper()
	statements, err := sqlparse.Parse("COPY t FROM 'f' (" + options + ")")
	require.NoError(t, err)
	return statements[0].(*sqlparse.Copy).Options
}

// load reads into the columns (name text, value kind), and spells each row as line:name|value.
func load(t *testing.T, options, content string, kind vector.Kind) ([]string, error) {
	t.Helper()
	var rows []string
	types := []vector.Type{vector.Text.Type(), kind.Type()}
	err := Read(t.Context(), write(t, content), copyOptions(t, options), []string{"name", "value"}, types, nil, func(b *vector.Batch, lines []int) error {
		for i := range b.Len {
			rows = append(rows, fmt.Sprintf("%d:%s|%s", lines[i], spell(b.Cols[0], i), spell(b.Cols[1], i)))
		}
		return nil
	})
	return rows, err
}

func spell(v *vector.Vector, i int) string {
	if v.IsNull(i) {
		return "∅"
	}
	return string(textform.Append(nil, v, i, nil))
}

func zipped(t *testing.T, content string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, content)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.String()
}

const (
	csv        = "FORMAT csv"
	withHeader = "HEADER, FORMAT csv"
)

func TestRead(t *testing.T) {
	for _, c := range []struct {
		name, options, content string
		kind                   vector.Kind
		want                   []string
	}{
		{"empty file", withHeader, "", vector.Text, nil},
		{"quoted empty is not NULL", csv, `,""`, vector.Text, []string{"1:∅|"}},
		{"NULL marker", csv + ", NULL 'NA'", "NA,\"NA\"\n,a\n", vector.Text, []string{"1:∅|NA", "2:|a"}},
		{"forced", csv + ", FORCE_NOT_NULL (name), FORCE_NULL (value)", `,""`, vector.Text, []string{"1:|∅"}},
		{"quotes", csv, "\"a,\"\"b\"\"\r\nc\",x\"y,\"z\r\nd, e\r\n", vector.Text, []string{"1:a,\"b\"\r\nc|xy,z", "3:d| e"}},
		{"other quotes", csv + `, QUOTE '''', ESCAPE '\', DELIMITER ';'`, `'a\'b\\';"c\`, vector.Text, []string{`1:a'b\|"c\`}},
		{"integers", csv, "a,-007\nb, +5\nc,-9223372036854775808", vector.Int8, []string{"1:a|-7", "2:b|5", "3:c|-9223372036854775808"}},
		{"carriage returns", csv, "a,1\rb,2\r", vector.Int4, []string{"1:a|1", "2:b|2"}},
		{"blank lines", csv, "\na,1\n \n,\n\\.\n", vector.Int4, []string{"2:a|1", "4:∅|∅"}},
		{"byte-order mark", csv + ", HEADER match", "\ufeff\"name\",value\na,1", vector.Int4, []string{"2:a|1"}},
		{"UTF-16", csv, "\xff\xfe\xe9\x00,\x001\x00\n\x00", vector.Int4, []string{"1:é|1"}},
		{"Windows-1252", csv + ", ENCODING 'win1252'", "\x80,1", vector.Int4, []string{"1:€|1"}},
		{"gzip", csv, zipped(t, "\ufeffa,1\n"), vector.Int4, []string{"1:a|1"}},
		{"foreign header", withHeader, "x,y\nname,value\n", vector.Text, []string{"2:name|value"}},
		{"header in another order", withHeader, "Value, NAME\n1,a\n", vector.Int4, []string{"2:a|1"}},
		{"title", withHeader, "Sales,\n\nname,value\na,b\n", vector.Text, []string{"4:a|b"}},
		{"day first", csv + ", DATE_ORDER 'DMY'", "a,03.04.2024\nb,2024-03-04", vector.Date, []string{"1:a|2024-04-03", "2:b|2024-03-04"}},
		{"month first", csv + ", DATE_ORDER mdy", "a,3/4/2024 10:00", vector.Timestamp, []string{"1:a|2024-03-04 10:00:00"}},
		{"decimal comma", csv + ", DELIMITER ';', DECIMAL_SEPARATOR ','", "1,5;1,5", vector.Numeric, []string{"1:1,5|1.5"}},
		{"text format", "FORMAT text", "\\N\t\\\\N\na\\tb\\\nc\t\\101\\x42\\q\"\n", vector.Text, []string{`1:∅|\N`, "2:a\tb\nc|ABq\""}},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows, err := load(t, c.options, c.content, c.kind)
			require.NoError(t, err)
			assert.Equal(t, c.want, rows)
		})
	}
}

func TestReadNamesTheCause(t *testing.T) {
	whole := zipped(t, strings.Repeat("a,1\n", 1000))
	for _, c := range []struct {
		options, content string
		kind             vector.Kind
		want             string
	}{
		{csv, "\"a\nb\",1\nc,x", vector.Int4, `in.csv", line 3, column "value": invalid input syntax for type integer: "x"`},
		{csv, "a,1\nb", vector.Int4, `line 2: missing data for column "value"`},
		{csv, "a,1,2", vector.Int4, "line 1: extra data"},
		{csv, "a,1\n\"b,2\nc,3\n", vector.Int4, "line 2: unterminated"},
		{csv, "a,1\nb,2\rc,3\n", vector.Int4, "line 2: carriage returns"},
		{csv, "a,1\n\\.\nb,2\n", vector.Int4, "end-of-data marker"},
		{csv, "a,32768", vector.Int2, "out of range"},
		{csv, "a,9223372036854775808", vector.Int8, "out of range"},
		{csv, "a,1,", vector.Int4, "ends with a delimiter"},
		{csv, "a,1.0", vector.Int4, "no decimal point"},
		{csv, "a;1", vector.Int4, "DELIMITER ';'"},
		{csv, "name,value\n", vector.Int4, "add the option HEADER"},
		{csv, "a,NA", vector.Int4, "NULL 'NA'"},
		{csv, `a,""`, vector.Int4, "FORCE_NULL (value)"},
		{csv, `a,"1,5"`, vector.Float8, "DECIMAL_SEPARATOR"},
		{csv, `a,"1,234.5"`, vector.Float8, "thousands separators"},
		{csv, "a,03/04/2024", vector.Date, "DATE_ORDER"},
		{csv, "\xe9,1", vector.Int4, "ENCODING 'WIN1252'"},
		{csv, "PK\x03\x04", vector.Int4, "Excel"},
		{csv, whole[:len(whole)-4], vector.Int4, "cut short"},
		{csv + ", DELIMITER ';', DECIMAL_SEPARATOR ','", "a;1.234", vector.Numeric, "has a point"},
		{csv + ", HEADER match", "name,Value\n", vector.Int4, `field 2: got "Value", expected "value"`},
		{"HEADER false", "a,1", vector.Int4, "add the option FORMAT csv"},
		{"FORMAT binary", "", vector.Int4, `"binary" is not supported`},
		{"QUOTE '|'", "", vector.Int4, "only with FORMAT csv"},
		{"FREEZE", "", vector.Int4, "FREEZE"},
		{"delimeter ';'", "", vector.Int4, `did you mean "delimiter"`},
		{"DELIMITER ';;'", "", vector.Int4, "single one-byte"},
		{"NULL (a)", "", vector.Int4, "not a list"},
		{csv + ", FORCE_NULL (valu)", "", vector.Int4, `did you mean "value"`},
	} {
		_, err := load(t, c.options, c.content, c.kind)
		assert.ErrorContains(t, err, c.want)
		assert.NotEmpty(t, sqlerr.CodeOf(err))
	}
}

func TestReadStreamsAndStops(t *testing.T) {
	const rows = 2*vector.BatchSize + 1
	path := write(t, strings.Repeat("some text to fill the buffer\r\n", rows))
	read := func(ctx context.Context, path string, emit func(*vector.Batch, []int) error) error {
		return Read(ctx, path, nil, []string{"a"}, []vector.Type{vector.Text.Type()}, nil, emit)
	}

	var firstLines []int
	require.NoError(t, read(t.Context(), path, func(_ *vector.Batch, lines []int) error {
		firstLines = append(firstLines, lines[0])
		return nil
	}))
	assert.Equal(t, []int{1, vector.BatchSize + 1, rows}, firstLines)

	assert.Same(t, assert.AnError, read(t.Context(), path, func(*vector.Batch, []int) error { return assert.AnError }))
	ctx, cancel := context.WithCancel(t.Context())
	assert.ErrorIs(t, read(ctx, path, func(*vector.Batch, []int) error { cancel(); return nil }), context.Canceled)
	assert.Equal(t, sqlerr.UndefinedFile, sqlerr.CodeOf(read(t.Context(), path+".absent", nil)))
	assert.Equal(t, sqlerr.IOError, sqlerr.CodeOf(read(t.Context(), t.TempDir(), nil)))
}

func TestLineEndsAcrossReads(t *testing.T) {
	s := newScanner(iotest.OneByteReader(strings.NewReader("a\r\n\r\nb\rc\n\nd\r")), &settings{})
	var lines []string
	for s.nextLine() == nil {
		lines = append(lines, string(s.line)+"|"+string(s.lineEnd))
	}
	assert.Equal(t, []string{"a|\r\n", "|\r\n", "b|\r", "c|\n", "|\n", "d|\r"}, lines)
}

func TestCSVSpectrum(t *testing.T) {
	const dir = "../../../shared/data/csv-spectrum"
	files, err := filepath.Glob(dir + "/csvs/*.csv")
	require.NoError(t, err)
	if len(files) == 0 {
		t.Skip("csv-spectrum is not in " + dir)
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".csv")
		expected, err := os.ReadFile(dir + "/json/" + name + ".json")
		require.NoError(t, err)
		var want, got []map[string]string
		require.NoError(t, json.Unmarshal(expected, &want))

		names := slices.Sorted(maps.Keys(want[0]))
		types := slices.Repeat([]vector.Type{vector.Text.Type()}, len(names))
		require.NoError(t, Read(t.Context(), file, copyOptions(t, withHeader), names, types, nil, func(b *vector.Batch, _ []int) error {
			for i := range b.Len {
				row := map[string]string{}
				for c, col := range b.Cols {
					row[names[c]] = spell(col, i)
				}
				got = append(got, row)
			}
			return nil
		}))
		assert.Equal(t, want, got, name)
	}
}
