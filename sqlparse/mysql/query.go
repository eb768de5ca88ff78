package mysql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"
)

func (l *lowering) query(node vt.SelectStatement) string {
	l.descend()
	outer := l.scope
	l.scope = scope{write: outer.write, subquery: true}
	defer func() {
		l.scope = outer
		l.ascend()
	}()
	switch node := node.(type) {
	case *vt.Select:
		refuseLockAndInto(node.Lock, node.Into)
		return l.with(node.With) + l.selectBody(node) + cmp.Or(l.orderBy(node.OrderBy), l.groupOrder(node)) + l.limit(node.Limit)
	case *vt.SetOp:
		refuseLockAndInto(node.Lock, node.Into)
		return l.with(node.With) + l.setOperation(node) + l.orderBy(node.OrderBy) + l.limit(node.Limit)
	case *vt.ParenSelect:
		return l.query(node.Select)
	}
	return refuseNode(node)
}

func refuseLockAndInto(lock *vt.Lock, into *vt.Into) {
	refuseIf(into != nil, "SELECT ... INTO")
	if lock != nil && lock.Type != "" {
		refuse("%s", strings.ToUpper(strings.TrimSpace(lock.Type)))
	}
}

// setOperation lowers a chain without nesting it. Both dialects give INTERSECT
// the same precedence, so a left operand needs no parentheses.
func (l *lowering) setOperation(node *vt.SetOp) string {
	links := []*vt.SetOp{node}
	for left, ok := node.Left.(*vt.SetOp); ok; left, ok = left.Left.(*vt.SetOp) {
		links = append(links, left)
	}
	slices.Reverse(links)
	var text strings.Builder
	text.WriteString("(" + l.query(links[0].Left) + ")")
	for _, link := range links {
		text.WriteString(" " + strings.ToUpper(link.Type) + " (" + l.query(link.Right) + ")")
	}
	return text.String()
}

func (l *lowering) with(node *vt.With) string {
	if node == nil {
		return ""
	}
	outer := l.recursive
	l.recursive = node.Recursive
	defer func() { l.recursive = outer }()
	ctes := commas(node.Ctes, func(cte *vt.CommonTableExpr) string {
		subquery, ok := cte.Expr.(*vt.Subquery)
		refuseIf(!ok, "WITH around anything but a SELECT")
		return quoteName(cte.As.String()) + columnList(cte.Columns) + " AS (" + l.query(subquery.Select) + ")"
	})
	return "WITH " + when(node.Recursive, "RECURSIVE ") + ctes + " "
}

func (l *lowering) selectBody(node *vt.Select) string {
	refuseIf(node.QueryOpts.SQLCalcFoundRows, "SQL_CALC_FOUND_ROWS")
	refuseIf(len(node.QueryOpts.DistinctOn) > 0, "DISTINCT ON in the MySQL dialect")
	aliases := map[string]string{}
	text := "SELECT " + hints(node.Comments) + when(node.QueryOpts.Distinct, "DISTINCT ") + l.selectItems(node.SelectExprs, aliases)
	text += clause("FROM", l.from(node.From))
	keys, rollup := groupKeys(node)
	where, groupBy, having := l.where(node.Where), commas(keys, l.value), l.having(node, aliases)
	if rollup {
		// MySQL has no grand total for an empty input.
		groupBy = "ROLLUP (" + groupBy + ")"
		having = when(having != "", having+" AND ") + "count(*) > 0"
	}
	if having != "" && groupBy == "" && !l.scope.aggregated {
		// With nothing to group, MySQL's HAVING filters rows.
		where, having = when(where != "", where+" AND ")+having, ""
	}
	return text + clause("WHERE", where) + clause("GROUP BY", groupBy) + clause("HAVING", having) +
		clause("WINDOW", commas(node.Window, l.namedWindow))
}

func groupKeys(node *vt.Select) (keys vt.GroupBy, rollup bool) {
	keys = node.GroupBy
	if len(keys) > 1 && markedKeyword(keys[len(keys)-1]) == "ROLLUP" {
		return keys[:len(keys)-1], true
	}
	return keys, false
}

// groupOrder sorts groups by their keys where the order shows, each subtotal after its rows, unless the query has an ORDER BY.
func (l *lowering) groupOrder(node *vt.Select) string {
	keys, rollup := groupKeys(node)
	if len(node.OrderBy) > 0 || node.QueryOpts.Distinct || l.shown != vt.SelectStatement(node) && node.Limit == nil {
		return ""
	}
	return clause("ORDER BY", commas(keys, func(key vt.Expr) string {
		order := l.again(l.value(key)) + " NULLS FIRST"
		if rollup {
			return "GROUPING(" + l.again(l.value(selectedBy(key, node.SelectExprs))) + "), " + order
		}
		return order
	}))
}

// selectedBy returns the item that a key of GROUP BY numbers or names, or else the key.
func selectedBy(key vt.Expr, items vt.SelectExprs) vt.Expr {
	ordinal, _ := constant(key, vt.IntVal)
	column, isName := key.(*vt.ColName)
	isAlias := isName && column.Qualifier.IsEmpty() && !columnsRead(items)[column.Name.Lowered()]
	for i, item := range items {
		if item, ok := item.(*vt.AliasedExpr); ok && (ordinal == strconv.Itoa(i+1) || isAlias && item.As.Equal(column.Name)) {
			return item.Expr
		}
	}
	return key
}

