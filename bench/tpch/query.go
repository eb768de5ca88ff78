package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/engine"
)

const queryCount = 22

// query is one of the queries, with its timings.
type query struct {
	number int
	text   string

	build                 time.Duration
	refreshes, recomputes []time.Duration
	rows                  int
}

func (q *query) table() string { return fmt.Sprintf("q%d", q.number) }

// create builds the dynamic table. It is paused, so that each refresh can be timed alone.
func (q *query) create(ctx context.Context, duck *duckDB, loom *engine.DB, explain bool) error {
	if err := duck.QueryRowContext(ctx, "SELECT query FROM tpch_queries() WHERE query_nr = $1", q.number).Scan(&q.text); err != nil {
		return err
	}
	q.text = strings.TrimRight(q.text, "; \n")
	const settings = "auto_refresh_mode = 'incremental', auto_refresh_enable = 'false'"
	_, err := loom.Exec(ctx, fmt.Sprintf("CREATE DYNAMIC TABLE %s WITH (%s) AS %s", q.table(), settings, q.text))
	if err != nil {
		return err
	}
	if explain {
		lines, err := loomRows(ctx, loom, "EXPLAIN REFRESH TABLE "+q.table())
		if err != nil {
			return err
		}
		for _, line := range lines {
			log.Print(strings.Join(line, " "))
		}
	}
	if q.build, err = q.refresh(ctx, loom); err != nil {
		return err
	}
	log.Printf("built %s in %.2f s", q.table(), q.build.Seconds())
	if _, err := q.recompute(ctx, duck); err != nil {
		return err
	}
	return q.compare(ctx, duck, loom)
}

// update brings both systems' results up to date, and compares them.
func (q *query) update(ctx context.Context, duck *duckDB, loom *engine.DB) error {
	refresh, err := q.refresh(ctx, loom)
	if err != nil {
		return err
	}
	recompute, err := q.recompute(ctx, duck)
	if err != nil {
		return err
	}
	q.refreshes, q.recomputes = append(q.refreshes, refresh), append(q.recomputes, recompute)
	return q.compare(ctx, duck, loom)
}

func (q *query) refresh(ctx context.Context, loom *engine.DB) (time.Duration, error) {
	return timed(func() error {
		_, err := loom.Exec(ctx, "REFRESH TABLE "+q.table())
		return err
	})
}

// recompute stores the result in memory only, which spares DuckDB a sync that Deltaloom's refresh makes.
func (q *query) recompute(ctx context.Context, duck *duckDB) (time.Duration, error) {
	return timed(func() error { return duck.exec(ctx, "CREATE OR REPLACE TEMPORARY TABLE result AS %s", q.text) })
}

func (q *query) compare(ctx context.Context, duck *duckDB, loom *engine.DB) error {
	want, err := duckRows(ctx, duck, "SELECT coalesce(COLUMNS(*)::varchar, 'NULL') FROM result")
	if err != nil {
		return err
	}
	got, err := loomRows(ctx, loom, "SELECT * FROM "+q.table())
	if err != nil {
		return err
	}
	q.rows = len(got)
	return sameRows(want, got)
}

func duckRows(ctx context.Context, duck *duckDB, query string) (all [][]string, err error) {
	var rows *sql.Rows
	if rows, err = duck.QueryContext(ctx, query); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		row, into := make([]string, len(names)), make([]any, len(names))
		for i := range row {
			into[i] = &row[i]
		}
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

func loomRows(ctx context.Context, loom *engine.DB, query string) (all [][]string, err error) {
	rows, err := loom.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		row := make([]string, len(rows.Columns()))
		for i := range row {
			text, isNull := rows.Text(i)
			if row[i] = text; isNull {
				row[i] = "NULL"
			}
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// DuckDB divides and averages decimals in floating point.
const tolerance = 1e-13

func compareValues(a, b string) int {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	switch {
	case errX != nil || errY != nil:
		return strings.Compare(a, b)
	case math.Abs(x-y) <= tolerance*max(math.Abs(x), math.Abs(y)):
		return 0
	}
	return cmp.Compare(x, y)
}

// sameRows compares two results in any order, and names the first difference.
func sameRows(want, got [][]string) error {
	if len(want) != len(got) {
		return fmt.Errorf("got %d rows where DuckDB has %d", len(got), len(want))
	}
	compareRows := func(a, b []string) int { return slices.CompareFunc(a, b, compareValues) }
	slices.SortFunc(want, compareRows)
	slices.SortFunc(got, compareRows)
	for i := range want {
		if compareRows(want[i], got[i]) != 0 {
			return fmt.Errorf("got the row %q where DuckDB has %q", got[i], want[i])
		}
	}
	return nil
}
