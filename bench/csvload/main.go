// Csvload times COPY FROM of one CSV file into an empty table, in Deltaloom and in
// DuckDB by turns. Each load ends with a checkpoint, and the two tables must agree.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/deltaloom/deltaloom/bench/internal/measure"
	_ "github.com/deltaloom/deltaloom/sqldriver"
)

// systems are named by their drivers.
var systems = []string{"deltaloom", "duckdb"}

func main() {
	log.SetFlags(0)
	rows := flag.Int("rows", 3_000_000, "rows in the file")
	rounds := flag.Int("rounds", 3, "loads in each system, of which the median counts")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	if err := measure.Profiled(*profile, func() error { return run(context.Background(), os.Stdout, *rows, *rounds) }); err != nil {
		log.Fatalf("csvload: %v", err)
	}
}

func run(ctx context.Context, out io.Writer, rows, rounds int) (err error) {
	if rows < 1 || rounds < 1 {
		return errors.New("-rows and -rounds must be positive")
	}
	dir, err := os.MkdirTemp("", "deltaloom-csvload-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	file := filepath.Join(dir, "orders.csv")
	size, err := writeOrders(file, rows)
	if err != nil {
		return err
	}
	var wall, cpu [2][]time.Duration
	for round := range rounds {
		var loads [2]load
		for i, system := range systems {
			if loads[i], err = loadInto(ctx, system, filepath.Join(dir, fmt.Sprint(system, round)), file); err != nil {
				return fmt.Errorf("%s: %w", system, err)
			}
			wall[i], cpu[i] = append(wall[i], loads[i].wall), append(cpu[i], loads[i].cpu)
		}
		if loads[0].checksum != loads[1].checksum {
			return fmt.Errorf("the tables differ:\n%s\n%s", loads[0].checksum, loads[1].checksum)
		}
	}
	fmt.Fprintf(out, "%d rows, %.0f MB, %d threads, median of %d\n\n", rows, float64(size)/1e6, runtime.GOMAXPROCS(0), rounds)
	fmt.Fprintln(out, "| Time | Deltaloom | DuckDB | Ratio |\n| --- | ---: | ---: | ---: |")
	for i, times := range [][2][]time.Duration{wall, cpu} {
		ours, theirs := median(times[0]), median(times[1])
		fmt.Fprintf(out, "| %s | %.2f s | %.2f s | %.2f |\n", []string{"Elapsed", "CPU"}[i], ours, theirs, ours/theirs)
	}
	return nil
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}

type load struct {
	wall, cpu time.Duration
	checksum  string
}

func loadInto(ctx context.Context, system, path, file string) (l load, err error) {
	if system == "duckdb" {
		path += fmt.Sprintf(".duckdb?threads=%d&autoinstall_known_extensions=false", runtime.GOMAXPROCS(0))
	}
	db, err := sql.Open(system, path)
	if err != nil {
		return l, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if _, err := db.ExecContext(ctx, ordersTable); err != nil {
		return l, err
	}
	runtime.GC()
	start, startCPU := time.Now(), measure.CPUTime()
	for _, statement := range []string{"COPY orders FROM '" + file + "' (FORMAT csv, HEADER)", "CHECKPOINT"} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return l, err
		}
	}
	l.wall, l.cpu = time.Since(start), measure.CPUTime()-startCPU
	err = db.QueryRowContext(ctx, ordersChecksum).Scan(&l.checksum)
	return l, err
}
