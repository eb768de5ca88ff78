package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/deltaloom/deltaloom/engine"
)

// system keeps one query's result. Both systems sync each batch of events, and
// neither syncs the result, which follows from them.
type system interface {
	io.Closer
	create(ctx context.Context) error
	// apply commits a batch and brings the result up to date.
	apply(ctx context.Context, events batch) error
	answer(ctx context.Context) ([]string, error)
}

type outcome struct {
	elapsed time.Duration
	answer  []string
}

// feed times the whole stream through a new database.
func feed(ctx context.Context, open func(dir string, q query) (system, error), parent string, q query, batches []batch) (o outcome, err error) {
	dir, err := os.MkdirTemp(parent, "database-")
	if err != nil {
		return o, err
	}
	s, err := open(dir, q)
	if err != nil {
		return o, err
	}
	defer func() { err = errors.Join(err, s.Close(), os.RemoveAll(dir)) }()
	if err := s.create(ctx); err != nil {
		return o, err
	}
	// The previous run's garbage is not this one's cost.
	runtime.GC()
	start := time.Now()
	for _, events := range batches {
		if err := s.apply(ctx, events); err != nil {
			return o, err
		}
	}
	o.elapsed = time.Since(start)
	o.answer, err = s.answer(ctx)
	return o, err
}

type deltaloom struct {
	*engine.DB
	query query
}

func openDeltaloom(dir string, q query) (system, error) {
	db, err := engine.Open(dir)
	return deltaloom{db, q}, err
}

func (d deltaloom) create(ctx context.Context) error {
	for _, t := range tables {
		if _, err := d.Exec(ctx, fmt.Sprintf("CREATE TABLE %s (%s%s) WITH (append_only = true)", t.name, t.columns, t.key)); err != nil {
			return err
		}
	}
	_, err := d.Exec(ctx, "CREATE DYNAMIC TABLE result WITH (auto_refresh_mode = 'incremental') AS "+d.query.text)
	return err
}

func (d deltaloom) apply(ctx context.Context, events batch) error {
	if _, err := d.Exec(ctx, events.transaction("FORMAT csv")); err != nil {
		return err
	}
	// A writer does not wait for the refresh, but any read does.
	var rows int64
	return d.QueryRow(ctx, "SELECT count(*) FROM (SELECT * FROM result LIMIT 1)").Scan(&rows)
}

func (d deltaloom) answer(ctx context.Context) ([]string, error) {
	rows, err := d.Query(ctx, d.query.answerQuery())
	if err != nil {
		return nil, err
	}
	return readTexts(rows)
}

type duckDB struct {
	*sql.DB
	query query
}

func openDuckDB(dir string, q query) (system, error) {
	const settings = "checkpoint_threshold=4GB&autoinstall_known_extensions=false"
	db, err := sql.Open("duckdb", fmt.Sprintf("%s?threads=%d&%s", filepath.Join(dir, "data.duckdb"), runtime.GOMAXPROCS(0), settings))
	if err != nil {
		return nil, err
	}
	// Temporary tables belong to a connection.
	db.SetMaxOpenConns(1)
	return duckDB{db, q}, nil
}

func (d duckDB) create(ctx context.Context) error {
	for _, t := range tables {
		if _, err := d.ExecContext(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", t.name, t.columns)); err != nil {
			return err
		}
	}
	return nil
}

func (d duckDB) apply(ctx context.Context, events batch) error {
	// Guessing each file's layout would take DuckDB longer than reading it.
	if _, err := d.ExecContext(ctx, events.transaction("FORMAT csv, HEADER false, AUTO_DETECT false")); err != nil {
		return err
	}
	_, err := d.ExecContext(ctx, "CREATE OR REPLACE TEMPORARY TABLE result AS "+d.query.text)
	return err
}

func (d duckDB) answer(ctx context.Context) ([]string, error) {
	rows, err := d.QueryContext(ctx, d.query.answerQuery())
	if err != nil {
		return nil, err
	}
	return readTexts(rows)
}

// cursor is what the rows of both systems have in common.
type cursor interface {
	io.Closer
	Next() bool
	Scan(into ...any) error
	Err() error
}

func readTexts(rows cursor) (texts []string, err error) {
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, rows.Err()
}
