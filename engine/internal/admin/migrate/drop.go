package migrate

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// makeWay drops a relation, after those that depend on it. The schema creates again the ones that it has.
func (m *migration) makeWay(entry *catalog.Entry) error {
	if m.Catalog.Entry(entry.ID) == nil {
		return nil
	}
	if entry.Partition != nil && !m.isWriter {
		return ErrNeedsLock
	}
	if err := m.dropDependants(entry, m.Catalog.Dependants(entry.ID)); err != nil {
		return err
	}
	kind := sqlparse.TableObject
	if entry.Kind == catalog.View && entry.Partition == nil {
		kind = sqlparse.ViewObject
	} else if entry.Kind == catalog.SequenceKind {
		kind = sqlparse.SequenceObject
	}
	return m.do("drop "+string(m.Catalog.Storing(entry).Kind), entry.DisplayName(), &sqlparse.Drop{Kind: kind, Names: []sqlparse.ObjectName{objectName(entry)}})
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
	var tables, sequences []*catalog.Entry
	for _, entry := range m.Catalog.Entries() {
		if _, isInSchema := m.order[nameOf(entry)]; !entry.Declared || isInSchema {
			continue
		} else if entry.Kind == catalog.SequenceKind {
			sequences = append(sequences, entry)
			continue
		}
		tables = append(tables, entry)
		// They may refer to each other.
		for _, key := range entry.ForeignKeys {
			if err := m.dropConstraint(entry, key.Name); err != nil {
				return err
			}
		}
	}
	for _, entry := range append(tables, sequences...) {
		if err := m.makeWay(entry); err != nil {
			return err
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
	// A generated column goes before those that it reads.
	slices.SortStableFunc(m.surplus, func(a, b surplusColumn) int {
		return keys.Flag(b.column.Generated != nil) - keys.Flag(a.column.Generated != nil)
	})
	for _, surplus := range m.surplus {
		entry, column := m.Catalog.Entry(surplus.table), surplus.column
		if err := m.dropDependants(entry, m.UsersOfColumn(entry, column.Slot)); err != nil {
			return err
		}
		if err := m.alterColumn("drop column", entry, column.Name, sqlparse.AlterAction{Kind: sqlparse.DropColumn}); err != nil {
			return err
		}
	}
	// This brings back the users that had the column through *, and fails for those that name it.
	return m.declareAll(schema)
}
