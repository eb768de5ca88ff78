package refresh

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
)

const (
	// historyLength is how many of the latest refreshes are remembered.
	historyLength = 1000
	// keptOfEach is how many of a table's refreshes are remembered however busy the others are.
	keptOfEach = 10
)

// The statuses of a refresh.
const (
	Succeeded = "succeeded"
	Failed    = "failed"
	Canceled  = "canceled"
	// Unpublished is a refresh that only its own transaction saw, and that will be made again.
	Unpublished = "unpublished"
)

// Record describes one refresh.
type Record struct {
	// Number orders the records.
	Number, ID        uint64
	Table             string
	Start             time.Time
	StartedBy, Status string
	Choice            Choice
	Error             string `json:",omitempty"`
	Duration          time.Duration
	// CPU is the time that the whole process used meanwhile, or negative if unknown.
	// For a small refresh it is the duration.
	CPU time.Duration
	// Lag is how far behind the table was at the end of a scheduled refresh, and otherwise 0.
	Lag                               time.Duration `json:",omitempty"`
	RowsRead, RowsChanged, PeakMemory int64
}

// History remembers recent refreshes, and how each table is doing. It is safe for concurrent use.
type History struct {
	mutex   sync.Mutex
	records []Record
	oldest  int
	count   uint64
	tables  map[uint64]*health
	// watchedAt is a time at which every table without a behindSince was current.
	watchedAt int64
	// stored is what Restore was given, until it is needed. saved is count as of the last Save.
	stored []byte
	saved  uint64
}

type health struct {
	failure     error
	behindSince int64
	// currentAt may be later than the last refresh, if the tables that it reads have had nothing new for it.
	currentAt int64
	// recent counts the table's entries in records, and older holds the ones before.
	recent int
	older  []Record
	// duration is that of the last refresh.
	duration time.Duration
	totals   Totals
}

// Totals sums up a table's refreshes since the database was opened.
type Totals struct {
	Refreshes, Failures, RowsRead, RowsChanged int64
	Duration                                   time.Duration
}

// Totals returns those of a table.
func (h *History) Totals(id uint64) Totals {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.of(id).totals
}

func (h *History) of(id uint64) *health {
	if h.tables[id] == nil {
		if h.tables == nil {
			h.tables = map[uint64]*health{}
		}
		h.tables[id] = &health{}
	}
	return h.tables[id]
}

func (h *History) add(record *Record) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.push(record)
	totals := &h.of(record.ID).totals
	totals.RowsRead, totals.RowsChanged = totals.RowsRead+record.RowsRead, totals.RowsChanged+record.RowsChanged
	if totals.Refreshes, totals.Duration = totals.Refreshes+1, totals.Duration+record.Duration; record.Status == Failed {
		totals.Failures++
	}
}

func (h *History) push(record *Record) {
	h.count++
	record.Number = h.count
	table := h.of(record.ID)
	if table.recent, table.duration = table.recent+1, record.Duration; len(table.older) > 0 && table.recent+len(table.older) > keptOfEach {
		table.older = table.older[1:]
	}
	if len(h.records) < historyLength {
		h.records = append(h.records, *record)
		return
	}
	evicted := &h.records[h.oldest]
	if owner := h.tables[evicted.ID]; owner != nil {
		if owner.recent--; owner.recent+len(owner.older) < keptOfEach {
			owner.older = append(owner.older, *evicted)
		}
	}
	*evicted, h.oldest = *record, (h.oldest+1)%historyLength
}

// Records lists the remembered refreshes, oldest first.
func (h *History) Records() []Record {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.list()
}

func (h *History) list() []Record {
	var records []Record
	if h.stored != nil && json.Unmarshal(h.stored, &records) == nil {
		// Those of earlier runs go in front. A history that cannot be read is no loss of data.
		h.stored = nil
		records = append(records, h.list()...)
		h.records, h.oldest = nil, 0
		for _, table := range h.tables {
			table.recent, table.older = 0, nil
		}
		unsaved := h.count - h.saved
		for i := range records {
			h.push(&records[i])
		}
		h.saved = h.count - unsaved
	}
	records = slices.Clone(h.records)
	for _, table := range h.tables {
		records = append(records, table.older...)
	}
	slices.SortFunc(records, func(a, b Record) int { return cmp.Compare(a.Number, b.Number) })
	return records
}

// Restore takes what Save returned in an earlier run.
func (h *History) Restore(stored []byte) { h.stored = stored }

// Save returns the records in a form for Restore, or nil if there are no new ones.
func (h *History) Save() []byte {
	h.mutex.Lock()
	var records []Record
	if h.count != h.saved {
		records = h.list()
		h.saved = h.count
	}
	h.mutex.Unlock()
	if records == nil {
		return nil
	}
	stored, _ := json.Marshal(records) // it fails only for a clock beyond the year 9999
	return stored
}

func (h *History) prune(c *catalog.Catalog) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for id := range h.tables {
		if c.Entry(id) == nil {
			delete(h.tables, id)
		}
	}
}

// noteOutcome notes that a table has failed, or has all that was committed by a time.
func (h *History) noteOutcome(id uint64, err error, at int64) (earlier error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	table := h.of(id)
	if err == nil {
		table.currentAt = max(table.currentAt, at)
	}
	earlier, table.failure = table.failure, err
	return earlier
}

// Failure returns the error of a table's last refresh, or nil if that succeeded.
func (h *History) Failure(id uint64) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.of(id).failure
}

// LastDuration returns how long a table's last refresh took.
func (h *History) LastDuration(id uint64) time.Duration {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.of(id).duration
}

// Watching is what the scheduler passes to Watched while any commit would wake it at once.
const Watching = math.MaxInt64

// Watched notes that the tables not known to be behind were current at a time.
func (h *History) Watched(at int64) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.watchedAt = at
}

// NoteBehind notes whether a table is behind, before the next call of Watched.
func (h *History) NoteBehind(id uint64, behind bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if table := h.of(id); !behind {
		table.behindSince = 0
	} else if table.behindSince == 0 {
		table.behindSince = max(h.watchedAt, 1)
	}
}

// Lag bounds how long ago the oldest change that a table lacks was committed, given that it lacks one.
func (h *History) Lag(id uint64, progress Progress, now int64) time.Duration {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	since := max(cmp.Or(h.of(id).behindSince, h.watchedAt), h.of(id).currentAt, progress.RefreshedAt)
	return time.Duration(now-min(since, now)) * time.Microsecond
}
