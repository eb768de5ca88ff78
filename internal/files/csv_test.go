package files

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "in.csv")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// open returns the file of a COPY FROM, which notes its warnings.
func open(ctx context.Context, path, options string, warnings *[]string) (*File, error) {
	statements, err := sqlparse.Parse("COPY t FROM '" + path + "' (" + options + ")")
	if err != nil {
		return nil, err
	}
	env := Env{Context: ctx, Workers: 2, Warn: func(message string) { *warnings = append(*warnings, message) }}
	return Copy(env, statements[0].(*sqlparse.Copy), nil, nil)
}

// load reads into the columns (name text, value kind), and spells each row as line:name|value.
func load(t *testing.T, options, content string, kind vector.Kind) (rows []string, err error) {
	t.Helper()
	file, err := open(t.Context(), write(t, content), options, new([]string))
	if err != nil {
		return nil, err
	}
	target := Target{Columns: []Column{{Name: "name", Type: vector.Text.Type()}, {Name: "value", Type: kind.Type()}}}
	err = file.Read(target, func(b Rows) error {
		for i := range b.Len {
			rows = append(rows, fmt.Sprintf("%d:%s|%s", b.Lines[i], spell(b.Cols[0], i), spell(b.Cols[1], i)))
		}
		return nil
	})
	return rows, err
}

// withChunkSize makes chunks small, so that records meet their edges.
func withChunkSize(t *testing.T, size int) {
	usual := chunkSize
	chunkSize = size
	t.Cleanup(func() { chunkSize = usual })
}

func spell(v *vector.Vector, i int) string {
	if v.IsNull(i) {
		return "∅"
	}
	return string(sqltype.AppendText(nil, v, i, nil))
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
	asCSV      = "FORMAT csv"
	withHeader = "HEADER, FORMAT csv"
)

