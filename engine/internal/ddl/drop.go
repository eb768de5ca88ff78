package ddl

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// find returns the relation that DROP or ALTER names, or nil if it may be missing and is.
func (e *Editor) find(name sqlparse.ObjectName, kind sqlparse.ObjectKind, ifExists bool) (*catalog.Entry, error) {
	entry, err := e.resolver().Find(name)
	if _, isOfColumn := e.resolver().LookupSequence(name.Schema, name.Name); err != nil && isOfColumn && !ifExists {
		return nil, errorAt(name, sqlerr.DependentObjectsExist, "the sequence %q is part of a serial or identity column", name.Name)
	}
	if err != nil && ifExists {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	matches := false
	switch entry.Kind {
	case catalog.SystemTable:
		return nil, errorAt(name, sqlerr.InsufficientPrivilege, "permission denied: %q is a system table", entry.Name)
	case catalog.Table:
		matches = kind == sqlparse.TableObject
	case catalog.View:
		matches = kind == sqlparse.ViewObject && entry.Partition == nil || kind == sqlparse.TableObject && entry.Partition != nil
	case catalog.DynamicTable:
		matches = kind != sqlparse.ViewObject && kind != sqlparse.SequenceObject
	case catalog.SequenceKind:
		matches = kind == sqlparse.SequenceObject
	}
	if !matches {
		return nil, errWrongKind(name, entry, strings.ToLower(string(kind)))
	}
	return entry, nil
}

func (e *Editor) drop(node *sqlparse.Drop) error {
	var doomed []*catalog.Entry
	for _, name := range node.Names {
		var err error
		switch node.Kind {
		case sqlparse.IndexObject:
			err = e.dropIndex(name, node.IfExists)
		case sqlparse.TypeObject:
			err = e.dropEnum(name, node)
		case sqlparse.SchemaObject:
			err = e.dropSchema(name, node)
		default:
			var entry *catalog.Entry
			if entry, err = e.find(name, node.Kind, node.IfExists); entry != nil {
				doomed = append(append(doomed, entry), e.Catalog.Partitions(entry)...)
			}
		}
		if err != nil {
			return err
		}
	}
	for _, entry := range doomed {
		left := slices.DeleteFunc(e.Catalog.Dependants(entry.ID), func(d *catalog.Entry) bool { return slices.Contains(doomed, d) })
		if len(left) != 0 && !node.Cascade {
			return errNeedsCascade(node, "drop "+entry.String(), left)
		}
	}
	e.remove(doomed)
	return nil
}

func errNeedsCascade(node sqlparse.Node, action string, dependants []*catalog.Entry) error {
	return sqlerr.WithHint(errDependants(node, action, dependants), "use CASCADE to drop them too")
}

// remove drops entries with all that depends on them.
func (e *Editor) remove(entries []*catalog.Entry) {
	for _, entry := range entries {
		if e.Catalog.Entry(entry.ID) != nil {
			e.remove(e.Catalog.Dependants(entry.ID))
			e.Snapshot = e.Remove(entry.ID)
		}
	}
}

// DropSchemas drops the objects of every schema that matches. It serves temporary ones.
func (e *Editor) DropSchemas(matches func(schema string) bool) error {
	e.provided = e.Catalog
	e.remove(slices.DeleteFunc(slices.Clone(e.Catalog.Entries()), func(entry *catalog.Entry) bool { return !matches(entry.Schema) }))
	return e.provideIndexes()
}

func (e *Editor) createSchema(node *sqlparse.CreateSchema) error {
	const reservedName = "42939"
	switch {
	case strings.HasPrefix(node.Name, "pg_"):
		return errorAt(node, reservedName, "unacceptable schema name %q: the prefix pg_ is reserved", node.Name)
	case !e.Catalog.HasSchema(node.Name):
		e.Snapshot = e.WithSchema(node.Name, true)
		if node.Collation != "" {
			e.Snapshot = e.WithSchemaCollation(node.Name, node.Collation)
			return checkCollation(node, node.Collation)
		}
	case !node.IfNotExists:
		return errorAt(node, sqlerr.DuplicateSchema, "schema %q already exists", node.Name)
	}
	return nil
}

// hasSchema reports whether a schema that is to be changed exists.
func (e *Editor) hasSchema(name sqlparse.ObjectName, ifExists bool) (bool, error) {
	switch {
	case catalog.IsBuiltInSchema(name.Name):
		return false, errorAt(name, sqlerr.InsufficientPrivilege, "permission denied for schema %s", name.Name)
	case e.Catalog.HasSchema(name.Name):
		return true, nil
	case ifExists:
		return false, nil
	}
	return false, errorAt(name, sqlerr.InvalidSchemaName, "schema %q does not exist", name.Name)
}

func (e *Editor) dropSchema(name sqlparse.ObjectName, node *sqlparse.Drop) error {
	if exists, err := e.hasSchema(name, node.IfExists); !exists {
		return err
	}
	contents := e.Catalog.InSchema(name.Name)
	if len(contents) != 0 && !node.Cascade {
		return errNeedsCascade(name, "drop schema "+sqlparse.QuoteIdent(name.Name), contents)
	}
	e.remove(contents)
	if node.Cascade {
		if err := e.removeMacros(name, e.macrosIn(name.Name), true); err != nil {
			return err
		}
	}
	for _, enum := range e.enumsIn(name.Name) {
		if !node.Cascade {
			err := errorAt(name, sqlerr.DependentObjectsExist, "cannot drop schema %s because other objects depend on it: %s", sqlparse.QuoteIdent(name.Name), enum)
			return sqlerr.WithHint(err, "use CASCADE to drop them too")
		}
		if err := e.removeEnum(enum); err != nil {
			return err
		}
	}
	e.Snapshot = e.WithSchema(name.Name, false)
	return nil
}
