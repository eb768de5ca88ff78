package flink

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/hooks/inspect"
	"github.com/deltaloom/deltaloom/sqlparse"
)

var (
	flinkPrefix = flag.String("flink", "", "the conda environment that has apache-flink and openjdk")
	seed        = flag.Uint64("seed", 1, "the seed of the random history")
	keep        = flag.String("keep", "", "a directory in which to leave the exported jobs")
)

var jobNames = []string{"relations", "expressions"}

// exportMark divides a file in testdata/jobs into what comes before the export and what comes after.
const exportMark = "-- exported\n"

// TestOnFlink exports each database, adds its later changes to the files, and compares Flink's results with Deltaloom's.
func TestOnFlink(t *testing.T) {
	if *flinkPrefix == "" {
		t.Skip("make test-flink runs this")
	}
	for _, name := range jobNames {
		t.Run(name, func(t *testing.T) {
			before, after, _ := strings.Cut(read(t, "testdata/jobs/"+name+".sql"), exportMark)
			if name == "relations" {
				random := rand.New(rand.NewPCG(*seed, 0))
				before, after = before+randomWrites(random, 150), after+randomWrites(random, 300)
			}
			db := open(t, before)
			db.compareWithFlink(t, func() { db.run(t, after) })
		})
	}
}

// compareWithFlink exports the database, calls change, and runs the job over the whole history.
func (db *database) compareWithFlink(t *testing.T, change func()) {
	dir := filepath.Join(t.TempDir(), "job")
	if *keep != "" {
		dir = filepath.Join(*keep, filepath.Base(t.Name()))
	}
	for _, table := range db.latest().Relations {
		if table.Plan == nil {
			db.run(t, "ALTER TABLE "+sqlName(table)+" SET (change_retention = '1 day')")
		}
	}
	start, options := db.latest(), Options{NumericScale: DefaultNumericScale}
	_, err := Export(t.Context(), start, dir, options)
	require.NoError(t, err)

	change()
	later := t.TempDir()
	options.Since = &start.Version
	_, err = Export(t.Context(), db.latest(), later, options)
	require.NoError(t, err)
	appendChanges(t, later, dir)

	runJob(t, filepath.Join(dir, scriptName))
	compared, retracted := 0, 0
	for _, view := range start.Relations {
		if view.Plan != nil {
			rows, retractions := readSink(t, view, dir)
			compareRows(t, view, db.rows(t, view), rows)
			compared, retracted = compared+len(rows), retracted+retractions
		}
	}
	if t.Logf("compared %d rows, after %d retractions", compared, retracted); retracted == 0 {
		t.Error("Flink retracted nothing")
	}
}

func randomWrites(random *rand.Rand, count int) string {
	pick := func(choices string) string {
		list := strings.Fields(choices)
		return list[random.IntN(len(list))]
	}
	var writes strings.Builder
	for range count {
		customer, tag, number := pick("NULL 1 2 3 4 5 6 7 8 9"), pick("NULL 'a' 'b' 'B' 'é'"), pick("NULL -3 0 1 2 2 4 7")
		amount, id := pick("NULL 0 1 2 2.5 9.99 -1.01"), random.IntN(60)
		fmt.Fprintln(&writes, []string{
			fmt.Sprintf("INSERT INTO customers VALUES (%d, %s, %s, %s) ON CONFLICT (id) DO UPDATE SET region = excluded.region, credit = excluded.credit;",
				id%12, tag, amount, number),
			fmt.Sprintf("INSERT INTO orders SELECT n, %s, %s, %s, date '2024-01-01' + n %% 5 FROM (VALUES (%d), (%d)) v (n) ON CONFLICT DO NOTHING;",
				customer, number, amount, id, random.IntN(60)),
			fmt.Sprintf("INSERT INTO tags VALUES (%s, %s), (%[1]s, %[2]s);", customer, tag),
			fmt.Sprintf("UPDATE orders SET customer = %s, quantity = %s WHERE id = %d;", customer, number, id),
			fmt.Sprintf("UPDATE tags SET tag = %s WHERE customer = %s AND tag = 'b';", tag, customer),
			fmt.Sprintf("DELETE FROM orders WHERE id = %d;", id),
			fmt.Sprintf("DELETE FROM customers WHERE id = %d;", id%40),
			fmt.Sprintf("DELETE FROM tags WHERE customer IS NOT DISTINCT FROM %s AND coalesce(tag >= %s, true);", customer, tag),
		}[random.IntN(8)])
	}
	return writes.String()
}

func appendChanges(t *testing.T, from, to string) {
	files, err := os.ReadDir(filepath.Join(from, dataDir))
	require.NoError(t, err)
	for _, file := range files {
		path := filepath.Join(to, dataDir, file.Name())
		require.NoError(t, os.WriteFile(path, []byte(read(t, path)+read(t, filepath.Join(from, dataDir, file.Name()))), 0o666))
	}
}

