package blob

import (
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// restAfterFailure is how long no compaction runs after one has failed.
const restAfterFailure = 5 * time.Second

// scheduler lets Pebble run one compaction at a time. It lets none run before the store has been checked,
// or while the directory is frozen, where the output would fill memory, or soon after one has failed,
// which Pebble would retry at once. Unlike Pebble's own, it has no goroutine for a failed Open to leave behind.
type scheduler struct {
	fs *failsafeFS
	// granting is held during a call to db, for which Unregister must wait.
	granting sync.Mutex
	db       pebble.DBForCompaction

	// mutex is taken after Pebble's own.
	mutex            sync.Mutex
	started, running bool
	// refused is set if Pebble may have a compaction waiting, about which it will not ask again.
	refused bool
	// rest is nil unless a compaction has just failed.
	rest *time.Timer
}

func (s *scheduler) Register(_ int, db pebble.DBForCompaction) { s.db = db }

func (s *scheduler) Unregister() {
	s.granting.Lock()
	defer s.granting.Unlock()
	s.change(func() {
		s.started = false
		if s.rest != nil {
			s.rest.Stop()
		}
	})
}

func (s *scheduler) change(action func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	action()
}

func (s *scheduler) start() {
	s.change(func() { s.started = true })
	s.grant()
}

func (s *scheduler) TrySchedule() (bool, pebble.CompactionGrantHandle) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.refused = !s.started || s.running || s.rest != nil || s.fs.failure() != nil
	s.running = s.running || !s.refused
	return !s.refused, s
}

// grant starts the compaction that is waiting, if there is one and it may run.
func (s *scheduler) grant() {
	s.granting.Lock()
	defer s.granting.Unlock()
	for again := true; again; {
		granted, _ := s.TrySchedule()
		if !granted || s.db.Schedule(s) {
			return
		}
		s.change(func() { s.running, again = false, s.refused })
	}
}

func (s *scheduler) Done() {
	s.change(func() { s.running = false })
	s.grant()
}

func (s *scheduler) noteFailure() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.rest == nil && s.started {
		s.rest = time.AfterFunc(restAfterFailure, func() {
			s.change(func() { s.rest = nil })
			s.grant()
		})
	}
}

// isHeldUp reports whether waiting for a compaction would be in vain for now.
func (s *scheduler) isHeldUp() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.rest != nil || s.fs.failure() != nil
}

func (*scheduler) UpdateGetAllowedWithoutPermission()                {}
func (*scheduler) Started()                                          {}
func (*scheduler) MeasureCPU(pebble.CompactionGoroutineKind)         {}
func (*scheduler) CumulativeStats(pebble.CompactionGrantHandleStats) {}
