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
	m, origin := t.manager, t.base.Root
	next = t.version
	next.Root, origin = withUntouchedOf(previous.Root, origin, t.Snapshot)
	// Readers must not see a lagging table go back to where it was when this transaction began.
	var overtaken []*catalog.Entry
	for _, entry := range t.Catalog.DynamicTables() {
		published := previous.Root.Object(entry.ID)
		if published != nil && entry.Dynamic.Options.Freshness != 0 &&
			refresh.ProgressOf(published).Version > refresh.ProgressOf(next.Root.Object(entry.ID)).Version {
			overtaken = append(overtaken, entry)
		}
	}
	run := &refresh.Run{Context: ctx, Version: t.NextVersion(), Time: m.Now(), Reason: refresh.ReasonFreshness}
	next, _ = m.catchUp(run, next, overtaken) // a failed refresh is recorded and blocks no write
	next.epoch, next.generation, next.Root = previous.epoch+1, 1, catalog.CopyRoot(next.Root)
	next.Root.Version++
	next.Root = recordEpoch(origin, previous.Snapshot, next.Snapshot, run.Time)
	return next, func() error { return nil }, m.Store.Checkpoint(next.Root)
}

// withUntouchedOf takes from latest, into both an edited snapshot and its origin, each
// dynamic table that the edit has left alone together with all those that it reads.
func withUntouchedOf(latest, origin *state.Root, edited catalog.Snapshot) (root, movedOrigin *state.Root) {
	known := map[uint64]bool{}
	var isTouched func(id uint64) bool
	isTouched = func(id uint64) bool {
		touched, ok := known[id]
		if dynamic := edited.Catalog.Entry(id).Dynamic; !ok && dynamic != nil {
			touched = edited.Root.Object(id) != origin.Object(id) || slices.ContainsFunc(dynamic.Inputs, isTouched)
			known[id] = touched
		}
		return touched
	}
	root, movedOrigin = edited.Root, origin
	for _, entry := range edited.Catalog.DynamicTables() {
		if object := latest.Object(entry.ID); !isTouched(entry.ID) && object != origin.Object(entry.ID) {
			root, movedOrigin = root.With(entry.ID, object), movedOrigin.With(entry.ID, object)
		}
	}
	return root, movedOrigin
}
