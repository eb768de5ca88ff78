package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/bench/internal/answers"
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
		lines, err := answers.OfDeltaloom(ctx, loom, "EXPLAIN REFRESH TABLE "+q.table())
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

func (q *query) compare(ctx context.Context, duck *duckDB, loom *engine.DB) (err error) {
	q.rows, err = answers.Compare(ctx, duck.DB, "FROM result", loom, "SELECT * FROM "+q.table())
	return err
}
