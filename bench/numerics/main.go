// Numerics times queries over numeric(38,18) columns beside the same over numeric(12,2)
// ones, whose values fit a word. Plain Go computes each answer exactly.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/big"
	"os"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/engine"
)

// width is one of the two tables. Its values have up to four digits before the point, and use all after it.
type width struct {
	table, column string
	scale         int64
}

var widths = [2]width{{"small", "numeric(12,2)", 2}, {"wide", "numeric(38,18)", 18}}

const groups = 1000

// query sums a term over the rows. Grouped, it adds up the groups' sums, each times its key.
type query struct {
	name, term string
	isGrouped  bool
	value      func(a, b *big.Rat, scale int) *big.Rat
}

func first(a, _ *big.Rat, _ int) *big.Rat   { return a }
func product(a, b *big.Rat, _ int) *big.Rat { return new(big.Rat).Mul(a, b) }

var queries = []query{
	{"sum(a)", "a", false, first},
	{"sum(a) by key", "a", true, first},
	{"sum(a * b)", "a * b", false, product},
	{"sum(a * b) by key", "a * b", true, product},
	{"sum(a - b)", "a - b", false, func(a, b *big.Rat, _ int) *big.Rat { return new(big.Rat).Sub(a, b) }},
	{"sum((a < b)::int)", "(a < b)::int", false, func(a, b *big.Rat, _ int) *big.Rat {
		return big.NewRat(int64(max(b.Cmp(a), 0)), 1)
	}},
	{"sum(round(a * b, scale))", "round(a * b, %[1]d)", false, func(a, b *big.Rat, scale int) *big.Rat {
		rounded, _ := new(big.Rat).SetString(product(a, b, scale).FloatString(scale))
		return rounded
	}},
}

func (q query) text(w width) string {
	if q.isGrouped {
		return fmt.Sprintf("SELECT sum(k * total)::text FROM (SELECT k, sum("+q.term+") AS total FROM %[2]s GROUP BY k) g", w.scale, w.table)
	}
	return fmt.Sprintf("SELECT sum("+q.term+")::text FROM %[2]s", w.scale, w.table)
}

func main() {
	log.SetFlags(0)
	copies := flag.Int("copies", 300, fmt.Sprintf("how often each table has its %d rows", distinctRows))
	rounds := flag.Int("rounds", 9, "runs of each query, of which the median counts")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *copies, *rounds); err != nil {
		log.Fatalf("numerics: %v", err)
	}
}

func run(ctx context.Context, out io.Writer, copies, rounds int) (err error) {
	if copies < 1 || rounds < 1 {
		return errors.New("-copies and -rounds must be positive")
	}
	dir, err := os.MkdirTemp("", "deltaloom-numerics-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	db, err := engine.Open(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var tables [2]*table
	for i, w := range widths {
		tables[i] = newTable(w, copies)
		if err := tables[i].load(ctx, db); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "%d rows, median of %d\n\n", copies*distinctRows, rounds)
	fmt.Fprintf(out, "| Query | %s | %s | Ratio |\n| --- | ---: | ---: | ---: |\n", widths[0].column, widths[1].column)
	for _, q := range queries {
		millis, err := compare(ctx, db, q, tables, rounds)
		if err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
		fmt.Fprintf(out, "| `%s` | %.1f ms | %.1f ms | %.2f |\n", q.name, millis[0], millis[1], millis[1]/millis[0])
	}
	return nil
}

// compare returns the median time on each table, in milliseconds.
func compare(ctx context.Context, db *engine.DB, q query, tables [2]*table, rounds int) (medians [2]float64, _ error) {
	var times [2][]time.Duration
	want := [2]*big.Rat{tables[0].answer(q), tables[1].answer(q)}
	for range rounds {
		for i, t := range tables {
			var got big.Rat
			start := time.Now()
			if err := db.QueryRow(ctx, q.text(t.width)).Scan(&got); err != nil {
				return medians, err
			}
			times[i] = append(times[i], time.Since(start))
			if got.Cmp(want[i]) != 0 {
				return medians, fmt.Errorf("wrong answer for %s: %s, expected %s", t.column, got.FloatString(36), want[i].FloatString(36))
			}
		}
	}
	for i, taken := range times {
		slices.Sort(taken)
		medians[i] = float64(taken[len(taken)/2]) / float64(time.Millisecond)
	}
	return medians, nil
}
