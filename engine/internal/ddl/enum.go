package ddl

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (e *Editor) createEnum(node *sqlparse.CreateEnum) error {
	schema, err := e.schemaForType(node.Name)
	if err != nil {
		return err
	}
	if e.isTypeName(schema, node.Name.Name) {
		return errTypeExists(node.Name, node.Name.Name)
	}
	seen := map[string]bool{}
	for _, label := range node.Labels {
		if seen[label.Name] {
			return errorAt(label, sqlerr.UniqueViolation, "enum label %q is given more than once", label.Name)
		}
		if err := checkLabel(label); err != nil {
			return err
		}
		seen[label.Name] = true
	}
	labels := sqltype.NewLabels(sqlparse.Names(node.Labels))
	return e.putEnum(catalog.Enum{ID: e.Catalog.NextID(), Schema: schema, Name: node.Name.Name, Labels: labels})
}

func (e *Editor) putEnum(enum catalog.Enum) (err error) {
	e.Snapshot, err = e.PutEnum(enum, e.Functions)
	return err
}

func (e *Editor) schemaForType(name sqlparse.ObjectName) (string, error) {
	if catalog.IsTemporarySchema(name.Schema) {
		return "", sqlerr.At(sqlerr.Unsupported("a type in a temporary schema"), name.Pos())
	}
	return e.schemaFor(name, false)
}

// isTypeName counts relations too, since in PostgreSQL each has a type of its name.
func (e *Editor) isTypeName(schema, name string) bool {
	return e.Catalog.EnumNamed(schema, name) != nil || e.Catalog.Named(schema, name) != nil || e.Catalog.Macro(sqlparse.DomainObject, name) != nil
}

func errTypeExists(node sqlparse.Node, name string) error {
	return errorAt(node, sqlerr.DuplicateObject, "type %q already exists", name)
}

func checkLabel(label sqlparse.Ident) error {
	const invalidName, longest = "42602", 63
	if len(label.Name) > longest {
		return errorAt(label, invalidName, "invalid enum label %q: labels must be %d bytes or less", label.Name, longest)
	}
	return nil
}

func (e *Editor) enumsIn(schema string) []*catalog.Enum {
	return slices.DeleteFunc(slices.Clone(e.Catalog.Enums()), func(enum *catalog.Enum) bool { return enum.Schema != schema })
}

// findEnum returns the enum that DROP or ALTER names, or nil if it may be missing and is.
func (e *Editor) findEnum(name sqlparse.ObjectName, ifExists bool) (*catalog.Enum, error) {
	enum := e.resolver().LookupEnum(name.Schema, name.Name)
	switch {
	case name.Schema == "" && catalog.IsBuiltInType(name.Name):
		return nil, errorAt(name, sqlerr.InsufficientPrivilege, "permission denied: type %s is built in", name.Name)
	case enum == nil && !ifExists:
		return nil, errorAt(name, sqlerr.UndefinedObject, "type %q does not exist", name.String())
	}
	return enum, nil
}

func (e *Editor) dropEnum(name sqlparse.ObjectName, node *sqlparse.Drop) error {
	enum, err := e.findEnum(name, node.IfExists)
	if enum == nil {
		return err
	}
	if dependants := e.Catalog.TypeDependants(enum.ID); len(dependants) != 0 && !node.Cascade {
		return errNeedsCascade(name, "drop "+enum.String(), dependants)
	}
	return e.removeEnum(enum)
}

// removeEnum drops an enum with the queries, columns, defaults and checks that use it.
func (e *Editor) removeEnum(enum *catalog.Enum) (err error) {
	e.remove(slices.DeleteFunc(e.Catalog.TypeDependants(enum.ID), func(entry *catalog.Entry) bool {
		return e.Catalog.Storing(entry).Kind == catalog.Table
	}))
	for _, table := range e.Catalog.TypeDependants(enum.ID) {
		if err := e.rid(table, enum.ID); err != nil {
			return err
		}
	}
	e.Snapshot, err = e.RemoveEnum(enum.ID, e.Functions)
	return err
}

// rid takes from a table all that has the user's type with an id.
func (e *Editor) rid(old *catalog.Entry, id uint64) error {
	table := old.Clone()
	table.Checks = slices.DeleteFunc(table.Checks, func(check catalog.Check) bool {
		return expr.HasUserType(check.Condition, id)
	})
	table.Indexes = slices.DeleteFunc(table.Indexes, func(index catalog.Index) bool {
		return slices.ContainsFunc(index.Formulas(), func(f *catalog.Formula) bool { return f.HasUserType(id) })
	})
	for i := range table.Columns {
		column := &table.Columns[i]
		if expr.HasUserType(column.Default, id) {
			column.Default, column.DefaultSource = nil, catalog.Source{}
		}
		if expr.HasUserType(column.OnUpdate, id) {
			column.OnUpdate, column.OnUpdateSource = nil, catalog.Source{}
		}
	}
	for _, column := range old.Columns {
		if column.Type.UserID() != id && !column.Generated.HasUserType(id) {
			continue
		}
		if err := e.dropColumn(table, sqlparse.AlterAction{Name: sqlparse.Ident{Name: column.Name}, IfExists: true, Cascade: true}); err != nil {
			return err
		}
	}
	if err := e.update(table); err != nil {
		return err
	}
	return e.keepPromises(old, installing{})
}
