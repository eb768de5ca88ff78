// Reads times ordered and ranged reads through prepared statements, in Deltaloom and in
// SQLite by turns, in one process and with the same indexes. Every answer is checked.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"
)

// turnRuns is how often a system runs a read before the other has its turn.
const turnRuns = 200

func main() {
	log.SetFlags(0)
	rows := flag.Int64("rows", 1_000_000, "rows in the table, a multiple of 100")
	turns := flag.Int("turns", 100, fmt.Sprintf("turns of %d runs for each read and system", turnRuns))
	flag.Parse()
	// A context that can be canceled would cost SQLite's driver a goroutine for each row.
	if err := run(context.Background(), os.Stdout, *rows, *turns); err != nil {
		log.Fatalf("reads: %v", err)
	}
}

func run(ctx context.Context, out io.Writer, rows int64, turns int) (err error) {
	if rows < 100 || rows%100 != 0 || rows%codeFactor == 0 || turns < 1 {
		return fmt.Errorf("-rows must be a multiple of 100 and not of %d, and -turns positive", codeFactor)
	}
	dir, err := os.MkdirTemp("", "deltaloom-reads-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	ours, err := openDeltaloom(ctx, dir, rows)
	if err != nil {
		return fmt.Errorf("loading Deltaloom: %w", err)
	}
	defer func() { err = errors.Join(err, ours.Close()) }()
	theirs, err := openSQLite(ctx, dir, rows)
	if err != nil {
		return fmt.Errorf("loading SQLite: %w", err)
	}
	defer func() { err = errors.Join(err, theirs.Close()) }()

	fmt.Fprintf(out, "%d rows, median of %d runs\n\n", rows, turns*turnRuns)
	fmt.Fprintln(out, "| Read | Deltaloom | SQLite | Ratio |\n| --- | ---: | ---: | ---: |")
	product := 1.0
	for _, r := range reads {
		micros, err := compare(ctx, r, [2]system{ours, theirs}, rows, turns)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		fmt.Fprintf(out, "| %s | %.1f µs | %.1f µs | %.2f |\n", r.name, micros[0], micros[1], micros[0]/micros[1])
		product *= micros[0] / micros[1]
	}
	fmt.Fprintf(out, "| Geometric mean | | | %.2f |\n", math.Pow(product, 1/float64(len(reads))))
	return nil
}

// compare returns each system's median time for the same runs, in microseconds.
func compare(ctx context.Context, r read, systems [2]system, rows int64, turns int) (medians [2]float64, err error) {
	var runners [2]runner
	for i, s := range systems {
		if runners[i], err = s.prepare(ctx, r); err != nil {
			return medians, err
		}
	}
	var times [2][]time.Duration
	random, draws := rand.New(rand.NewPCG(1, 2)), make([]draw, turnRuns)
	for range turns {
		for i := range draws {
			draws[i] = r.draw(random.Int64N(rows), rows)
		}
		for i, name := range []string{"Deltaloom", "SQLite"} {
			if times[i], err = r.takeTurn(runners[i], draws, times[i]); err != nil {
				return medians, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	for i, taken := range times {
		slices.Sort(taken)
		medians[i] = float64(taken[len(taken)/2]) / float64(time.Microsecond)
	}
	return medians, nil
}

// takeTurn appends the time of each run to times.
func (r read) takeTurn(run runner, draws []draw, times []time.Duration) (_ []time.Duration, err error) {
	var got []int64
	for i := range draws {
		start := time.Now()
		if got, err = run(&draws[i], got[:0]); err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
		if !r.isOrdered {
			slices.Sort(got)
		}
		if !slices.Equal(got, draws[i].want) {
			return nil, fmt.Errorf("wrong answer for %v: %v, expected %v", draws[i].args, got, draws[i].want)
		}
	}
	return times, nil
}
