package txn

import (
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
)

const (
	// unreadInterval is how long a table with freshness 0 is left behind if nobody reads it.
	unreadInterval = time.Second
	// A worker looks again after at most longestPause and at least shortestPause.
	longestPause  = 100 * time.Millisecond
	shortestPause = time.Millisecond
	// longestBackoff bounds the wait before a failed refresh is tried again with no write in between.
	longestBackoff = time.Minute
)

// StartBackground starts the workers that refresh tables and write checkpoints.
// It must be called before the manager is shared.
func (m *Manager) StartBackground() {
	for _, serverless := range []bool{false, true} {
		if !m.Suspended {
			m.work((&scheduler{manager: m, serverless: serverless}).step)
		}
	}
	m.work(m.checkpointIfNeeded)
}

// work calls step after each pause for as long as it has work pending, and
// otherwise sleeps until something changes. A burst of commits so wakes it once.
func (m *Manager) work(step func() (pause time.Duration, pending bool)) {
	wakeup := make(chan struct{}, 1)
	m.wakeups = append(m.wakeups, wakeup)
	m.background.Go(func() {
		for {
			pause, pending := guarded(step)
			select {
			case <-time.After(pause):
			case <-m.lifetime.Done():
				return
			}
			if pending {
				continue
			}
			select {
			case <-wakeup:
			case <-m.lifetime.Done():
				return
			}
		}
	})
}

// guarded tries a step again later if it panics, as the application's clock might.
func guarded(step func() (time.Duration, bool)) (pause time.Duration, pending bool) {
	defer func() {
		if recover() != nil {
			pause, pending = unreadInterval, true
		}
	}()
	return step()
}

func (m *Manager) wake() {
	for _, wakeup := range m.wakeups {
		select {
		case wakeup <- struct{}{}:
		default:
		}
	}
}

func (m *Manager) checkpointIfNeeded() (time.Duration, bool) {
	if m.Store.NeedsCheckpoint(m.Visible().Root) && m.Checkpoint() != nil {
		// Commits stay durable without it, and Close reports the failure if it lasts.
		return unreadInterval, m.failure() == nil
	}
	return longestPause, false
}

// scheduler keeps the tables of one computing resource within their freshness.
type scheduler struct {
	manager    *Manager
	serverless bool
	behind     map[uint64]backlog
}

// backlog describes a table that has been seen to be behind.
type backlog struct {
	progress refresh.Progress
	since    time.Time
	// backoff is 0 unless a refresh failed, at the version failedAt.
	backoff  time.Duration
	failedAt uint64
}

func (s *scheduler) step() (pause time.Duration, pending bool) {
	pause = longestPause
	behind := map[uint64]backlog{}
	snapshot := s.manager.Visible()
	for _, entry := range snapshot.Catalog.DynamicTables() {
		options := entry.Dynamic.Options
		if options.Paused || options.Serverless != s.serverless {
			continue
		}
		// Half the freshness is left for the refresh itself.
		interval := options.Freshness / 2
		if options.Freshness == 0 {
			interval = unreadInterval
		}
		pause = min(pause, max(interval/2, shortestPause))
		if !s.isBehind(snapshot, entry) {
			continue
		}
		waiting := s.behind[entry.ID]
		if progress := refresh.ProgressOf(snapshot.Root.Object(entry.ID)); waiting.since.IsZero() || waiting.progress != progress {
			waiting = backlog{progress: progress, since: time.Now()}
		}
		if s.isDue(waiting, interval, snapshot.Root.Version) && s.refresh(entry.ID) != nil {
			waiting.since, waiting.failedAt = time.Now(), snapshot.Root.Version
			waiting.backoff = min(max(2*waiting.backoff, unreadInterval), longestBackoff)
		}
		behind[entry.ID] = waiting
	}
	s.behind = behind
	return pause, len(behind) != 0
}

// isBehind ignores the clock for a table that each read catches up anyway. For
// others it asks about a time that never is, since they will be behind soon.
func (s *scheduler) isBehind(snapshot catalog.Snapshot, entry *catalog.Entry) bool {
	if entry.Dynamic.IsAlwaysFresh() {
		return refresh.MissesRows(snapshot, entry)
	}
	const never = -1 << 63
	return refresh.IsBehind(snapshot, entry, never)
}

func (s *scheduler) isDue(waiting backlog, interval time.Duration, version uint64) bool {
	waited := time.Since(waiting.since)
	switch {
	case waiting.backoff == 0:
		// The database's clock may stand still or jump, so either clock counts.
		return waited >= interval || s.manager.Now()-waiting.progress.RefreshedAt >= interval.Microseconds()
	case waiting.failedAt != version:
		return waited >= min(interval, waiting.backoff)
	}
	return waited >= waiting.backoff
}

func (s *scheduler) refresh(id uint64) (err error) {
	defer failure.Recover(&err)
	m := s.manager
	tx := m.Begin()
	entry := tx.Catalog.Entry(id)
	if entry == nil {
		return nil
	}
	defer m.wake()
	return tx.catchUp(m.lifetime, []*catalog.Entry{entry}, refresh.ReasonFreshness)
}