func TestRead(t *testing.T) {
	for _, c := range []struct {
		name, options, content string
		kind                   vector.Kind
		want                   []string
	}{
		{"empty file", withHeader, "", vector.Text, nil},
		{"quoted empty is not NULL", asCSV, `,""`, vector.Text, []string{"1:∅|"}},
		{"NULL marker", asCSV + ", NULL 'NA'", "NA,\"NA\"\n,a\n", vector.Text, []string{"1:∅|NA", "2:|a"}},
		{"forced", asCSV + ", FORCE_NOT_NULL (name), FORCE_NULL (value)", `,""`, vector.Text, []string{"1:|∅"}},
		{"quotes", asCSV, "\"a,\"\"b\"\"\r\nc\",x\"y\"z\r\nd, e\r\n", vector.Text, []string{"1:a,\"b\"\r\nc|x\"y\"z", "3:d| e"}},
		{"other quotes", asCSV + `, QUOTE '''', ESCAPE '\', DELIMITER ';'`, `'a\'b\\';"c\`, vector.Text, []string{`1:a'b\|"c\`}},
		{"integers", asCSV, "a,-007\nb, +5\nc,-9223372036854775808", vector.Int8, []string{"1:a|-7", "2:b|5", "3:c|-9223372036854775808"}},
		{"carriage returns", asCSV, "a,1\rb,2\r", vector.Int4, []string{"1:a|1", "2:b|2"}},
		{"blank lines", asCSV, "\na,1\n \n,\n\\.\n", vector.Int4, []string{"2:a|1", "4:∅|∅"}},
		{"byte-order mark", asCSV + ", HEADER match", "\ufeff\"name\",value\na,1", vector.Int4, []string{"2:a|1"}},
		{"UTF-16", asCSV, "\xff\xfe\xe9\x00,\x001\x00\n\x00", vector.Int4, []string{"1:é|1"}},
		{"Windows-1252", asCSV + ", ENCODING 'win1252'", "\x80,1", vector.Int4, []string{"1:€|1"}},
		{"gzip", asCSV, zipped(t, "\ufeffa,1\n"), vector.Int4, []string{"1:a|1"}},
		{"foreign header", withHeader, "x,y\na,b\n", vector.Text, []string{"2:a|b"}},
		{"header in another order", withHeader, "Value, NAME\n1,a\n", vector.Int4, []string{"2:a|1"}},
		{"title", withHeader, "Sales,\n\nname,value\na,b\n", vector.Text, []string{"4:a|b"}},
		{"day first", asCSV + ", DATE_ORDER 'DMY'", "a,03.04.2024\nb,2024-03-04", vector.Date, []string{"1:a|2024-04-03", "2:b|2024-03-04"}},
		{"month first", asCSV + ", DATE_ORDER mdy", "a,3/4/2024 10:00", vector.Timestamp, []string{"1:a|2024-03-04 10:00:00"}},
		{"decimal comma", asCSV + ", DELIMITER ';', DECIMAL_SEPARATOR ','", "1,5;1,5", vector.Numeric, []string{"1:1,5|1.5"}},
		{"semicolons", withHeader, "Name;Value\na;1.234,5\nb;1.000\nc;-0,25", vector.Numeric, []string{"2:a|1234.5", "3:b|1000", "4:c|-0.25"}},
		{"semicolons without a header", asCSV, "a;1\nb;2", vector.Int4, []string{"1:a|1", "2:b|2"}},
		{"delimiter named by Excel", withHeader, "sep=|\nx|y\na,b|1", vector.Int4, []string{"3:a,b|1"}},
		{"typed with spaces", withHeader, "value, name\n1, \"a, b\"\n2,  c\n3, ", vector.Int4, []string{"2:a, b|1", "3: c|2", "4:∅|3"}},
		{"tabs", "FORMAT tsv", "\"a\tb\"\t\n", vector.Int4, []string{"1:a\tb|∅"}},
		{"thousands", asCSV, "a,\"1,234.5\"\nb,\"2,000\"\nc,1 000", vector.Float8, []string{"1:a|1234.5", "2:b|2000", "3:c|1000"}},
		{"whole floats", asCSV, "a,1.0\nb,\"\"\nc, ", vector.Int4, []string{"1:a|1", "2:b|∅", "3:c|∅"}},
		{"exponents", asCSV, "a,1.200E+03\nb,-2e0", vector.Int4, []string{"1:a|1200", "2:b|-2"}},
		{"negative zero", asCSV, "a,-0.0", vector.Float8, []string{"1:a|-0"}},
		{"order shown by a later date", asCSV, "a,03/04/2024\nb,25/04/2024", vector.Date, []string{"1:a|2024-04-03", "2:b|2024-04-25"}},
		{"named months", asCSV, "a,4 Mar 2024\nb,\"March 5, 2024\"\nc,03/03/2024", vector.Date, []string{"1:a|2024-03-04", "2:b|2024-03-05", "3:c|2024-03-03"}},
		{"Shift JIS", asCSV + ", ENCODING 'SJIS'", "\x95\x5c,1", vector.Int4, []string{"1:表|1"}},
		{"a mark overrides the option", asCSV + ", ENCODING 'LATIN1'", "\ufeffé,1", vector.Int4, []string{"1:é|1"}},
		{"words among numbers", asCSV, "1,a\n2,b\nno code,", vector.Text, []string{"1:1|a", "2:2|b", "3:no code|∅"}},
		{"inch marks", asCSV, "24\" tv,1\n27\" tv,2", vector.Int4, []string{`1:24" tv|1`, `2:27" tv|2`}},
		{"rows that end with a delimiter", withHeader, "name,value\na,1,\nb,2,", vector.Int4, []string{"2:a|1", "3:b|2"}},
		{"amounts", asCSV, "a,\"-$1,200\"\nb,($3)\nc,4", vector.Int4, []string{"1:a|-1200", "2:b|-3", "3:c|4"}},
		{"short rows", asCSV + ", NULL_PADDING, SKIP 1, FOOTER 1", "\"x\na\nb,2\nend", vector.Int4, []string{"2:a|∅", "3:b|2"}},
		{"for spreadsheets", asCSV + ", ENCODING 'UTF8BOM'", "'=1,'a", vector.Text, []string{"1:=1|'a"}},
		{"empty cells", withHeader, ",,\nname,value,\n,,\na,1,\nb,2", vector.Int4, []string{"4:a|1", "5:b|2"}},
		{"empty cells kept", withHeader + ", SKIP_BLANK_ROWS false", "name,value\n,\n", vector.Int4, []string{"2:∅|∅"}},
		{"formulas", asCSV + ", ESCAPE_FORMULAS", "'=1,'a\n''@,'", vector.Text, []string{"1:=1|'a", "2:'@|'"}},
		{"JSON Lines", "FORMAT json", "{\"Value\": 1.50, \"name\": \"\\u00e9\"}\r\n\r\n{\"name\": 7}", vector.Numeric, []string{"1:é|1.50", "3:7|∅"}},
		{"JSON array", "FORMAT json", "[\n{\"name\": \"}\",\n\"value\": {\"a\":[1]}},\n{\"value\": \"x\"}]", vector.JSONB, []string{`2:}|{"a": [1]}`, `4:∅|"x"`}},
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
		{asCSV, "\"a\nb\",1\nc,x", vector.Int4, `in.csv", line 3, column "value": invalid input syntax for type integer: "x"`},
		{asCSV, "a,1\nb", vector.Int4, `line 2: missing data for column "value"`},
		{asCSV, "a,1,2", vector.Int4, "line 1: extra data"},
		{asCSV, "a,1\n\"b,2\nc,3\n", vector.Int4, "line 2: unterminated"},
		{asCSV, "a,1\nb,2\rc,3\n", vector.Int4, "line 2: carriage returns"},
		{asCSV, "a,1\n\\.\nb,2\n", vector.Int4, "end-of-data marker"},
		{asCSV, "a,32768", vector.Int2, "out of range"},
		{asCSV, "a,9223372036854775808", vector.Int8, "out of range"},
		{asCSV, "a,1,\nb,2", vector.Int4, "ends with a delimiter"},
		{asCSV + ", DELIMITER ','", "a;1", vector.Int4, "DELIMITER ';'"},
		{asCSV, "name,value\n", vector.Int4, "add the option HEADER"},
		{asCSV, "a,NA", vector.Int4, "NULL 'NA'"},
		{asCSV, `a,"1,500"`, vector.Float8, "DECIMAL_SEPARATOR"},
		{asCSV, "a,03/04/2024", vector.Date, "DATE_ORDER"},
		{asCSV, "\xcf\xf0\xe8\xe2\xe5\xf2,1", vector.Int4, "ENCODING 'WIN1252'"},
		{asCSV, "PK\x03\x04", vector.Int4, "Excel"},
		{asCSV, whole[:len(whole)-4], vector.Int4, "cut short"},
		{asCSV + ", DELIMITER ';', DECIMAL_SEPARATOR ','", "a;1.5", vector.Numeric, "does not fit the file's decimal separator"},
		{asCSV + ", HEADER match", "name,Value\n", vector.Int4, `field 2: got "Value", expected "value"`},
		{"HEADER false", "a,1", vector.Int4, "add the option FORMAT csv"},
		{asCSV, "a,1.5", vector.Int4, `type integer: "1.5"`},
		{asCSV, "a,1.000", vector.Int4, "DECIMAL_SEPARATOR"},
		{asCSV, "a;1.234", vector.Numeric, "DECIMAL_SEPARATOR"},
		{asCSV, "a,1.5\nb,\"1,5\"", vector.Numeric, "line 2"},
		{asCSV, "a,$5\nb,€6", vector.Numeric, `line 2, column "value": the amount "€6" is not in the currency`},
		{asCSV, "a,1.23457E+11", vector.Int8, "lost its last digits"},
		{asCSV, "a,1.25e1", vector.Int8, "invalid input syntax"},
		{asCSV, "a,5%", vector.Numeric, "percent"},
		{asCSV, "\"a\"b,1", vector.Int4, "line 1: text follows the quote"},
		{withHeader, "name,value\n,kg\na,1", vector.Text, "line 2: the row looks like units"},
		{asCSV + ", ENCODING 'WIN1252'", "a,1\n\x81,1", vector.Int4, "line 2: it has bytes that are no character in encoding WIN1252"},
		{"FORMAT json", "{}\n{\"name\": \"\xe8\"}", vector.Int4, `line 2: invalid byte sequence for encoding "UTF8"; name the file's encoding`},
		{asCSV, "a,25/04/24", vector.Date, "DATE_ORDER"},
		{asCSV, "a,25/04/2024\nb,04/25/2024", vector.Date, "DATE_ORDER"},
		{asCSV, "Wroc\xb3aw,1", vector.Int4, "name the file's encoding"},
		{asCSV, "café\xff,1", vector.Int4, "name the file's encoding"},
		{"FORMAT text", "\\377\t1", vector.Int4, "invalid byte sequence"},
		{withHeader, "name,value,note\na,1,x", vector.Int4, `no column "note"`},
		{withHeader, "name,value,\na,1,x", vector.Int4, "line 2: field 3 has a value but no heading"},
		{withHeader, "value,title\na,b", vector.Text, "in the file's order"},
		{"FORMAT json", "{\"name\": 1}\n{\"name\": }", vector.Int4, "line 2: invalid input syntax for type json"},
		{"FORMAT json", `{"valeu": 1}`, vector.Int4, `did you mean "value"`},
		{"FORMAT json", `{"value": 1, "value": 2}`, vector.Int4, "more than once"},
		{"FORMAT json", `{"value": 1700000000}`, vector.Date, "not a date"},
		{"FORMAT json", `[{"value": 1},`, vector.Int4, "cut short"},
		{"FORMAT json", `[1, 2]`, vector.Int4, "must be a JSON object"},
		{"FORMAT json, HEADER", "", vector.Int4, "only with FORMAT csv or text"},
		{"FORMAT arrow", "a,1", vector.Int4, "not in Arrow's IPC format"},
		{"FORMAT parquet", "", vector.Int4, "parquet.Format()"},
		{asCSV + ", FORCE_QUOTE *", "", vector.Int4, "not available in COPY FROM"},
		{"REJECT_LIMIT 1", "", vector.Int4, "needs REJECTS"},
		{"FORMAT binary", "1,2,3,4,5,6,7\n", vector.Int4, "signature of the binary format"},
		{"QUOTE '|'", "", vector.Int4, "only with FORMAT csv"},
		{"FREEZE", "", vector.Int4, "FREEZE"},
		{"delimeter ';'", "", vector.Int4, `did you mean "delimiter"`},
		{"DELIMITER ';;'", "", vector.Int4, "single one-byte"},
		{"NULL (a)", "", vector.Int4, "not a list"},
		{asCSV + ", FORCE_NULL (valu)", "", vector.Int4, `did you mean "value"`},
	} {
		_, err := load(t, c.options, c.content, c.kind)
		assert.ErrorContains(t, err, c.want, c.content)
		assert.NotEmpty(t, sqlerr.CodeOf(err))
	}
}

func TestReadStreamsAndStops(t *testing.T) {
	withChunkSize(t, 1000)
	const line, rows = "some text to fill the buffer\r\n", 10_000
	path := write(t, strings.Repeat(line, rows))
	read := func(ctx context.Context, path string, emit func(Rows) error) error {
		file, err := open(ctx, path, "FORMAT text", new([]string))
		require.NoError(t, err)
		return file.Read(Target{Columns: []Column{{Name: "a", Type: vector.Text.Type()}}}, emit)
	}

	next := 1
	require.NoError(t, read(t.Context(), path, func(b Rows) error {
		assert.Equal(t, next, b.Lines[0])
		next += b.Len
		assert.InDelta(t, next*len(line), b.Done, peekSize+1000, "it reads little ahead")
		assert.EqualValues(t, rows*len(line), b.Total)
		return nil
	}))
	assert.Equal(t, rows+1, next)

	assert.Same(t, assert.AnError, read(t.Context(), path, func(Rows) error { return assert.AnError }))
	ctx, cancel := context.WithCancel(t.Context())
	assert.ErrorIs(t, read(ctx, path, func(Rows) error { cancel(); return nil }), context.Canceled)
	assert.Equal(t, sqlerr.UndefinedFile, sqlerr.CodeOf(read(t.Context(), path+".absent", nil)))
	assert.Equal(t, sqlerr.UndefinedFile, sqlerr.CodeOf(read(t.Context(), t.TempDir(), nil)))
}

func TestTheStartSettlesTheOrderOfALateDate(t *testing.T) {
	withChunkSize(t, 64)
	for options, row := range map[string]string{asCSV: "a,%s\n", "FORMAT json": `{"value": "%s"}` + "\n"} {
		content := fmt.Sprintf(row, "25/04/2024") + strings.Repeat(fmt.Sprintf(row, "2024-01-01"), 200) + fmt.Sprintf(row, "03/04/2024")
		rows, err := load(t, options, content, vector.Date)
		require.NoError(t, err)
		assert.Regexp(t, `^202:.*\|2024-04-03$`, rows[201])
	}
}

func TestASmallFileIsParsedInPieces(t *testing.T) {
	withChunkSize(t, 400)
	var content strings.Builder
	var want []string
	for i := range 20 {
		fmt.Fprintf(&content, "\"a\nb\",%d\n", i)
		want = append(want, fmt.Sprintf("%d:a\nb|%d", 2*i+2, i))
	}
	rows, err := load(t, withHeader, "name,value\n"+content.String(), vector.Int4)
	require.NoError(t, err)
	assert.Equal(t, want, rows)
	_, err = load(t, asCSV, content.String()+"c,x\n", vector.Int4)
	assert.ErrorContains(t, err, "line 41")
	_, err = load(t, asCSV, "a,1\n\\.\n"+strings.Repeat("\n", 200)+"b,2\n", vector.Int4)
	assert.ErrorContains(t, err, "data follows the end-of-data marker")
}

func TestWhatIsWrittenReadsBackWhereverChunksEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`"`, `\`, "'", ",", "\t", "\n", "\r", "\r\n", `\.`, `\N`, "a", "é", "=", " ", "}", "{"}
	names, types := []string{"name", "value"}, []vector.Type{vector.Text.Type(), vector.Text.Type()}
	for round := range 400 {
		written, want := vector.EmptyBatch(types), []string{}
		for ; written.Len < 12; written.Len++ {
			for _, col := range written.Cols {
				var text string
				for range random.IntN(4) {
					text += pieces[random.IntN(len(pieces))]
				}
				if col.AppendText(text); random.IntN(6) == 0 {
					col.SetNull(written.Len)
				}
			}
			want = append(want, spell(written.Cols[0], written.Len)+"|"+spell(written.Cols[1], written.Len))
		}
		options := []string{"FORMAT text", asCSV, asCSV + `, ESCAPE '\', NULL 'a'`, "FORMAT tsv, ESCAPE_FORMULAS, ENCODING 'UTF16BE'", "FORMAT json"}[round%5]
		statements, err := sqlparse.Parse("COPY t TO STDOUT (" + options + ")")
		require.NoError(t, err)
		var out strings.Builder
		file, err := Copy(Env{Context: t.Context()}, statements[0].(*sqlparse.Copy), nil, &out)
		require.NoError(t, err)
		require.NoError(t, file.Write(names, types, func(emit func(*vector.Batch) error) error { return emit(written) }))

		withChunkSize(t, 1+random.IntN(40))
		got, err := load(t, options, out.String(), vector.Text)
		require.NoError(t, err, "%s: %q", options, &out)
		for i := range got {
			_, got[i], _ = strings.Cut(got[i], ":")
		}
		require.Equal(t, want, got, "%s: %q", options, &out)
	}
}
