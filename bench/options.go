package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/bench/internal/measure"
	"github.com/deltaloom/deltaloom/bench/internal/system"
	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

const (
	minRows     = 10_000
	quickRows   = 100_000
	quickBudget = 100 * time.Millisecond
)

type options struct {
	rows                      int64
	workloads, cases, systems selection
	long                      bool
	budget, timeout           time.Duration
	memoryMB                  int64
	pgIVM                     string
	dir, profile              string
	from, json, report, docs  string
}

// selection is a list of names, and selects everything while it is empty.
type selection []string

func (s selection) has(name string) bool { return len(s) == 0 || slices.Contains(s, name) }

// define adds a flag that takes some of the known names.
func (s *selection) define(flags *flag.FlagSet, name string, known []string) {
	choices := strings.Join(known, ", ")
	flags.Func(name, "run only these `names`, separated by commas: "+choices, func(list string) error {
		for item := range strings.SplitSeq(list, ",") {
			if !slices.Contains(known, item) {
				return fmt.Errorf("%q is none of %s", item, choices)
			}
			*s = append(*s, item)
		}
		return nil
	})
}

func parseOptions(args []string) (*options, error) {
	var workloads []string
	cases := []string{measure.Build}
	for _, w := range workload.Suite(workload.FullSize) {
		workloads = append(workloads, w.Name)
		for _, c := range w.Cases {
			if !slices.Contains(cases, c.Name) {
				cases = append(cases, c.Name)
			}
		}
	}

	o, flags := &options{}, flag.NewFlagSet("bench", flag.ContinueOnError)
	o.workloads.define(flags, "workloads", workloads)
	o.cases.define(flags, "cases", cases)
	o.systems.define(flags, "systems", workload.Systems)
	flags.Int64Var(&o.rows, "rows", workload.FullSize, "rows in the large table; other sizes follow it")
	flags.DurationVar(&o.budget, "budget", 2*time.Second, "time after which a case takes no more steps")
	flags.BoolFunc("quick", fmt.Sprintf("short for -rows %d -budget %s", quickRows, quickBudget), func(string) error {
		o.rows, o.budget = quickRows, quickBudget
		return nil
	})
	flags.BoolVar(&o.long, "long", false, "add the scale, memory and steady-state scenarios")
	flags.DurationVar(&o.timeout, "timeout", 30*time.Minute, "time after which one system's run of one workload fails")
	flags.Int64Var(&o.memoryMB, "memory-mb", 0, "Deltaloom's memory limit, in place of its default")
	flags.StringVar(&o.pgIVM, "pg-ivm", "", "connection `string` of a PostgreSQL database that has the extension pg_ivm")
	flags.StringVar(&o.dir, "dir", "", "`directory` on the disk to measure (default: the temporary directory)")
	flags.StringVar(&o.profile, "cpuprofile", "", "write Deltaloom's CPU profiles to `PREFIX`-WORKLOAD-CASE.prof")
	flags.StringVar(&o.json, "json", "", "write the measurements to this `file`")
	flags.StringVar(&o.report, "report", "", "write the full results to this Markdown `file`")
	flags.StringVar(&o.docs, "docs", "", "write the chart and the table of peers between the markers of this Markdown `file`")
	flags.StringVar(&o.from, "from", "", "measure nothing, and report on this JSON `file`")
	switch err := flags.Parse(args); {
	case err != nil:
		return nil, err
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case o.rows < minRows:
		return nil, fmt.Errorf("-rows must be at least %d", minRows)
	case o.pgIVM == "" && slices.Contains(o.systems, workload.PgIVM):
		return nil, errors.New("the system pg_ivm needs -pg-ivm")
	}
	return o, nil
}

// jobs returns a job for each selected system that has something to do in w.
func (o *options) jobs(w *workload.Workload) []measure.Job {
	if !o.workloads.has(w.Name) || w.Long && !o.long && len(o.workloads) == 0 {
		return nil
	}
	var jobs []measure.Job
	for _, name := range workload.Systems {
		if !o.systems.has(name) || name == workload.PgIVM && o.pgIVM == "" {
			continue
		}
		job := measure.Job{
			Workload: w.Name, System: name, Rows: o.rows, Budget: o.budget,
			Config: system.Config{MemoryLimit: o.memoryMB << 20, PgIVM: o.pgIVM},
		}
		takesPart := name == workload.Deltaloom
		if takesPart {
			job.Profile = o.profile
		}
		for _, c := range w.Cases {
			if name != workload.Deltaloom && !slices.Contains(c.Peers, name) {
				continue
			}
			if takesPart = true; o.cases.has(c.Name) {
				job.Cases = append(job.Cases, c.Name)
			}
		}
		if len(job.Cases) > 0 || takesPart && o.cases.has(measure.Build) && name != workload.Fsync {
			jobs = append(jobs, job)
		}
	}
	return jobs
}
