package console

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/deltaloom/deltaloom/engine"
)

const (
	// After a reading, the next waits so many times as long as that took, up to longestRest.
	restFactor  = 20
	longestRest = time.Minute
	// patience is how long a request waits for a reading before it makes do with the one before.
	patience = 500 * time.Millisecond
)

// catalogCache keeps watching cheap. Reading system.dynamic_tables catches up tables and counts
// their rows, so it is done for all viewers at once, after a change, and for a small share of the time.
type catalogCache struct {
	read func() (catalog, error)

	mutex   sync.Mutex
	latest  *reading
	running *reading
}

// reading is complete once done is closed.
type reading struct {
	done      chan struct{}
	start     time.Time
	mark      mark
	catalog   catalog
	err       error
	restUntil time.Time
}

// mark differs between two moments if the catalog may.
type mark struct {
	version   uint64
	refreshes int64
	// names has those of all tables and dynamic tables.
	names string
}

func markOf(stats engine.Stats) mark {
	m := mark{version: stats.Version}
	var names []string
	for _, table := range stats.Tables {
		names = append(names, table.Name)
	}
	for _, table := range stats.DynamicTables {
		// Reading can itself cause a failure, which must not call for another reading.
		m.refreshes += table.Refreshes - table.FailedRefreshes
		names = append(names, table.Name)
	}
	m.names = strings.Join(names, "\x00")
	return m
}

func (c *catalogCache) get(ctx context.Context, now mark) (catalog, error) {
	latest, running := c.start(now)
	if running == nil {
		return latest.catalog, latest.err
	}
	var impatient <-chan time.Time
	if latest != nil {
		impatient = time.After(patience)
	}
	select {
	case <-running.done:
		return running.catalog, running.err
	case <-impatient:
		return latest.catalog, latest.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// start begins a reading if one is due.
func (c *catalogCache) start(now mark) (latest, running *reading) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.running == nil && (c.latest == nil || c.latest.isOutdated(now)) {
		c.running = &reading{done: make(chan struct{}), start: time.Now(), mark: now}
		go c.complete(c.running)
	}
	return c.latest, c.running
}

// busyFor returns how long the present reading has taken, or 0.
func (c *catalogCache) busyFor() time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.running == nil {
		return 0
	}
	return time.Since(c.running.start)
}

func (r *reading) isOutdated(now mark) bool {
	return now.names != r.mark.names || (now != r.mark || r.err != nil) && time.Now().After(r.restUntil)
}

func (c *catalogCache) complete(r *reading) {
	r.catalog, r.err = c.read()
	r.restUntil = time.Now().Add(min(restFactor*time.Since(r.start), longestRest))
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.latest, c.running = r, nil
	close(r.done)
}
