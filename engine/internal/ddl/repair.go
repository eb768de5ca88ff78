package ddl

import (
	"maps"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state"
)

// Part is a part of what is stored for an entry, as messages spell it.
type Part string

// The parts that can be damaged.
const (
	Rows     Part = "rows"
	Indexes  Part = "indexes"
	Borrowed Part = "inputs' indexes"
	State    Part = "state"
	History  Part = "change history"
)

// Damage is a part that cannot be read or is wrong.
type Damage struct {
	Entry *catalog.Entry
	Part  Part
}

// Repair rebuilds the damaged parts without reading them.
func (e *Editor) Repair(damage []Damage) error {
	e.provided = e.Catalog
	lost, reindexed := map[uint64]bool{}, map[*state.Table]*state.Table{}
	reindex := func(table *state.Table) (_ *state.Table, err error) {
		if reindexed[table] == nil {
			reindexed[table], err = table.Reindex(e.Context)
		}
		return reindexed[table], err
	}
	for _, d := range damage {
		entry := e.Catalog.Entry(d.Entry.ID)
		if entry == nil {
			continue
		}
		object := *e.Root.Object(entry.ID)
		var err error
		switch {
		case d.Part == History:
			object.History = state.AbandonedHistory
		case d.Part == Indexes && object.Table != nil:
			object.Table, err = reindex(object.Table)
		case d.Part == Borrowed && object.Derived != nil:
			object.Derived, err = withInputs(*object.Derived, reindex)
		case entry.Dynamic != nil:
			e.markLost(entry, lost)
		default:
			err = sqlerr.WithHint(sqlerr.New(sqlerr.DataCorrupted, "cannot repair %s: its rows are damaged", entry), "restore a backup, or drop the table")
		}
		if err != nil {
			return err
		}
		e.Root = e.Root.With(entry.ID, &object)
	}
	for _, entry := range e.Catalog.DynamicTables() {
		if err := e.rebuildLost(entry, lost); err != nil {
			return err
		}
	}
	return nil
}

func withInputs(derived state.Derived, change func(*state.Table) (*state.Table, error)) (_ *state.Derived, err error) {
	derived.Inputs = maps.Clone(derived.Inputs)
	for id, table := range derived.Inputs {
		if derived.Inputs[id], err = change(table); err != nil {
			return nil, err
		}
	}
	return &derived, nil
}

// markLost also marks the table's readers, since they cannot be given a difference.
func (e *Editor) markLost(entry *catalog.Entry, lost map[uint64]bool) {
	if !lost[entry.ID] {
		lost[entry.ID] = true
		for _, reader := range e.Catalog.DynamicTables() {
			if slices.Contains(reader.Dynamic.Inputs, entry.ID) {
				e.markLost(reader, lost)
			}
		}
	}
}

// rebuildLost rebuilds a table if it is lost, after the lost ones that it reads.
func (e *Editor) rebuildLost(entry *catalog.Entry, lost map[uint64]bool) error {
	if !lost[entry.ID] {
		return nil
	}
	if e.HasCountedForgotten(entry) {
		return sqlerr.WithHint(sqlerr.New(sqlerr.DataCorrupted, "cannot repair %s: it has counted rows that %s has forgotten", entry, e.Forgetful(entry)),
			"restore a backup, or drop it and create it again from the rows that are left")
	}
	delete(lost, entry.ID)
	for _, input := range entry.Dynamic.Inputs {
		if err := e.rebuildLost(e.Catalog.Entry(input), lost); err != nil {
			return err
		}
	}
	object := state.Object{History: state.AbandonedHistory}
	if !entry.Dynamic.Incremental {
		object.Table = e.Store.NewTable(entry.Dynamic.Plan.Types())
	}
	if err := e.put(entry, object); err != nil {
		return err
	}
	if indexes, isStored := e.Catalog.Needs(entry.ID); isStored {
		if err := e.provide(entry, indexes); err != nil {
			return err
		}
	}
	run := e.newRun(refresh.ReasonManual)
	err := run.Refresh(entry, true)
	e.Snapshot = run.Snapshot
	return err
}
