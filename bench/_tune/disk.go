package main

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/deltaloom/deltaloom/bench/internal/measure"
	"github.com/deltaloom/deltaloom/engine"
)

const (
	eventsPerHour = 50_000
	diskPeriods   = 5
	streamSchema  = `
		CREATE TABLE events (at timestamptz, account int, amount float8) WITH (append_only, event_time = at, retention = '5 hours');
		CREATE DYNAMIC TABLE totals WITH (change_retention = '5 hours') AS SELECT account, count(*) AS n, sum(amount) FROM events GROUP BY account`
	streamHour = `INSERT INTO events SELECT now() - i * interval '1 ms', i % 5000, random() FROM generate_series(1, $1::int) i; CHECKPOINT`
)

// reportDisk feeds a table with a retention on a simulated clock, and follows the size of the directory.
func reportDisk(ctx context.Context, w io.Writer, dir string, o options) error {
	var hour atomic.Int64
	start := time.Now()
	clock := engine.WithClock(func() time.Time { return start.Add(time.Duration(hour.Load()) * time.Hour) })
	fmt.Fprintf(w, "%d events each simulated hour, kept for 5 hours, as are the changes of their 5000 totals.\n\n", eventsPerHour)
	fmt.Fprint(w, "| Events counted | Events stored | Most disk since the line above, MB |\n| ---: | ---: | ---: |\n")
	defer fmt.Fprintln(w)
	return withDatabase(dir, func(db *engine.DB) error {
		if _, err := db.Exec(ctx, streamSchema); err != nil {
			return err
		}
		for most := int64(0); hour.Add(1) <= int64(o.hours); {
			if _, err := db.Exec(ctx, streamHour, eventsPerHour); err != nil {
				return err
			}
			size, err := measure.DiskUsage(dir)
			if err != nil {
				return err
			}
			if most = max(most, size); hour.Load()%int64(max(o.hours/diskPeriods, 1)) != 0 {
				continue
			}
			var counted, stored int64
			if err := db.QueryRow(ctx, "SELECT sum(n), (SELECT count(*) FROM events) FROM totals").Scan(&counted, &stored); err != nil {
				return err
			} else if counted != hour.Load()*eventsPerHour {
				return fmt.Errorf("the totals count %d events of %d", counted, hour.Load()*eventsPerHour)
			}
			fmt.Fprintf(w, "| %d | %d | %.1f |\n", counted, stored, float64(most)/1e6)
			most = 0
		}
		return nil
	}, clock)
}
