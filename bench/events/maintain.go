package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/deltaloom/deltaloom/bench/internal/answers"
)

// table is a query's dynamic table, with its measurements.
type table struct {
	query
	builds, refreshes times
	// duckBuilds are on the data as it was loaded, and recomputes after each change.
	duckBuilds, recomputes times
	rows                   int
	stateBytes             int64
}

func (b *benchmark) build(ctx context.Context) error {
	for _, q := range queries {
		if b.queries != nil && !slices.Contains(b.queries, q.name) {
			continue
		}
		t := &table{query: q}
		b.tables = append(b.tables, t)
		for range b.rounds {
			if err := b.buildOnce(ctx, t); err != nil {
				return fmt.Errorf("building %s: %w", t.name, err)
			}
		}
		if err := b.compare(ctx, t); err != nil {
			return err
		}
		const size = "SELECT state_bytes FROM system.dynamic_tables WHERE table_name = $1"
		if err := b.loom.QueryRow(ctx, size, t.name).Scan(&t.stateBytes); err != nil {
			return err
		}
		log.Printf("built %s", t.name)
	}
	return nil
}

// buildOnce times all that the table needs, indexes too. It is paused, so that each refresh can be timed alone.
func (b *benchmark) buildOnce(ctx context.Context, t *table) error {
	if err := b.inDeltaloom(ctx, "DROP TABLE IF EXISTS "+t.name); err != nil {
		return err
	}
	if err := b.recompute(ctx, t, &t.duckBuilds); err != nil {
		return err
	}
	const settings = "auto_refresh_mode = 'incremental', auto_refresh_enable = 'false'"
	create := fmt.Sprintf("CREATE DYNAMIC TABLE %[1]s WITH (%s) AS %s; REFRESH TABLE %[1]s", t.name, settings, t.text)
	return b.timeDeltaloom(ctx, &t.builds, "build-"+t.name, create)
}

// recompute keeps DuckDB's result in memory only, which spares it the writing that Deltaloom does.
func (b *benchmark) recompute(ctx context.Context, t *table, into *times) error {
	if err := b.inDuckDB(ctx, "DROP TABLE IF EXISTS "+t.name); err != nil {
		return err
	}
	return b.timeDuckDB(ctx, into, fmt.Sprintf("CREATE TEMPORARY TABLE %s AS %s", t.name, t.text))
}

func (b *benchmark) compare(ctx context.Context, t *table) (err error) {
	read := fmt.Sprintf("SELECT %s FROM %s", cmp.Or(t.compared, "*"), t.name)
	if t.rows, err = answers.Compare(ctx, b.duck, read, b.loom, read); err != nil {
		return fmt.Errorf("%s: %w", t.name, err)
	}
	return nil
}

func (b *benchmark) refresh(ctx context.Context) error {
	for round := range b.rounds {
		if err := b.inBoth(ctx, b.copyStatement("events", "FROM", laterFile(round))); err != nil {
			return err
		}
		for _, t := range b.tables {
			if err := b.timeDeltaloom(ctx, &t.refreshes, "refresh-"+t.name, "REFRESH TABLE "+t.name); err != nil {
				return fmt.Errorf("refreshing %s: %w", t.name, err)
			}
			if err := b.recompute(ctx, t, &t.recomputes); err != nil {
				return err
			}
		}
	}
	for _, t := range b.tables {
		if err := b.compare(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// move is the measurement of one user's changes of country.
type move struct {
	events    int64
	refreshes times
}

// moveUsers times the join's refresh when the user with the most events moves, and one with the fewest.
func (b *benchmark) moveUsers(ctx context.Context) error {
	at := slices.IndexFunc(b.tables, func(t *table) bool { return t.name == byCountry })
	if at < 0 {
		return nil
	}
	for _, direction := range []string{"DESC", "ASC"} {
		var user string
		var m move
		find := "SELECT user_id::varchar, count(*) FROM events GROUP BY user_id ORDER BY 2 " + direction + ", 1 LIMIT 1"
		if err := b.duck.QueryRowContext(ctx, find).Scan(&user, &m.events); err != nil {
			return err
		}
		for round := range b.rounds {
			if err := b.inBoth(ctx, fmt.Sprintf("UPDATE users SET country = 'new-%d' WHERE id = '%s'", round, user)); err != nil {
				return err
			}
			if err := b.timeDeltaloom(ctx, &m.refreshes, "move", "REFRESH TABLE "+byCountry); err != nil {
				return err
			}
		}
		b.moves = append(b.moves, m)
	}
	if err := b.recompute(ctx, b.tables[at], new(times)); err != nil {
		return err
	}
	return b.compare(ctx, b.tables[at])
}
