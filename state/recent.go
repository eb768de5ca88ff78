package state

import (
	"sync"
	"time"
)

// recentValues are held so that weak pointers to them outlast a collection.
type recentValues struct {
	mutex  sync.Mutex
	values map[any]*recentValue
	bytes  int64
}

type recentValue struct {
	bytes int64
	// isUsed is set if it has been used since the last sweep.
	isUsed bool
}

// RecentTime is how long KeepRecent holds on at the least.
const RecentTime = time.Second

// KeepRecent holds on to a pointer for a second or two, in memory of the cache's, unless too much is held already.
// It is for what the next refresh would otherwise have to compute again, such as the hash table of a dimension.
func (s *Store) KeepRecent(pointer any, bytes int64) {
	r := &s.recent
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if held := r.values[pointer]; held != nil {
		held.isUsed = true
		return
	}
	if r.bytes+bytes > 3*s.spillBytes {
		return
	}
	if r.values == nil {
		r.values = map[any]*recentValue{}
		time.AfterFunc(RecentTime, s.sweepRecent)
	}
	r.values[pointer], r.bytes = &recentValue{bytes, true}, r.bytes+bytes
	s.disk.Lend(bytes)
}

func (s *Store) sweepRecent() {
	r := &s.recent
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for pointer, held := range r.values {
		if !held.isUsed {
			delete(r.values, pointer)
			r.bytes -= held.bytes
			s.disk.Lend(-held.bytes)
		}
		held.isUsed = false
	}
	if len(r.values) == 0 {
		r.values = nil
		return
	}
	time.AfterFunc(RecentTime, s.sweepRecent)
}
