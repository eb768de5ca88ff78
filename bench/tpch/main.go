// Tpch keeps the 22 TPC-H queries as incremental dynamic tables under rounds of
// inserts and deletes. It checks each against DuckDB after every round, and times
// its refresh beside DuckDB computing the query again.
//
// The data and the queries come from DuckDB's tpch extension. This is no TPC-H
// benchmark result: the changes and the measurements are not the specification's.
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
	"strconv"
	"strings"
	"time"
)

type options struct {
	scale float64
	// change is the share of orders, line items and part supplies that a round inserts, and also deletes.
	change  float64
	rounds  int
	queries []int
	memory  int64
	explain bool
}

func main() {
	log.SetFlags(0)
	o := options{}
	flag.Float64Var(&o.scale, "scale", 1, "scale factor; 1 is 6 million line items")
	flag.Float64Var(&o.change, "change", 0.001, "share of the changing tables that a round inserts, and also deletes")
	flag.IntVar(&o.rounds, "rounds", 5, "rounds of changes")
	flag.Int64Var(&o.memory, "memory-mb", 0, "Deltaloom's memory limit, if not its default")
	flag.BoolVar(&o.explain, "explain", false, "print each query's refresh plan")
	flag.Func("queries", "query numbers separated by commas (default all)", func(list string) error {
		for field := range strings.SplitSeq(list, ",") {
			number, err := strconv.Atoi(field)
			if err != nil || number < 1 || number > queryCount {
				return fmt.Errorf("%q is not a number from 1 to %d", field, queryCount)
			}
			o.queries = append(o.queries, number)
		}
		return nil
	})
	dir := flag.String("dir", "", "where to put the databases, if not in the temporary directory")
	flag.Parse()
	if err := runIn(*dir, o); err != nil {
		log.Fatalf("tpch: %v", err)
	}
}

func runIn(parent string, o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp(parent, "deltaloom-tpch-")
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

// run returns the timings, or an error if any answer differs.
func run(ctx context.Context, dir string, o options) (_ *results, err error) {
	if o.scale <= 0 || o.rounds < 1 || o.change <= 0 || float64(o.rounds)*o.change > 0.5 {
		return nil, errors.New("-scale, -rounds and -change must be positive, and the rounds may change half the data at most")
	}
	duck, err := generate(ctx, dir, o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, duck.Close()) }()
	loom, err := load(ctx, dir, duck, o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, loom.Close()) }()

	measured := &results{}
	for number := 1; number <= queryCount; number++ {
		if o.queries == nil || slices.Contains(o.queries, number) {
			measured.queries = append(measured.queries, &query{number: number})
		}
	}
	for _, q := range measured.queries {
		if err := q.create(ctx, duck, loom, o.explain); err != nil {
			return nil, fmt.Errorf("building query %d: %w", q.number, err)
		}
	}
	for round := range o.rounds {
		written, err := applyRound(ctx, duck, loom, round)
		if err != nil {
			return nil, fmt.Errorf("writing round %d: %w", round+1, err)
		}
		measured.writes = append(measured.writes, written)
		for _, q := range measured.queries {
			if err := q.update(ctx, duck, loom); err != nil {
				return nil, fmt.Errorf("query %d in round %d: %w", q.number, round+1, err)
			}
		}
	}
	return measured, nil
}

func timed(work func() error) (time.Duration, error) {
	start := time.Now()
	err := work()
	return time.Since(start), err
}
