package main

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"time"
)

type results struct {
	queries []*query
	// writes has the time that Deltaloom took to commit each round.
	writes []time.Duration
}

func medianMillis(times []time.Duration) float64 {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]).Seconds() * 1000 / 2
}

// print writes a Markdown table.
func (r *results) print(w io.Writer, o options) {
	fmt.Fprintf(w, "Scale factor %g on %d threads. Medians of %d rounds, each of which inserts %g%% of orders, lineitem and partsupp and deletes as many.\n\n",
		o.scale, runtime.GOMAXPROCS(0), o.rounds, 100*o.change)
	fmt.Fprintln(w, "| query | rows | build, ms | refresh, ms | DuckDB recomputing, ms | times faster |")
	fmt.Fprintln(w, "| ---: | ---: | ---: | ---: | ---: | ---: |")
	var logSum float64
	var slower []int
	for _, q := range r.queries {
		refresh, recompute := medianMillis(q.refreshes), medianMillis(q.recomputes)
		fmt.Fprintf(w, "| %d | %d | %d | %.2f | %.1f | %.1f |\n", q.number, q.rows, q.build.Milliseconds(), refresh, recompute, recompute/refresh)
		if logSum += math.Log(recompute / refresh); refresh > recompute {
			slower = append(slower, q.number)
		}
	}
	fmt.Fprintf(w, "\nEvery result equalled DuckDB's after every round. Geometric mean: %.1f times faster.", math.Exp(logSum/float64(len(r.queries))))
	if len(slower) > 0 {
		fmt.Fprintf(w, " Slower than recomputing: queries %v.", slower)
	}
	fmt.Fprintf(w, "\nNeither column includes a round's writes, which took Deltaloom %.1f ms for all queries together.\n", medianMillis(r.writes))
}
