package txn

import (
	"context"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/state"
)

// storeWhole commits a new epoch, after the commit before it has settled.
func (t *Tx) storeWhole(ctx context.Context, previous version, settle func() error) (next version, wait func() error, err error) {
	defer failure.Recover(&err)
	if err := settle(); err != nil {
		return next, nil, err
	}
	m := t.manager
	t.reconcile(ctx, previous.Root, t.NextVersion())
	refreshed, isRedoable := t.redoable(previous.Snapshot)
	next = t.version
	next.epoch, next.generation, next.Root = previous.epoch+1, 1, new(*next.Root)
	next.Root.Version++
	next.Root = releaseForgotten(next.Catalog, recordEpoch(t.base.Root, previous.Snapshot, next.Snapshot, m.Now()))
	if isRedoable {
		err = m.logRefreshes(previous.Root, next.Root, refreshed)
	} else {
		err = m.Store.Checkpoint(next.Root)
	}
	if err != nil {
		return next, nil, err
	}
	if err := m.sequences.save(m.Store, next.Catalog); err != nil {
		return next, nil, err
	}
	m.noteTouched(next, previous.Root, t.touched())
	m.Prune(next.Catalog)
	return next, func() error { return nil }, nil
}

// logRefreshes waits for the sync, since an epoch that has begun cannot be taken back.
func (m *Manager) logRefreshes(previous, next *state.Root, refreshed []uint64) error {
	wait, err := m.Store.Commit(previous, next, refreshed...)
	if err != nil {
		return err
	}
	return wait()
}

// touched lists the dynamic tables that differ from the transaction's base, or read one that does.
func (t *Tx) touched() map[uint64]bool {
	touched := map[uint64]bool{}
	var touch func(id uint64)
	touch = func(id uint64) {
		if entry := t.Catalog.Entry(id); entry == nil || entry.Dynamic == nil || touched[id] {
			return
		}
		if touched[id] = true; t.Catalog.IsStored(id) {
			for _, reader := range t.Catalog.DynamicTables() {
				if slices.Contains(reader.Dynamic.Inputs, id) {
					touch(reader.ID)
				}
			}
		}
	}
	for id := range t.Root.Differences(t.base.Root) {
		touch(id)
	}
	return touched
}

// reconcile takes in the refreshes that have been published since the transaction's base.
// An untouched table becomes the latest one. A touched one that readers have seen further
// on is caught up, to the given version, so that they do not see it go back.
func (t *Tx) reconcile(ctx context.Context, latest *state.Root, to uint64) {
	touched := t.touched()
	var overtaken []*catalog.Entry
	for id := range latest.Differences(t.base.Root) {
		switch entry, published := t.Catalog.Entry(id), latest.Object(id); {
		case published == nil || entry == nil || entry.Dynamic == nil:
		case !touched[entry.ID]:
			t.Root, t.base.Root = t.Root.With(entry.ID, published), t.base.Root.With(entry.ID, published)
		case refresh.ProgressOf(published).Version > refresh.ProgressOf(t.Root.Object(entry.ID)).Version:
			overtaken = append(overtaken, entry)
		}
	}
	run := &refresh.Run{Context: ctx, Version: to, Time: t.manager.Now(), Reason: refresh.ReasonDefined}
	t.version, _ = t.manager.catchUp(run, t.version, overtaken) // a failed refresh is recorded and blocks no write
}

// noteTouched keeps the catch-ups that are under way from publishing the tables that an epoch has touched.
func (m *Manager) noteTouched(next version, previous *state.Root, touched map[uint64]bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.locksMutex.Lock()
	defer m.locksMutex.Unlock()
	for id := range next.Root.Differences(previous) {
		if next.Root.Object(id) == nil {
			delete(m.touchedIn, id)
			delete(m.refreshing, id)
		}
	}
	for id := range touched {
		m.touchedIn[id] = next.epoch
	}
	m.hasUnsavedMatches = false
}

// mustKeepMatches reports whether a commit of rows has to store the dynamic tables too. What a
// dimension join matched cannot be worked out again once the dimension has changed. The
// caller holds the manager's mutex.
func (t *Tx) mustKeepMatches() (must bool) {
	m := t.manager
	differs := func(id uint64) bool { return t.Root.Object(id) != t.base.Root.Object(id) }
	for _, entry := range t.Catalog.DimensionJoins() {
		if slices.ContainsFunc(t.Catalog.TablesBehind(entry.Dynamic.Dimensions), differs) {
			m.dimensionWrittenIn, must = t.NextVersion(), must || m.hasUnsavedMatches
		}
		must = must || differs(entry.ID)
	}
	return must
}
