package catalog

import (
	"slices"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// A partitioned table stores the rows of all its partitions, each of which is a view of those within
// its bounds. So the table has one set of indexes, and a dynamic table over it sees a partition that is
// dropped, attached or detached as rows that are deleted or inserted.

// PartitionKey is PARTITION BY RANGE or LIST.
type PartitionKey struct {
	List  bool
	Slots []int
}

// Partition says which of a table's rows a partition has. With no bounds it is the default one.
type Partition struct {
	Parent uint64
	// In has constants.
	In       []*expr.Expr
	From, To *Limit
}

// Limit is an end of a range: constants for the key's leading columns, and then MINVALUE or MAXVALUE for any others.
type Limit struct {
	Values []*expr.Expr
	// Max is set if those are MAXVALUE.
	Max bool
}

// IsDefault reports whether the partition has the rows that no other has.
func (p *Partition) IsDefault() bool { return p.In == nil && p.From == nil }

// Partitions lists those of a table, in order of creation. Callers must not change the list.
func (c *Catalog) Partitions(table *Entry) []*Entry {
	if table.PartitionKey == nil {
		return nil
	}
	return c.graph().partitions[table.ID]
}

// Storing returns the table that has the rows of a partition, and any other entry as it is.
func (c *Catalog) Storing(entry *Entry) *Entry {
	if entry.Partition == nil {
		return entry
	}
	return c.Entry(entry.Partition.Parent)
}

// AsTarget returns what a write to an entry changes. For a partition that is
// its parent, with the partition's name and bounds, and its columns' order and defaults.
func (c *Catalog) AsTarget(entry *Entry) *Entry {
	if entry.Partition == nil {
		return entry
	}
	parent := c.Storing(entry)
	target := *parent
	target.Schema, target.Name, target.Partition = entry.Schema, entry.Name, entry.Partition
	target.Columns = project(entry.Columns, func(own Column) Column {
		column := parent.Columns[parent.PositionOfSlot(own.Slot)]
		column.Default, column.DefaultSource = own.Default, own.DefaultSource
		return column
	})
	return &target
}

func literalOf(constant *expr.Expr) string {
	if constant.Value.IsNull(0) {
		return "NULL"
	}
	return sqlparse.QuoteString(string(expr.AppendText(nil, constant.Value.As(constant.Type), 0, time.UTC)))
}

// Bounds returns the partition's FOR VALUES clause, for a key of so many columns.
func (p *Partition) Bounds(columns int) string {
	spell := func(l *Limit) string {
		rest := "MINVALUE"
		if l.Max {
			rest = "MAXVALUE"
		}
		return strings.Join(append(project(l.Values, boundText), slices.Repeat([]string{rest}, columns-len(l.Values))...), ", ")
	}
	switch {
	case p.IsDefault():
		return "DEFAULT"
	case p.In != nil:
		return "FOR VALUES IN (" + strings.Join(project(p.In, boundText), ", ") + ")"
	}
	return "FOR VALUES FROM (" + spell(p.From) + ") TO (" + spell(p.To) + ")"
}

// boundText leaves the quotes off the constants that PostgreSQL prints without.
func boundText(constant *expr.Expr) string {
	if constant.Type.Kind == vector.Int4 && !constant.Value.IsNull(0) && constant.Value.Words[0] >= 0 {
		return strings.Trim(literalOf(constant), "'")
	}
	return literalOf(constant)
}

// PartitionCondition returns the SQL that picks a partition's rows from its parent, which goes by alias.
func (c *Catalog) PartitionCondition(partition *Entry, alias string) string {
	parent := c.Storing(partition)
	columns := project(parent.NamesOfSlots(parent.PartitionKey.Slots), func(name string) string {
		return sqlparse.QuoteIdent(alias) + "." + sqlparse.QuoteIdent(name)
	})
	if !partition.Partition.IsDefault() {
		return partition.Partition.condition(columns)
	}
	others := []string{"false"}
	for _, other := range c.Partitions(parent) {
		if !other.Partition.IsDefault() {
			others = append(others, other.Partition.condition(columns))
		}
	}
	return "(" + strings.Join(others, " OR ") + ") IS NOT TRUE"
}

func (p *Partition) condition(columns []string) string {
	if p.In != nil {
		literals := project(p.In, literalOf)
		condition := columns[0] + " IN (" + strings.Join(literals, ", ") + ")"
		if slices.Contains(literals, "NULL") {
			return "(" + condition + " OR " + columns[0] + " IS NULL)"
		}
		return condition
	}
	conditions := project(columns, func(column string) string { return column + " IS NOT NULL" })
	compare := func(l *Limit, operator, pastMax string) {
		if l.Max {
			operator = pastMax
		}
		if n := len(l.Values); n > 0 {
			conditions = append(conditions,
				"("+strings.Join(columns[:n], ", ")+") "+operator+" ("+strings.Join(project(l.Values, literalOf), ", ")+")")
		}
	}
	compare(p.From, ">=", ">")
	compare(p.To, "<", "<=")
	return strings.Join(conditions, " AND ")
}

// HasPartitions reports whether any table has one.
func (c *Catalog) HasPartitions() bool { return len(c.graph().partitions) > 0 }
