package txn

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
)

const (
	// unreadInterval is how long a table with freshness 0 is left behind if nobody reads it.
	unreadInterval = time.Second
	shortestGap    = time.Millisecond
	// clockGap is how often the database's clock, which may jump, is read while a table waits for its turn.
	clockGap = 250 * time.Millisecond
	// The wait after a failure doubles from one to the other, but a write may have put things right sooner.
	shortestBackoff, longestBackoff = 20 * time.Millisecond, time.Minute
	backoffAfterWrite               = 2 * time.Second
	// fewestLocalWorkers keeps a few long refreshes from holding up the rest.
	fewestLocalWorkers = 4
)

// scheduler keeps tables within their freshness. It starts a refresh, on a goroutine
// of its own, when half the freshness has gone, and the one with the least to spare first.
// It sets no timer while every table is current.
type scheduler struct {
	manager          *Manager
	wakeup, finished chan struct{}
	tables           map[uint64]*backlog
	// gap is how long commits may gather before the next look.
	gap time.Duration
}

// backlog describes a table that has been seen to be behind.
type backlog struct {
	progress refresh.Progress
	since    time.Time
	running  *task
	// backoff is 0 unless a refresh failed, at the version failedAt.
	backoff  time.Duration
	failedAt uint64
}

// task is a refresh that has been started.
type task struct {
	entry *catalog.Entry
	// version and epoch are those that it was started for.
	version, epoch uint64
	started        time.Time
	cancel         context.CancelFunc
	result         chan error
}

type dueTable struct {
	entry *catalog.Entry
	spare time.Duration
}

func newScheduler(m *Manager, wakeup chan struct{}) *scheduler {
	return &scheduler{manager: m, wakeup: wakeup, finished: make(chan struct{}, 1), tables: map[uint64]*backlog{}}
}

func (s *scheduler) run() {
	m := s.manager
	for watching := false; m.lifetime.Err() == nil; {
		again, err := guarded(func() (time.Duration, error) { return s.look(watching), nil })
		if err != nil {
			m.Logger.Warn("scheduling refreshes failed", "error", err)
			again, s.gap = retryPause, retryPause
		}
		slept := time.Now()
		m.sleep(min(s.gap, cmp.Or(again, s.gap)), s.finished, nil)
		if watching = time.Since(slept) >= s.gap && len(s.wakeup) == 0 && (again == 0 || again > s.gap); watching {
			m.History.Watched(refresh.Watching)
			m.sleep(max(again-s.gap, 0), s.wakeup, s.finished)
		}
	}
}

// look starts the refreshes that are due, and returns how soon another will be, or 0.
func (s *scheduler) look(wasWatching bool) (again time.Duration) {
	m := s.manager
	select {
	case <-s.wakeup:
	default:
	}
	s.collect()
	now, visible := m.Now(), m.visible.Load()
	if wasWatching {
		m.History.Watched(now)
	}
	var due []dueTable
	s.gap = longestGap
	isBehind := behindIn(visible.Snapshot)
	for _, entry := range visible.Catalog.DynamicTables() {
		options := entry.Dynamic.Options
		if options.Freshness != 0 && !options.Paused {
			s.gap = min(s.gap, max(options.Freshness/10, shortestGap))
		}
		behind, waiting := isBehind(entry), s.tables[entry.ID]
		if m.History.NoteBehind(entry.ID, behind); waiting != nil && waiting.running != nil {
			continue
		} else if !behind || options.Paused {
			delete(s.tables, entry.ID)
			continue
		}
		if wait, spare := s.timeLeft(visible, entry, now); wait <= 0 {
			due = append(due, dueTable{entry, spare})
		} else {
			again = min(cmp.Or(again, clockGap), wait)
		}
	}
	m.History.Watched(now)
	slices.SortFunc(due, func(a, b dueTable) int { return cmp.Compare(a.spare, b.spare) })
	for _, table := range due {
		if s.canStart(visible.Catalog, table.entry) {
			s.start(visible, table.entry)
		}
	}
	return again
}

