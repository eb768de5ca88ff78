package ddl

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/write"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// alterTable applies an action to a copy of a base table's entry, and stores that.
func (e *Editor) alterTable(entry *catalog.Entry, action sqlparse.AlterAction) error {
	var err error
	old := e.Catalog.Entry(entry.ID)
	switch action.Kind {
	case sqlparse.AddColumn:
		return e.alterAddColumn(entry, action)
	case sqlparse.SetType:
		return e.alterType(entry, action)
	case sqlparse.Attach:
		return e.attach(entry, action.Partition)
	case sqlparse.Detach:
		return e.detach(entry, action.Partition.Table)
	case sqlparse.AddIdentity, sqlparse.DropIdentity, sqlparse.SetGenerated, sqlparse.SetSequence:
		return e.alterIdentity(entry, action)
	case sqlparse.RenameConstraint, sqlparse.AlterConstraint, sqlparse.Validate:
		err = e.alterConstraint(entry, action)
	case sqlparse.DropColumn:
		err = e.dropColumn(entry, action)
	case sqlparse.AddConstraint:
		err = e.addConstraint(entry, action.Constraints[0])
	case sqlparse.DropConstraint:
		err = dropConstraint(entry, action)
	case sqlparse.SetOptions, sqlparse.ResetOptions:
		change := e.setTableOption
		if action.Kind == sqlparse.ResetOptions {
			change = e.resetTableOption
		}
		for i := 0; i < len(action.Options) && err == nil; i++ {
			err = change(entry, action.Options[i])
		}
	default:
		err = e.alterColumn(entry, action)
	}
	if err == nil {
		err = e.update(entry)
	}
	// Dumped rows passed a check when they were written, but the clock or a corrected function may refuse them now.
	isTrusted := e.Settings.Restoring && action.Kind == sqlparse.AddConstraint &&
		(action.Constraints[0].Kind == sqlparse.Check || action.Constraints[0].Kind == sqlparse.ForeignKey)
	if err == nil && !isTrusted && (action.Kind == sqlparse.AddConstraint || action.Kind == sqlparse.SetNotNull || action.Kind == sqlparse.Validate) {
		err = e.validateNew(old, entry)
	}
	return err
}

func (e *Editor) alterColumn(entry *catalog.Entry, action sqlparse.AlterAction) error {
	position, err := entry.Locate(action.Name)
	if err != nil {
		return err
	}
	column := &entry.Columns[position]
	changesDefault := action.Kind == sqlparse.SetDefault || action.Kind == sqlparse.DropDefault
	switch {
	case column.Serial && changesDefault:
		if err := e.releaseSequence(entry, column); err != nil {
			return err
		}
	case column.Sequence != nil && action.Kind != sqlparse.SetNotNull:
		return errorAt(action.Name, sqlerr.SyntaxError, "column %q of relation %q is an identity column", column.Name, entry.Name)
	case column.Generated != nil && changesDefault:
		return errorAt(action.Name, sqlerr.SyntaxError, "column %q of relation %q is a generated column", column.Name, entry.Name)
	}
	switch action.Kind {
	case sqlparse.SetDefault:
		err = e.setDefault(entry, column, action.Default)
	case sqlparse.DropExpression:
		if column.Generated == nil && !action.IfExists {
			return errorAt(action.Name, sqlerr.ObjectNotInPrerequisiteState, "column %q is not a generated column", column.Name)
		}
		column.Generated = nil
	case sqlparse.DropDefault:
		column.Default, column.DefaultSource = nil, catalog.Source{}
	case sqlparse.SetNotNull:
		column.NotNull = true
	case sqlparse.DropNotNull:
		if slices.ContainsFunc(entry.Indexes, func(i catalog.Index) bool { return i.Primary && slices.Contains(i.Slots, column.Slot) }) {
			return errorAt(action.Name, sqlerr.InvalidTableDefinition, "column %q is in a primary key", column.Name)
		}
		column.NotNull = false
	default:
		return sqlerr.Unsupported("ALTER TABLE ... %s", action.Kind)
	}
	return err
}

