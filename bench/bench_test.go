package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/bench/internal/measure"
	"github.com/deltaloom/deltaloom/bench/internal/report"
	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

func TestEverySystemGivesTheExpectedAnswer(t *testing.T) {
	o, err := parseOptions([]string{"-rows", "10000", "-budget", "0"})
	require.NoError(t, err)
	for _, w := range workload.Suite(o.rows) {
		for _, job := range o.jobs(w) {
			t.Run(w.Name+"/"+job.System, func(t *testing.T) {
				job.Config.Dir = t.TempDir()
				run := job.Run(t.Context())
				require.Empty(t, run.Error)
				require.NoError(t, run.Check(w))
				if job.System == workload.Fsync {
					return
				}
				// A result that misses one step of any write must not pass.
				for i, cell := range run.Cells {
					if cell.Case != measure.Load && cell.Case != measure.Build && cell.Case != "lookup" {
						run.Cells[i].Steps++
						assert.ErrorContains(t, run.Check(w), "wrong answer", cell.Case)
						run.Cells[i].Steps--
					}
				}
			})
		}
	}
}

func TestSelection(t *testing.T) {
	o, err := parseOptions([]string{"-workloads", "join", "-cases", "delete-1%"})
	require.NoError(t, err)
	var selected []string
	for _, w := range workload.Suite(o.rows) {
		for _, job := range o.jobs(w) {
			assert.Equal(t, []string{"delete-1%"}, job.Cases)
			selected = append(selected, job.Workload+"/"+job.System)
		}
	}
	assert.Equal(t, []string{"join/deltaloom", "join/duckdb"}, selected)

	_, err = parseOptions([]string{"-systems", "pg_ivm"})
	assert.ErrorContains(t, err, "-pg-ivm")
}

func TestDocsShowWinsAndLosses(t *testing.T) {
	timed := func(system string, milliseconds float64) *measure.Run {
		return &measure.Run{Workload: "agg", System: system, Cells: []measure.Cell{{Case: "append-1", Rows: 1, MedianMS: milliseconds}}}
	}
	results := &report.Results{Rows: workload.FullSize, Runs: []*measure.Run{
		timed(workload.Deltaloom, 0.6), timed(workload.DuckDB, 6), timed(workload.SQLite, 0.3), timed(workload.Fsync, 0.2),
	}}
	dir := t.TempDir()
	page, full, saved := filepath.Join(dir, "page.md"), filepath.Join(dir, "full.md"), filepath.Join(dir, "results.json")
	require.NoError(t, os.WriteFile(page, []byte("before\n<!-- bench:begin -->\nstale\n<!-- bench:end -->\nafter\n"), 0o600))
	require.NoError(t, results.WriteJSON(saved))
	require.NoError(t, run([]string{"-from", saved, "-docs", page, "-report", full}))

	text, err := os.ReadFile(full)
	require.NoError(t, err)
	assert.Contains(t, string(text), "| append-1 | 1 | write and fsync | 0 | 0.200 ms |")
	assert.Contains(t, string(text), "meets 1 of the 3 targets")
	assert.Contains(t, string(text), "| 10.0x faster | 9x faster | met |")
	assert.Contains(t, string(text), "| 3.00x slower | at most 2.5x slower | **missed** |")

	text, err = os.ReadFile(page)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^before\n.*\(page.svg\).*\nafter\n$`, string(text))
	assert.Contains(t, string(text), "| Workload | Case | Deltaloom | DuckDB incremental | SQLite |\n")
	assert.Contains(t, string(text), "| agg | append-1 | 0.600 ms | 6.00 ms | **0.300 ms** |\n")
	assert.NotContains(t, string(text), "target")
	assert.NotContains(t, string(text), "stale")
	chart, err := os.ReadFile(filepath.Join(dir, "page.svg"))
	require.NoError(t, err)
	assert.NoError(t, xml.Unmarshal(chart, new(struct{})))

	results.Runs[0].Error = "wrong answer"
	require.NoError(t, results.WriteJSON(saved))
	assert.ErrorContains(t, run([]string{"-from", saved, "-docs", page}), "agg on deltaloom: wrong answer")
}
