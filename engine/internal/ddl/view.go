package ddl

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/resolve"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

func (e *Editor) createView(node *sqlparse.CreateView) error {
	resolver := e.resolver()
	planned, err := e.planner(resolver).Query(node.As.Query)
	if err != nil {
		return err
	}
	if err := checkStorable(node, planned, resolver); err != nil {
		return err
	}
	bindings := resolver.Bindings(planned)
	temporary := node.Temporary || e.readsTemporary(bindings)
	columns, err := resultColumns(node, planned, node.Columns)
	if err != nil {
		return err
	}
	var entry *catalog.Entry
	if node.OrReplace {
		if entry, err = e.existing(catalog.View, node.Name, temporary); err != nil {
			return err
		}
	}
	if entry != nil {
		if err := e.checkReplacement(node, entry, columns, bindings); err != nil {
			return err
		}
		keepComments(entry, columns)
		entry = entry.Clone()
	} else if entry, err = e.newEntry(catalog.View, node.Name, temporary, false); err != nil {
		return err
	}
	entry.Columns, entry.Query, entry.Bindings, entry.TypeBindings = columns, node.As.Text, bindings, resolver.TypeBindings
	if err := e.put(entry, state.Object{}); err != nil {
		return err
	}
	return e.replanReaders(entry.ID, installing{})
}

func checkStorable(node sqlparse.Node, planned *planner.Statement, resolver *resolve.Resolver) error {
	if len(resolver.ChangesCalls) != 0 {
		return sqlerr.At(sqlerr.Unsupported("changes() in a view or dynamic table"), node.Pos())
	}
	if len(planned.Params) != 0 {
		return errorAt(node, sqlerr.UndefinedParameter, "a stored query cannot have parameters")
	}
	return nil
}

func (e *Editor) readsTemporary(bindings []catalog.Binding) bool {
	return slices.ContainsFunc(bindings, func(b catalog.Binding) bool { return e.Catalog.Entry(b.ID).IsTemporary() })
}

func (e *Editor) refuseCycle(node sqlparse.Node, entry *catalog.Entry, bindings []catalog.Binding) error {
	if e.Catalog.Reaches(bindings, entry.ID) {
		return errorAt(node, sqlerr.InvalidObjectDefinition, "%s would depend on itself", entry)
	}
	return nil
}

// checkReplacement lets the new query of a view add columns and change none.
func (e *Editor) checkReplacement(node sqlparse.Node, view *catalog.Entry, columns []catalog.Column, bindings []catalog.Binding) error {
	if len(columns) < len(view.Columns) {
		return errorAt(node, sqlerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, old := range view.Columns {
		if columns[i].Name != old.Name {
			return errorAt(node, sqlerr.InvalidTableDefinition, "cannot change name of view column %q to %q", old.Name, columns[i].Name)
		}
		if columns[i].Type != old.Type {
			return errorAt(node, sqlerr.InvalidTableDefinition, "cannot change data type of view column %q from %s to %s", old.Name, old.Type, columns[i].Type)
		}
	}
	return e.refuseCycle(node, view, bindings)
}
