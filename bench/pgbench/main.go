// Pgbench runs PostgreSQL's pgbench against Deltaloom's server and against PostgreSQL 15 by turns,
// over loopback TCP with durable commits. It prints Markdown, and
// fails if a look-up gives a wrong value or an acknowledged row is missing.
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
)

type options struct{ rows, clients, seconds, rounds, transactions int }

func main() {
	log.SetFlags(0)
	var o options
	flag.IntVar(&o.rows, "rows", 1_000_000, "rows in the table that is looked up")
	flag.IntVar(&o.clients, "clients", 8, "clients in the runs that have more than one")
	flag.IntVar(&o.seconds, "seconds", 3, "length of each run")
	flag.IntVar(&o.transactions, "transactions", 0, "end each run after this many for each client, in place of -seconds")
	flag.IntVar(&o.rounds, "rounds", 3, "runs in each system, of which the median counts")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, os.Stdout, o); err != nil {
		log.Fatalf("pgbench: %v", err)
	}
}

func run(ctx context.Context, out io.Writer, o options) (err error) {
	if o.rows < 100 || o.rows%100 != 0 || o.clients < 2 || o.rounds < 1 || o.transactions < 0 || o.transactions == 0 && o.seconds < 1 {
		return errors.New("-rows must be a multiple of 100, -clients at least 2, and the other numbers positive")
	}
	var systems [2]*system
	for i, start := range []func(context.Context) (*system, error){startDeltaloom, startPostgres} {
		if systems[i], err = start(ctx); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, systems[i].stop()) }()
		if err := systems[i].load(ctx, o.rows); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "Transactions a second: %d rows, %d threads, median of %d\n\n", o.rows, runtime.GOMAXPROCS(0), o.rounds)
	fmt.Fprintln(out, "| Transaction | Clients | Deltaloom | PostgreSQL | Ratio |\n| --- | ---: | ---: | ---: | ---: |")
	for _, w := range slices.Concat(workloads, reads) {
		counts := []int{1, o.clients}
		if w.isRead {
			counts = counts[:1]
		}
		for _, clients := range counts {
			var rates [2][]float64
			for range o.rounds {
				for i, s := range systems {
					rate, err := s.measure(ctx, w, clients, o)
					if err != nil {
						return fmt.Errorf("%s: %s: %w", s.name, w.name, err)
					}
					rates[i] = append(rates[i], rate)
				}
			}
			ours, theirs := median(rates[0]), median(rates[1])
			fmt.Fprintf(out, "| %s | %d | %.0f | %.0f | %.2f |\n", w.name, clients, ours, theirs, ours/theirs)
		}
	}
	return nil
}

func median(rates []float64) float64 { return slices.Sorted(slices.Values(rates))[len(rates)/2] }
