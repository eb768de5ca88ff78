package ddl

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/resolve"
	"github.com/deltaloom/deltaloom/engine/internal/write"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// alterTable applies an action to a copy of a base table's entry, and stores that.
func (e *Editor) alterTable(entry *catalog.Entry, action sqlparse.AlterAction) error {
	var err error
	earlierChecks := len(entry.Checks)
	switch action.Kind {
	case sqlparse.AddColumn:
		return e.alterAddColumn(entry, action)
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
	if err == nil && !isTrusted && (action.Kind == sqlparse.AddConstraint || action.Kind == sqlparse.SetNotNull) {
		err = e.validateRows(entry, entry.Checks[earlierChecks:])
	}
	return err
}

// validateRows checks the stored rows against a table's keys, its NOT NULL and some checks. They may fail its other checks by now.
func (e *Editor) validateRows(entry *catalog.Entry, checks []catalog.Check) error {
	if err := e.provideIndexes(); err != nil {
		return err
	}
	entry = entry.Clone()
	entry.Checks = checks
	table, err := write.Open(e.Context, e.Env, entry, e.Root.Object(entry.ID))
	if err != nil {
		return err
	}
	return table.ValidateStored()
}

func (e *Editor) alterColumn(entry *catalog.Entry, action sqlparse.AlterAction) error {
	position, err := entry.Locate(action.Name)
	if err != nil {
		return err
	}
	column := &entry.Columns[position]
	if column.Sequence != nil && action.Kind != sqlparse.SetNotNull {
		return errorAt(action.Name, sqlerr.SyntaxError, "column %q of relation %q is an identity column", column.Name, entry.Name)
	}
	switch action.Kind {
	case sqlparse.SetDefault:
		column.DefaultSource = e.sourceOf(action.Default)
		column.Default, err = e.planner(e.resolver()).Default(action.Default.Expr, resolve.Column(*column))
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
	earlierChecks := len(entry.Checks)
	if action.IfNotExists && entry.Position(action.Column.Name) >= 0 {
		return nil
	}
	object := *e.Root.Object(entry.ID)
	if err := e.addColumn(entry, action.Column, len(object.Table.Types())); err != nil {
		return err
	}
	for _, constraint := range action.Constraints {
		if err := e.addConstraint(entry, constraint); err != nil {
			return err
		}
	}
	column := entry.Columns[len(entry.Columns)-1]
	variesByRow := column.Sequence != nil || column.Default != nil && expr.IsVolatile(column.Default)
	fill := vector.NewNulls(column.Type, 1)
	if column.Default != nil && !variesByRow {
		var err error
		if fill, err = expr.Evaluate(column.Default, e.Env); err != nil {
			return err
		}
	}
	object.Table = object.Table.AddColumn(fill.As(column.Type))
	if variesByRow {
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
	if len(action.Constraints) == 0 && (!column.NotNull || !fill.IsNull(0)) {
		return nil
	}
	return e.validateRows(entry, entry.Checks[earlierChecks:])
}

func (e *Editor) dropColumn(entry *catalog.Entry, action sqlparse.AlterAction) error {
	position, err := entry.Locate(action.Name)
	if err != nil && action.IfExists {
		return nil
	} else if err != nil {
		return err
	}
	column := entry.Columns[position]
	users := slices.DeleteFunc(e.Catalog.Dependants(entry.ID), func(d *catalog.Entry) bool { return !d.Uses(entry.ID, column.Slot) })
	if len(users) != 0 && !action.Cascade {
		return errNeedsCascade(action.Name, "drop column "+sqlparse.QuoteIdent(column.Name)+" of "+entry.String(), users)
	}
	e.remove(users)
	entry.Columns = slices.Delete(entry.Columns, position, position+1)
	entry.Indexes = slices.DeleteFunc(entry.Indexes, func(index catalog.Index) bool { return slices.Contains(index.Slots, column.Slot) })
	entry.Checks = slices.DeleteFunc(entry.Checks, func(check catalog.Check) bool {
		return slices.Contains(expr.Columns(check.Condition), column.Slot)
	})
	if entry.EventTime == column.Name {
		entry.EventTime = ""
	}
	return nil
}
