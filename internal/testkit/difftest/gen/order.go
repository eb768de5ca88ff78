package gen

import (
	"fmt"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// inheritedOrder returns a query whose answer depends on the order that its subqueries pass rows on in.
// It has only steps that keep that order under any of PostgreSQL's plans.
func (g *generator) inheritedOrder(want []kind, outer columns) relation {
	source := g.ordered(outer)
	for range g.between(0, 2) {
		source = g.passedOn(source)
	}
	source = g.subquery(source)
	s := selection{scope: scope{local: source.columns}, items: source.columns, tail: " FROM " + source.sql, rows: source.rows}
	number, word, other := g.leaf(s.scope, integer), g.leaf(s.scope, text), pick(g, source.columns)
	switch g.between(1, 3) {
	case 1:
		s.rows = 1
		s.items = columns{
			{sql: fmt.Sprintf("string_agg(%s, ',')", word), kind: text, hidden: true},
			{sql: fmt.Sprintf(g.oneOf("array_agg(%s)", "jsonb_agg(%s)", "jsonb_object_agg('k', %s)"), number), kind: opaque, hidden: true},
		}
	case 2:
		frame := g.oneOf("", "ROWS 1 PRECEDING", "ROWS BETWEEN CURRENT ROW AND 2 FOLLOWING")
		s.items = append(sample(g, source.columns, 2), sample(g, columns{
			{sql: g.oneOf("row_number()", "ntile(2)", "rank()") + " OVER ()", kind: integer, hidden: true},
			{sql: fmt.Sprintf("%s(%s) OVER ()", g.oneOf("lag", "lead"), other.sql), kind: other.kind, hidden: true},
			{sql: fmt.Sprintf("%s(%s) OVER (%s)", g.oneOf("first_value", "last_value"), other.sql, frame), kind: other.kind, hidden: true},
			{sql: fmt.Sprintf("max(%s) OVER (%s)", number, frame), kind: integer, hidden: true},
			{sql: fmt.Sprintf("array_agg(%s) OVER (%s)", word, frame), kind: opaque, hidden: true},
		}, 2)...)
	default:
		s.tail, s.rows = s.tail+g.oneOf(" LIMIT 1", " LIMIT 3", " LIMIT 2 OFFSET 1"), 3
	}
	s.scope.local = s.items
	list, output := g.selectList(s, want)
	return relation{"SELECT " + list + s.tail, output, s.rows}
}

// ordered returns a query with a key, whose rows come in one order.
func (g *generator) ordered(outer columns) relation {
	if g.chance(20) {
		list := g.valuesList()
		return relation{fmt.Sprintf("SELECT %s FROM %s", list.columns, list.sql), named(list.columns.kinds()), list.rows}
	}
	source := g.from(outer)
	s := scope{local: source.columns, outer: outer}
	list, output := g.selectList(selection{scope: s}, nil)
	sql := fmt.Sprintf("SELECT DISTINCT %s FROM %s%s ORDER BY %s", list, source.sql, g.where(s), g.totalOrder(output))
	return relation{sql + script.Optional(g.oneOf("", "", " LIMIT 6")), output, min(source.rows, 30)}
}

// passedOn filters, projects, expands or repeats the rows of a query.
func (g *generator) passedOn(q relation) relation {
	source := g.subquery(q)
	s := selection{scope: scope{local: source.columns}, items: source.columns}
	switch g.between(1, 4) {
	case 1:
		s.items = append(columns{{sql: fmt.Sprintf("unnest(ARRAY[2, %s, 1])", g.leaf(s.scope, integer)), kind: integer}}, s.items...)
		source.rows *= 3
	case 2:
		sql := fmt.Sprintf("(%s) UNION ALL (SELECT %s FROM %s%s)", q.sql, source.columns, source.sql, g.where(s.scope))
		return relation{sql, q.columns, 2 * q.rows}
	}
	list, output := g.selectList(s, nil)
	return relation{fmt.Sprintf("SELECT %s FROM %s%s", list, source.sql, g.where(s.scope)), output, source.rows}
}

func (g *generator) subquery(q relation) relation {
	q.sql = "(" + q.sql + ")"
	return g.aliased(q)
}
