package mysql

import (
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"
)

func (l *lowering) from(items vt.TableExprs) string {
	if text := commas(items, l.table); text != "dual" {
		return text
	}
	return ""
}

func (l *lowering) table(node vt.TableExpr) string {
	l.descend()
	defer l.ascend()
	switch node := node.(type) {
	case *vt.AliasedTableExpr:
		return l.aliasedTable(node)
	case *vt.JoinTableExpr:
		return l.join(node)
	case *vt.ParenTableExpr:
		if len(node.Exprs) == 1 {
			return l.table(node.Exprs[0])
		}
		return "(" + strings.Join(each(node.Exprs, l.table), " CROSS JOIN ") + ")"
	case *vt.TableFuncExpr:
		return quoteName(node.Name) + "(" + commas(arguments(node.Exprs), l.value) + ")" + alias(node.Alias) + columnList(node.Columns)
	case *vt.JSONTableExpr:
		return refuse("JSON_TABLE")
	}
	return refuseNode(node)
}

func alias(name vt.TableIdent) string { return when(!name.IsEmpty(), " AS "+quoteName(name.String())) }

func (l *lowering) aliasedTable(node *vt.AliasedTableExpr) string {
	refuseIf(len(node.Partitions) > 0, "PARTITION")
	lateral := when(node.Lateral, "LATERAL ")
	switch source := node.Expr.(type) {
	case vt.TableName:
		return tableName(source) + asOf(node.AsOf) + alias(node.As)
	case *vt.Subquery:
		return lateral + "(" + l.query(source.Select) + ")" + alias(node.As) + columnList(source.Columns)
	case *vt.ValuesStatement:
		return lateral + "(" + l.values(source.Rows) + ")" + alias(node.As) + columnList(source.Columns)
	}
	return refuseNode(node.Expr)
}

func asOf(node *vt.AsOf) string {
	if node == nil {
		return ""
	}
	call, ok := node.Time.(*vt.FuncExpr)
	refuseIf(!ok || call.Name.Lowered() != "proctime" || len(call.Exprs) > 0, "FOR SYSTEM_TIME other than AS OF PROCTIME()")
	return " FOR SYSTEM_TIME AS OF PROCTIME()"
}

func (l *lowering) join(node *vt.JoinTableExpr) string {
	left, right := l.table(node.LeftExpr), l.table(node.RightExpr)
	kind, condition := strings.ToUpper(node.Join), ""
	if node.Join == vt.StraightJoinStr {
		kind = "JOIN"
	}
	switch {
	case node.Condition.On != nil:
		condition = " ON " + l.condition(node.Condition.On)
	case len(node.Condition.Using) > 0:
		condition = " USING" + columnList(node.Condition.Using)
	case kind == "JOIN":
		kind = "CROSS JOIN"
	}
	return "(" + left + " " + kind + " " + right + condition + ")"
}
