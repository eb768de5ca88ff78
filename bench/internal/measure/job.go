package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/bench/internal/system"
	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

// minSteps is the fewest steps of a case, however slow, so that it has a median.
const minSteps = 3

// Job asks for one Run. It should have a process to itself, whose memory and CPU time it reports.
type Job struct {
	Workload, System string
	Rows             int64
	Cases            []string
	// Budget is the time after which a case takes no more steps.
	Budget time.Duration
	// Profile, if set, begins the name of a CPU profile for each case.
	Profile string
	Config  system.Config
}

// Run records a failure in its result.
func (j Job) Run(ctx context.Context) *Run {
	run := &Run{Workload: j.Workload, System: j.System}
	if err := j.fill(ctx, run); err != nil {
		run.Error = err.Error()
	}
	return run
}

func (j Job) fill(ctx context.Context, run *Run) (err error) {
	suite := workload.Suite(j.Rows)
	w := suite[slices.IndexFunc(suite, func(w *workload.Workload) bool { return w.Name == j.Workload })]
	db, err := system.Open(ctx, j.System, w, j.Config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	once := workload.Case{Name: Load, Rows: w.Facts().Rows, Steps: 1}
	if err := j.timeCase(run, once, single(ctx, db.Load)); err != nil {
		return err
	}
	once.Name = Build
	if err := j.timeCase(run, once, single(ctx, db.Build)); err != nil {
		return err
	}
	if reporter, ok := db.(system.StateReporter); ok {
		if run.StateBytes, err = reporter.StateBytes(ctx); err != nil {
			return err
		}
	}

	script := workload.NewScript(w)
	for _, c := range w.Cases {
		if !slices.Contains(j.Cases, c.Name) {
			continue
		}
		input := inputOf(w, script, c)
		err := j.timeCase(run, c, func(i int) timed {
			step := script.Next(c)
			var rows arrow.RecordBatch
			if input != nil {
				rows = input.NewSlice(int64(i)*c.Rows, int64(i+1)*c.Rows)
			}
			return func() error { return db.Apply(ctx, step, rows) }
		})
		if err != nil {
			return err
		}
	}
	run.Checksums, err = db.Checksums(ctx)
	return err
}

// inputOf makes all the facts that a case appends, from a copy of the script, or returns nil if it appends none.
// Making them between steps would give a system idle time for its background work. They are one
// record, since a record for each row takes kilobytes, which would count as the system's memory.
func inputOf(w *workload.Workload, script workload.Script, c workload.Case) arrow.RecordBatch {
	if c.Kind != workload.Append && c.Kind != workload.Commit {
		return nil
	}
	first := script.Next(c).First
	return w.Facts().Record(first, first+int64(c.Steps)*c.Rows-1)
}

// timed is the part of a step that counts.
type timed func() error

// timeCase adds a cell to run.
func (j Job) timeCase(run *Run, c workload.Case, prepare func(i int) timed) (err error) {
	stopProfile, err := j.startProfile(c.Name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopProfile()) }()

	times := make([]time.Duration, 0, c.Steps)
	budget, cpuBefore, began := cmp.Or(c.Budget, j.Budget), CPUTime(), time.Now()
	for i := 0; i < c.Steps && (i < minSteps || time.Since(began) < budget); i++ {
		step := prepare(i)
		start := time.Now()
		if err := step(); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		times = append(times, time.Since(start))
	}
	cell := Cell{Case: c.Name, Rows: c.Rows}
	cell.summarize(times, CPUTime()-cpuBefore)
	cell.PeakMemoryBytes = peakMemory()
	if cell.DiskBytes, err = DiskUsage(j.Config.Dir); err != nil {
		return err
	}
	run.Cells = append(run.Cells, cell)
	return nil
}

func (j Job) startProfile(caseName string) (stop func() error, err error) {
	if j.Profile == "" {
		return func() error { return nil }, nil
	}
	file, err := os.Create(fmt.Sprintf("%s-%s-%s.prof", j.Profile, j.Workload, strings.ReplaceAll(caseName, "%", "pct")))
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, nil
}

// single prepares a case of one step.
func single(ctx context.Context, work func(context.Context) error) func(int) timed {
	return func(int) timed { return func() error { return work(ctx) } }
}
