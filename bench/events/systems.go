package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/deltaloom/deltaloom/bench/internal/measure"
	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/parquet"
)

// benchmark is one run. Either database may be nil.
type benchmark struct {
	options
	results
	dir  string
	duck *sql.DB
	loom *engine.DB
}

func (b *benchmark) duckDir() string { return filepath.Join(b.dir, "duckdb") }

func (b *benchmark) loomDir() string { return filepath.Join(b.dir, "deltaloom") }

// openEmpty replaces both databases with new ones.
func (b *benchmark) openEmpty(ctx context.Context) (err error) {
	if err := errors.Join(b.close(), os.RemoveAll(b.duckDir()), os.RemoveAll(b.loomDir()), os.Mkdir(b.duckDir(), 0o700)); err != nil {
		return err
	}
	settings := fmt.Sprintf("?threads=%d&checkpoint_threshold=4GB&autoinstall_known_extensions=false", runtime.GOMAXPROCS(0))
	if b.duck, err = sql.Open("duckdb", filepath.Join(b.duckDir(), "data.duckdb")+settings); err != nil {
		return err
	}
	// Temporary tables and variables belong to a connection.
	b.duck.SetMaxOpenConns(1)
	if b.loom, err = engine.Open(b.loomDir(), parquet.Format()); err != nil {
		return err
	}
	return b.inDuckDB(ctx, "SET TimeZone = 'UTC'")
}

func (b *benchmark) close() (err error) {
	if b.duck != nil {
		err = b.duck.Close()
	}
	if b.loom != nil {
		err = errors.Join(err, b.loom.Close())
	}
	b.duck, b.loom = nil, nil
	return err
}

func (b *benchmark) inDuckDB(ctx context.Context, statements string) error {
	_, err := b.duck.ExecContext(ctx, strings.ReplaceAll(statements, " jsonb", " json"))
	return err
}

func (b *benchmark) inDeltaloom(ctx context.Context, statements string) error {
	_, err := b.loom.Exec(ctx, statements)
	return err
}

func (b *benchmark) inBoth(ctx context.Context, statements string) error {
	return errors.Join(b.inDuckDB(ctx, statements), b.inDeltaloom(ctx, statements))
}

// times has the elapsed time of each round, in seconds.
type times []float64

func (t *times) add(work func() error) error {
	runtime.GC()
	start := time.Now()
	err := work()
	*t = append(*t, time.Since(start).Seconds())
	return err
}

// timeDeltaloom adds to t. The last round's profile is the one that stays.
func (b *benchmark) timeDeltaloom(ctx context.Context, t *times, profile, statements string) error {
	path := ""
	if b.profiles != "" {
		path = b.profiles + profile
	}
	return measure.Profiled(path, func() error {
		return t.add(func() error { return b.inDeltaloom(ctx, statements) })
	})
}

func (b *benchmark) timeDuckDB(ctx context.Context, t *times, statements string) error {
	return t.add(func() error { return b.inDuckDB(ctx, statements) })
}
