package txn

import (
	"context"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state"
)

// A REFRESH that has returned survives a crash, and for a paused table nothing else would bring it back.
// Writing its outcome takes longer than computing it, so where the outcome follows from base tables alone,
// the commit only names the table, and Open refreshes it again from the inputs as of that commit.

// Refreshed is Restructure for a snapshot in which dynamic tables have only been brought up to date.
func (t *Tx) Refreshed(snapshot catalog.Snapshot) {
	redefined := t.redefined
	t.Restructure(snapshot)
	t.redefined = redefined
}

// redoable lists the dynamic tables that differ from an earlier version's, if recovery could make them all again.
func (t *Tx) redoable(earlier catalog.Snapshot) (ids []uint64, ok bool) {
	if t.redefined || t.Catalog != earlier.Catalog || len(t.Catalog.DimensionJoins()) > 0 {
		return nil, false
	}
	for id := range t.Root.Differences(earlier.Root) {
		if entry := t.Catalog.Entry(id); entry.Dynamic != nil {
			if !t.canRedo(entry, earlier.Root.Object(id)) {
				return nil, false
			}
			ids = append(ids, id)
		}
	}
	return ids, true
}

func (t *Tx) canRedo(entry *catalog.Entry, earlier *state.Object) bool {
	d := entry.Dynamic
	isDynamic := func(id uint64) bool { return t.Catalog.Entry(id).Dynamic != nil }
	// Recovery makes one step of many refreshes, and a history that is retained has one for each.
	return d.FollowsFromInputs() && entry.Changes.Time == 0 && !slices.ContainsFunc(d.Inputs, isDynamic) &&
		t.Forgetful(entry) == nil && d.CanApplyTo(earlier.Derived) && !refresh.MissesRows(t.Snapshot, entry) &&
		t.Root.Object(entry.ID).IsQuickToRedo(earlier)
}

// RedoRefreshes makes again the refreshes that were committed after the checkpoint. It must be called before the manager is shared.
func (m *Manager) RedoRefreshes(ctx context.Context) error {
	for _, logged := range m.Store.TakeLoggedRefreshes() {
		entry, before := m.head.Catalog.Entry(logged.ID), m.head.Root.Object(logged.ID)
		run := &refresh.Run{
			Runtime: m.Runtime, Context: ctx, Version: logged.Root.Version, Time: m.Now(), Reason: refresh.ReasonManual,
			Snapshot: catalog.Snapshot{Root: logged.Root.With(logged.ID, before), Catalog: m.head.Catalog},
			Settings: m.Defaults, Overrides: map[string]string{"statement_timeout": "0"},
		}
		err := run.Refresh(entry, false)
		if sqlerr.CodeOf(err) == sqlerr.DataCorrupted {
			continue // Damage must not keep the other tables from opening. The refresh has recorded and logged it.
		} else if err != nil {
			return sqlerr.Prefix(err, "cannot repeat a REFRESH from before the crash")
		}
		after := run.Root.Object(logged.ID)
		after.Progress, after.History = logged.Progress, historyThrough(before, after, logged.Root.Version, 0)
		m.head.Root = m.head.Root.With(logged.ID, after)
	}
	m.visible.Store(new(m.head))
	return nil
}
