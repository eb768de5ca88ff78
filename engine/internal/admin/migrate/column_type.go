package migrate

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// changeType converts a column as an assignment would. Views that name it are dropped, and the schema creates them again.
func (m *migration) changeType(entry *catalog.Entry, old, wanted catalog.Column, definition *sqlparse.ColumnDef) error {
	if !m.isWriter {
		return ErrNeedsLock
	}
	if err := m.dropDependants(entry, m.viewsOver(m.UsersOfColumn(entry, old.Slot))); err != nil {
		return err
	}
	// The old default may not fit the new type.
	if old.Default != nil && old.DefaultSource != wanted.DefaultSource {
		if err := m.alterColumn("drop default", entry, old.Name, sqlparse.AlterAction{Kind: sqlparse.DropDefault}); err != nil {
			return err
		}
	}
	if err := m.alterColumn("change type of", entry, old.Name, sqlparse.AlterAction{Kind: sqlparse.SetType, Column: definition}); err != nil {
		return err
	}
	m.steps[len(m.steps)-1].LosesData = !keepsValues(old.Type, wanted.Type)
	return nil
}

// viewsOver lists the views among some relations, and those that read the others at any depth.
func (m *migration) viewsOver(relations []*catalog.Entry) (views []*catalog.Entry) {
	for _, entry := range m.Catalog.Entries() {
		if entry.Kind == catalog.View && slices.ContainsFunc(relations, func(relation *catalog.Entry) bool {
			return relation.ID == entry.ID || m.Catalog.Reaches(entry.Bindings, relation.ID)
		}) {
			views = append(views, entry)
		}
	}
	return views
}

// keepsValues reports whether a conversion gives each value as it is, or else fails.
func keepsValues(from, to vector.Type) bool {
	switch {
	case from.Kind == vector.Array && to.Kind == vector.Array:
		return keepsValues(from.Element(), to.Element())
	case to.Kind.IsString():
		// A limit on the length cuts off spaces.
		return to.Precision == 0 || from.Kind.IsString() && from.Precision != 0 && from.Precision <= to.Precision
	case from.Kind.IsInteger():
		return to.Kind.IsInteger() || to.Kind == vector.Numeric && to.Scale >= 0
	case from.Kind == vector.Numeric && to.Kind == vector.Numeric:
		return to.Precision == 0 || from.Precision != 0 && from.Scale <= to.Scale
	}
	return from.Unconstrained() == to || from.Kind == vector.Float4 && to.Kind == vector.Float8 ||
		from.Kind == vector.Date && to.Kind == vector.Timestamp
}
