package txn

import (
	"sync"
	"time"
)

// Holder is a transaction or a result that keeps old rows alive.
type Holder struct {
	Kind  string
	Since time.Time
	// Version is the database's when it began.
	Version uint64
}

// longHold is how long a snapshot may be held before that is logged.
const longHold = 10 * time.Minute

// holders lists the open transactions and unfinished results, each of which keeps old rows on disk.
type holders struct {
	mutex sync.Mutex
	open  map[*Holder]bool
}

// ListHolder lists a holder until release is called.
func (m *Manager) ListHolder(kind string, version uint64) (release func()) {
	holder, h := &Holder{Kind: kind, Since: time.Now(), Version: version}, &m.holders
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.open == nil {
		h.open = map[*Holder]bool{}
	}
	h.open[holder] = true
	warning := time.AfterFunc(longHold, func() {
		if !m.IsClosed() {
			m.Logger.Warn("an old snapshot is still held", "by", kind, "since", holder.Since)
		}
	})
	return func() {
		warning.Stop()
		h.mutex.Lock()
		defer h.mutex.Unlock()
		delete(h.open, holder)
	}
}

// Holders returns those that are listed.
func (m *Manager) Holders() (list []Holder) {
	h := &m.holders
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for holder := range h.open {
		list = append(list, *holder)
	}
	return list
}
