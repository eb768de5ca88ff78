package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/models"
)

const projectUsage = `Usage:
  deltaloom run DIR --project PATH [options]       build a project's models in the database in DIR
  deltaloom compile DIR --project PATH [options]   print their SQL, and change nothing

PATH is the folder of a dbt project, or of a project of entity features.
A time is a date or a timestamp, in UTC unless it has an offset.

Options:
%s`

// projectOptions is the command line of run and compile.
type projectOptions struct {
	database options
	path     string
	models.Options
}

func (o *projectOptions) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("deltaloom", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	flags.StringVar(&o.path, "project", "", "read the project in the folder `PATH`")
	flags.StringArrayVarP(&o.Select, "select", "s", nil, "run only `MODEL`; +MODEL adds what it reads, and MODEL+ what reads it")
	flags.BoolVarP(&o.FullRefresh, "full-refresh", "f", false, "rebuild incremental models")
	flags.BoolVar(&o.RebaseIncremental, "rebase-incremental", false, "rebuild them, and report how they had drifted")
	flags.Func("end-time", "run as if it were `TIME`", setTime(&o.EndTime))
	flags.Func("event-time-start", "write the microbatches from `TIME`", setTime(&o.EventTimeStart))
	flags.Func("event-time-end", "write the microbatches before `TIME`", setTime(&o.EventTimeEnd))
	flags.Func("vars", "override vars with `YAML`, such as '{days: 3}'", o.setVars)
	o.database.limits.addFlags(flags)
	flags.BoolVarP(&o.database.help, "help", "h", false, "print this help")
	return flags
}

func setTime(to *time.Time) func(string) error {
	return func(text string) error {
		parsed := vector.WithCapacity(vector.TimestampTZ.Type(), 1)
		if len(text) < len(time.DateOnly) || text[4] != '-' || sqltype.Parse(parsed, text, time.UTC) != nil {
			return errors.New("use a time such as 2024-03-01 or 2024-03-01T06:00:00Z")
		}
		*to = time.UnixMicro(parsed.Words[0]).UTC()
		return nil
	}
}

func (o *projectOptions) setVars(text string) error {
	var nodes map[string]yaml.Node
	if yaml.Unmarshal([]byte(text), &nodes) != nil {
		return errors.New("use a mapping such as '{days: 3}'")
	}
	if o.Vars == nil {
		o.Vars = map[string]any{}
	}
	for name, node := range nodes {
		// A date must print as it was written.
		var value any = node.Value
		if node.Tag != "!!timestamp" {
			if err := node.Decode(&value); err != nil {
				return err
			}
		}
		o.Vars[name] = value
	}
	return nil
}

func (o *projectOptions) parse(args []string) error {
	flags := o.flags()
	switch err := flags.Parse(args); {
	case err != nil:
		return usageError{err}
	case o.database.help:
	case flags.Arg(0) == "":
		return usageErrorf("name a database directory, or :memory:")
	case flags.NArg() > 1:
		return usageErrorf("unexpected argument %q; repeat --select for several models", flags.Arg(1))
	case o.path == "":
		return usageErrorf("name the project's folder with --project")
	case o.EventTimeStart.IsZero() != o.EventTimeEnd.IsZero():
		return usageErrorf("--event-time-start and --event-time-end go together")
	}
	o.database.dir = flags.Arg(0)
	return nil
}

// withProject opens the database and the project that a command line names.
func withProject(args []string, c console, work func(*engine.DB, fs.FS, models.Options) error) error {
	defaults, err := parseOptions([]string{engine.Memory})
	if err != nil {
		return err
	}
	o := &projectOptions{database: *defaults}
	if err := o.parse(args); err != nil {
		return err
	}
	if o.database.help {
		fmt.Fprintf(c.out, projectUsage, strings.ReplaceAll(o.flags().FlagUsages(), "[=true|false]", "             "))
		return nil
	}
	if info, err := os.Stat(o.path); err != nil {
		return fmt.Errorf("could not read the project: %w", err)
	} else if !info.IsDir() {
		return usageErrorf("--project takes a folder, and %s is a file", o.path)
	}
	db, err := o.database.open()
	if err != nil {
		return err
	}
	return errors.Join(work(db, os.DirFS(o.path), o.Options), db.Close())
}

// runProject is deltaloom run.
func runProject(ctx context.Context, args []string, c console) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	return withProject(args, c, func(db *engine.DB, project fs.FS, o models.Options) error {
		started := time.Now()
		o.Progress = func(step models.Step) {
			fmt.Fprintln(c.out, step)
			for _, warning := range step.Warnings {
				fmt.Fprintf(c.err, "WARNING: %s: %s\n", step.Name, warning)
			}
		}
		steps, err := models.Run(ctx, db, project, o)
		if steps != nil {
			fmt.Fprintf(c.out, "%s in %.1f ms\n", summarize(steps), milliseconds(time.Since(started)))
		}
		return err
	})
}

func summarize(steps []models.Step) string {
	var failed, skipped, drifted int
	for _, step := range steps {
		switch {
		case step.Err != nil:
			failed++
		case step.Skipped:
			skipped++
		case step.Drift != nil && step.Drift.Samples != nil:
			drifted++
		}
	}
	summary := fmt.Sprint(len(steps)-failed-skipped, " done")
	for i, count := range []int{failed, skipped, drifted} {
		if count > 0 {
			summary += fmt.Sprint(", ", count, []string{" failed", " skipped", " had drifted"}[i])
		}
	}
	return summary
}

// compileProject is deltaloom compile.
func compileProject(ctx context.Context, args []string, c console) error {
	return withProject(args, c, func(db *engine.DB, project fs.FS, o models.Options) error {
		return models.Compile(ctx, db, project, o, c.out)
	})
}
