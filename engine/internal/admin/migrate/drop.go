package migrate

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// makeWay drops a relation, after those that depend on it. The schema creates again the ones that it has.
func (m *migration) makeWay(entry *catalog.Entry) error {
	if m.Catalog.Entry(entry.ID) == nil {
		return nil
	}
	if err := m.dropDependants(entry, m.Catalog.Dependants(entry.ID)); err != nil {
		return err
	}
	kind := sqlparse.TableObject
	if entry.Kind == catalog.View {
		kind = sqlparse.ViewObject
	}
	return m.do("drop "+string(entry.Kind), entry.DisplayName(), &sqlparse.Drop{Kind: kind, Names: []sqlparse.ObjectName{objectName(entry)}})
}

func (m *migration) dropDependants(of *catalog.Entry, dependants []*catalog.Entry) error {
	for _, dependant := range dependants {
		if _, isInSchema := m.order[nameOf(dependant)]; !isInSchema && !dependant.Declared {
			err := sqlerr.New(sqlerr.DependentObjectsExist, "the change to %s would drop %s, which the schema does not declare", of, dependant)
			return sqlerr.WithHint(err, "add it to the schema, or drop it")
		}
		if err := m.makeWay(dependant); err != nil {
			return err
		}
	}
	return nil
}

// dropStaleRelations drops what only an earlier schema declared. Nothing in this one depends on that.
func (m *migration) dropStaleRelations([]sqlparse.Statement) error {
	for _, entry := range m.Catalog.Entries() {
		if _, isInSchema := m.order[nameOf(entry)]; entry.Declared && !isInSchema {
			if err := m.makeWay(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

type surplusColumn struct {
	table  uint64
	column catalog.Column
}

func (m *migration) dropSurplusColumns(schema []sqlparse.Statement) error {
	if len(m.surplus) == 0 {
		return nil
	}
	for _, surplus := range m.surplus {
		entry, column := m.Catalog.Entry(surplus.table), surplus.column
		users := slices.DeleteFunc(m.Catalog.Dependants(entry.ID), func(d *catalog.Entry) bool { return !d.Uses(entry.ID, column.Slot) })
		if err := m.dropDependants(entry, users); err != nil {
			return err
		}
		if err := m.alterColumn("drop column", entry, column.Name, sqlparse.AlterAction{Kind: sqlparse.DropColumn}); err != nil {
			return err
		}
	}
	// This brings back the users that had the column through *, and fails for those that name it.
	return m.declareAll(schema)
}
