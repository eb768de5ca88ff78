package ddl

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/write"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

// attach moves the rows of a table into a partitioned one, of which it becomes a partition.
func (e *Editor) attach(parent *catalog.Entry, bounds *sqlparse.Partition) error {
	table, err := e.find(bounds.Table, sqlparse.TableObject, false)
	if err != nil {
		return err
	}
	if err := e.checkAttachable(parent, table); err != nil {
		return sqlerr.Locate(err, bounds.Table.Pos())
	}
	slotOf := func(slot int) int { return parent.Columns[parent.Position(table.NamesOfSlots([]int{slot})[0])].Slot }
	if err := e.moveBindings(table, slotOf); err != nil {
		return err
	}
	readers, err := e.takeOut(e.Catalog.Readers(table.ID))
	if err != nil {
		return err
	}
	rows, entry := e.Root.Object(table.ID).Table, asPartition(parent, table, slotOf)
	if err := e.addPartition(parent, entry, bounds); err != nil {
		return err
	}
	for _, index := range entry.Indexes {
		if err := e.checkPartitionedKey(entry, index); err != nil {
			return err
		}
	}
	err = e.changeRows(e.Catalog.AsTarget(entry), func(target *write.Table) error {
		return rows.Scan(table.Slots(), nil, func(b *vector.Batch) error { return target.Insert(b) })
	})
	if err != nil {
		return err
	}
	return e.putBack(readers)
}

func (e *Editor) checkAttachable(parent, table *catalog.Entry) error {
	switch links := e.Catalog.LinksOf(table.ID); {
	case table.Kind != catalog.Table || table.ID == parent.ID:
		return sqlerr.New(sqlerr.WrongObjectType, "cannot attach %s as a partition", table)
	case table.PartitionKey != nil:
		return sqlerr.Unsupported("a partition with partitions")
	case links != nil && len(links.Children) > 0:
		return sqlerr.Unsupported("attaching a table that a foreign key refers to")
	case table.Retention != 0:
		return sqlerr.Unsupported("attaching a table with a retention")
	case len(table.Columns) != len(parent.Columns):
		return sqlerr.New(sqlerr.DatatypeMismatch, "table %q must have the same columns as %q", table.Name, parent.Name)
	}
	for _, wanted := range parent.Columns {
		at := table.Position(wanted.Name)
		if at < 0 || !table.Columns[at].Type.Same(wanted.Type) || wanted.NotNull && !table.Columns[at].NotNull {
			return sqlerr.New(sqlerr.DatatypeMismatch,
				"table %q must have a column %q with the type and any NOT NULL that it has in %q", table.Name, wanted.Name, parent.Name)
		}
		own := table.Columns[at]
		if own.NotNull != wanted.NotNull || own.Sequence != nil || (own.Generated == nil) != (wanted.Generated == nil) {
			return sqlerr.Unsupported("attaching a table whose column %q has its own NOT NULL, sequence or generation", own.Name)
		}
	}
	return nil
}

// asPartition returns a table's definition in its parent's slots, less the checks and foreign keys that it will inherit.
func asPartition(parent, table *catalog.Entry, slotOf func(int) int) *catalog.Entry {
	entry := &catalog.Entry{ID: table.ID, Schema: table.Schema, Name: table.Name, Comment: table.Comment, Declared: table.Declared}
	for _, own := range table.Columns {
		column := inheritedColumn(parent.Columns[parent.Position(own.Name)])
		column.Default, column.DefaultSource, column.Comment = own.Default, own.DefaultSource, own.Comment
		entry.Columns = append(entry.Columns, column)
	}
	for _, index := range table.Indexes {
		entry.Indexes = append(entry.Indexes, index.Moved(slotOf))
	}
	for _, own := range table.Checks {
		check := own.Moved(slotOf)
		if !slices.ContainsFunc(parent.Checks, func(other catalog.Check) bool { return expr.Equal(other.Condition, check.Condition) }) {
			entry.Checks = append(entry.Checks, check)
		}
	}
	for _, own := range table.ForeignKeys {
		key := own.Moved(slotOf)
		if !slices.ContainsFunc(parent.ForeignKeys, key.IsLike) {
			entry.ForeignKeys = append(entry.ForeignKeys, key)
		}
	}
	return entry
}

// moveBindings tells the queries that name a table, and the sequences that it owns, of its columns' new slots.
func (e *Editor) moveBindings(table *catalog.Entry, slotOf func(int) int) error {
	const dropped = mostColumns
	for _, entry := range e.Catalog.Entries() {
		moved, isAffected := entry.Clone(), entry.Owner != nil && entry.Owner.Entry == table.ID
		if isAffected {
			moved.Owner = &catalog.ColumnID{Entry: table.ID, Slot: slotOf(entry.Owner.Slot)}
		}
		moved.Bindings = slices.Clone(entry.Bindings)
		for i, binding := range entry.Bindings {
			if binding.ID != table.ID {
				continue
			}
			moved.Bindings[i].Columns, isAffected = slices.Clone(binding.Columns), true
			for j, column := range binding.Columns {
				moved.Bindings[i].Columns[j].Slot = dropped
				if table.PositionOfSlot(column.Slot) >= 0 {
					moved.Bindings[i].Columns[j].Slot = slotOf(column.Slot)
				}
			}
		}
		if !isAffected {
			continue
		}
		if err := e.update(moved); err != nil {
			return err
		}
	}
	return nil
}

// detach makes a table of a partition, with its rows, and with copies of its parent's constraints and indexes.
func (e *Editor) detach(parent *catalog.Entry, name sqlparse.ObjectName) error {
	partition, err := e.resolver().Find(name)
	if err != nil {
		return err
	} else if partition.Partition == nil || partition.Partition.Parent != parent.ID {
		return errorAt(name, sqlerr.UndefinedTable, "relation %q is not a partition of relation %q", partition.Name, parent.Name)
	}
	readers, err := e.takeOut(e.Catalog.Readers(partition.ID))
	if err != nil {
		return err
	}
	before, all := e.Catalog, e.Root.Object(parent.ID).Table
	writer := e.Store.NewTable(all.Types()).NewWriter()
	if err := before.RouterOf(parent.ID).Scan(all, partition.ID, all.Slots(), writer.Append); err != nil {
		return err
	}
	rows, err := writer.Finish()
	if err != nil {
		return err
	}
	entry := partition.Clone()
	entry.Kind, entry.Partition, entry.Bindings, entry.Indexes = catalog.Table, nil, nil, nil
	entry.Checks, entry.ForeignKeys = slices.Concat(parent.Checks, entry.Checks), slices.Concat(parent.ForeignKeys, entry.ForeignKeys)
	if err := e.put(entry.Clone(), state.Object{Table: rows, History: state.AbandonedHistory}); err != nil {
		return err
	}
	if err := e.keepIndexes(name, entry, partition, parent); err != nil {
		return err
	}
	if err := e.withoutPartition(before, partition); err != nil {
		return err
	}
	return e.putBack(readers)
}

// keepIndexes stores a detached table with the indexes that it had of its own, and those that it had through its parent.
func (e *Editor) keepIndexes(node sqlparse.Node, entry, partition, parent *catalog.Entry) error {
	for _, index := range partition.Indexes {
		if err := e.addIndex(node, entry, index); err != nil {
			return err
		}
	}
	for _, index := range parent.Indexes {
		if slices.ContainsFunc(partition.Indexes, index.IsLike) {
			continue
		}
		if err := e.addCopiedIndex(node, entry, index); err != nil {
			return err
		}
	}
	return e.update(entry)
}
