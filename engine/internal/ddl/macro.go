package ddl

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (e *Editor) createMacro(node *sqlparse.CreateMacro) error {
	schema, err := e.schemaForType(node.Name)
	if err != nil {
		return err
	}
	macro := catalog.Macro{ID: e.Catalog.NextID(), Kind: node.Kind, Schema: schema, Name: node.Name.Name, Text: node.Text}
	if node.Kind == sqlparse.DomainObject {
		return e.createDomain(node, macro)
	}
	old := e.Catalog.Macro(node.Kind, macro.Name)
	switch {
	case old == nil:
	case old.Schema != schema || !e.hasParams(old, node.Params):
		return sqlerr.At(sqlerr.Unsupported("a second function named %s", macro.Name), node.Name.Pos())
	case !node.OrReplace:
		return errorAt(node.Name, sqlerr.DuplicateFunction, "function %q already exists with same argument types", macro.Name)
	case old.Means(macro.Text):
		return nil
	default:
		macro.ID, macro.Declared = old.ID, old.Declared
	}
	if _, users := e.Catalog.MacroUsers(&macro); len(users) > 0 {
		err := sqlerr.Unsupported("changing what %s means to %s", macro.Name, catalog.Describe(users))
		return sqlerr.At(sqlerr.WithHint(err, "give the new function another name, or drop what uses this one first"), node.Name.Pos())
	}
	e.Snapshot = e.PutMacro(macro)
	// A dump creates its functions before their tables.
	if err := e.planner(e.resolver()).CheckFunction(node); sqlerr.CodeOf(err) != sqlerr.UndefinedTable {
		return err
	}
	return nil
}

func (e *Editor) hasParams(function *catalog.Macro, params []sqlparse.Parameter) bool {
	definition := function.Parse()
	return definition != nil && slices.EqualFunc(definition.Params, params, func(a, b sqlparse.Parameter) bool {
		first, _ := e.resolver().TypeOf(a.Type) // one that is not found is like no other
		second, _ := e.resolver().TypeOf(b.Type)
		return first.Unconstrained() == second.Unconstrained()
	})
}

func (e *Editor) createDomain(node *sqlparse.CreateMacro, macro catalog.Macro) error {
	isEnum := slices.ContainsFunc(e.Catalog.Enums(), func(enum *catalog.Enum) bool { return enum.Name == macro.Name })
	if isEnum || e.isTypeName(macro.Schema, macro.Name) || catalog.IsBuiltInType(macro.Name) {
		return errTypeExists(node.Name, macro.Name)
	}
	base, err := e.resolver().TypeOf(node.Type)
	if err != nil {
		return err
	} else if base.Kind == vector.Unknown || holdsRecords(base) {
		return errorAt(node.Type, sqlerr.DatatypeMismatch, "%q is not a valid base type for a domain", base)
	}
	e.Snapshot = e.PutMacro(macro)
	_, err = e.domainOf(sqlparse.TypeName{Place: node.Name.Place, Name: macro.Name})
	return sqlerr.Locate(err, node.Pos())
}

func holdsRecords(t vector.Type) bool { return t.Kind == vector.Record || t.Elem == vector.Record }

// domainOf returns what a column gets from a type, or nil if that is no domain.
func (e *Editor) domainOf(name sqlparse.TypeName) (*catalog.ColumnDomain, error) {
	macro := e.resolver().LookupMacro(sqlparse.DomainObject, name.Name)
	if macro == nil {
		return nil, nil
	}
	test, fallback, err := e.planner(e.resolver()).Domain(name)
	return &catalog.ColumnDomain{Name: macro.Name, Test: test, Default: fallback}, err
}

func (e *Editor) dropMacros(node *sqlparse.DropMacro) error {
	var doomed []*catalog.Macro
	for _, target := range node.Targets {
		name, macro := target.Name, e.Catalog.Macro(node.Kind, target.Name.Name)
		switch {
		case macro != nil && cmp.Or(name.Schema, macro.Schema) == macro.Schema && (!target.HasParams || e.hasParams(macro, target.Params)):
			doomed = append(doomed, macro)
		case node.IfExists:
		case node.Kind == sqlparse.DomainObject:
			return errorAt(name, sqlerr.UndefinedObject, "type %q does not exist", name.String())
		default:
			return errorAt(name, sqlerr.UndefinedFunction, "function %s does not exist", name.String())
		}
	}
	return e.removeMacros(node, doomed, node.Cascade)
}

func (e *Editor) removeMacros(at sqlparse.Node, doomed []*catalog.Macro, cascade bool) error {
	for _, macro := range doomed {
		macros, entries := e.Catalog.MacroUsers(macro)
		macros = slices.DeleteFunc(macros, func(user *catalog.Macro) bool { return slices.Contains(doomed, user) })
		table := slices.IndexFunc(entries, func(entry *catalog.Entry) bool {
			return e.Catalog.Storing(entry).Kind == catalog.Table
		})
		switch {
		case len(entries) > 0 && !cascade:
			return errDependants(at, "drop "+macro.String(), entries)
		case len(macros) > 0 && !cascade:
			return errMacroDepends(at, "drop "+macro.String(), macros[0])
		case table >= 0:
			err := sqlerr.Unsupported("dropping %s while %s uses it", macro, entries[table])
			return sqlerr.At(sqlerr.WithHint(err, "first change or drop the column, constraint or index"), at.Pos())
		}
		e.remove(entries)
		for _, gone := range append(macros, macro) {
			e.Snapshot = e.RemoveMacro(gone.ID)
		}
	}
	return nil
}

func errMacroDepends(at sqlparse.Node, action string, macro *catalog.Macro) error {
	return errorAt(at, sqlerr.DependentObjectsExist, "cannot %s because other objects depend on it: %s", action, macro)
}

func (e *Editor) macrosIn(schema string) []*catalog.Macro {
	return slices.DeleteFunc(slices.Clone(e.Catalog.Macros()), func(macro *catalog.Macro) bool { return macro.Schema != schema })
}

// followMacros refuses a change to a schema or an enum after which a macro's text would not mean what it did.
func (e *Editor) followMacros(at sqlparse.Node, before *catalog.Catalog) error {
	for _, macro := range e.Catalog.Macros() {
		if !e.Catalog.HasSchema(macro.Schema) {
			return errMacroDepends(at, "drop or rename schema "+sqlparse.QuoteIdent(macro.Schema), macro)
		}
		for _, was := range before.Enums() {
			now := e.Catalog.EnumNamed(was.Schema, was.Name)
			if now != nil && !slices.ContainsFunc(was.Labels, func(label vector.Label) bool { return now.LabelIndex(label.Text) < 0 }) {
				continue
			}
			if _, types := sqlparse.Mentions(macro.Parse()); slices.Contains(types, was.Name) {
				return errMacroDepends(at, "drop or change "+was.String(), macro)
			}
		}
	}
	return nil
}
