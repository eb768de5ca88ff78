// Sharing measures what a write and the refresh of many dynamic tables over one join cost, against
// the same with one table. It prints Markdown, and fails if a table differs from its query.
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
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/bench/internal/measure"
)

type options struct {
	rows, tables, steps int
}

func main() {
	log.SetFlags(0)
	var o options
	flag.IntVar(&o.rows, "rows", 10_000_000, "rows in the large table; other sizes follow it")
	flag.IntVar(&o.tables, "tables", 20, "dynamic tables")
	flag.IntVar(&o.steps, "steps", 100, "writes of each size")
	flag.Parse()
	if err := run(os.Stdout, o); err != nil {
		log.Fatalf("sharing: %v", err)
	}
}

func run(w io.Writer, o options) (err error) {
	if o.rows < 10_000 || o.tables < 2 || o.steps < 1 {
		return errors.New("-rows must be at least 10000, -tables at least 2 and -steps positive")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "deltaloom-sharing-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	s, err := openShop(ctx, filepath.Join(dir, "shop"), o.rows)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.db.Close()) }()

	sizes := []int{1, 100, o.rows / 1000}
	fmt.Fprintf(w, "### %d dynamic tables over one join of %d lineitems\n\n", o.tables, o.rows)
	fmt.Fprint(w, "Each step is an INSERT and a look-up in every table. Times are medians, and CPU is the mean.\n\n")
	fmt.Fprint(w, "| Tables | Rows | Time | CPU | Time against one table |\n| --- | --- | --- | --- | --- |\n")
	var alone []cost
	for _, m := range append([]mix{{"One", revenue}}, mixes...) {
		tables := o.tables
		if alone == nil {
			tables = 1
		}
		costs, err := s.measure(ctx, m, tables, sizes, o.steps)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		if alone == nil {
			alone = costs
		}
		for i, c := range costs {
			fmt.Fprintf(w, "| %s | %d | %.3f ms | %.3f ms | %.1f |\n",
				m.name, sizes[i], c.median.Seconds()*1000, c.cpu.Seconds()*1000, c.median.Seconds()/alone[i].median.Seconds())
		}
	}
	return nil
}

type cost struct{ median, cpu time.Duration }

func timeSteps(steps int, step func() error) (cost, error) {
	times, cpuBefore := make([]time.Duration, steps), measure.CPUTime()
	for i := range times {
		start := time.Now()
		if err := step(); err != nil {
			return cost{}, err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return cost{times[steps/2], (measure.CPUTime() - cpuBefore) / time.Duration(steps)}, nil
}
