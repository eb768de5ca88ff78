package txn

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/changes"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state"
)

// Feed returns the rows and history of a table or dynamic table as they are now, after catching it up
// if its freshness is 0. All that it holds survives a crash. It can be read until the transaction ends.
func (t *Tx) Feed(ctx context.Context, id uint64) (_ *changes.Feed, err error) {
	defer failure.Recover(&err)
	m := t.manager
	if m.IsClosed() {
		return nil, failure.ErrClosed
	}
	if err := m.catchUpIfAlwaysFresh(ctx, id); err != nil {
		return nil, err
	}
	snapshot := t.takeVisible().Snapshot
	entry := snapshot.Catalog.Entry(id)
	if entry == nil {
		return nil, sqlerr.New(sqlerr.UndefinedTable, "the table has been dropped, or its creation has not been committed")
	}
	if err := catalog.RequireHistory(entry); err != nil {
		return nil, err
	}
	feed := changes.NewFeed(m.Runtime, snapshot, entry)
	if entry.Dynamic != nil && !m.Transient {
		err = m.secure(id, feed.Version)
	}
	return feed, err
}

func (m *Manager) catchUpIfAlwaysFresh(ctx context.Context, id uint64) error {
	tx := m.Begin()
	defer tx.Rollback()
	entry := tx.Catalog.Entry(id)
	if entry == nil || entry.Dynamic == nil || !entry.Dynamic.IsAlwaysFresh() {
		return nil
	}
	return tx.CatchUp(ctx, []*catalog.Entry{entry})
}

// secure makes a dynamic table's published steps durable up to a version.
// Refreshes are not logged, so that takes a checkpoint, which many steps share.
func (m *Manager) secure(id, version uint64) error {
	m.checkpointing.Lock()
	defer m.checkpointing.Unlock()
	if m.secured[id] >= version {
		return nil
	}
	return m.storePublished()
}

// secureAll makes every published refresh durable.
func (m *Manager) secureAll() error {
	m.checkpointing.Lock()
	defer m.checkpointing.Unlock()
	return m.storePublished()
}

func (m *Manager) storePublished() error {
	// A commit that began before the steps were published may be storing a checkpoint without them.
	m.committing.Lock()
	m.mutex.Lock()
	settle := m.settle
	m.mutex.Unlock()
	m.committing.Unlock()
	if err := settle(); err != nil {
		return err
	}
	snapshot, release := m.Hold()
	defer release()
	if err := m.checkpoint(m.Store.Checkpoint, snapshot.Root); err != nil {
		return err
	}
	m.secured = latestSteps(snapshot)
	return nil
}

func latestSteps(s catalog.Snapshot) map[uint64]uint64 {
	latest := map[uint64]uint64{}
	for _, entry := range s.Catalog.DynamicTables() {
		latest[entry.ID] = s.Root.Object(entry.ID).History.Latest()
	}
	return latest
}

// recordEpoch returns the root of next with each history continued from previous.
// The dynamic tables of next come from those of origin, which previous may have moved on from.
func recordEpoch(origin *state.Root, previous, next catalog.Snapshot, now int64) *state.Root {
	root := next.Root
	for id := range next.Root.Differences(previous.Root) {
		entry := next.Catalog.Entry(id)
		if entry == nil || entry.Kind == catalog.View {
			continue
		}
		before, after := previous.Root.Object(id), *root.Object(id)
		var history state.History
		if before != nil {
			history = before.History
		}
		switch history = history.Retaining(entry.Changes.ForState()); {
		case before == nil:
			history = history.With(root.Version, nil, &after, false, now)
		case after.History.IsAbandoned(),
			!previous.Catalog.Entry(entry.ID).SameShape(entry) || before.Table != nil && after.Table != nil && len(before.Table.Types()) != len(after.Table.Types()):
			history = history.Restarted(max(root.Version, history.Latest()+1))
		case entry.Dynamic == nil:
			if history = history.With(root.Version, before, &after, true, now); after.Table.Forgotten() != before.Table.Forgotten() {
				history = history.Logged(now)
			}
		case before.Derived == nil || before.Derived != after.Derived:
			history = history.With(root.Version, before, &after, descends(origin.Object(entry.ID), before, &after), now)
		}
		after.History = history.RetoldBy(after.History)
		root = root.With(entry.ID, &after)
	}
	return root
}

// historyThrough returns the history of a dynamic table with one more refresh.
func historyThrough(before, after *state.Object, version uint64, now int64) state.History {
	descends := before.Table == nil || after.Table != nil && after.Table.IsVersionOf(before.Table)
	return before.History.With(version, before, after, descends, now)
}

// descends reports whether after, which came from origin, also came from published.
func descends(origin, published, after *state.Object) bool {
	if origin == nil || origin.Table != published.Table || origin.Derived != published.Derived {
		return false
	}
	if origin.Table != nil {
		return after.Table != nil && after.Table.IsVersionOf(origin.Table)
	}
	return after.Table == nil && origin.Contents().Fingerprint == after.Contents().Fingerprint
}
