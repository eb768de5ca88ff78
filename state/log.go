package state

import (
	"bytes"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/support/parallel"
	"github.com/deltaloom/deltaloom/state/internal/blob"
	"github.com/deltaloom/deltaloom/state/internal/packed"
)

// Recovery time follows the work in the log, counted in rows. A commit counts as commitWork rows.
const (
	commitWork     = 100
	logWorkLimit   = 8 << 20
	largestLogged  = 2 << 20
	logBytesAsWork = 16
)

// commitLog tracks the commits since the checkpoint.
type commitLog struct {
	mu      sync.Mutex
	entries []logEntry
	// work and bytes are the sums over entries.
	work, bytes int64
	// doubtful holds the checkpoints that have failed since, any of which may yet reach the disk. Store.checkpointing guards it.
	doubtful []outline
}

type logEntry struct {
	version     uint64
	work, bytes int64
	// chunks keeps the blobs that the record refers to from being deleted.
	chunks []*chunkRows
}

func (l *commitLog) add(e logEntry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries, l.work, l.bytes = append(l.entries, e), l.work+e.work, l.bytes+e.bytes
}

// through returns the keys of the commits up to version.
func (l *commitLog) through(version uint64) blob.Range {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.entries) == 0 {
		return blob.Range{}
	}
	return blob.Range{Kind: kindLog, From: l.entries[0].version, Until: min(version, l.entries[len(l.entries)-1].version) + 1}
}

// trim drops the commits up to version, and returns their work and size.
func (l *commitLog) trim(version uint64) (work, bytes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = slices.DeleteFunc(l.entries, func(e logEntry) bool {
		if e.version <= version {
			work, bytes = work+e.work, bytes+e.bytes
		}
		return e.version <= version
	})
	l.work, l.bytes = l.work-work, l.bytes-bytes
	return work, bytes
}

// chunks lists those that the commits refer to, and returns the size of the commits themselves.
func (l *commitLog) chunks() (chunks []*chunkRows, bytes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries {
		chunks = append(chunks, e.chunks...)
	}
	return chunks, l.bytes
}

func (l *commitLog) isLong() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.work > logWorkLimit
}

// tableChange is one table's part of a commit. That of a dynamic table says that it was refreshed, and has only progress.
type tableChange struct {
	id uint64
	// version is set during replay.
	version  uint64
	progress []byte
	deleted  []int64
	appended []loggedRows
	// redoWork is what repeating a refresh takes. It is not stored.
	redoWork int64
}

// loggedRows is either a whole sealed chunk, to which the commit refers, or rows around such chunks, which it holds.
type loggedRows struct {
	sealed *chunkRows
	plain  *vector.Batch
}

// loggedBytes bounds the rows that one commit holds, and that recovery applies at a time.
func (s *Store) loggedBytes() int64 { return max(s.spillBytes, 4<<20) }

// Commit stores the step from previous to next. Calls must not overlap, and come
// in version order. next is durable, and may be shown, once wait has returned.
//
// Rows of base tables are logged. Dynamic tables are not, as they can catch up from their inputs, but
// recovery hears of those listed as refreshed. Any other change, or a very large one, makes a checkpoint.
func (s *Store) Commit(previous, next *Root, refreshed ...uint64) (wait func() error, err error) {
	if s.isTransient {
		return noWait, nil
	}
	changes, loggable, err := s.changesBetween(previous, next, refreshed)
	if err != nil {
		return nil, err
	}
	if !loggable {
		return noWait, s.Checkpoint(next)
	}
	if err := writeSealed(changes); err != nil {
		return nil, err
	}
	const usualBytes = 128
	e := encoder{store: s, Writer: make([]byte, 0, usualBytes)}
	e.Count(len(changes))
	for _, change := range changes {
		e.Uint(change.id)
		e.Bytes(change.progress)
		packed.Write(&e.Writer, bigints(change.deleted))
		e.Count(len(change.appended))
		for _, c := range change.appended {
			if e.Bool(c.plain != nil); c.plain != nil {
				e.Count(c.plain.Len)
				e.vectors(c.plain.Cols)
			} else {
				e.chunkRows(c.sealed)
			}
		}
	}
	if e.err != nil {
		return nil, e.err
	}
	s.log.add(newLogEntry(next.Version, changes, len(e.Writer)))
	return s.disk.Set(blob.Key(kindLog, next.Version), e.Writer, blob.Range{})
}

func noWait() error { return nil }

