// Events measures Deltaloom beside DuckDB on data as applications store it: loading it, its size on
// disk, and the first build and the refreshes of seven dynamic tables. Every result must equal DuckDB's.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
)

type options struct {
	// rows is the number of events, and change the number that arrive before each refresh.
	rows, change int
	rounds       int
	// queries is nil for all.
	queries []string
	// profiles, if set, starts the name of a CPU profile of Deltaloom for each thing that is timed.
	profiles string
}

func main() {
	log.SetFlags(0)
	var o options
	flag.IntVar(&o.rows, "rows", 3_000_000, "events to load; there is a user for every ten")
	flag.IntVar(&o.change, "change", 10_000, "events that arrive before each refresh")
	flag.IntVar(&o.rounds, "rounds", 5, "loads, builds and refreshes, of which the median counts")
	flag.StringVar(&o.profiles, "cpuprofile", "", "write CPU profiles to files whose names start with this")
	flag.Func("queries", "names of queries, separated by commas (default all)", func(list string) error {
		o.queries = strings.Split(list, ",")
		for _, name := range o.queries {
			if !slices.ContainsFunc(queries, func(q query) bool { return q.name == name }) {
				return fmt.Errorf("there is no query %q", name)
			}
		}
		return nil
	})
	dir := flag.String("dir", "", "where to put the databases, if not in the temporary directory")
	flag.Parse()
	if err := runIn(*dir, o); err != nil {
		log.Fatalf("events: %v", err)
	}
}

func runIn(parent string, o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp(parent, "deltaloom-events-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	measured, err := run(ctx, dir, o)
	if err != nil {
		return err
	}
	measured.print(os.Stdout, o)
	return nil
}

// run returns the measurements, or an error if any answer differs.
func run(ctx context.Context, dir string, o options) (_ *results, err error) {
	if o.rows < 100 || o.change < 1 || o.rounds < 1 {
		return nil, errors.New("-rows must be at least 100, and -change and -rounds positive")
	}
	b := &benchmark{options: o, dir: dir}
	defer func() { err = errors.Join(err, b.close()) }()
	for _, stage := range []func(context.Context) error{b.generate, b.load, b.build, b.refresh, b.moveUsers} {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	return &b.results, nil
}
