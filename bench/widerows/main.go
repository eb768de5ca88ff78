// Widerows times reading one wide row by its key, from a table that is far larger than the cache, in
// Deltaloom and in SQLite by turns. The files are in the operating system's cache. Every row read is verified.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/bench/internal/measure"
)

type options struct{ rows, width, reads, memoryMB int }

func main() {
	log.SetFlags(0)
	var o options
	flag.IntVar(&o.rows, "rows", 250_000, "rows in the table")
	flag.IntVar(&o.width, "width", 4096, "bytes of text in each row")
	flag.IntVar(&o.reads, "reads", 50_000, "reads in each system")
	flag.IntVar(&o.memoryMB, "memory-mb", 256, "Deltaloom's memory limit, and the size of SQLite's cache")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	if err := measure.Profiled(*profile, func() error { return run(context.Background(), os.Stdout, o) }); err != nil {
		log.Fatalf("widerows: %v", err)
	}
}

func run(ctx context.Context, out io.Writer, o options) (err error) {
	const rounds = 10
	if min(o.rows, o.width, o.reads/rounds, o.memoryMB) < 1 {
		return fmt.Errorf("-rows, -width and -memory-mb must be positive, and -reads at least %d", rounds)
	}
	dir, err := os.MkdirTemp("", "deltaloom-widerows-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	texts, all := newTexts(o.width), systems(filepath.Join(dir, "data"), o.memoryMB)
	readers := make([]*reader, len(all))
	for i, s := range all {
		if readers[i], err = s.prepare(ctx, o.rows, texts); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		defer func() { err = errors.Join(err, readers[i].db.Close()) }()
	}
	if err := readAllFiles(dir); err != nil {
		return err
	}
	for round := range uint64(rounds) {
		for i, r := range readers {
			if err := r.read(ctx, rand.New(rand.NewPCG(round, 1)), o.reads/rounds, o.rows, texts); err != nil {
				return fmt.Errorf("%s: %w", all[i].name, err)
			}
		}
	}
	fmt.Fprintf(out, "%d rows of %d bytes within %d MB, %d reads\n\n", o.rows, o.width, o.memoryMB, len(readers[0].times))
	fmt.Fprintln(out, "| System | Median | Mean | p99 | Deltaloom's mean, as a ratio |\n| --- | ---: | ---: | ---: | ---: |")
	for i, r := range readers {
		slices.Sort(r.times)
		median, p99 := r.times[len(r.times)/2], r.times[len(r.times)*99/100]
		fmt.Fprintf(out, "| %s | %.1f µs | %.1f µs | %.1f µs | %.2f |\n", all[i].name, median, r.mean(), p99, readers[0].mean()/r.mean())
	}
	return nil
}

// readAllFiles brings them into the operating system's cache.
func readAllFiles(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, file)
		return errors.Join(err, file.Close())
	})
}

// reader keeps the time of each read in microseconds.
type reader struct {
	db     *sql.DB
	lookup *sql.Stmt
	times  []float64
}

func (r *reader) read(ctx context.Context, random *rand.Rand, reads, rows int, texts texts) error {
	for range reads {
		var body string
		id, start := random.IntN(rows), time.Now()
		if err := r.lookup.QueryRowContext(ctx, id).Scan(&body); err != nil {
			return err
		}
		r.times = append(r.times, float64(time.Since(start))/float64(time.Microsecond))
		if body != texts.of(id) {
			return fmt.Errorf("row %d is wrong", id)
		}
	}
	return nil
}

func (r *reader) mean() (mean float64) {
	for _, micros := range r.times {
		mean += micros / float64(len(r.times))
	}
	return mean
}