// columnsRead returns the names that items read. A key that is also an alias is known to be a column if it is among them.
func columnsRead(items vt.SelectExprs) map[string]bool {
	read := map[string]bool{}
	_ = vt.Walk(func(node vt.SQLNode) (bool, error) {
		if column, ok := node.(*vt.ColName); ok && column != nil {
			read[column.Name.Lowered()] = true
		}
		_, isSubquery := node.(*vt.Subquery)
		return !isSubquery, nil
	}, items)
	return read
}

func hints(comments vt.Comments) string {
	var text string
	for _, comment := range comments {
		// Comments nest in PostgreSQL.
		refuseIf(strings.Contains(string(comment[1:]), "/*"), "/* inside a hint")
		text += string(comment) + " "
	}
	return text
}

// selectItems lowers a select list, and records the items that have an alias.
func (l *lowering) selectItems(items vt.SelectExprs, aliases map[string]string) string {
	return commas(items, func(item vt.SelectExpr) string {
		switch item := item.(type) {
		case *vt.StarExpr:
			return when(!item.TableName.IsEmpty(), tableName(item.TableName)+".") + "*"
		case *vt.AliasedExpr:
			// A counter must start with the type that adding to it gives.
			value := l.value(item.Expr) + when(l.recursive && isConstant(item.Expr, vt.IntVal), "::int8")
			if !item.As.IsEmpty() {
				aliases[columnName(item.As)] = value
				return value + " AS " + columnName(item.As)
			}
			return value + clause("AS", implicitName(item))
		}
		return refuseNode(item)
	})
}

// implicitName returns the text of an item, which is how MySQL names its column.
func implicitName(item *vt.AliasedExpr) string {
	if _, isColumn := unparenthesized(item.Expr).(*vt.ColName); isColumn || item.InputExpression == "" {
		return ""
	}
	if strings.Contains(item.InputExpression, "`"+tryCastMarker+"`") {
		return "try_cast" // The text is no longer as it was written.
	}
	return quoteName(strings.ToValidUTF8(item.InputExpression, "?"))
}

func (l *lowering) where(node *vt.Where) string {
	if node == nil || node.Expr == nil {
		return ""
	}
	return l.condition(node.Expr)
}

// having lets HAVING name a select item, unless a grouped column has that name.
func (l *lowering) having(node *vt.Select, aliases map[string]string) string {
	if node.Having == nil {
		return ""
	}
	read := columnsRead(node.SelectExprs)
	for _, key := range node.GroupBy {
		if column, ok := key.(*vt.ColName); ok && (!column.Qualifier.IsEmpty() || read[column.Name.Lowered()]) {
			delete(aliases, columnName(column.Name))
		}
	}
	l.scope.aliases = aliases
	defer func() { l.scope.aliases = nil }()
	return l.where(node.Having)
}

// direction sorts NULL as the least value, as MySQL does.
func direction(item *vt.Order) string {
	if item.Direction == vt.DescScr {
		return " DESC NULLS LAST"
	}
	return " NULLS FIRST"
}

func (l *lowering) orderBy(items vt.OrderBy) string {
	var keys []string
	for _, item := range items {
		if _, isNull := item.Expr.(*vt.NullVal); !isNull {
			keys = append(keys, l.value(item.Expr)+direction(item))
		}
	}
	return clause("ORDER BY", strings.Join(keys, ", "))
}

func (l *lowering) limit(node *vt.Limit) string {
	// MySQL's manual gives the largest unsigned integer as the way to say "all".
	const all = "18446744073709551615"
	if node == nil {
		return ""
	}
	count := l.value(node.Rowcount)
	text := when(count != all, " LIMIT "+count)
	if node.Offset != nil {
		text += " OFFSET " + l.value(node.Offset)
	}
	return text
}

func (l *lowering) over(node *vt.Over) string {
	switch {
	case node == nil:
		return ""
	case !node.NameRef.IsEmpty() && node.Frame == nil && len(node.PartitionBy) == 0 && len(node.OrderBy) == 0:
		return " OVER " + columnName(node.NameRef)
	}
	return " OVER " + l.window((*vt.WindowDef)(node))
}

func (l *lowering) namedWindow(node *vt.WindowDef) string {
	return columnName(node.Name) + " AS " + l.window(node)
}

func (l *lowering) window(node *vt.WindowDef) string {
	text := when(!node.NameRef.IsEmpty(), columnName(node.NameRef)) +
		clause("PARTITION BY", commas(node.PartitionBy, l.value)) + l.orderBy(node.OrderBy)
	if frame := node.Frame; frame != nil {
		unit := map[vt.FrameUnit]string{vt.RowsUnit: "ROWS", vt.RangeUnit: "RANGE"}[frame.Unit]
		text += " " + unit + " BETWEEN " + l.frameBound(frame.Extent.Start) + " AND " + l.frameBound(frame.Extent.End)
	}
	return "(" + strings.TrimSpace(text) + ")"
}

func (l *lowering) frameBound(bound *vt.FrameBound) string {
	switch {
	case bound == nil || bound.Type == vt.CurrentRow:
		return "CURRENT ROW"
	case bound.Type == vt.UnboundedPreceding:
		return "UNBOUNDED PRECEDING"
	case bound.Type == vt.UnboundedFollowing:
		return "UNBOUNDED FOLLOWING"
	}
	side := map[vt.BoundType]string{vt.ExprPreceding: " PRECEDING", vt.ExprFollowing: " FOLLOWING"}[bound.Type]
	if interval, ok := bound.Expr.(*vt.IntervalExpr); ok {
		return call("interval_of", l.value(interval.Expr), unit(interval.Unit)) + side
	}
	return l.value(bound.Expr) + side
}
