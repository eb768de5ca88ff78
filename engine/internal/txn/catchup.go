package txn

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
)

// lockGroups takes the refresh locks of tables, always in the same order.
func (m *Manager) lockGroups(ctx context.Context, c *catalog.Catalog, tables []*catalog.Entry) (held uint64, err error) {
	var wanted uint64
	for _, entry := range tables {
		wanted |= 1 << (c.Group(entry.ID) % refreshLocks)
	}
	for i := 0; wanted>>i != 0; i++ {
		if wanted>>i&1 == 0 {
			continue
		}
		if err := m.acquire(ctx, m.refreshing[i]); err != nil {
			m.unlockGroups(held)
			return 0, err
		}
		held |= 1 << i
	}
	return held, nil
}

func (m *Manager) unlockGroups(held uint64) {
	for i := 0; held>>i != 0; i++ {
		if held>>i&1 != 0 {
			<-m.refreshing[i]
		}
	}
}

// catchUp refreshes tables in a version, and returns the first error. Those that
// can be refreshed are, whatever happens to the others.
func (m *Manager) catchUp(run *refresh.Run, from version, tables []*catalog.Entry) (version, error) {
	run.Runtime, run.Snapshot, run.Settings = m.Runtime, from.Snapshot, m.Defaults
	var first error
	for _, entry := range tables {
		if err := run.CatchUp(entry); first == nil {
			first = err
		}
	}
	if run.Root != from.Root {
		from.Root, from.generation = run.Root, 0
	}
	return from, first
}

// publish offers everyone the states that a catch-up from start gave, under the
// refresh locks. It returns the outcome, marked as public if it has become so.
func (m *Manager) publish(start *version, outcome version) version {
	if outcome.Root == start.Root {
		return outcome
	}
	recordRefreshes(start.Snapshot, outcome.Root)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.sealed || m.head.epoch != start.epoch {
		return outcome
	}
	next := *m.visible.Load()
	if next.epoch != start.epoch {
		return outcome
	}
	if next.Root == start.Root {
		next.Root, outcome.generation = outcome.Root, next.generation+1
	} else {
		for _, entry := range start.Catalog.DynamicTables() {
			if object := outcome.Root.Object(entry.ID); object != start.Root.Object(entry.ID) {
				next.Root = next.Root.With(entry.ID, object)
			}
		}
	}
	next.generation++
	m.visible.Store(&next)
	if m.head.Root.Version == next.Root.Version {
		m.head = next
	} else {
		m.head = m.head.withStatesOf(&next)
	}
	return outcome
}

// CatchUp brings dynamic tables to what the transaction sees, its own writes
// included. If the snapshot is not pinned, it may move on to a later version
// with the same catalog.
func (t *Tx) CatchUp(ctx context.Context, tables []*catalog.Entry) error {
	for _, entry := range tables {
		if refresh.IsBehind(t.Snapshot, entry, t.Now) {
			return t.catchUp(ctx, tables, refresh.ReasonRead)
		}
	}
	return nil
}

func (t *Tx) catchUp(ctx context.Context, tables []*catalog.Entry, reason string) (err error) {
	m := t.manager
	run := &refresh.Run{Context: ctx, Version: t.NextVersion(), Time: t.Now, Reason: reason}
	if !t.changed && (!t.pinned || t.isVisible()) {
		held, err := m.lockGroups(ctx, t.Catalog, tables)
		if err != nil {
			return err
		}
		if start := m.visible.Load(); t.canMoveTo(start) {
			defer m.unlockGroups(held)
			run.Version = start.Root.Version
			outcome, err := m.catchUp(run, *start, tables)
			t.version = m.publish(start, outcome)
			return err
		}
		m.unlockGroups(held)
	}
	run.Private = true
	t.version, err = m.catchUp(run, t.version, tables)
	return err
}

// isVisible reports whether the transaction sees what a new one would.
func (t *Tx) isVisible() bool { return t.Root.Version == t.manager.visible.Load().Root.Version }

func (t *Tx) canMoveTo(v *version) bool {
	return v.Catalog == t.Catalog && (!t.pinned || v.Root.Version == t.Root.Version)
}

// Lagging returns the snapshot in which to read tables that may lag. Within a
// transaction they stay as they were at its start, although catching up those
// that read them moves them on.
func (t *Tx) Lagging() catalog.Snapshot {
	if t.first.Root != nil && !t.structural {
		return t.first
	}
	return t.Snapshot
}