// behindIn returns a test that ignores the clock for a table that each read catches up anyway.
// For others it asks about a time that never is, since they will be behind soon.
func behindIn(snapshot catalog.Snapshot) func(*catalog.Entry) bool {
	const never = -1 << 63
	byRows, byRowsOrClock := refresh.NewRowSurvey(snapshot), refresh.NewSurvey(snapshot, never)
	return func(entry *catalog.Entry) bool {
		if entry.Dynamic.IsAlwaysFresh() {
			return byRows.IsBehind(entry)
		}
		return byRowsOrClock.IsBehind(entry)
	}
}

// timeLeft returns how long a table that is behind may wait for its refresh, and how long until it is too late.
func (s *scheduler) timeLeft(visible *version, entry *catalog.Entry, now int64) (wait, spare time.Duration) {
	history, waiting := &s.manager.History, s.tables[entry.ID]
	progress := refresh.ProgressOf(visible.Root.Object(entry.ID))
	if waiting == nil || waiting.progress != progress {
		waiting = &backlog{progress: progress, since: time.Now()}
		s.tables[entry.ID] = waiting
	}
	freshness := cmp.Or(entry.Dynamic.Options.Freshness, 2*unreadInterval)
	waited := time.Since(waiting.since)
	// The database's clock may stand still or jump, so either clock counts.
	spare = freshness - max(waited, history.Lag(entry.ID, progress, now)) - history.LastDuration(entry.ID)
	switch {
	case waiting.backoff != 0 && waiting.failedAt != visible.Root.Version:
		return min(waiting.backoff, backoffAfterWrite) - waited, spare
	case waiting.backoff != 0:
		return waiting.backoff - waited, spare
	case entry.Dynamic.IsAlwaysFresh():
		return unreadInterval - waited, unreadInterval
	}
	return spare - freshness/2, spare
}

// canStart is false if the table's workers are all busy, or if it would only wait for one of them.
func (s *scheduler) canStart(c *catalog.Catalog, entry *catalog.Entry) bool {
	serverless, free := entry.Dynamic.Options.Serverless, max(runtime.GOMAXPROCS(0), fewestLocalWorkers)
	if serverless {
		free = s.manager.Serverless.Workers
	}
	upstream := c.Upstream([]*catalog.Entry{entry})
	for id, waiting := range s.tables {
		if waiting.running == nil {
			continue
		}
		if waiting.running.entry.Dynamic.Options.Serverless == serverless {
			free--
		}
		if slices.ContainsFunc(upstream, func(e *catalog.Entry) bool { return e.ID == id }) {
			return false
		}
	}
	return free > 0
}

func (s *scheduler) start(visible *version, entry *catalog.Entry) {
	m := s.manager
	ctx, cancel := context.WithCancel(m.lifetime)
	result := make(chan error, 1)
	s.tables[entry.ID].running = &task{entry: entry, version: visible.Root.Version, epoch: visible.epoch, started: time.Now(), cancel: cancel, result: result}
	id := entry.ID
	m.background.Go(func() {
		err := m.refreshInBackground(ctx, id)
		if ctx.Err() != nil {
			err = nil
		}
		result <- err
		m.wake()
		signal(s.finished)
	})
}

func (m *Manager) refreshInBackground(ctx context.Context, id uint64) (err error) {
	defer failure.Recover(&err)
	tx := m.Begin()
	defer tx.Rollback()
	entry := tx.Catalog.Entry(id)
	if entry == nil {
		return nil
	}
	return tx.catchUp(ctx, []*catalog.Entry{entry}, refresh.ReasonFreshness)
}

// collect takes the results of finished refreshes, and cancels those that could no longer be published.
func (s *scheduler) collect() {
	m := s.manager
	for id, waiting := range s.tables {
		task := waiting.running
		if task == nil {
			if m.Visible().Catalog.Entry(id) == nil {
				delete(s.tables, id)
			}
			continue
		}
		select {
		case err := <-task.result:
			task.cancel()
			if waiting.running = nil; err == nil {
				waiting.since, waiting.backoff = task.started, 0
			} else {
				waiting.since, waiting.failedAt = time.Now(), task.version
				first := min(max(task.entry.Dynamic.Options.Freshness/2, shortestBackoff), retryPause)
				waiting.backoff = min(max(2*waiting.backoff, first), longestBackoff)
			}
		default:
			m.mutex.Lock()
			touchedIn, exists := m.touchedIn[id]
			m.mutex.Unlock()
			if !exists || touchedIn > task.epoch {
				task.cancel()
			}
		}
	}
}
