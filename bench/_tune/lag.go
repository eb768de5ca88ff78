package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/deltaloom/deltaloom/engine"
)

const (
	rowsPerCommit = 20
	probeGap      = 2 * time.Millisecond
	lagSchema     = `
		CREATE TABLE events (batch bigint, account int, kind int, amount bigint);
		CREATE TABLE accounts (id int PRIMARY KEY, region int);
		INSERT INTO accounts SELECT i, i % 50 FROM generate_series(0, 9999) i;
		INSERT INTO events SELECT 0, i % 10000, i % 64, i % 1000 FROM generate_series(1, 100000) i`
	insertBatch = "INSERT INTO events SELECT $1, ($1 * 7919 + i * 31) % 10000, ($1 + i) % 64, i FROM generate_series(1, $2::bigint) i"
)

var freshnesses = []time.Duration{200 * time.Millisecond, time.Second, 5 * time.Second}

func freshnessOf(table int) int { return table % len(freshnesses) }

// lagQuery gives every table a column that shows the last commit it has taken in.
// Two in five read other dynamic tables, as a chain and as a diamond.
func lagQuery(table int) string {
	switch table % 5 {
	case 0:
		return fmt.Sprintf("SELECT kind AS k, sum(amount) AS total, max(batch) AS batch FROM events WHERE amount <> %d GROUP BY 1", -table)
	case 1:
		return "SELECT region AS k, sum(amount) AS total, max(batch) AS batch FROM events JOIN accounts ON id = account GROUP BY 1"
	case 2:
		return fmt.Sprintf("SELECT account %% %d AS k, count(DISTINCT kind) AS total, max(batch) AS batch FROM events GROUP BY 1", 100+table)
	case 3:
		return fmt.Sprintf("SELECT k %% 8 AS k, sum(total) AS total, max(batch) AS batch FROM t%d GROUP BY 1", table-3)
	}
	return fmt.Sprintf("SELECT k, a.total + b.total AS total, greatest(a.batch, b.batch) AS batch FROM t%d a JOIN t%d b USING (k)", table-1, table-4)
}

// commitTimes has the moment at which each commit returned.
type commitTimes struct {
	mutex sync.Mutex
	times []time.Time
}

// lag is the age of the oldest commit that is missing from a table.
func (c *commitTimes) lag(seen int, now time.Time) time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if seen >= len(c.times) {
		return 0
	}
	return max(now.Sub(c.times[seen]), 0)
}

func (c *commitTimes) write(ctx context.Context, db *engine.DB, o options) error {
	start := time.Now()
	for batch := 1; time.Since(start) < o.load; batch++ {
		time.Sleep(time.Until(start.Add(time.Duration(batch) * time.Second / time.Duration(o.commits))))
		if _, err := db.Exec(ctx, insertBatch, batch, rowsPerCommit); err != nil {
			return err
		}
		c.mutex.Lock()
		c.times = append(c.times, time.Now())
		c.mutex.Unlock()
	}
	return nil
}

// probe reads the tables in turn, as a user would, and returns the lags by freshness.
func (c *commitTimes) probe(ctx context.Context, db *engine.DB, o options) ([][]time.Duration, error) {
	lags := make([][]time.Duration, len(freshnesses))
	for turn, start := 0, time.Now(); time.Since(start) < o.load || turn < o.tables; turn++ {
		table, now, seen := turn%o.tables, time.Now(), 0
		if err := db.QueryRow(ctx, fmt.Sprintf("SELECT max(batch) FROM t%d", table)).Scan(&seen); err != nil {
			return nil, err
		}
		lags[freshnessOf(table)] = append(lags[freshnessOf(table)], c.lag(seen, now))
		time.Sleep(probeGap)
	}
	return lags, nil
}

func reportLag(ctx context.Context, w io.Writer, db *engine.DB, o options) error {
	script := lagSchema
	for table := range o.tables {
		script += fmt.Sprintf("; CREATE DYNAMIC TABLE t%d WITH (freshness = '%d ms') AS %s", table, freshnesses[freshnessOf(table)].Milliseconds(), lagQuery(table))
	}
	if _, err := db.Exec(ctx, script); err != nil {
		return err
	}
	var commits commitTimes
	written := make(chan error)
	go func() { written <- commits.write(ctx, db, o) }()
	lags, err := commits.probe(ctx, db, o)
	err = errors.Join(err, <-written)
	for table := 0; table < o.tables && err == nil; table++ {
		err = verify(ctx, db, fmt.Sprint("t", table))
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "%d dynamic tables on %d threads, under %.0f durable commits a second of %d rows each, for %s. Lag is the age of the oldest commit that a read misses.\n\n",
		o.tables, runtime.GOMAXPROCS(0), float64(len(commits.times))/o.load.Seconds(), rowsPerCommit, o.load)
	fmt.Fprint(w, "| Freshness | Reads | Median lag, ms | p99, ms | Worst, ms | p99 / freshness |\n| ---: | ---: | ---: | ---: | ---: | ---: |\n")
	for i, samples := range lags {
		if slices.Sort(samples); len(samples) > 0 {
			p99 := samples[len(samples)*99/100]
			fmt.Fprintf(w, "| %s | %d | %d | %d | %d | %.2f |\n", freshnesses[i], len(samples), samples[len(samples)/2].Milliseconds(),
				p99.Milliseconds(), samples[len(samples)-1].Milliseconds(), p99.Seconds()/freshnesses[i].Seconds())
		}
	}
	return nil
}