func (e *Editor) alterAddColumn(entry *catalog.Entry, action sqlparse.AlterAction) error {
	old := e.Catalog.Entry(entry.ID)
	if action.IfNotExists && entry.Position(action.Column.Name) >= 0 {
		return nil
	}
	object := *e.Root.Object(entry.ID)
	if err := e.addColumn(entry, action.Column, len(object.Table.Types())); err != nil {
		return err
	}
	if err := e.bindGenerated(entry, *action.Column); err != nil {
		return err
	}
	for _, constraint := range action.Constraints {
		if err := e.addConstraint(entry, constraint); err != nil {
			return err
		}
	}
	column := entry.Columns[len(entry.Columns)-1]
	variesByRow := column.Sequence != nil || column.Fallback() != nil && expr.IsVolatile(column.Fallback())
	fill := vector.NewNulls(column.Type, 1)
	if column.Fallback() != nil && !variesByRow {
		var err error
		if fill, err = expr.Evaluate(column.Fallback(), e.Env); err != nil {
			return err
		}
	}
	object.Table = object.Table.AddColumn(fill.As(column.Type))
	if column.Generated != nil {
		var err error
		if object.Table, err = e.withColumn(object.Table, column.Slot, column.Generated.Expr, column.Type, write.FormulaEnv(e.Env)); err != nil {
			return err
		}
	} else if variesByRow {
		table, err := write.Open(e.Context, e.Env, entry, &object)
		if err != nil {
			return err
		}
		if object, err = table.FillLastColumn(); err != nil {
			return err
		}
	}
	if err := e.put(entry, object); err != nil {
		return err
	}
	if len(action.Constraints) == 0 && column.Domain == nil && (!column.NotNull || !fill.IsNull(0)) {
		return nil
	}
	return e.validateNew(old, entry)
}

func (e *Editor) dropColumn(entry *catalog.Entry, action sqlparse.AlterAction) error {
	position, err := entry.Locate(action.Name)
	if err != nil && action.IfExists {
		return nil
	} else if err != nil {
		return err
	}
	column := entry.Columns[position]
	if err := refusePartitionColumn(entry, column, "drop"); err != nil {
		return err
	}
	if err := e.dropGeneratedFrom(entry, column, action.Cascade); err != nil {
		return err
	}
	users := e.UsersOfColumn(entry, column.Slot)
	if len(users) != 0 && !action.Cascade {
		return errNeedsCascade(action.Name, "drop column "+sqlparse.QuoteIdent(column.Name)+" of "+entry.String(), users)
	}
	e.remove(users)
	removeColumn(entry, column)
	return nil
}

// UsersOfColumn lists the views and dynamic tables that name a column of a relation, or of one of its partitions.
func (e *Editor) UsersOfColumn(entry *catalog.Entry, slot int) (users []*catalog.Entry) {
	for _, relation := range append([]*catalog.Entry{entry}, e.Catalog.Partitions(entry)...) {
		users = append(users, slices.DeleteFunc(e.Catalog.Dependants(relation.ID), func(d *catalog.Entry) bool {
			return !d.Uses(relation.ID, slot)
		})...)
	}
	return users
}

// dropGeneratedFrom drops the generated columns that read one, if it may.
func (e *Editor) dropGeneratedFrom(entry *catalog.Entry, source catalog.Column, cascade bool) error {
	for _, column := range slices.Clone(entry.Columns) {
		if !column.Generated.Reads(source.Slot) {
			continue
		}
		if !cascade {
			err := sqlerr.New(sqlerr.DependentObjectsExist,
				"cannot drop column %q because the generated column %q depends on it", source.Name, column.Name)
			return sqlerr.WithHint(err, "use CASCADE to drop that too")
		}
		if err := e.dropColumn(entry, sqlparse.AlterAction{Name: sqlparse.Ident{Name: column.Name}, Cascade: true}); err != nil {
			return err
		}
	}
	return nil
}

// removeColumn takes a column from an entry, with the indexes and constraints that name it.
func removeColumn(entry *catalog.Entry, column catalog.Column) {
	slot := column.Slot
	entry.Columns = slices.DeleteFunc(entry.Columns, func(other catalog.Column) bool { return other.Slot == slot })
	entry.Indexes = slices.DeleteFunc(entry.Indexes, func(index catalog.Index) bool { return index.Reads(slot) })
	entry.Checks = slices.DeleteFunc(entry.Checks, func(check catalog.Check) bool { return check.Formula().Reads(slot) })
	entry.ForeignKeys = slices.DeleteFunc(entry.ForeignKeys, func(key catalog.ForeignKey) bool { return slices.Contains(key.Slots, slot) })
	if entry.EventTime == column.Name {
		entry.EventTime = ""
	}
}
