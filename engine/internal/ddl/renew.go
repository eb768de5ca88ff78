package ddl

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
)

// Renew gives today's meaning to the dynamic tables that have another, or may have, and can be rebuilt without
// loss. A paused one is left for the REFRESH that would change its rows. A table that cannot be renewed
// is no error, since it stays consistent under its own meaning.
func (e *Editor) Renew() {
	e.provided = e.Catalog
	// Readers go first, while what they read still has the keys that its plan promises.
	for _, listed := range slices.Backward(e.Catalog.DynamicTables()) {
		if entry := e.Catalog.Entry(listed.ID); !entry.Dynamic.Options.Paused {
			e.renewIfLossless(entry)
		}
	}
}

// renewIfLossless returns the entry as it is afterwards. An outdated one keeps its rows until its next refresh.
func (e *Editor) renewIfLossless(entry *catalog.Entry) *catalog.Entry {
	if !entry.Dynamic.WantsRenewal() || e.IsPrimaryData(entry) {
		return entry
	}
	trial := *e
	var err error
	if len(entry.Dynamic.Outdated()) != 0 {
		err = trial.replan(entry, installing{sameQuery: true, deferred: true})
	} else {
		err = trial.rebuildUnderKnownZones(entry)
	}
	if err != nil {
		e.Logger.Warn("a dynamic table keeps its earlier meaning", "table", entry.DisplayName(), "error", err)
		return entry
	}
	*e = trial
	return e.Catalog.Entry(entry.ID)
}

// rebuildUnderKnownZones keeps the plan, and with it the history, since the rules have most likely not changed.
func (e *Editor) rebuildUnderKnownZones(entry *catalog.Entry) error {
	known := entry.Clone()
	known.Dynamic = new(*entry.Dynamic)
	known.Dynamic.AssumesZones = false
	if err := e.update(known); err != nil {
		return err
	}
	rebuild := &Refresh{Run: e.newRun(refresh.ReasonDefined), Entry: known, Rebuild: true, editor: e}
	err := rebuild.Execute()
	e.Snapshot = rebuild.Snapshot
	return err
}
