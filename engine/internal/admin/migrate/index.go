package migrate

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// isIndex reports whether an entry's index is the one that a statement declares.
func (m *migration) isIndex(entry *catalog.Entry, index catalog.Index, node *sqlparse.CreateIndex) bool {
	if m.qualify(node.Table) != nameOf(entry) || index.Constraint || node.Name != "" && node.Name != index.Name {
		return false
	}
	wanted, err := m.DescribeIndex(entry, node)
	if index.Parts == nil && !wanted.IsComputed() && wanted.Method == index.Method {
		wanted.Parts = nil // An index from format 1 has no directions, which change nothing that is stored.
	}
	if index.Method == "" && wanted.Method == "hash" && !wanted.IsComputed() {
		wanted.Method, wanted.Parts = "", index.Parts
	}
	return err == nil && index.IsLike(wanted)
}

// dropStaleIndexes comes first, since an index could hold a name or refuse a view's new rows.
func (m *migration) dropStaleIndexes(schema []sqlparse.Statement) error {
	var declared []*sqlparse.CreateIndex
	names := map[relationName]bool{}
	for _, statement := range schema {
		node, ok := statement.(*sqlparse.CreateIndex)
		if !ok {
			continue
		}
		name := relationName{m.qualify(node.Table).schema, node.Name}
		if node.Name != "" && names[name] {
			return sqlerr.At(sqlerr.New(sqlerr.DuplicateTable, "the schema declares %q twice", node.Name), node.Pos())
		}
		declared, names[name] = append(declared, node), true
	}
	for _, entry := range m.Catalog.Entries() {
		for _, index := range entry.Indexes {
			isOurs := index.Declared || !index.Constraint && names[relationName{entry.Schema, index.Name}]
			if !isOurs || slices.ContainsFunc(declared, func(node *sqlparse.CreateIndex) bool { return m.isIndex(entry, index, node) }) {
				continue
			}
			drop := &sqlparse.Drop{Kind: sqlparse.IndexObject, Names: []sqlparse.ObjectName{{Schema: entry.Schema, Name: index.Name}}}
			if err := m.do("drop index", index.Name, drop); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *migration) declareIndex(node *sqlparse.CreateIndex) error {
	entry, at := m.existing(node.Table), -1
	if entry != nil {
		if err := m.requireEarlier(entry); err != nil {
			return err
		}
		at = slices.IndexFunc(entry.Indexes, func(index catalog.Index) bool { return m.isIndex(entry, index, node) })
	}
	if at < 0 {
		create := *node
		create.IfNotExists = false
		if err := m.do("create index on", node.Table.String(), &create); err != nil {
			return err
		}
		// Only now has it certainly a name.
		entry = m.existing(node.Table)
		at = len(entry.Indexes) - 1
		m.steps[len(m.steps)-1] = Step{Action: "create index", Object: entry.Indexes[at].Name}
	}
	if entry.Indexes[at].Declared {
		return nil
	}
	return m.mark(entry, func(marked *catalog.Entry) { marked.Indexes[at].Declared = true })
}
