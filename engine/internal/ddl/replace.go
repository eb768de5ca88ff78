package ddl

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

// A dynamic table that others refer to keeps its stored rows through a new definition.
// A column with the same name and type keeps its slot, a new one takes the next slot,
// and one that is gone stays behind as NULLs. So no plan that reads the table changes.

// keepsRows reports whether someone is to be given the difference from a table's old
// rows, or to read them until the next REFRESH.
func (e *Editor) keepsRows(old, entry *catalog.Entry) bool {
	object := e.Root.Object(old.ID)
	hasRows := object.Derived != nil || object.Table != nil && object.Table.Rows() > 0
	return e.Catalog.IsStored(old.ID) || entry.Dynamic.Options.Paused && hasRows
}

// keepSlots gives the columns of a new definition their slots, and returns the type of every slot.
func (e *Editor) keepSlots(node sqlparse.Node, old, entry *catalog.Entry) ([]vector.Type, error) {
	dependants := e.Catalog.Dependants(old.ID)
	if len(dependants) == 0 && !e.keepsRows(old, entry) {
		return entry.Types(), nil
	}
	types := old.Dynamic.Plan.Types()
	for i, column := range entry.Columns {
		if at := old.Position(column.Name); at >= 0 && old.Columns[at].Type == column.Type {
			entry.Columns[i].Slot = old.Columns[at].Slot
		} else {
			entry.Columns[i].Slot, types = len(types), append(types, column.Type)
		}
	}
	if len(types) > mostColumns {
		return nil, errorAt(node, sqlerr.TooManyColumns, "tables can have at most %d columns, those of earlier definitions included", mostColumns)
	}
	for _, column := range old.Columns {
		if entry.PositionOfSlot(column.Slot) >= 0 {
			continue
		}
		action := "drop column " + sqlparse.QuoteIdent(column.Name) + " of " + entry.String()
		if entry.Position(column.Name) >= 0 {
			action = "change the type of column " + sqlparse.QuoteIdent(column.Name) + " of " + entry.String()
		}
		users := slices.DeleteFunc(slices.Clone(dependants), func(d *catalog.Entry) bool { return !d.Uses(old.ID, column.Slot) })
		if len(users) != 0 {
			return nil, errDependants(node, action, users)
		}
		if at := slices.IndexFunc(old.Indexes, func(index catalog.Index) bool { return index.Reads(column.Slot) }); at >= 0 {
			return nil, errorAt(node, sqlerr.DependentObjectsExist, "cannot %s because the index %s uses it", action, old.Qualify(old.Indexes[at].Name))
		}
	}
	return types, nil
}

// inSlots returns a plan whose outputs are slots of the given types, from one whose outputs are the columns.
func inSlots(root *plan.Node, columns []catalog.Column, types []vector.Type) *plan.Node {
	slots := make([]int, len(columns))
	for i, column := range columns {
		slots[i] = column.Slot
	}
	if len(slots) == len(types) && slices.IsSorted(slots) {
		return root
	}
	placed := &plan.Node{Inputs: []*plan.Node{root}, Rows: root.Rows, AppendOnly: root.AppendOnly, Project: &plan.Project{}}
	for slot, slotType := range types {
		column, value := plan.Column{Name: "(dropped)", Type: slotType}, expr.Null(slotType)
		if at := slices.Index(slots, slot); at >= 0 {
			column, value = root.Columns[at], expr.Column(at, slotType)
		}
		placed.Columns, placed.Project.Exprs = append(placed.Columns, column), append(placed.Project.Exprs, value)
	}
	for _, key := range root.Unique {
		placed.Unique = append(placed.Unique, vector.Pick(slots, key))
	}
	return placed
}

// carriedOver returns the storage that a new definition starts from: the old rows, and no state.
func (e *Editor) carriedOver(old, entry *catalog.Entry) (state.Object, error) {
	kept, err := e.materialized(old)
	if err != nil {
		return state.Object{}, err
	}
	table := kept.Table
	for _, added := range entry.Dynamic.Plan.Types()[len(table.Types()):] {
		table = table.AddColumn(vector.NewNulls(added, 1))
	}
	if table, err = table.Relocated(e.Context, entry.Dynamic.Plan.ShortestKey(), table != kept.Table); err == nil {
		indexes, _ := e.provided.Needs(entry.ID)
		table, err = table.WithIndexes(e.Context, indexes)
	}
	return state.Object{Table: table, Progress: kept.Progress}, err
}

// noteReplaced tells the readers of a table that its rows may have been rewritten for
// columns that they do not read, so that they look for the real difference.
func (e *Editor) noteReplaced(id uint64, before *state.Table) {
	object := *e.Root.Object(id)
	if before != nil && object.Table != nil && !object.Table.SameRows(before) {
		object.Table = object.Table.Updated(before, nil, false)
		e.Root = e.Root.With(id, &object)
	}
}
