package migrate

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// declareMacro creates a function or a domain, in place of one with another text if nothing uses that.
func (m *migration) declareMacro(node *sqlparse.CreateMacro) error {
	name, kind := m.qualify(node.Name), strings.ToLower(string(node.Kind))
	old := m.Catalog.Macro(node.Kind, name.name)
	if old == nil || !old.Means(node.Text) || old.Schema != name.schema {
		action := "create "
		if old != nil {
			if _, users := m.Catalog.MacroUsers(old); len(users) > 0 {
				err := sqlerr.Unsupported("changing %s while %s uses it", old, users[0])
				return sqlerr.WithHint(err, "declare the new %s under another name", kind)
			}
			action, m.Snapshot = "replace ", m.RemoveMacro(old.ID)
		}
		if err := m.do(action+kind, sqlparse.DisplayName(name.schema, name.name), node); err != nil {
			return err
		}
	}
	macro := *m.Catalog.Macro(node.Kind, name.name)
	_, users := m.Catalog.MacroUsers(&macro)
	for _, user := range users {
		if position, isInSchema := m.order[nameOf(user)]; isInSchema && position < m.current {
			return sqlerr.New(sqlerr.UndefinedObject, "%s is used before the schema declares it", &macro)
		}
	}
	if !macro.Declared {
		macro.Declared = true
		m.Snapshot = m.PutMacro(macro)
	}
	return nil
}

// dropStaleMacros drops the functions and domains that only an earlier schema declared. It fails if one is still in use.
func (m *migration) dropStaleMacros(schema []sqlparse.Statement) error {
	for _, macro := range slices.Backward(m.Catalog.Macros()) {
		if !macro.Declared || slices.ContainsFunc(schema, func(statement sqlparse.Statement) bool {
			node, ok := statement.(*sqlparse.CreateMacro)
			return ok && node.Kind == macro.Kind && node.Name.Name == macro.Name
		}) {
			continue
		}
		drop := &sqlparse.DropMacro{Kind: macro.Kind, Targets: []sqlparse.Signature{{Name: sqlparse.ObjectName{Name: macro.Name}}}}
		if err := m.do("drop "+strings.ToLower(string(macro.Kind)), sqlparse.DisplayName(macro.Schema, macro.Name), drop); err != nil {
			return err
		}
	}
	return nil
}
