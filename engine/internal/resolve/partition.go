package resolve

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// TargetSchema qualifies the name of a Resolver's Target. No user's schema can start with pg_.
const TargetSchema = "pg_target"

// partitionQuery returns the query of a partition, for the columns that it is seen with.
func partitionQuery(c *catalog.Catalog, partition *catalog.Entry) string {
	const alias = "parent"
	parent := c.Storing(partition)
	items := project(partition.Columns, func(column catalog.Column) string {
		if at := parent.PositionOfSlot(column.Slot); at >= 0 {
			return sqlparse.QuoteIdent(parent.Columns[at].Name)
		}
		return "NULL"
	})
	return fmt.Sprintf("SELECT %s FROM %s AS %s WHERE %s",
		strings.Join(items, ", "), parent.SQLName(), alias, c.PartitionCondition(partition, alias))
}

// Retarget returns a write to a partition as one to the same rows of its parent, which becomes the Target.
// Any other statement comes back as it is.
func (r *Resolver) Retarget(statement sqlparse.Statement) (sqlparse.Statement, error) {
	if !r.Catalog.HasPartitions() {
		return statement, nil
	} else if entry := r.Lookup(tableOf(statement)); entry == nil || entry.Partition == nil {
		return statement, nil
	}
	var err error
	retarget := func(table *sqlparse.ObjectName, alias *string, condition *sqlparse.Expr) {
		partition := r.Lookup(table.Schema, table.Name)
		r.Target, *alias, table.Schema = r.Catalog.AsTarget(partition), cmp.Or(*alias, table.Name), TargetSchema
		if condition == nil {
			return
		}
		var query *sqlparse.Query
		if query, err = ParseQuery("SELECT WHERE " + r.Catalog.PartitionCondition(partition, *alias)); err != nil {
			return
		}
		within := query.Body.(*sqlparse.Select).Where
		if *condition != nil {
			within = &sqlparse.Logical{Op: "and", Args: []sqlparse.Expr{within, *condition}}
		}
		*condition = within
	}
	switch node := statement.(type) {
	case *sqlparse.Insert:
		node = new(*node)
		retarget(&node.Table, &node.Alias, nil)
		return node, err
	case *sqlparse.Update:
		node = new(*node)
		retarget(&node.Table, &node.Alias, &node.Where)
		return node, err
	case *sqlparse.Delete:
		node = new(*node)
		retarget(&node.Table, &node.Alias, &node.Where)
		return node, err
	}
	node := new(*statement.(*sqlparse.Merge))
	retarget(&node.Table, &node.Alias, &node.On)
	return node, err
}

// tableOf names the table that a write changes.
func tableOf(statement sqlparse.Statement) (schema, name string) {
	var table sqlparse.ObjectName
	switch node := statement.(type) {
	case *sqlparse.Insert:
		table = node.Table
	case *sqlparse.Update:
		table = node.Table
	case *sqlparse.Delete:
		table = node.Table
	case *sqlparse.Merge:
		table = node.Table
	}
	return table.Schema, table.Name
}
