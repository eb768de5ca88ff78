// Package measure takes one system through one workload, timing each step, and checks its answer.
package measure

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

// The cases that every workload begins with.
const (
	Load  = "load"
	Build = "build"
)

// Run is what one system did in one workload.
type Run struct {
	Workload string `json:"workload"`
	System   string `json:"system"`
	Cells    []Cell `json:"cells"`
	// StateBytes is what Deltaloom reports after the build.
	StateBytes int64               `json:"state_bytes,omitempty"`
	Checksums  []workload.Checksum `json:"checksums,omitempty"`
	// Error is set if the run failed or its answer was wrong. Its cells then count for nothing.
	Error string `json:"error,omitempty"`
}

// Cell is the measurements of one case. Times are for one step.
type Cell struct {
	Case     string  `json:"case"`
	Rows     int64   `json:"rows"`
	Steps    int     `json:"steps"`
	MedianMS float64 `json:"median_ms"`
	MeanMS   float64 `json:"mean_ms"`
	P99MS    float64 `json:"p99_ms"`
	// CPUMS is the mean time of all the process's threads, background work included.
	CPUMS float64 `json:"cpu_ms"`
	// PeakMemoryBytes is the process's largest resident size up to the end of the case.
	PeakMemoryBytes int64 `json:"peak_memory_bytes"`
	DiskBytes       int64 `json:"disk_bytes"`
}

func (c *Cell) summarize(times []time.Duration, cpu time.Duration) {
	slices.Sort(times)
	var total time.Duration
	for _, t := range times {
		total += t
	}
	n := len(times)
	c.Steps = n
	c.MedianMS = milliseconds(times[(n-1)/2]+times[n/2]) / 2
	c.MeanMS = milliseconds(total) / float64(n)
	c.P99MS = milliseconds(times[(99*n+99)/100-1])
	c.CPUMS = milliseconds(cpu) / float64(n)
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// Check fails unless the run's results are the right ones for the steps that it took.
func (r *Run) Check(w *workload.Workload) error {
	if r.System == workload.Fsync {
		return nil
	}
	if len(r.Checksums) == 0 {
		return errors.New("no answer")
	}
	script := workload.NewScript(w)
	var steps []workload.Step
	for _, cell := range r.Cells {
		if i := slices.IndexFunc(w.Cases, func(c workload.Case) bool { return c.Name == cell.Case }); i >= 0 {
			for range cell.Steps {
				steps = append(steps, script.Next(w.Cases[i]))
			}
		}
	}
	want := w.Expected(steps)
	for _, got := range r.Checksums {
		if got != want {
			return fmt.Errorf("wrong answer: %d rows with hash %d, expected %d with hash %d", got.Rows, got.Hash, want.Rows, want.Hash)
		}
	}
	return nil
}
