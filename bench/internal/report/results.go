// Package report judges measurements against the project's targets, and writes
// them as text, JSON, Markdown and a chart.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/deltaloom/deltaloom/bench/internal/measure"
)

// Results is everything that one invocation measured.
type Results struct {
	Rows    int64  `json:"rows"`
	Machine string `json:"machine"`
	// Versions names the toolchain and the peers' drivers.
	Versions []string       `json:"versions"`
	Runs     []*measure.Run `json:"runs"`
}

// New returns results without runs, which describe this machine.
func New(rows int64) *Results {
	r := &Results{Rows: rows, Versions: []string{runtime.Version()}}
	r.Machine = fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	if cpus, err := os.ReadFile("/proc/cpuinfo"); err == nil {
		for line := range strings.Lines(string(cpus)) {
			if name, ok := strings.CutPrefix(line, "model name"); ok {
				r.Machine += " of " + strings.Trim(name, " \t:\n")
				break
			}
		}
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			for _, driver := range []string{"duckdb-go/v2", "go-sqlite3"} {
				if strings.HasSuffix(module.Path, driver) {
					r.Versions = append(r.Versions, strings.TrimSuffix(driver, "/v2")+" "+module.Version)
				}
			}
		}
	}
	return r
}

// ReadJSON reads what WriteJSON wrote.
func ReadJSON(path string) (*Results, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var r Results
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &r, nil
}

// WriteJSON writes every measurement to a file.
func (r *Results) WriteJSON(path string) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o644)
}

// Failures returns an error for each run that failed or gave a wrong answer.
func (r *Results) Failures() error {
	var errs []error
	for _, run := range r.Runs {
		if run.Error != "" {
			errs = append(errs, fmt.Errorf("%s on %s: %s", run.Workload, run.System, run.Error))
		}
	}
	return errors.Join(errs...)
}

// run returns a run that succeeded, or nil.
func (r *Results) run(workload, system string) *measure.Run {
	for _, run := range r.Runs {
		if run.Workload == workload && run.System == system && run.Error == "" {
			return run
		}
	}
	return nil
}

// cell returns a cell of a run that succeeded, or nil.
func (r *Results) cell(workload, system, caseName string) *measure.Cell {
	if run := r.run(workload, system); run != nil {
		for i, cell := range run.Cells {
			if cell.Case == caseName {
				return &run.Cells[i]
			}
		}
	}
	return nil
}
