package blob

import (
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// restAfterFailure is how long no compaction runs after one has failed.
const restAfterFailure = 5 * time.Second

// scheduler is Pebble's own with three changes. It has no goroutine, which a failed Open
// would leave behind. It waits to be started. And a compaction keeps its place for a while after a
// failure, since Pebble would retry at once and, on a frozen disk, fill memory.
type scheduler struct {
	*pebble.ConcurrencyLimitScheduler
	disk    *Disk
	failed  atomic.Bool
	started atomic.Bool
}

// start lets compactions run, the first of which may be waiting.
func (s *scheduler) start() {
	s.started.Store(true)
	if granted, _ := s.ConcurrencyLimitScheduler.TrySchedule(); granted {
		s.ConcurrencyLimitScheduler.Done()
	}
}

func (s *scheduler) Register(goroutines int, db pebble.DBForCompaction) {
	s.ConcurrencyLimitScheduler.Register(goroutines, scheduledDB{db, s})
}

func (s *scheduler) TrySchedule() (bool, pebble.CompactionGrantHandle) {
	if !s.started.Load() {
		return false, nil
	}
	granted, _ := s.ConcurrencyLimitScheduler.TrySchedule()
	return granted, s
}

func (s *scheduler) Done() {
	if s.disk.fs.failure() != nil {
		<-s.disk.closed
	} else if s.failed.Swap(false) {
		select {
		case <-time.After(restAfterFailure):
		case <-s.disk.closed:
		}
	}
	s.ConcurrencyLimitScheduler.Done()
}

type scheduledDB struct {
	pebble.DBForCompaction
	scheduler *scheduler
}

func (db scheduledDB) Schedule(pebble.CompactionGrantHandle) bool {
	return db.DBForCompaction.Schedule(db.scheduler)
}
