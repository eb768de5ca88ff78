package ddl

import (
	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (e *Editor) comment(node *sqlparse.Comment) error {
	switch node.Kind {
	case sqlparse.SchemaObject:
		exists, err := e.hasSchema(node.Name, false)
		if exists {
			e.Snapshot = e.WithSchemaComment(node.Name.Name, node.Text)
		}
		return err
	case sqlparse.TypeObject:
		enum, err := e.findEnum(node.Name, false)
		if enum != nil {
			e.Snapshot = e.WithTypeComment(enum.ID, node.Text)
		}
		return err
	case sqlparse.IndexObject:
		owner, at, err := e.findIndex(node.Name, false)
		if owner == nil {
			return err
		}
		owner = owner.Clone()
		owner.Indexes[at].Comment = node.Text
		return e.update(owner)
	case sqlparse.ColumnObject, sqlparse.ConstraintObject:
		return e.commentOnPart(node)
	}
	entry, err := e.find(node.Name, node.Kind, false)
	if err != nil {
		return err
	}
	entry = entry.Clone()
	entry.Comment = node.Text
	return e.update(entry)
}

func (e *Editor) commentOnPart(node *sqlparse.Comment) error {
	entry, err := e.resolver().Find(node.Name)
	if err != nil {
		return err
	} else if entry.Kind == catalog.SystemTable {
		return errorAt(node.Name, sqlerr.InsufficientPrivilege, "permission denied: %q is a system table", entry.Name)
	}
	entry = entry.Clone()
	switch name := node.Part.Name; {
	case node.Kind == sqlparse.ColumnObject:
		position, err := entry.Locate(node.Part)
		if err != nil {
			return err
		}
		entry.Columns[position].Comment = node.Text
	case checkNamed(entry, name) >= 0:
		entry.Checks[checkNamed(entry, name)].Comment = node.Text
	case entry.ForeignKeyNamed(name) >= 0:
		entry.ForeignKeys[entry.ForeignKeyNamed(name)].Comment = node.Text
	case entry.HasConstraint(name):
		entry.Indexes[indexNamed(entry, name)].Comment = node.Text
	default:
		return errNoConstraint(entry, node.Part)
	}
	return e.update(entry)
}

// keepComments gives the columns of a new definition the comments that those of their names had.
func keepComments(old *catalog.Entry, columns []catalog.Column) {
	for i, column := range columns {
		if at := old.Position(column.Name); at >= 0 {
			columns[i].Comment = old.Columns[at].Comment
		}
	}
}
