package ddl

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/plan"
)

// planForFirstBuild plans a paused table again if it has never been built and today's
// statistics give other joins. Such a table is often created before its inputs are loaded.
func (e *Editor) planForFirstBuild(entry *catalog.Entry) (*catalog.Entry, error) {
	dynamic := entry.Dynamic
	if !dynamic.Options.Paused || !dynamic.Incremental || e.Root.Object(entry.ID).Derived != nil || len(e.Catalog.Readers(entry.ID)) != 0 {
		return entry, nil
	}
	trial, err := e.plannedAgain(entry, false)
	isBetter := err == nil && !slices.Equal(joinOrder(trial.Dynamic.Plan), joinOrder(dynamic.Plan))
	if !isBetter {
		return entry, nil
	}
	e.provided = e.Catalog
	err = e.replan(entry, installing{})
	return e.Catalog.Entry(entry.ID), err
}

// joinOrder lists a plan's tables and, as 0, its joins and aggregates, parents first.
func joinOrder(root *plan.Node) (order []uint64) {
	root.Walk(func(n *plan.Node) {
		if n.Scan != nil {
			order = append(order, n.Scan.Table)
		} else if n.Join != nil || n.Aggregate != nil {
			order = append(order, 0)
		}
	})
	return order
}
