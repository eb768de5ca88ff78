package ddl

import (
	"slices"
	"strconv"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// addForeignKey lets a MySQL dump load, which turns their checks off first.
func (e *Editor) addForeignKey(entry *catalog.Entry, constraint sqlparse.Constraint) error {
	if !e.Settings.SkipForeignKeys {
		return sqlerr.At(sqlerr.Unsupported("FOREIGN KEY"), constraint.Pos())
	}
	positions, err := entry.Positions(constraint.Columns)
	if err != nil {
		return err
	}
	parent := constraint.Parent
	key := catalog.ForeignKey{
		Name: constraint.Name, Slots: vector.Pick(entry.Slots(), positions),
		Schema: parent.Table.Schema, Table: parent.Table.Name, Columns: sqlparse.Names(parent.Columns), Actions: parent.Actions,
	}
	for n := 1; key.Name == "" || hasConstraint(entry, key.Name); n++ {
		key.Name = entry.Name + "_ibfk_" + strconv.Itoa(n)
	}
	entry.ForeignKeys = append(entry.ForeignKeys, key)
	return nil
}

// refuseEmptying refuses to drop or truncate a table that one which stays refers to.
func (e *Editor) refuseEmptying(action string, parent *catalog.Entry, going ...*catalog.Entry) error {
	for _, key := range e.Catalog.Referrers(parent) {
		if !e.Settings.SkipForeignKeys && key.Child.ID != parent.ID && !slices.Contains(going, key.Child) {
			return key.Refusal(action + " of " + parent.String())
		}
	}
	return nil
}

// keepForeignKeys refuses an action that would take away a name or a column by which a foreign key goes.
func (e *Editor) keepForeignKeys(entry *catalog.Entry, action sqlparse.AlterAction) error {
	refuse := func(key catalog.Referrer) error {
		return sqlerr.WithHint(key.Refusal("ALTER TABLE ... "+string(action.Kind)), "drop that constraint first")
	}
	moves := action.Kind == sqlparse.RenameTo || action.Kind == sqlparse.SetSchema
	losesColumn := action.Kind == sqlparse.RenameColumn || action.Kind == sqlparse.DropColumn
	for _, key := range e.Catalog.Referrers(entry) {
		if moves || losesColumn && slices.Contains(key.Columns, action.Name.Name) {
			return refuse(key)
		}
	}
	for _, key := range entry.ForeignKeys {
		drops := action.Kind == sqlparse.DropColumn && slices.Contains(entry.NamesOfSlots(key.Slots), action.Name.Name)
		if drops || action.Kind == sqlparse.SetSchema {
			return refuse(catalog.Referrer{ForeignKey: key, Child: entry})
		}
	}
	return nil
}
