package ddl

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/resolve"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// replan plans a dynamic table's stored query again and rebuilds it. State that is the only copy
// is kept if the plan comes out the same, and otherwise given up only if nothing is lost by that.
func (e *Editor) replan(entry *catalog.Entry, how installing) error {
	changed, err := e.plannedAgain(entry, false)
	if err != nil {
		return err
	}
	if !slices.Equal(changed.Dynamic.Plan.Types(), entry.Types()) {
		return sqlerr.New(sqlerr.DependentObjectsExist, "the change would alter the columns of %s", entry)
	}
	if e.IsPrimaryData(entry) && !how.rematches {
		same, err := e.comesOutTheSame(entry, changed)
		if err != nil {
			return err
		}
		if same && !entry.Dynamic.Follows(how.shrunk) {
			changed.Dynamic = entry.Dynamic
			return e.update(changed)
		}
		if err := e.refuseRematching(entry); err != nil {
			return err
		}
	}
	return e.install(changed, entry.Dynamic.Plan.Types(), how)
}

// plannedAgain returns a copy of an entry with the plan that its query would get now.
func (e *Editor) plannedAgain(entry *catalog.Entry, keepsTotals bool) (*catalog.Entry, error) {
	// Without the application's functions, a built-in of the same name would take their place.
	if _, err := entry.Dynamic.Program(); err != nil {
		return nil, err
	}
	query, err := resolve.ParseQuery(entry.Query)
	if err != nil {
		return nil, err
	}
	changed := entry.Clone()
	if _, err := e.plan(changed, *entry.Dynamic, query, resolve.Of(e.Snapshot, entry), keepsTotals); err != nil {
		return nil, err
	}
	changed.Dynamic.Plan = withArraysAsStored(changed.Dynamic.Plan, entry.Types())
	return changed, nil
}

// withArraysAsStored drops the modifiers that the type of a stored array column lacks, as those of format 1 all do.
func withArraysAsStored(root *plan.Node, stored []vector.Type) *plan.Node {
	relabeled := &plan.Node{
		Inputs: []*plan.Node{root}, Columns: slices.Clone(root.Columns), Rows: root.Rows, AppendOnly: root.AppendOnly,
		Unique: root.Unique, Project: &plan.Project{},
	}
	for i, t := range root.Types() {
		value := expr.Column(i, t)
		if t.Kind == vector.Array && t.Precision != 0 && i < len(stored) && stored[i] == t.Unconstrained() {
			value = &expr.Expr{Op: expr.OpCast, Type: stored[i], Args: []*expr.Expr{value}}
		}
		relabeled.Columns[i].Type, relabeled.Project.Exprs = value.Type, append(relabeled.Project.Exprs, value)
	}
	if slices.Equal(relabeled.Types(), root.Types()) {
		return root
	}
	return relabeled
}

// comesOutTheSame reports whether an entry's plan is that of its copy, but for what keep_totals did to it.
func (e *Editor) comesOutTheSame(entry, changed *catalog.Entry) (same bool, err error) {
	stored := entry.Dynamic.Plan
	if !entry.Dynamic.KeepsTotals() {
		return catalog.IsSamePlan(stored, inSlots(changed.Dynamic.Plan, changed.Columns, stored.Types()))
	}
	if changed, err = e.plannedAgain(entry, true); err != nil {
		return false, err
	}
	changed.Dynamic.Plan = inSlots(changed.Dynamic.Plan, changed.Columns, stored.Types())
	if _, unpaired := e.pairTotals(entry, changed); unpaired == nil {
		return catalog.IsSamePlan(stored, changed.Dynamic.Plan)
	}
	return false, nil
}

// refuseRematching refuses to rebuild a dimension join that has matches which it would not make again.
func (e *Editor) refuseRematching(entry *catalog.Entry) error {
	if e.HasCountedForgotten(entry) {
		return nil // install refuses it
	}
	drift, err := e.Drift(e.Context, e.Snapshot, e.Settings, entry)
	if err != nil || !drift.Exists() {
		return err
	}
	return sqlerr.WithHint(sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
		"the change would rebuild %s, whose dimension join has matches that today's dimension does not give", entry),
		"to match every row again, run REFRESH OVERWRITE TABLE %s first", entry.SQLName())
}

func (e *Editor) replanReaders(id uint64, how installing) error {
	for _, reader := range e.Catalog.Readers(id) {
		if err := e.replan(e.Catalog.Entry(reader.ID), how); err != nil {
			return err
		}
	}
	return nil
}

// keepPromises replans the readers of a relation if it has lost a key or a NOT
// NULL since it was old, because their plans may rely on that.
func (e *Editor) keepPromises(old *catalog.Entry, how installing) error {
	current := e.Catalog.Entry(old.ID)
	lostKey := slices.ContainsFunc(old.Keys(), func(key catalog.Index) bool {
		return !slices.ContainsFunc(current.Keys(), func(kept catalog.Index) bool { return slices.Equal(kept.Slots, key.Slots) })
	})
	lostNotNull := slices.ContainsFunc(old.Columns, func(column catalog.Column) bool {
		at := current.PositionOfSlot(column.Slot)
		return column.NotNull && at >= 0 && !current.Columns[at].NotNull
	})
	lostUnique := old.Dynamic != nil && slices.ContainsFunc(old.Dynamic.Plan.Unique, func(key []int) bool {
		return !slices.ContainsFunc(current.Dynamic.Plan.Unique, func(kept []int) bool {
			return !slices.ContainsFunc(kept, func(slot int) bool { return !slices.Contains(key, slot) })
		})
	})
	if !lostKey && !lostNotNull && !lostUnique {
		return nil
	}
	how.sameQuery = true
	return e.replanReaders(old.ID, how)
}
