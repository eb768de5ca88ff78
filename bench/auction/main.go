// Auction feeds a stream of people, auctions and bids, in the style of Nexmark, to
// Deltaloom and to DuckDB. After each batch Deltaloom refreshes a dynamic table and
// DuckDB computes the same query again. It prints events per second, and fails if
// the final answers differ.
//
// The generator and the queries are this project's, so the figures cannot be
// compared with published Nexmark results.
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
	"runtime"
	"slices"
	"time"
)

type options struct {
	events, batch int
	seed          uint64
}

func main() {
	log.SetFlags(0)
	o := options{}
	flag.IntVar(&o.events, "events", 1_000_000, "length of the stream")
	flag.IntVar(&o.batch, "batch", 20_000, "events in a transaction")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the generator")
	dir := flag.String("dir", "", "where to put the databases, if not in the temporary directory")
	flag.Parse()
	if err := runIn(*dir, o); err != nil {
		log.Fatalf("auction: %v", err)
	}
}

func runIn(parent string, o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp(parent, "deltaloom-auction-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	results, err := run(ctx, dir, o)
	if err != nil {
		return err
	}
	report(os.Stdout, o, results)
	return nil
}

// result is how long each system took over the whole stream for one query.
type result struct {
	query      string
	rows       int
	loom, duck time.Duration
}

// run returns the timings, or an error if any answer differs.
func run(ctx context.Context, dir string, o options) ([]result, error) {
	if o.events < 1 || o.batch < 1 {
		return nil, errors.New("-events and -batch must be positive")
	}
	batches, err := writeStream(dir, o)
	if err != nil {
		return nil, err
	}
	var results []result
	for _, q := range queries {
		loom, err := feed(ctx, openDeltaloom, dir, q, batches)
		if err != nil {
			return nil, fmt.Errorf("%s in Deltaloom: %w", q.name, err)
		}
		duck, err := feed(ctx, openDuckDB, dir, q, batches)
		if err != nil {
			return nil, fmt.Errorf("%s in DuckDB: %w", q.name, err)
		}
		if err := sameRows(duck.answer, loom.answer); err != nil {
			return nil, fmt.Errorf("%s: %w", q.name, err)
		}
		results = append(results, result{query: q.name, rows: len(loom.answer), loom: loom.elapsed, duck: duck.elapsed})
	}
	return results, nil
}

// sameRows compares two results in any order, and names the first difference.
func sameRows(want, got []string) error {
	if len(want) != len(got) {
		return fmt.Errorf("got %d rows where DuckDB has %d", len(got), len(want))
	}
	slices.Sort(want)
	slices.Sort(got)
	for i := range want {
		if want[i] != got[i] {
			return fmt.Errorf("got the row %q where DuckDB has %q", got[i], want[i])
		}
	}
	return nil
}

// report writes a Markdown table.
func report(w io.Writer, o options, results []result) {
	fmt.Fprintf(w, "%d events in batches of %d on %d threads, one run of each query alone. ", o.events, o.batch, runtime.GOMAXPROCS(0))
	fmt.Fprint(w, "The time covers reading each batch from CSV, committing it with a sync, and bringing the result up to date in memory.\n\n")
	fmt.Fprintln(w, "| query | final rows | Deltaloom, events/s | DuckDB recomputing, events/s | times faster |")
	fmt.Fprintln(w, "| --- | ---: | ---: | ---: | ---: |")
	for _, r := range results {
		loom, duck := float64(o.events)/r.loom.Seconds(), float64(o.events)/r.duck.Seconds()
		fmt.Fprintf(w, "| %s | %d | %.0f | %.0f | %.1f |\n", r.query, r.rows, loom, duck, loom/duck)
	}
	fmt.Fprintln(w, "\nEvery final result equalled DuckDB's. Recomputing costs more as the stream grows, so the ratios depend on its length and on the batch size.")
}