func runJob(t *testing.T, path string) {
	libraries, err := filepath.Glob(filepath.Join(*flinkPrefix, "lib/python3*/site-packages/pyflink/lib"))
	if err != nil || len(libraries) == 0 {
		t.Fatalf("there is no Flink in %s", *flinkPrefix)
	}
	java := exec.CommandContext(t.Context(), filepath.Join(*flinkPrefix, "bin/java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx3g",
		"-XX:ReservedCodeCacheSize=256m", "-Djava.io.tmpdir="+t.TempDir(), "-cp", filepath.Join(libraries[0], "*"), "testdata/RunJob.java", path)
	if output, err := java.CombinedOutput(); err != nil {
		lines := slices.DeleteFunc(strings.Split(string(output), "\n"), func(line string) bool { return strings.HasPrefix(line, "\tat ") })
		t.Fatalf("%v\n%s", err, strings.Join(lines, "\n"))
	}
}

func sqlName(relation *inspect.Relation) string {
	if relation.Schema == "" {
		return sqlparse.QuoteIdent(relation.Name)
	}
	return sqlparse.QuoteIdent(relation.Schema) + "." + sqlparse.QuoteIdent(relation.Name)
}

// A row is its canonical values, each on a line.
type row = string

func (db *database) rows(t *testing.T, view *inspect.Relation) (out []row) {
	rows, err := db.Query(t.Context(), "SELECT * FROM "+sqlName(view))
	require.NoError(t, err)
	for rows.Next() {
		cells := make([]string, len(view.Columns))
		for i, column := range view.Columns {
			if text, isNull := rows.Text(i); !isNull {
				cells[i] = canonical(t, column, text)
			}
		}
		out = append(out, strings.Join(cells, "\n"))
	}
	require.NoError(t, rows.Err())
	return out
}

// readSink adds up the changelog that Flink wrote.
func readSink(t *testing.T, view *inspect.Relation, dir string) (rows []row, retractions int) {
	files, err := filepath.Glob(filepath.Join(dir, resultsDir, (&object{Relation: view}).stem(), "part-*"))
	require.NoError(t, err)
	counts := map[row]int{}
	for _, file := range files {
		for decoder := json.NewDecoder(strings.NewReader(read(t, file))); decoder.More(); {
			var event struct{ Before, After map[string]any }
			decoder.UseNumber()
			require.NoError(t, decoder.Decode(&event))
			if event.Before != nil {
				counts[decodeRow(t, view, event.Before)]--
				retractions++
			} else {
				counts[decodeRow(t, view, event.After)]++
			}
		}
	}
	for r, count := range counts {
		if count < 0 {
			t.Errorf("%s: Flink retracted %q, which it had not inserted", view.Name, r)
		}
		rows = append(rows, slices.Repeat([]row{r}, max(count, 0))...)
	}
	return rows, retractions
}

func decodeRow(t *testing.T, view *inspect.Relation, fields map[string]any) row {
	cells := make([]string, len(view.Columns))
	for i, column := range view.Columns {
		if fields[column.Name] == nil {
			continue
		}
		text := fmt.Sprint(fields[column.Name])
		switch column.Type.Kind {
		case vector.Bool:
			text = text[:1]
		case vector.Bytea:
			bytes, err := base64.StdEncoding.DecodeString(text)
			require.NoError(t, err)
			text = fmt.Sprintf(`\x%x`, bytes)
		case vector.Timestamp, vector.TimestampTZ:
			text = strings.NewReplacer("T", " ", "Z", "+00").Replace(text)
		}
		cells[i] = canonical(t, column, text)
	}
	return strings.Join(cells, "\n")
}

// canonical drops what may differ in a value's text: a number's notation, and the sign of zero.
func canonical(t *testing.T, column inspect.Column, text string) string {
	switch kind := column.Type.Kind; {
	case kind.IsFloat() || strings.HasPrefix(column.Name, "approximate"):
		bits, digits := 64, -1
		switch kind {
		case vector.Float4:
			bits = 32
		case vector.Numeric:
			digits = 14
		}
		x, err := strconv.ParseFloat(text, bits)
		require.NoError(t, err)
		return strconv.FormatFloat(x+0, 'g', digits, bits)
	case kind == vector.Numeric:
		exact, ok := new(big.Rat).SetString(text)
		if !ok {
			t.Fatalf("%q is not a number", text)
		}
		digits, _ := exact.FloatPrec()
		return exact.FloatString(digits)
	}
	return strconv.Quote(text)
}

func compareRows(t *testing.T, view *inspect.Relation, want, got []row) {
	slices.Sort(want)
	slices.Sort(got)
	if len(got) != len(want) {
		t.Errorf("%s: Flink has %d rows, and Deltaloom %d:\n%q\n%q", view.Name, len(got), len(want), got, want)
		return
	}
	reported := make([]bool, len(view.Columns))
	for i := range want {
		wanted := strings.Split(want[i], "\n")
		for column, cell := range strings.Split(got[i], "\n") {
			if cell != wanted[column] && !reported[column] {
				reported[column] = true
				t.Errorf("%s.%s in the row of %s: Flink has [%s], and Deltaloom [%s]", view.Name, view.Columns[column].Name, wanted[0], cell, wanted[column])
			}
		}
	}
}
