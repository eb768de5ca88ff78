// Bench times Deltaloom beside DuckDB, SQLite and a bare fsync, checks every
// answer, and reports how the times compare with the project's targets.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"time"

	"github.com/deltaloom/deltaloom/bench/internal/measure"
	"github.com/deltaloom/deltaloom/bench/internal/report"
	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

// jobArgument makes the program run the one job on its standard input.
const jobArgument = "job"

func main() {
	log.SetFlags(0)
	var err error
	if len(os.Args) == 2 && os.Args[1] == jobArgument {
		err = serveJob()
	} else {
		err = run(os.Args[1:])
	}
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		log.Fatalf("bench: %v", err)
	}
}

func run(args []string) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	var results *report.Results
	if o.from != "" {
		results, err = report.ReadJSON(o.from)
	} else {
		results, err = o.measureAll()
	}
	if err != nil {
		return err
	}
	results.Print(os.Stdout)
	if o.json != "" {
		if err := results.WriteJSON(o.json); err != nil {
			return err
		}
	}
	if err := results.Failures(); err != nil {
		return err
	}
	if o.report != "" {
		if err := results.WriteReport(o.report); err != nil {
			return err
		}
	}
	if o.docs == "" {
		return nil
	}
	return results.WriteDocs(o.docs)
}

func (o *options) measureAll() (*report.Results, error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	results := report.New(o.rows)
	for _, w := range workload.Suite(o.rows) {
		for _, job := range o.jobs(w) {
			start := time.Now()
			run, err := o.runInChild(ctx, job)
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if err == nil {
				err = run.Check(w)
			}
			verdict := "ok"
			if err != nil {
				run.Error, verdict = err.Error(), "FAILED: "+err.Error()
			}
			log.Printf("%-15s %-17s %6.1f s  %s", w.Name, job.System, time.Since(start).Seconds(), verdict)
			results.Runs = append(results.Runs, run)
		}
	}
	if len(results.Runs) == 0 {
		return nil, errors.New("no workload has the selected cases and systems")
	}
	return results, nil
}

// runInChild gives the job its own process and directory. It returns a run even if that failed.
func (o *options) runInChild(ctx context.Context, job measure.Job) (run *measure.Run, err error) {
	run = &measure.Run{Workload: job.Workload, System: job.System}
	self, err := os.Executable()
	if err != nil {
		return run, err
	}
	if job.Config.Dir, err = os.MkdirTemp(o.dir, "deltaloom-bench-"); err != nil {
		return run, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(job.Config.Dir)) }()
	request, err := json.Marshal(job)
	if err != nil {
		return run, err
	}

	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	child := exec.CommandContext(ctx, self, jobArgument)
	child.Stdin, child.Stderr = bytes.NewReader(request), os.Stderr
	response, err := child.Output()
	if ctx.Err() != nil {
		return run, fmt.Errorf("stopped by -timeout after %s", o.timeout)
	}
	if err == nil {
		err = json.Unmarshal(response, run)
	}
	if err == nil && run.Error != "" {
		err = errors.New(run.Error)
	}
	return run, err
}

func serveJob() error {
	var job measure.Job
	if err := json.NewDecoder(os.Stdin).Decode(&job); err != nil {
		return err
	}
	// A context that can be canceled would cost SQLite's driver a goroutine per statement.
	return json.NewEncoder(os.Stdout).Encode(job.Run(context.Background()))
}
