package mysql

import (
	"slices"
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"
)

// writeScope is what names mean in a list of assignments.
type writeScope struct {
	target string // the table's name or alias
	upsert bool
	newRow string // the alias of the row being inserted, if it has one
	// assigned has the new values so far: in MySQL each assignment sees those
	// before it. It is nil for a write that joins, where the order is undefined.
	assigned map[string]string
}

func (l *lowering) writtenColumn(qualifier, name string) string {
	write := l.scope.write
	if qualifier != "" && qualifier == write.newRow {
		return "excluded." + name
	}
	if value, ok := write.assigned[name]; ok && (qualifier == "" || qualifier == write.target) {
		refuseIf(l.scope.subquery || value == "DEFAULT", "reading "+name+" in this way after assigning to it")
		return call("as_stored", l.again(value), qualify(write.target, name))
	}
	if write.upsert && qualifier == "" && !l.scope.subquery {
		qualifier = write.target // or else it could be the inserted row's
	}
	return qualify(qualifier, name)
}

func (l *lowering) assignments(items vt.AssignmentExprs, write *writeScope) string {
	l.scope.write = write
	defer func() { l.scope.write = nil }()
	return commas(items, func(item *vt.AssignmentExpr) string {
		qualifier := item.Name.Qualifier
		refuseIf(!qualifier.IsEmpty() && quoteName(qualifier.Name.String()) != write.target, "assigning to a second table")
		name, value := columnName(item.Name.Name), l.value(item.Expr)
		if write.assigned != nil {
			write.assigned[name] = value
		}
		return name + " = " + value
	})
}

func (l *lowering) values(rows vt.Values) string {
	return "VALUES " + commas(rows, func(row vt.ValTuple) string { return "(" + commas(row, l.value) + ")" })
}

func (l *lowering) returning(items vt.SelectExprs) string {
	return clause("RETURNING", l.selectItems(items, map[string]string{}))
}

func (l *lowering) insert(node *vt.Insert) string {
	refuseIf(len(node.Partitions) > 0, "PARTITION")
	write := &writeScope{target: quoteName(node.Table.Name.String()), upsert: true, assigned: map[string]string{}}
	text := l.with(node.With) + "INSERT INTO " + tableName(node.Table) + columnList(node.Columns) + " "
	switch rows := node.Rows.(type) {
	case *vt.AliasedValues:
		refuseIf(len(rows.Columns) > 0, "naming the columns of the inserted row")
		write.newRow = when(!rows.As.IsEmpty(), quoteName(rows.As.String()))
		if len(rows.Values) == 1 && len(rows.Values[0]) == 0 {
			text += "DEFAULT VALUES"
		} else {
			text += l.values(rows.Values)
		}
	case vt.SelectStatement:
		text += l.query(rows)
	default:
		refuseNode(rows)
	}
	l.replace = node.Action == vt.ReplaceStr
	switch {
	case len(node.OnDup) > 0:
		refuseIf(l.replace, "REPLACE with ON DUPLICATE KEY UPDATE")
		// translation.finish takes the constraint's name out again.
		text += " ON CONFLICT ON CONSTRAINT any_key DO UPDATE SET " + l.assignments(vt.AssignmentExprs(node.OnDup), write)
	case l.replace || node.Ignore != "":
		text += " ON CONFLICT DO NOTHING"
	}
	return text + l.returning(node.Returning)
}

// joinedWrite is an UPDATE or DELETE taken apart into its target, the other
// tables, and the conditions that join and filter them.
type joinedWrite struct {
	name, target       string
	others, conditions []string
}

// joinedWrite finds the target by its name, or takes the first table if that is empty.
func (l *lowering) joinedWrite(tables vt.TableExprs, name vt.TableIdent, where *vt.Where) joinedWrite {
	write := joinedWrite{name: when(!name.IsEmpty(), quoteName(name.String()))}
	for _, table := range tables {
		l.addToWrite(&write, table)
	}
	if write.target == "" {
		failSyntax("the table to write to is not among the statement's tables")
	}
	if condition := l.where(where); condition != "" {
		write.conditions = append(write.conditions, condition)
	}
	return write
}

func (l *lowering) addToWrite(write *joinedWrite, table vt.TableExpr) {
	switch table := table.(type) {
	case *vt.JoinTableExpr:
		refuseIf(table.Join != vt.JoinStr, strings.ToUpper(table.Join)+" in UPDATE or DELETE")
		refuseIf(len(table.Condition.Using) > 0, "JOIN ... USING in UPDATE or DELETE")
		l.addToWrite(write, table.LeftExpr)
		l.addToWrite(write, table.RightExpr)
		if table.Condition.On != nil {
			write.conditions = append(write.conditions, l.condition(table.Condition.On))
		}
		return
	case *vt.AliasedTableExpr:
		if source, ok := table.Expr.(vt.TableName); ok && write.target == "" {
			name := table.As
			if name.IsEmpty() {
				name = source.Name
			}
			if visible := quoteName(name.String()); write.name == "" || write.name == visible {
				write.name, write.target = visible, l.table(table)
				return
			}
		}
	}
	write.others = append(write.others, l.table(table))
}

// tail writes the other tables after keyword, and the conditions.
func (w joinedWrite) tail(keyword string) string {
	return clause(keyword, strings.Join(w.others, ", ")) + clause("WHERE", strings.Join(w.conditions, " AND "))
}

func (l *lowering) update(node *vt.Update) string {
	refuseIf(node.Ignore != "", "UPDATE IGNORE")
	refuseIf(node.Limit != nil || len(node.OrderBy) > 0, "UPDATE with ORDER BY or LIMIT")
	var name vt.TableIdent
	if i := slices.IndexFunc(node.Exprs, func(e *vt.AssignmentExpr) bool { return !e.Name.Qualifier.IsEmpty() }); i >= 0 {
		name = node.Exprs[i].Name.Qualifier.Name
	}
	write := l.joinedWrite(node.TableExprs, name, node.Where)
	scope := &writeScope{target: write.name}
	if len(write.others) == 0 {
		scope.assigned = map[string]string{}
	}
	return l.with(node.With) + "UPDATE " + write.target + " SET " + l.assignments(node.Exprs, scope) +
		write.tail("FROM") + l.returning(node.Returning)
}

func (l *lowering) delete(node *vt.Delete) string {
	refuseIf(node.Limit != nil || len(node.OrderBy) > 0, "DELETE with ORDER BY or LIMIT")
	refuseIf(len(node.Partitions) > 0, "PARTITION")
	refuseIf(len(node.Targets) > 1, "DELETE from several tables")
	var name vt.TableIdent
	if len(node.Targets) == 1 {
		name = node.Targets[0].Name
	}
	write := l.joinedWrite(node.TableExprs, name, node.Where)
	return l.with(node.With) + "DELETE FROM " + write.target + write.tail("USING") + l.returning(node.Returning)
}
