package ddl

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/resolve"
	"github.com/deltaloom/deltaloom/engine/internal/write"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

func (e *Editor) setPartitionKey(entry *catalog.Entry, by *sqlparse.PartitionBy) error {
	if by == nil {
		return nil
	}
	slots, err := slotsOf(entry, by.Columns)
	switch {
	case err != nil:
		return err
	case by.List && len(slots) > 1:
		return errorAt(by, sqlerr.InvalidObjectDefinition, "cannot use \"list\" partition strategy with more than one column")
	case entry.IsTemporary():
		return sqlerr.At(sqlerr.Unsupported("a temporary table with partitions"), by.Pos())
	case slices.ContainsFunc(slots, func(slot int) bool { return entry.Columns[entry.PositionOfSlot(slot)].Generated != nil }):
		return errorAt(by, sqlerr.InvalidObjectDefinition, "cannot use generated column in partition key")
	}
	entry.PartitionKey = &catalog.PartitionKey{List: by.List, Slots: slots}
	return nil
}

func refusePartitionColumn(entry *catalog.Entry, column catalog.Column, verb string) error {
	if entry.PartitionKey == nil || !slices.Contains(entry.PartitionKey.Slots, column.Slot) {
		return nil
	}
	return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot %s column %q because it is part of the partition key", verb, column.Name)
}

// checkPartitionedKey refuses a unique index that a partitioned table or a partition cannot have.
func (e *Editor) checkPartitionedKey(entry *catalog.Entry, index catalog.Index) error {
	switch {
	case !index.Unique:
	case entry.Partition != nil && !slices.ContainsFunc(e.Catalog.Storing(entry).Indexes, index.IsLike):
		err := sqlerr.Unsupported("a unique index on %s that its partitioned table lacks", entry)
		return sqlerr.WithHint(err, "create it on the partitioned table first")
	case entry.PartitionKey != nil:
		for _, slot := range entry.PartitionKey.Slots {
			if !slices.ContainsFunc(index.Key(), func(part catalog.IndexPart) bool { return part.Formula == nil && part.Slot == slot }) {
				return sqlerr.New(sqlerr.FeatureNotSupported, "unique constraint on partitioned table must include all partitioning columns")
			}
		}
	}
	return nil
}

func (e *Editor) createPartition(entry *catalog.Entry, node *sqlparse.CreateTable) error {
	parent, err := e.resolver().Find(node.PartitionOf.Table)
	if err != nil {
		return err
	}
	if err := refuseOptions(node.Options); err != nil {
		return err
	}
	for _, column := range parent.Columns {
		entry.Columns = append(entry.Columns, inheritedColumn(column))
	}
	return sqlerr.Locate(e.addPartition(parent, entry, node.PartitionOf), node.Pos())
}

func refuseOptions(options []sqlparse.Option) error {
	if at := slices.IndexFunc(options, func(option sqlparse.Option) bool { return !tunesPostgres(option) }); at >= 0 {
		return sqlerr.At(sqlerr.Unsupported("the option %s on one partition", options[at].Name), options[at].Pos())
	}
	return nil
}

// inheritedColumn returns a partition's copy of a column. The sequence stays with the parent.
func inheritedColumn(column catalog.Column) catalog.Column {
	column.Sequence, column.SequenceName, column.Serial, column.Comment = nil, "", false, ""
	return column
}

// addPartition stores an entry, whose columns have the parent's slots, as a partition that has no rows.
func (e *Editor) addPartition(parent, entry *catalog.Entry, bounds *sqlparse.Partition) (err error) {
	if entry.IsTemporary() {
		return sqlerr.New(sqlerr.WrongObjectType, "a temporary table cannot be a partition of a permanent one")
	}
	if entry.Partition, err = e.DescribeBounds(parent, bounds); err != nil {
		return err
	}
	for _, other := range e.Catalog.Partitions(parent) {
		if entry.Partition.Overlaps(other.Partition) {
			return sqlerr.New(sqlerr.InvalidObjectDefinition, "partition %q would overlap partition %q", entry.Name, other.Name)
		}
	}
	entry.Kind, entry.Bindings = catalog.View, []catalog.Binding{{ID: parent.ID}}
	if err := e.put(entry, state.Object{}); err != nil {
		return err
	}
	fallback := e.defaultPartition(parent)
	if fallback == nil || fallback == entry {
		return nil
	}
	err = e.Catalog.RouterOf(parent.ID).Scan(e.Root.Object(parent.ID).Table, entry.ID, nil, func(*vector.Batch) error {
		return sqlerr.New(sqlerr.CheckViolation, "the default partition %q has rows that would belong to %q", fallback.Name, entry.Name)
	})
	if err != nil {
		return err
	}
	return e.replanReaders(fallback.ID, installing{sameQuery: true})
}

