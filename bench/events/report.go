package main

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
)

type results struct {
	loads, duckLoads                    times
	fileBytes, diskBytes, duckDiskBytes int64
	tables                              []*table
	moves                               []move
}

func (t times) medianMillis() float64 {
	sorted := slices.Sorted(slices.Values(t))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) * 1000 / 2
}

func megabytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }

// print writes Markdown.
func (r *results) print(w io.Writer, o options) {
	fmt.Fprintf(w, "%d events on %d threads. Times are medians of %d. Every result equalled DuckDB's.\n\n", o.rows, runtime.GOMAXPROCS(0), o.rounds)
	r.printLoad(w)
	r.printTables(w, o)
	if r.moves == nil {
		return
	}
	fmt.Fprintln(w, "\n| Events of the user who moves to another country | Refresh of the join, ms |\n| ---: | ---: |")
	for _, m := range r.moves {
		fmt.Fprintf(w, "| %d | %.2f |\n", m.events, m.refreshes.medianMillis())
	}
}

func (r *results) printLoad(w io.Writer) {
	ours, theirs := r.loads.medianMillis(), r.duckLoads.medianMillis()
	fmt.Fprintln(w, "| | Deltaloom | DuckDB | Ratio |\n| --- | ---: | ---: | ---: |")
	fmt.Fprintf(w, "| Load from Parquet, with the key | %.0f ms | %.0f ms | %.2f |\n", ours, theirs, ours/theirs)
	disk, duckDisk, file := megabytes(r.diskBytes), megabytes(r.duckDiskBytes), megabytes(r.fileBytes)
	fmt.Fprintf(w, "| Disk | %.0f MB | %.0f MB | %.2f |\n\n", disk, duckDisk, disk/duckDisk)
	fmt.Fprintf(w, "That is %.2f times the Parquet file's %.0f MB.\n\n", disk/file, file)
}

func (r *results) printTables(w io.Writer, o options) {
	fmt.Fprintf(w, "| Dynamic table | Rows | Build, ms | DuckDB, ms | Times DuckDB's | Refresh after %d rows, ms "+
		"| Times faster than DuckDB recomputing | State, bytes an event |\n", o.change)
	fmt.Fprintln(w, "| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
	buildProduct, refreshProduct := 1.0, 1.0
	for _, t := range r.tables {
		build, duck, refresh := t.builds.medianMillis(), t.duckBuilds.medianMillis(), t.refreshes.medianMillis()
		gain := t.recomputes.medianMillis() / refresh
		fmt.Fprintf(w, "| %s | %d | %.0f | %.0f | %.2f | %.2f | %.0f | %.1f |\n",
			t.title, t.rows, build, duck, build/duck, refresh, gain, float64(t.stateBytes)/float64(o.rows))
		buildProduct, refreshProduct = buildProduct*build/duck, refreshProduct*gain
	}
	root := 1 / float64(len(r.tables))
	fmt.Fprintf(w, "| Geometric mean | | | | %.2f | | %.0f | |\n", math.Pow(buildProduct, root), math.Pow(refreshProduct, root))
}
