package migrate

import (
	"reflect"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/resolve"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (m *migration) alterView(old *catalog.Entry, node *sqlparse.CreateView) error {
	if same, err := m.hasQuery(old, node.As, node.Columns); same || err != nil {
		return err
	}
	replacement := *node
	replacement.OrReplace = true
	return m.replace(old, &replacement)
}

func (m *migration) alterDynamic(old *catalog.Entry, node *sqlparse.CreateDynamicTable) error {
	same, err := m.hasQuery(old, node.As, node.Columns)
	if err == nil && !same {
		replacement := *node
		replacement.OrReplace, replacement.IfNotExists = true, false
		if m.HasCountedForgotten(old) && !keepsTotals(&replacement) {
			// The step is marked as a loss of data, for the caller to allow or refuse.
			replacement.Options = append(slices.Clone(node.Options), sqlparse.Option{Name: "force", Value: "true"})
		}
		err = m.replace(old, &replacement)
	}
	if entry := m.Catalog.Entry(old.ID); err == nil && entry != nil {
		return m.alterDynamicOptions(entry, slices.DeleteFunc(slices.Clone(node.Options), isKeepTotals))
	}
	return err
}

func isKeepTotals(option sqlparse.Option) bool { return option.Name == catalog.KeepTotalsOption }

func keepsTotals(statement sqlparse.Statement) bool {
	node, ok := statement.(*sqlparse.CreateDynamicTable)
	return ok && slices.ContainsFunc(node.Options, func(option sqlparse.Option) bool {
		set, _ := catalog.BoolOption(option) // the statement reports a bad value
		return isKeepTotals(option) && set
	})
}

// replace redefines a relation in place. If its new columns rule that out, it drops it, to be created anew.
func (m *migration) replace(old *catalog.Entry, replacement sqlparse.Statement) error {
	err := m.do("replace "+string(old.Kind), old.DisplayName(), replacement)
	code := sqlerr.CodeOf(err)
	if !keepsTotals(replacement) && (code == sqlerr.DependentObjectsExist || code == sqlerr.InvalidTableDefinition) {
		return m.makeWay(old)
	}
	return err
}

// hasQuery reports whether a relation has the query, however that is laid out, and would be the same if created now.
func (m *migration) hasQuery(old *catalog.Entry, query sqlparse.SourceQuery, names []sqlparse.Ident) (bool, error) {
	stored, err := resolve.ParseQuery(old.Query)
	if err != nil {
		return false, err
	}
	declared, err := resolve.ParseQuery(query.Text)
	if err != nil || !reflect.DeepEqual(stored, declared) {
		return false, err
	}
	// The same text means something else once * covers other columns.
	resolver := &resolve.Resolver{Snapshot: m.Snapshot, Namespace: m.Namespace}
	resolver.Context = m.Context
	planned, err := resolver.Planner(m.Env.Zone, m.Functions).Query(query.Query)
	if err != nil || len(planned.Plan.Columns) != len(old.Columns) || len(names) > len(old.Columns) {
		return false, err
	}
	for i, column := range planned.Plan.Columns {
		if i < len(names) {
			column.Name = names[i].Name
		}
		if column.Name != old.Columns[i].Name || column.Type != old.Columns[i].Type {
			return false, nil
		}
	}
	return slices.EqualFunc(old.Bindings, resolver.Bindings(planned), func(a, b catalog.Binding) bool {
		return a.ID == b.ID && slices.Equal(usedColumns(a), usedColumns(b))
	}), nil
}

func usedColumns(binding catalog.Binding) []catalog.BoundColumn {
	return slices.DeleteFunc(slices.Clone(binding.Columns), func(column catalog.BoundColumn) bool { return !column.Used })
}