func (e *Editor) defaultPartition(parent *catalog.Entry) *catalog.Entry {
	partitions := e.Catalog.Partitions(parent)
	if at := slices.IndexFunc(partitions, func(p *catalog.Entry) bool { return p.Partition.IsDefault() }); at >= 0 {
		return partitions[at]
	}
	return nil
}

// DescribeBounds works out the bounds of a partition of a table.
func (e *Editor) DescribeBounds(parent *catalog.Entry, bounds *sqlparse.Partition) (_ *catalog.Partition, err error) {
	key, p := parent.PartitionKey, &catalog.Partition{Parent: parent.ID}
	switch {
	case key == nil:
		return nil, sqlerr.New(sqlerr.InvalidObjectDefinition, "%q is not partitioned", parent.Name)
	case key.List && bounds.From != nil, !key.List && bounds.In != nil:
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "invalid bound specification for a partition of %q", parent.Name)
	}
	for _, parsed := range bounds.In {
		value, err := e.boundValue(parent, key.Slots[0], parsed)
		if err != nil {
			return nil, err
		}
		p.In = append(p.In, value)
	}
	if bounds.From == nil {
		return p, nil
	}
	if p.From, err = e.limitOf(parent, bounds.From); err != nil {
		return nil, err
	}
	if p.To, err = e.limitOf(parent, bounds.To); err == nil && p.IsEmpty() {
		err = sqlerr.New(sqlerr.InvalidObjectDefinition, "empty range bound specified for a partition")
	}
	return p, err
}

func (e *Editor) limitOf(parent *catalog.Entry, values []sqlparse.Expr) (*catalog.Limit, error) {
	slots, limit, infinity := parent.PartitionKey.Slots, &catalog.Limit{}, ""
	if len(values) != len(slots) {
		return nil, errorAt(values[0], sqlerr.InvalidTableDefinition, "FROM and TO must specify exactly one value per partitioning column")
	}
	for i, parsed := range values {
		word := ""
		if ref, ok := parsed.(*sqlparse.ColumnRef); ok && (ref.Name == "minvalue" || ref.Name == "maxvalue") {
			word = strings.ToUpper(ref.Name)
		}
		if infinity != "" && word != infinity {
			return nil, errorAt(parsed, sqlerr.DatatypeMismatch, "every bound following %s must also be %[1]s", infinity)
		} else if word != "" {
			infinity, limit.Max = word, word == "MAXVALUE"
			continue
		}
		value, err := e.boundValue(parent, slots[i], parsed)
		if err != nil {
			return nil, err
		} else if value.Value.IsNull(0) {
			return nil, errorAt(parsed, sqlerr.InvalidObjectDefinition, "cannot specify NULL in range bound")
		}
		limit.Values = append(limit.Values, value)
	}
	return limit, nil
}

func (e *Editor) boundValue(parent *catalog.Entry, slot int, parsed sqlparse.Expr) (*expr.Expr, error) {
	column := parent.Columns[parent.PositionOfSlot(slot)]
	bound, err := e.planner(e.resolver()).Default(parsed, resolve.Column(column))
	if err != nil {
		return nil, err
	}
	value, err := expr.Evaluate(bound, e.Env)
	if err != nil {
		return nil, sqlerr.Locate(err, parsed.Pos())
	}
	return expr.Const(value.As(column.Type)), nil
}

