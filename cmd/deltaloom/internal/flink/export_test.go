package flink

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
)

// TestExport runs testdata/*.txt, each on a database of its own:
//
//	sql          runs its input
//	export       prints the files named in its input, or the error; it takes
//	             tables=(a,b), kafka, numeric-scale=n, and since for the changes after the last export
//	refuse       prints the refusals for a dynamic table over each line of its input
func TestExport(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			db := open(t, "SELECT")
			var exported uint64
			datadriven.RunTest(t, file, func(t *testing.T, d *datadriven.TestData) string {
				switch d.Cmd {
				case "sql":
					db.run(t, d.Input)
					return ""
				case "refuse":
					return db.refusals(t, d.Input)
				}
				require.Equal(t, "export", d.Cmd)
				return db.export(t, d, &exported)
			})
		})
	}
}

func (db *database) export(t *testing.T, d *datadriven.TestData, exported *uint64) string {
	options := Options{NumericScale: DefaultNumericScale}
	d.MaybeScanArgs(t, "tables", &options.Tables)
	d.MaybeScanArgs(t, "numeric-scale", &options.NumericScale)
	if d.HasArg("since") {
		options.Since = exported
	}
	if d.HasArg("kafka") {
		options.Brokers, options.Sink.Kafka = "broker.example:9092", true
		options.Source = Connector{Kafka: true, Options: map[string]string{"topic": "shop.{table}", "properties.isolation.level": ""}}
	}
	dir := filepath.Join(t.TempDir(), "out")
	if _, err := Export(t.Context(), db.latest(), dir, options); err != nil {
		assert.NoDirExists(t, dir)
		return err.Error()
	}
	*exported = db.latest().Version
	var out strings.Builder
	for name := range strings.FieldsSeq(d.Input) {
		out.WriteString(read(t, filepath.Join(dir, name)))
	}
	text := regexp.MustCompile(`('deltaloom-.*-)\w+'`).ReplaceAllString(out.String(), "${1}JOB'")
	return strings.NewReplacer(dir, "/out", "\n\n", "\n").Replace(text)
}

func (db *database) refusals(t *testing.T, queries string) string {
	var out strings.Builder
	for query := range strings.SplitSeq(queries, "\n") {
		db.run(t, "CREATE DYNAMIC TABLE v AS "+query)
		j, err := newJob(db.latest(), Options{Tables: []string{"v"}, NumericScale: DefaultNumericScale})
		require.NoError(t, err)
		require.NotEmpty(t, j.refusals, query)
		out.WriteString(strings.ReplaceAll(strings.Join(j.refusals, "; "), `dynamic table "v": `, "") + "\n")
		db.run(t, "DROP TABLE v")
	}
	return out.String()
}

// A rule is only trusted if TestOnFlink runs it.
func TestEveryRuleIsRunOnFlink(t *testing.T) {
	unused := maps.Clone(rules)
	for _, name := range jobNames {
		snapshot := open(t, read(t, "testdata/jobs/"+name+".sql")).latest()
		_, err := Export(t.Context(), snapshot, t.TempDir(), Options{NumericScale: DefaultNumericScale})
		require.NoError(t, err)
		for _, relation := range snapshot.Relations {
			if relation.Plan == nil {
				continue
			}
			relation.Plan.Walk(func(n *plan.Node) {
				if n.Project == nil {
					return
				}
				for _, e := range n.Project.Exprs {
					expr.Walk(e, func(e *expr.Expr) bool {
						delete(unused, call{e: e}.ruleKey())
						return true
					})
				}
			})
		}
	}
	assert.Empty(t, slices.Sorted(maps.Keys(unused)))
}

func TestFailureLeavesTheDirectoryAsItWas(t *testing.T) {
	snapshot, dir := open(t, "CREATE TABLE t AS SELECT 1 AS n").latest(), t.TempDir()
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Export(canceled, snapshot, dir, Options{})
	require.ErrorIs(t, err, context.Canceled)
	_, err = Export(t.Context(), snapshot, dir, Options{Since: new(snapshot.Version + 1)})
	require.ErrorContains(t, err, "there is no version")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)

	path := filepath.Join(dir, scriptName)
	require.NoError(t, os.WriteFile(path, []byte("mine"), 0o666))
	_, err = Export(t.Context(), snapshot, dir, Options{})
	require.ErrorContains(t, err, "not empty")
	assert.Equal(t, "mine", read(t, path))
}

func TestForgottenRowsAreRefused(t *testing.T) {
	db := open(t, `CREATE TABLE events (at timestamp) WITH (append_only = true, event_time = 'at', retention = '1 day');
		INSERT INTO events VALUES ('2024-01-01'); CHECKPOINT`, engine.WithClock(func() time.Time { return time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC) }))
	_, err := Export(t.Context(), db.latest(), t.TempDir(), Options{})
	require.ErrorContains(t, err, `table "events": its retention`)
}
