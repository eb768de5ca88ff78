package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// inTree moves to a new directory that has those files.
func inTree(t *testing.T, contents map[string]string) {
	t.Chdir(t.TempDir())
	for path, content := range contents {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
}

func TestFoldersAndPatterns(t *testing.T) {
	inTree(t, map[string]string{
		"d/a.csv": "id,n\n1,1\n", "d/b.CSV": "N;ID\n2.5;2\n", "d/sub/c.csv.gz": zipped(t, "id,n\n3,3\n"), "d/empty.csv": "",
		"d/_SUCCESS": "{}", "d/.a.csv.crc": "x", "d/_temporary/a.csv": "id,n\n9,9\n", "d/README.md": "# d",
		"odd [1]/a.csv": "id\n1\n", "odd [1]/_b.csv": "id\n2\n", "x[1].csv": "id\n1\n", "x1.csv": "id\n2\n",
		"p/year=2023/city=S%C3%A3o%20Paulo/0.csv": "id\n1\n", "p/year=2024/city=__HIVE_DEFAULT_PARTITION__/000000_0": "id,year\n2,2024\n",
		"j/k=1/a.jsonl": `{"id": 1}`, "j/k=2/a.json": `[{"tag": "x", "id": 2.5}]`,
		"u/a.csv": "id,x\n1,a\n", "u/b.csv": "id,y\n2,b\n", "bad/a.csv": "id,n\n1,1\n", "bad/b.csv": "id,n\n1,1\n2\n3,3\n",
		"mixed/a.csv": "id\n1\n", "mixed/k=1/a.csv": "id\n1\n", "delta/a.csv": "id\n1\n", "delta/_delta_log/0.json": "{}",
	})
	for call, want := range map[string]string{
		"d":                    "id bigint, n numeric: 1|1 2|2.5 3|3",
		"d/**":                 "id bigint, n numeric: 1|1 2|2.5 3|3",
		"d/*.csv":              "id bigint, n bigint: 1|1",
		"d/**/[ac].csv*":       "id bigint, n bigint: 1|1 3|3",
		"odd [1]/*":            "id bigint: 2 1",
		"x[1].csv":             "id bigint: 1",
		"p/":                   "id bigint, year bigint, city text: 1|2023|São Paulo 2|2024|∅",
		"p/year=2023/*/*.csv":  "id bigint, year bigint, city text: 1|2023|São Paulo",
		"j":                    "id numeric, tag text, k bigint: 1|∅|1 2.5|x|2",
		"u,union_by_name=true": "id bigint, x text, y text: 1|a|∅ 2|∅|b",
		"u/a.*,filename=true":  "id bigint, x text, filename text: 1|a|" + filepath.FromSlash("u/a.csv"),
	} {
		arguments, function := strings.Split(call, ","), "read_csv"
		if call == "j" {
			function = "read_json"
		}
		columns, rows, err := readTable(t, function, arguments[0], arguments[1:]...)
		if assert.NoError(t, err, call) {
			assert.Equal(t, want, spellTable(columns, rows), call)
		}
	}
	for path, want := range map[string]string{
		"u": "UNION_BY_NAME", "bad": `b.csv", line 3`, "d/*.tsv": "no csv file", "absent/*": "no csv file", "d/[": "malformed",
		"mixed": "have the keys", "delta": "Delta Lake",
	} {
		_, _, err := readTable(t, "read_csv", path)
		assert.ErrorContains(t, err, want, path)
	}
}

func TestCopyFromPartitions(t *testing.T) {
	inTree(t, map[string]string{
		"run=7/value=1/a.csv": "name\na\n", "run=7/value=02/a.csv": "value,name\n2,b\nshort\n", "words/value=x/a.csv": "name\na\n",
	})
	copyFrom := func(path, options string) (rows []string, err error) {
		file, err := open(t.Context(), path, withHeader+options, new([]string))
		require.NoError(t, err)
		target := Target{Columns: []Column{{Name: "value", Type: vector.Int4.Type()}, {Name: "name", Type: vector.Text.Type()}}}
		err = file.Read(target, func(b Rows) error {
			rows = append(rows, spell(b.Cols[0], 0)+"|"+spell(b.Cols[1], 0))
			return nil
		})
		return rows, err
	}
	rows, err := copyFrom("run=7", ", REJECTS 'bad.csv'")
	require.NoError(t, err)
	assert.Equal(t, []string{"2|b", "1|a"}, rows)
	_, rejected, err := readTable(t, "read_csv", "bad.csv")
	require.NoError(t, err)
	assert.Equal(t, []string{"short", filepath.FromSlash("run=7/value=02/a.csv")}, rejected[0][4:])

	_, err = copyFrom("run=*", "")
	assert.ErrorContains(t, err, `the table has no column "run"`)
	_, err = copyFrom("words", "")
	assert.ErrorContains(t, err, `column "value": in the name of its folder: invalid input syntax for type integer: "x"`)
	_, err = copyFrom("words", ", REJECTS 'words/value=x/a.csv'")
	assert.ErrorContains(t, err, "is being read")
}