// alterPartition runs the actions that a partition takes by itself.
func (e *Editor) alterPartition(entry *catalog.Entry, action sqlparse.AlterAction) error {
	switch action.Kind {
	case sqlparse.SetOptions, sqlparse.ResetOptions:
		return refuseOptions(action.Options)
	case sqlparse.AddConstraint, sqlparse.DropConstraint, sqlparse.RenameConstraint, sqlparse.AlterConstraint, sqlparse.Validate,
		sqlparse.SetDefault, sqlparse.DropDefault:
		return e.alterTable(entry, action)
	default:
		err := sqlerr.New(sqlerr.WrongObjectType, "ALTER ... %s does not apply to %s", action.Kind, entry)
		return sqlerr.WithHint(err, "alter %s", e.Catalog.Storing(entry))
	}
}

// followPartitions deletes the rows of partitions that have been dropped, and gives the others their parents' changes.
func (e *Editor) followPartitions(before *catalog.Catalog) error {
	for _, old := range before.Entries() {
		if old.Partition == nil {
			continue
		}
		var err error
		switch parent, entry := e.Catalog.Storing(old), e.Catalog.Entry(old.ID); {
		case parent == nil:
		case entry == nil:
			err = e.withoutPartition(before, old)
		case entry.Partition != nil && parent != before.Storing(old):
			err = e.inherit(entry.Clone(), before.Storing(old), parent)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// inherit gives a partition the columns of its parent, which was old. It keeps its own defaults unless the parent's have changed.
func (e *Editor) inherit(entry, old, parent *catalog.Entry) error {
	for _, own := range slices.Clone(entry.Columns) {
		if parent.PositionOfSlot(own.Slot) < 0 {
			removeColumn(entry, own)
		}
	}
	for _, column := range parent.Columns {
		inherited, at := inheritedColumn(column), entry.PositionOfSlot(column.Slot)
		if at < 0 {
			entry.Columns = append(entry.Columns, inherited)
			continue
		}
		own := entry.Columns[at]
		if old.Columns[old.PositionOfSlot(column.Slot)].DefaultSource == column.DefaultSource {
			inherited.Default, inherited.DefaultSource = own.Default, own.DefaultSource
		}
		inherited.Comment = own.Comment
		entry.Columns[at] = inherited
	}
	// The parent's index is the one that enforces a partition's.
	entry.Indexes = slices.DeleteFunc(entry.Indexes, func(index catalog.Index) bool { return e.checkPartitionedKey(entry, index) != nil })
	return e.update(entry)
}

// withoutPartition follows the loss of a partition that an earlier catalog has.
func (e *Editor) withoutPartition(before *catalog.Catalog, partition *catalog.Entry) error {
	if err := e.evacuate(before, partition); err != nil {
		return err
	}
	if fallback := e.defaultPartition(e.Catalog.Storing(partition)); fallback != nil {
		return e.replanReaders(fallback.ID, installing{sameQuery: true})
	}
	return nil
}

// evacuate deletes the rows of a partition that a catalog has. No other row may refer to them.
func (e *Editor) evacuate(c *catalog.Catalog, partition *catalog.Entry) error {
	parent := e.Catalog.Storing(partition)
	return e.changeRows(parent, func(table *write.Table) error { return table.Evacuate(c.RouterOf(parent.ID), partition.ID) })
}

// changeRows lets body write to a table, under foreign keys that take no action.
func (e *Editor) changeRows(entry *catalog.Entry, body func(*write.Table) error) error {
	table, err := write.Open(e.Context, e.Env, entry, e.Root.Object(entry.ID))
	if err != nil {
		return err
	}
	table.Within(e.Catalog, !e.Settings.SkipForeignKeys)
	if err := body(table); err != nil {
		return err
	}
	object, err := table.Finish()
	if object == nil {
		return err
	} else if !table.IsLinked() {
		e.Root = e.Root.With(entry.ID, object)
		return nil
	}
	enforcer := e.enforcer()
	enforcer.Restricts = true
	if err := enforcer.Follow(table, object); err != nil {
		return err
	}
	e.Root = enforcer.Root
	return enforcer.Settle(nil)
}
