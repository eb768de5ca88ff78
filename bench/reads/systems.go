package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"

	_ "github.com/mattn/go-sqlite3" // The driver.

	"github.com/deltaloom/deltaloom/engine"
)

// system is a loaded database.
type system interface {
	// prepare returns a function that runs a read, and appends its first column to got.
	prepare(ctx context.Context, r read) (runner, error)
	Close() error
}

type runner func(d *draw, got []int64) ([]int64, error)

type cursor interface {
	Next() bool
	Scan(dest ...any) error
	Err() error
	Close() error
}

// scanner reads both columns of every row.
type scanner struct{ first, second int64 }

func (s *scanner) all(rows cursor, got []int64) ([]int64, error) {
	for rows.Next() {
		if err := rows.Scan(&s.first, &s.second); err != nil {
			return nil, errors.Join(err, rows.Close())
		}
		got = append(got, s.first)
	}
	return got, rows.Err()
}

type deltaloom struct{ *engine.DB }

func openDeltaloom(ctx context.Context, dir string, rows int64) (system, error) {
	db, err := engine.Open(filepath.Join(dir, "deltaloom"))
	if err != nil {
		return nil, err
	}
	ids := fmt.Sprintf("generate_series(0, %d) n", rows-1)
	statements := []string{
		createScores, "INSERT INTO scores " + fmt.Sprintf(scores, codeFactor, rows, ids),
		"CREATE DYNAMIC TABLE totals AS " + totals, "CREATE DYNAMIC TABLE decades AS " + decades,
	}
	for _, statement := range append(append(statements, indexes...), "CHECKPOINT") {
		if _, err := db.Exec(ctx, statement); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return deltaloom{db}, nil
}

func (db deltaloom) prepare(ctx context.Context, r read) (runner, error) {
	statement, err := db.Prepare(ctx, r.query)
	var s scanner
	return func(d *draw, got []int64) ([]int64, error) {
		rows, err := statement.Query(ctx, d.args...)
		if err != nil {
			return nil, err
		}
		return s.all(rows, got)
	}, err
}

// sqlite holds the results as plain tables, with an index on the groups' key that Deltaloom does not have.
type sqlite struct{ *sql.DB }

func openSQLite(ctx context.Context, dir string, rows int64) (system, error) {
	db, err := sql.Open("sqlite3", filepath.Join(dir, "data.sqlite"))
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	ids := fmt.Sprintf("(WITH RECURSIVE ids(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM ids WHERE n < %d) SELECT n FROM ids)", rows-1)
	statements := []string{
		"PRAGMA cache_size = -1048576", "PRAGMA temp_store = MEMORY",
		createScores, "INSERT INTO scores " + fmt.Sprintf(scores, codeFactor, rows, ids),
		"CREATE TABLE totals (player integer PRIMARY KEY, total integer)", "INSERT INTO totals " + totals,
		"CREATE TABLE decades (team integer, decade integer, total integer, PRIMARY KEY (team, decade)) WITHOUT ROWID",
		"INSERT INTO decades " + decades,
	}
	for _, statement := range append(append(statements, indexes...), "ANALYZE", "PRAGMA journal_mode = WAL") {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return sqlite{db}, nil
}

func (db sqlite) prepare(ctx context.Context, r read) (runner, error) {
	statement, err := db.PrepareContext(ctx, cmp.Or(r.sqliteQuery, r.query))
	var s scanner
	return func(d *draw, got []int64) ([]int64, error) {
		args := d.args
		if r.sqliteQuery != "" {
			args = d.sqliteArgs
		}
		rows, err := statement.QueryContext(ctx, args...)
		if err != nil {
			return nil, err
		}
		return s.all(rows, got)
	}, err
}
