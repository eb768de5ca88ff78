package ddl

import (
	"maps"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
)

// Renew gives today's meaning to checks, and to the dynamic tables that have another, or may have, and can be rebuilt
// without loss. A paused one is left for the REFRESH that would change its rows. A table that cannot be renewed
// is no error, since it stays consistent under its own meaning.
func (e *Editor) Renew() {
	e.provided = e.Catalog
	for _, entry := range e.Catalog.Entries() {
		e.renewChecks(entry.ID)
	}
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
	err := catalog.RefusedPattern(entry.Dynamic.Plan)
	switch {
	case err != nil:
	case len(entry.Dynamic.Outdated()) != 0:
		// Only building it shows whether today's functions take its rows.
		err = trial.replan(entry, installing{sameQuery: true, deferred: !entry.Dynamic.MayRefuseRows()})
	default:
		err = trial.rebuildUnderKnownZones(entry)
	}
	if err != nil {
		e.Logger.Warn("a dynamic table keeps its earlier meaning", "table", entry.DisplayName(), "error", err)
		return entry
	}
	*e = trial
	return e.Catalog.Entry(entry.ID)
}

// rebuildUnderKnownZones keeps the plan, and with it the history, unless planning has used other rules on its constants.
func (e *Editor) rebuildUnderKnownZones(entry *catalog.Entry) error {
	fresh, err := e.plannedAgain(entry, false)
	if err != nil {
		return err
	}
	stored, isBooked := entry.Dynamic.Plan, func(name string) bool {
		return slices.Contains(entry.Dynamic.NamedZones, name) || name == entry.Dynamic.Zone && catalog.DependsOnZone(entry.Dynamic.Plan)
	}
	if !maps.Equal(constantsOf(stored), constantsOf(inSlots(fresh.Dynamic.Plan, fresh.Columns, stored.Types()))) ||
		len(slices.DeleteFunc(fresh.Dynamic.NamedZones, isBooked)) > 0 {
		return e.replan(entry, installing{sameQuery: true})
	}
	known := entry.Clone()
	known.Dynamic = new(*entry.Dynamic)
	known.Dynamic.AssumesZones = false
	if err := e.update(known); err != nil || !entry.Dynamic.UsesZones(e.Root.Object(entry.ID).Derived) {
		return err
	}
	rebuild := &Refresh{Run: e.newRun(refresh.ReasonDefined), Entry: known, Rebuild: true, editor: e}
	err = rebuild.Execute()
	e.Snapshot = rebuild.Snapshot
	return err
}

func constantsOf(root *plan.Node) map[string]bool {
	texts := map[string]bool{}
	root.Walk(func(n *plan.Node) {
		for _, e := range n.Expressions() {
			expr.Walk(e, func(part *expr.Expr) bool {
				if part.Op == expr.OpConst {
					texts[expr.Format(part, nil)] = true
				}
				return true
			})
		}
	})
	return texts
}