// writeSealed encodes and writes, on all cores, the chunks that a commit refers to.
func writeSealed(changes []tableChange) error {
	var blobs []*blob.Handle
	for _, change := range changes {
		for _, c := range change.appended {
			if c.sealed != nil {
				c.sealed.eachBlob(func(h *blob.Handle) { blobs = append(blobs, h) })
			}
		}
	}
	if len(blobs) == 0 {
		return nil
	}
	var taken atomic.Int64
	return parallel.Do(min(len(blobs), runtime.GOMAXPROCS(0)), func(int) error {
		for i := int(taken.Add(1)); i <= len(blobs); i = int(taken.Add(1)) {
			if err := blobs[i-1].Write(); err != nil {
				return err
			}
		}
		return nil
	})
}

func newLogEntry(version uint64, changes []tableChange, size int) logEntry {
	entry := logEntry{version: version, bytes: int64(size), work: commitWork + int64(size/logBytesAsWork)}
	for _, change := range changes {
		entry.work += int64(len(change.deleted)) + change.redoWork
		for _, c := range change.appended {
			if c.sealed == nil {
				entry.work += int64(c.plain.Len)
			} else {
				entry.work, entry.chunks = entry.work+int64(c.sealed.count), append(entry.chunks, c.sealed)
			}
		}
	}
	return entry
}

func (s *Store) changesBetween(previous, next *Root, refreshed []uint64) (changes []tableChange, loggable bool, err error) {
	if !bytes.Equal(previous.Catalog, next.Catalog) {
		return nil, false, nil
	}
	room := s.loggedBytes()
	for id := range next.Differences(previous) {
		before, after := previous.Object(id), next.Object(id)
		switch {
		case before == nil || after == nil || !bytes.Equal(before.Definition, after.Definition):
			return nil, false, nil
		case slices.Contains(refreshed, id):
			changes = append(changes, tableChange{id: id, progress: after.Progress, redoWork: after.refreshWork(before)})
			continue
		case after.Derived != nil:
			continue
		case before.Table == nil || after.Table == nil || !after.Table.sameShape(before.Table):
			return nil, false, nil
		}
		change := tableChange{id: id, progress: after.Progress}
		if loggable, err := change.fill(before.Table, after.Table); !loggable || err != nil {
			return nil, false, err
		}
		for _, c := range change.appended {
			if c.plain != nil {
				room -= int64(c.plain.ValueBytes())
			}
		}
		// One table has no more than two chunks' worth.
		if room < 0 && len(changes) > 0 {
			return nil, false, nil
		}
		changes = append(changes, change)
	}
	return changes, true, nil
}

func (t *Table) sameShape(other *Table) bool {
	return len(t.types) == len(other.types) && slices.EqualFunc(t.indexes, other.indexes, func(a, b index) bool { return a.Equal(b.IndexSpec) })
}

// lastRows returns every slot of a chunk's rows from a position on.
func (t *Table) lastRows(c chunk, from int) (*vector.Batch, error) {
	if c.tail != nil {
		if rows, err := c.tailRows(); err != nil {
			return nil, err
		} else if len(rows.Cols) == len(t.types) {
			return rows.Slice(from, c.count), nil
		}
	}
	return t.read(c, t.Slots(), from, c.count, nil)
}

func (change *tableChange) fill(before, after *Table) (loggable bool, err error) {
	inserted, deleted := after.ChangedSince(before)
	if inserted+deleted > largestLogged {
		return false, nil
	}
	change.deleted = slices.Grow(change.deleted, int(deleted))
	err = after.ScanDeleted(before, []int{RowID}, func(b *vector.Batch) error {
		change.deleted = append(change.deleted, b.Cols[0].Words...)
		return nil
	})
	if err != nil {
		return false, err
	}
	nextID := before.nextID
	for i := after.findChunk(nextID); i < after.chunkCount(); i++ {
		c := *after.chunk(i)
		// Replay could not give rows the same ids if compaction has already dropped some.
		if c.first > nextID || c.ids != nil {
			return false, nil
		}
		from, rows := int(nextID-c.first), loggedRows{sealed: c.chunkRows}
		if from > 0 || c.tail != nil {
			plain, err := after.lastRows(c, from)
			if err != nil {
				return false, err
			}
			rows = loggedRows{plain: plain}
		}
		change.appended, nextID = append(change.appended, rows), c.end
		if c.dead != nil {
			dead := c.dead.positions.Iterator()
			for dead.AdvanceIfNeeded(uint32(from)); dead.HasNext(); {
				change.deleted = append(change.deleted, c.first+int64(dead.Next()))
			}
		}
	}
	return nextID == after.nextID, nil
}
