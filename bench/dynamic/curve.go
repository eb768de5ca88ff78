package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/deltaloom/deltaloom/engine"
)

// shape is a query, and the update that changes a share of its input.
type shape struct {
	name, query string
	// update changes the rows whose luck is below $1.
	update string
}

const (
	// Each row has a fixed random luck in [0, 1), so a change is spread over the whole table.
	curveSchema = `
		CREATE TABLE facts (id bigint PRIMARY KEY, customer int, product int, amount bigint, luck float8);
		CREATE TABLE products (id int PRIMARY KEY, category int, luck float8);
		INSERT INTO facts SELECT i, i * 7919 % ($1 / 10), i * 104729 % ($1 / 40), i % 1000, i * 2654435761 % 1000003 / 1000003.0
			FROM generate_series(1, $1::bigint) i;
		INSERT INTO products SELECT i, i % 100, i * 7919 % ($1 / 40) / ($1 / 40)::float8 FROM generate_series(0, $1::bigint / 40 - 1) i`
	updateFacts = "UPDATE facts SET amount = amount + 1 WHERE luck < $1"
	joined      = " FROM facts f JOIN products p ON p.id = f.product"
)

var (
	shapes = []shape{
		{"Group by", "SELECT customer, count(*), sum(amount) FROM facts GROUP BY customer", updateFacts},
		{"Join, group by", "SELECT category, count(*), sum(amount)" + joined + " GROUP BY category", updateFacts},
		{"Join", "SELECT f.id, category, amount" + joined, updateFacts},
		{"Join, small side changes", "SELECT f.id, category, amount" + joined, "UPDATE products SET category = category + 1 WHERE luck < $1"},
	}
	rates = []float64{0.0001, 0.001, 0.01, 0.1, 0.25, 0.5, 1}
	// ways names three tables with the same query, and says how each is refreshed.
	ways = [3]struct{ table, refresh string }{
		{"applied", " WITH (refresh_mode = 'incremental')"}, {"rebuilt", " WITH (refresh_mode = 'full')"}, {"chosen", ""},
	}
)

func reportCurve(ctx context.Context, w io.Writer, dir string, o options) error {
	fmt.Fprintf(w, "%d facts and %d products on %d threads. Median `duration_ms` of %d refreshes, each after an update of that share of the rows.\n\n",
		o.rows, o.rows/40, runtime.GOMAXPROCS(0), o.rounds)
	fmt.Fprint(w, "| Query | Changed | Apply, ms | Rebuild, ms | Auto, ms | Auto rebuilt | Auto / better |\n| --- | ---: | ---: | ---: | ---: | ---: | ---: |\n")
	worst := 0.0
	for i, s := range shapes {
		err := withDatabase(filepath.Join(dir, fmt.Sprint(i)), func(db *engine.DB) error {
			ratio, err := s.report(ctx, w, db, o)
			worst = max(worst, ratio)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	fmt.Fprintf(w, "\nAt worst, auto mode took %.2fx the better of the two. The target is 1.3x.\n\n", worst)
	return nil
}

func (s shape) report(ctx context.Context, w io.Writer, db *engine.DB, o options) (worst float64, err error) {
	if _, err := db.Exec(ctx, curveSchema, o.rows); err != nil {
		return 0, err
	}
	for _, way := range ways {
		if _, err := db.Exec(ctx, fmt.Sprintf("CREATE DYNAMIC TABLE %s WITH (auto_refresh_enable = false) AS %s; REFRESH TABLE %[1]s", way.table, s.query)); err != nil {
			return 0, err
		}
	}
	for _, rate := range rates {
		times, rebuilds, err := s.measure(ctx, db, rate, o.rounds)
		if err != nil {
			return 0, err
		}
		ratio := times[2] / min(times[0], times[1])
		worst = max(worst, ratio)
		fmt.Fprintf(w, "| %s | %g%% | %.2f | %.2f | %.2f | %d of %d | %.2f |\n", s.name, 100*rate, times[0], times[1], times[2], rebuilds, o.rounds, ratio)
	}
	for _, way := range ways {
		if err := verify(ctx, db, way.table); err != nil {
			return 0, err
		}
	}
	return worst, nil
}

// measure returns the median time of each way, and how often auto mode rebuilt.
func (s shape) measure(ctx context.Context, db *engine.DB, rate float64, rounds int) (medians [len(ways)]float64, rebuilds int, err error) {
	var times [len(ways)][]float64
	for round := range rounds {
		if _, err := db.Exec(ctx, s.update, rate); err != nil {
			return medians, 0, err
		}
		// The first refresh would otherwise meet unwritten rows, and the later ones packed rows.
		if _, err := db.Exec(ctx, "CHECKPOINT"); err != nil {
			return medians, 0, err
		}
		for turn := range ways {
			// Six rounds go through every order, as a refresh warms the caches for the next.
			i := (round + turn*(1+round%2)) % len(ways)
			var took float64
			var mode string
			runtime.GC()
			err := db.QueryRow(ctx, "REFRESH TABLE "+ways[i].table+ways[i].refresh+
				"; SELECT duration_ms, refresh_mode FROM system.refresh_history ORDER BY refresh_start DESC LIMIT 1").Scan(&took, &mode)
			if err != nil {
				return medians, 0, err
			}
			if times[i] = append(times[i], took); ways[i].refresh == "" && mode == "full" {
				rebuilds++
			}
		}
	}
	for i := range times {
		medians[i] = slices.Sorted(slices.Values(times[i]))[rounds/2]
	}
	return medians, rebuilds, nil
}
