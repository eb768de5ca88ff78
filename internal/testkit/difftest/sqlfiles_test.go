package difftest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// TestSQLFiles runs testdata/sql, whose format docs/testing.md describes.
// With -rewrite it takes the expectations from PostgreSQL.
func TestSQLFiles(t *testing.T) {
	if isRewriting() {
		runOnPostgres(t)
		return
	}
	forEachSQLFile(t, func(t *testing.T, path string) {
		for _, settings := range []script.Settings{{}, {ChunkRows: 2, PageRows: 2}} {
			db, err := OpenDeltaloom(vfs.NewMem(), settings)
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, db.Close()) })
			runSQLFile(t, path, db)
		}
	})
}

// This keeps anyone from editing an expectation to match Deltaloom.
func TestExpectationsArePostgres(t *testing.T) {
	if isRewriting() {
		t.Skip("TestSQLFiles does the rewriting")
	}
	runOnPostgres(t)
}

func isRewriting() bool { return flag.Lookup("rewrite").Value.String() == "true" }

func runOnPostgres(t *testing.T) {
	forEachSQLFile(t, func(t *testing.T, path string) { runSQLFile(t, path, ConnectPostgres(t)) })
}

func forEachSQLFile(t *testing.T, run func(t *testing.T, path string)) {
	paths, err := filepath.Glob(filepath.Join(moduleRoot, "testdata", "sql", "*.txt"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) { run(t, path) })
	}
}

func runSQLFile(t *testing.T, path string, db Database) {
	// Not t.TempDir, which PostgreSQL's user could not enter.
	dir, err := os.MkdirTemp("", "sqlfiles")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Chmod(dir, 0o755))
	deltaloom, _ := db.(*Deltaloom)

	datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
		b := block{db: db, input: strings.ReplaceAll(d.Input, "$DIR", dir)}
		var name string
		for _, arg := range d.CmdArgs {
			switch arg.Key {
			case "ordered":
				b.ordered = true
			case "header":
				b.header = true
			case "name":
				name = arg.SingleVal(t)
			case "message":
				if deltaloom != nil {
					b.message = arg.Vals
				}
			case "deltaloom":
				if deltaloom == nil {
					return d.Expected
				}
			default:
				d.Fatalf(t, "unknown argument %q", arg.Key)
			}
		}
		var output string
		switch d.Cmd {
		case "statement":
			output = b.statements(t)
		case "query":
			output = b.query(b.input)
		case "values":
			output = b.values()
		case "file":
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(d.Input+"\n"), 0o644))
		case "reopen":
			if deltaloom != nil {
				require.NoError(t, deltaloom.Reopen())
			}
		default:
			d.Fatalf(t, "unknown command %q", d.Cmd)
		}
		if isRewriting() {
			return output
		}
		// Reported here, so that one difference does not hide the rest of the file.
		if diff := diffLines(d.Expected, output); diff != "" {
			t.Errorf("%s: %s\n%s%s", d.Pos, d.Cmd, diff, strings.Join(b.errors, "\n"))
		}
		return d.Expected
	})
}

// diffLines lists the lines that differ, by position.
func diffLines(want, got string) string {
	wantLines, gotLines := strings.Split(strings.TrimSpace(want), "\n"), strings.Split(strings.TrimSpace(got), "\n")
	if len(wantLines) != len(gotLines) {
		return fmt.Sprintf("want:\n%sgot:\n%s\n", want, got)
	}
	var diff strings.Builder
	for i := range wantLines {
		if wantLines[i] != gotLines[i] {
			fmt.Fprintf(&diff, "line %d: want %s\nline %[1]d: got  %[3]s\n", i+1, wantLines[i], gotLines[i])
		}
	}
	return diff.String()
}

// A block is one command of a SQL file.
type block struct {
	db              Database
	input           string
	ordered, header bool
	// message is the words that an error's text must have.
	message []string
	// errors is the full text of the errors met, to explain a failure.
	errors []string
}

func (b *block) describe(err error) string {
	b.errors = append(b.errors, err.Error())
	for _, word := range b.message {
		if !strings.Contains(err.Error(), word) {
			return fmt.Sprintf("error %s without %q", SQLState(err), word)
		}
	}
	return "error " + SQLState(err)
}

func (b *block) statements(t *testing.T) string {
	parsed, err := script.Parse(b.input)
	require.NoError(t, err)
	var outcomes []string
	for _, step := range parsed.Steps {
		outcome := "ok"
		if _, err := b.db.Run(step.SQL); err != nil {
			outcome = b.describe(err)
		}
		outcomes = append(outcomes, outcome)
	}
	if len(b.errors) == 0 {
		return "ok"
	}
	return strings.Join(outcomes, "\n")
}

func (b *block) query(sql string) string {
	result, err := b.db.Run(sql)
	if err != nil {
		return b.describe(err)
	}
	if !b.ordered {
		slices.Sort(result.Exact)
	}
	if b.header {
		result.Exact = slices.Insert(result.Exact, 0, strings.Join(result.Names, "|"))
	}
	return strings.Join(result.Exact, "\n")
}

func (b *block) values() string {
	var lines []string
	for _, expression := range strings.Split(b.input, "\n") {
		lines = append(lines, expression+" => "+b.query("SELECT "+expression))
	}
	return strings.Join(lines, "\n")
}
