package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/spf13/pflag"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// maintenance is a command that works on a database which exists.
type maintenance struct {
	synopsis, help string
	operands       int
	// flags may be nil.
	flags func(*pflag.FlagSet)
	run   func(ctx context.Context, operands []string) error
}

func (m maintenance) start(ctx context.Context, args []string, c console) error {
	flags := pflag.NewFlagSet("deltaloom", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	if m.flags != nil {
		m.flags(flags)
	}
	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		_, err := fmt.Fprintf(c.out, "Usage: deltaloom %s\n\n%s\n%s", m.synopsis, m.help, flags.FlagUsages())
		return err
	case err != nil:
		return usageError{err}
	case flags.NArg() != m.operands:
		return usageErrorf("write deltaloom %s", m.synopsis)
	}
	// Opening would create a database, and a mistyped name would then look like a success.
	if !hasDatabase(flags.Arg(0)) {
		return fmt.Errorf("there is no database in %q", flags.Arg(0))
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	return m.run(ctx, flags.Args())
}

// withDatabase runs work with refreshes suspended, so that looking at a database changes nothing in it.
func withDatabase(dir string, work func(*engine.DB) error) error {
	db, err := engine.Open(dir, engine.WithRefreshSuspended())
	if err != nil {
		return err
	}
	return errors.Join(work(db), db.Close())
}

func runBackup(ctx context.Context, args []string, c console) error {
	return maintenance{
		synopsis: "backup DIR DEST", operands: 2,
		help: "Copies the database to DEST, which must be missing or empty. Another process may be writing to it.",
		run: func(ctx context.Context, dirs []string) error {
			opened := false
			err := withDatabase(dirs[0], func(db *engine.DB) error {
				opened = true
				return db.Backup(ctx, dirs[1])
			})
			// Copying the files needs neither the lock nor room on the database's disk.
			if code := sqlerr.CodeOf(err); !opened && (code == sqlerr.ObjectInUse || code == sqlerr.DiskFull) {
				return engine.BackupFiles(ctx, dirs[0], dirs[1])
			}
			return err
		},
	}.start(ctx, args, c)
}

func runDump(ctx context.Context, args []string, c console) error {
	return maintenance{
		synopsis: "dump DIR", operands: 1,
		help: "Prints SQL that recreates the database. Restore it with deltaloom NEWDIR -f FILE.",
		run: func(ctx context.Context, dirs []string) error {
			return withDatabase(dirs[0], func(db *engine.DB) error { return db.Dump(ctx, c.out) })
		},
	}.start(ctx, args, c)
}

func runCheck(ctx context.Context, args []string, c console) error {
	var repair, force bool
	return maintenance{
		synopsis: "check DIR [--repair [--force]]", operands: 1,
		help: "Reads every table, index and dynamic table, and names those that are damaged.",
		flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&repair, "repair", false, "rebuild damaged indexes and dynamic tables")
			flags.BoolVar(&force, "force", false, "also rebuild, from today's rows, dimension joins, paused tables and totals over forgotten rows")
		},
		run: func(ctx context.Context, dirs []string) error {
			if force && !repair {
				return usageErrorf("--force goes with --repair")
			}
			return withDatabase(dirs[0], func(db *engine.DB) error {
				mend := db.Repair
				if force {
					mend = db.ForceRepair
				}
				damaged, err := check(ctx, db, c.out)
				if err == nil && damaged && repair {
					if err = mend(ctx); err == nil {
						fmt.Fprintln(c.out, "repaired; checking again")
						damaged, err = check(ctx, db, c.out)
					}
				}
				if err == nil && damaged {
					return errors.New("the database is damaged; check --repair rebuilds indexes and dynamic tables")
				}
				return err
			})
		},
	}.start(ctx, args, c)
}

func check(ctx context.Context, db *engine.DB, out io.Writer) (damaged bool, err error) {
	findings, err := db.Check(ctx)
	for _, finding := range findings {
		verdict := "is not verified"
		if finding.Damaged {
			verdict, damaged = "is damaged", true
		}
		fmt.Fprintf(out, "%s %s: %s\n", finding.Object, verdict, finding.Message)
	}
	if err == nil && !damaged {
		_, err = fmt.Fprintln(out, "ok")
	}
	return damaged, err
}
