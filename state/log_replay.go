package state

import (
	"context"
	"slices"
	"unsafe"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state/internal/packed"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

type loggedCommit struct {
	version uint64
	changes []tableChange
}

// replayLog applies the log to the checkpoint, as many commits at a time as fit in memory.
func (s *Store) replayLog(loaded map[uint64]any) (_ *Root, err error) {
	defer blameData(&err)
	root, size := s.durable, int64(0)
	s.loggedRefreshes = map[uint64]LoggedRefresh{}
	var commits []loggedCommit
	err = s.disk.Each(kindLog, s.durable.Version+1, func(version uint64, value func() ([]byte, error)) (err error) {
		defer blameData(&err)
		stored, err := value()
		d := &decoder{Reader: wire.NewReader(stored), store: s, loaded: loaded}
		d.Fail(err)
		changes := readList(d, d.tableChange)
		if d.Err() != nil {
			return d.Err()
		}
		commits, size = append(commits, loggedCommit{version, changes}), size+memoryOf(changes)
		s.log.add(newLogEntry(version, changes, len(stored)))
		if size < 2*s.loggedBytes() {
			return nil
		}
		root, err = s.replay(root, commits)
		commits, size = nil, 0
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.replay(root, commits)
}

func memoryOf(changes []tableChange) (size int64) {
	for _, change := range changes {
		size += int64(unsafe.Sizeof(change)) + 8*int64(len(change.deleted))
		for _, c := range change.appended {
			if c.plain != nil {
				size += int64(c.plain.MemorySize())
			}
		}
	}
	return size
}

func (d *decoder) tableChange() tableChange {
	change := tableChange{id: d.Uint(), progress: d.Bytes()}
	if deleted := packed.ReadVector(d.Reader); deleted != nil {
		change.deleted = deleted.Words
	}
	change.appended = readList(d, func() loggedRows {
		if !d.Bool() {
			return loggedRows{sealed: d.chunkRows()}
		}
		count := d.AtMost(largestChunk)
		return loggedRows{plain: &vector.Batch{Cols: d.vectors(count), Len: count}}
	})
	return change
}

// replayWrites applies commits to the base tables of a root, one after another.
func (s *Store) replayWrites(root *Root, commits []loggedCommit) (*Root, error) {
	byTable := map[uint64][]tableChange{}
	for _, commit := range commits {
		for _, change := range commit.changes {
			if !root.isDerived(change.id) {
				change.version = commit.version
				byTable[change.id] = append(byTable[change.id], change)
			}
		}
	}
	if len(commits) == 0 {
		return root, nil
	}
	root = new(*root)
	root.Version = commits[len(commits)-1].version
	for id, changes := range byTable {
		stored := root.Object(id)
		if stored == nil || stored.Table == nil {
			return nil, wire.ErrCorrupt
		}
		o := *stored
		if err := o.redo(changes); err != nil {
			return nil, err
		}
		o.Progress = changes[len(changes)-1].progress
		root = root.With(id, &o)
		if err := s.LimitUnwritten(root); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// redo applies logged changes to a base table. Those that its history keeps are
// applied one at a time, and the rest as one write.
func (o *Object) redo(changes []tableChange) (err error) {
	indexed, together := o.Table, 0
	if o.History.retention.Time == 0 {
		together = max(len(changes)-recentSteps, 0)
	}
	// Indexes are extended at the end, so that they never see the rows that came and went.
	if o.Table = o.Table.withoutIndexes(); together > 0 {
		if o.Table, err = o.Table.redo(changes[:together]); err != nil {
			return err
		}
		o.History = o.History.Restarted(changes[together-1].version)
	}
	for i := together; i < len(changes); i++ {
		before := *o
		if o.Table, err = o.Table.redo(changes[i : i+1]); err != nil {
			return err
		}
		o.History = o.History.With(changes[i].version, &before, o, true, 0)
	}
	o.Table, err = o.Table.withIndexesOf(indexed)
	return err
}

// redo applies changes to a table without indexes as one write: all appends, then all deletions.
func (t *Table) redo(changes []tableChange) (*Table, error) {
	w := t.NewWriter()
	for _, change := range changes {
		for _, c := range change.appended {
			if err := w.attach(c); err != nil {
				return nil, err
			}
		}
		w.deletions = append(w.deletions, change.deleted...)
	}
	return w.Finish()
}

// withIndexesOf returns t with the indexes of an earlier version, extended to the rows since.
func (t *Table) withIndexesOf(earlier *Table) (*Table, error) {
	next := *t
	next.indexes = slices.Clone(earlier.indexes)
	for i := range next.indexes {
		err := next.indexSpan(context.Background(), &next.indexes[i], next.Span(earlier), true)
		if sqlerr.CodeOf(err) == sqlerr.DataCorrupted {
			// A damaged index must not keep the database from opening.
			err = next.build(context.Background(), &next.indexes[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return &next, nil
}

// attach appends a logged chunk to a table without indexes.
func (w *Writer) attach(rows loggedRows) error {
	c := rows.sealed
	if c == nil {
		return w.Append(rows.plain)
	}
	if err := w.flushRows(true); err != nil {
		return err
	}
	if c.first != w.table.nextID || c.tail != nil {
		return wire.ErrCorrupt
	}
	w.table.nextID = c.end
	return w.addSealed(chunk{chunkRows: c})
}
