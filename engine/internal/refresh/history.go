package refresh

import (
	"slices"
	"sync"
	"time"
)

// historyLength is how many refreshes are remembered.
const historyLength = 1000

// Record describes one refresh.
type Record struct {
	Table        string
	Start        time.Time
	Mode, Reason string
	// Err is nil if the refresh succeeded.
	Err      error
	Duration time.Duration
	// CPU is the time that the whole process used meanwhile, or negative if unknown.
	CPU                   time.Duration
	RowsRead, RowsChanged int64
}

// History remembers recent refreshes and each table's standing failure, in
// memory only. It is safe for concurrent use.
type History struct {
	mutex    sync.Mutex
	records  []Record
	oldest   int
	failures map[uint64]error
}

func (h *History) add(record Record) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(h.records) < historyLength {
		h.records = append(h.records, record)
		return
	}
	h.records[h.oldest] = record
	h.oldest = (h.oldest + 1) % historyLength
}

// Records lists the remembered refreshes, oldest first.
func (h *History) Records() []Record {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Concat(h.records[h.oldest:], h.records[:h.oldest])
}

func (h *History) setFailure(id uint64, err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if err == nil {
		delete(h.failures, id)
		return
	}
	if h.failures == nil {
		h.failures = map[uint64]error{}
	}
	h.failures[id] = err
}

// Failure returns the error of a table's last refresh, or nil if that succeeded.
func (h *History) Failure(id uint64) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.failures[id]
}
