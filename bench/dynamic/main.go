// Dynamic measures how dynamic tables run themselves: what auto mode costs against
// always applying the change and always rebuilding, the disk that an endless stream takes
// under a retention, and how far many tables lag under a steady load. It prints
// Markdown, and fails if a table differs from its query.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/deltaloom/deltaloom/engine"
)

type options struct {
	rows, rounds   int
	tables         int
	commits, hours int
	load           time.Duration
}

func main() {
	log.SetFlags(0)
	var o options
	flag.IntVar(&o.rows, "rows", 200_000, "rows in the large table of the auto-mode curve (0 skips it)")
	flag.IntVar(&o.rounds, "rounds", 6, "refreshes at each change rate")
	flag.IntVar(&o.tables, "tables", 50, "dynamic tables under load")
	flag.IntVar(&o.commits, "commits", 500, "commits a second")
	flag.DurationVar(&o.load, "load", 12*time.Second, "how long the load lasts (0 skips it)")
	flag.IntVar(&o.hours, "hours", 150, "simulated hours of the stream under retention (0 skips it)")
	flag.Parse()
	if err := run(os.Stdout, o); err != nil {
		log.Fatalf("dynamic: %v", err)
	}
}

func run(w io.Writer, o options) (err error) {
	if o.rows != 0 && o.rows < 1000 || o.rounds < 1 || o.tables < 1 || o.commits < 1 {
		return errors.New("-rows must be 0 or at least 1000, and -rounds, -tables and -commits positive")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "deltaloom-dynamic-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if o.rows > 0 {
		fmt.Fprint(w, "### Auto mode\n\n")
		if err := reportCurve(ctx, w, dir, o); err != nil {
			return err
		}
	}
	if o.hours > 0 {
		fmt.Fprint(w, "### Disk under retention\n\n")
		if err := reportDisk(ctx, w, filepath.Join(dir, "stream"), o); err != nil {
			return err
		}
	}
	if o.load <= 0 {
		return nil
	}
	fmt.Fprint(w, "### Freshness under load\n\n")
	return withDatabase(filepath.Join(dir, "load"), func(db *engine.DB) error { return reportLag(ctx, w, db, o) })
}

func withDatabase(dir string, use func(*engine.DB) error, options ...engine.Option) error {
	db, err := engine.Open(dir, options...)
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}

func verify(ctx context.Context, db *engine.DB, table string) error {
	var rows, missing, unexpected int64
	if err := db.QueryRow(ctx, "VERIFY TABLE "+table).Scan(&table, &rows, &missing, &unexpected); err != nil {
		return err
	}
	if rows == 0 || missing != 0 || unexpected != 0 {
		return fmt.Errorf("%s has %d rows, of which %d are wrong, and lacks %d", table, rows, unexpected, missing)
	}
	return nil
}
