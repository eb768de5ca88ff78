package gen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// query returns a query with columns of the wanted kinds, or of any kinds if
// want is nil. It may mention the outer columns.
func (g *generator) query(want []kind, outer columns) relation {
	var q relation
	switch {
	case g.chance(10) && g.spend():
		q = g.with(want, outer)
	case g.fullChance(8) && g.spend():
		q = g.recursive(want, outer)
	case (g.chance(12) || g.fullChance(12)) && g.spend():
		q = g.setOperation(want, outer)
	case g.fullChance(7):
		q = g.inheritedOrder(want, outer)
	case g.fullChance(10):
		q = g.rankFilter(want, outer)
	default:
		q = g.selectFrom(g.from(outer), want, outer)
	}
	q.sql = script.Replaceable('q', q.sql, "")
	return q
}

func (g *generator) with(want []kind, outer columns) relation {
	name, definition := g.name("cte"), g.query(nil, nil)
	return g.withBody(fmt.Sprintf("WITH %s AS (%s) ", name, definition.sql), relation{name, definition.columns, definition.rows}, want, outer)
}

func (g *generator) withBody(clause string, cte relation, want []kind, outer columns) relation {
	g.relations = append(g.relations, cte)
	defer func() { g.relations = g.relations[:len(g.relations)-1] }()
	source := g.aliased(cte)
	if g.chance(35) {
		source = g.from(outer)
	}
	body := g.selectFrom(source, want, outer)
	body.sql = script.Optional(clause) + body.sql
	return body
}

// recursive walks a graph whose edges are any pairs of integers, cycles included.
func (g *generator) recursive(want []kind, outer columns) relation {
	name := g.name("cte")
	pair := []kind{integer, integer}
	seeds, edges := g.edges(), g.edges()
	form := "SELECT DISTINCT s.i1::bigint, s.i2::bigint FROM (%[2]s) s UNION " +
		"SELECT w.i1, e.i2 FROM %[1]s w JOIN (%[3]s) e ON e.i1 = w.i2" +
		script.Optional(g.oneOf("", "", " AND e.i2 <> w.i1", " WHERE w.i1 < 4", " WHERE NOT EXISTS (SELECT FROM (%[2]s) x WHERE x.i1 = e.i2 + 3)"))
	if seeds.rows*edges.rows < 150 && g.chance(35) {
		form = "SELECT 0, s.i2::bigint FROM (%[2]s) s UNION ALL " +
			"SELECT w.i1 + 1, e.i2 FROM %[1]s w JOIN (%[3]s) e ON e.i1 = w.i2 WHERE w.i1 < 2"
	}
	clause := fmt.Sprintf("WITH RECURSIVE %[1]s (i1, i2) AS ("+form+") ", name, seeds.sql, edges.sql)
	return g.withBody(clause, relation{name, named(pair), 40}, want, outer)
}

// edges returns pairs of integers, mostly over so few nodes that they form paths and cycles.
func (g *generator) edges() relation {
	pair := []kind{integer, integer}
	if g.chance(25) {
		return g.query(pair, nil)
	}
	source := g.fromItem(nil)
	s := scope{local: source.columns}
	sql := fmt.Sprintf("SELECT %s %% 6 AS i1, (%s + %s + 1) %% 6 AS i2 FROM %s%s",
		g.leaf(s, integer), g.leaf(s, integer), g.leaf(s, integer), source.sql, g.where(s))
	return relation{sql, named(pair), source.rows}
}

func (g *generator) setOperation(want []kind, outer columns) relation {
	if want == nil {
		want = []kind{integer}
		for range g.between(0, 2) {
			want = append(want, g.kindIn(scope{local: pick(g, g.relations).columns}))
		}
	}
	operator := "UNION ALL"
	if g.fullChance(75) {
		operator = g.oneOf("UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL")
	}
	left, right := g.query(want, outer), g.query(want, outer)
	return relation{fmt.Sprintf("(%s) %s (%s)", left.sql, operator, right.sql), left.columns, left.rows + right.rows}
}

// A selection is a SELECT under construction.
type selection struct {
	// scope is what the select list may use: after grouping, the keys and aggregates.
	scope scope
	// items are the expressions that the select list must start with.
	items columns
	// tail is everything from FROM to HAVING.
	tail string
	rows int
}

func (g *generator) selectFrom(source relation, want []kind, outer columns) relation {
	s := selection{scope: scope{local: source.columns, outer: outer, subqueries: true}, rows: source.rows}
	s.tail = " FROM " + source.sql + g.where(s.scope)
	if g.chance(40) {
		g.group(&s, want)
	}
	if g.fullChance(22) && len(s.scope.local) > 0 {
		g.addWindows(&s, want)
	}
	list, output := g.selectList(s, want)

	distinct, order := "", ""
	switch {
	case g.chance(14):
		distinct, s.rows = script.Optional("DISTINCT "), min(s.rows, 30)
	case g.fullChance(7):
		keys := columns(sample(g, output, len(output)))
		distinct, order = fmt.Sprintf("DISTINCT ON (%s) ", keys[:g.between(1, min(2, len(keys)))]), " ORDER BY "+g.sortKeys(keys)
		s.rows = min(s.rows, 12)
	case g.fullChance(12):
		order, s.rows = script.Optional(g.limit(output)), min(s.rows, 6)
	}
	return relation{"SELECT " + distinct + list + s.tail + order, output, s.rows}
}

func (g *generator) selectList(s selection, want []kind) (string, columns) {
	items := slices.Clone(s.items)
	if want != nil {
		items = nil
		for _, k := range want {
			if candidates := s.items.of(k); len(candidates) > 0 && g.chance(80) {
				items = append(items, pick(g, candidates))
			} else {
				items = append(items, column{sql: g.expr(s.scope, k, g.between(0, 2)), kind: k})
			}
		}
	} else {
		if len(items) == 0 {
			items = sample(g, s.scope.local, g.between(1, 4))
		}
		for len(items) == 0 || g.chance(40) {
			k := g.kindIn(s.scope)
			if g.chance(8) {
				k = opaque
			}
			items = append(items, column{sql: g.compound(s.scope, k, g.between(1, 2)), kind: k})
		}
	}
	output := named(items.kinds())
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = item.sql + " AS " + output[i].sql
	}
	return script.List(list), output
}

// sortKeys orders by the columns as given, each in a random direction.
func (g *generator) sortKeys(cs columns) string {
	keys := make([]string, len(cs))
	for i, c := range cs {
		keys[i] = c.sql + g.oneOf("", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS LAST")
	}
	return strings.Join(keys, ", ")
}

// totalOrder leaves only identical rows tied.
func (g *generator) totalOrder(cs columns) string { return g.sortKeys(sample(g, cs, len(cs))) }

func (g *generator) limit(output columns) string {
	if g.chance(15) {
		return fmt.Sprintf(" ORDER BY %s FETCH FIRST %d ROWS WITH TIES", g.sortKeys(sample(g, output, 1)), g.between(1, 3))
	}
	return " ORDER BY " + g.totalOrder(output) + g.oneOf(" LIMIT 1", " LIMIT 2", " LIMIT 3", " LIMIT 5", " LIMIT 2 OFFSET 1", " LIMIT 3 OFFSET 4", " OFFSET 2")
}

// subqueryTest returns an EXISTS, IN, ANY or ALL condition, or a comparison with a scalar subquery.
func (g *generator) subqueryTest(s scope) string {
	k, outer := g.kindIn(s), s.visible()
	if g.chance(35) {
		outer = nil
	}
	switch g.between(1, 9) {
	case 1, 2:
		return g.oneOf("", "NOT ") + "EXISTS (" + g.query(nil, s.visible()).sql + ")"
	case 3, 4:
		return fmt.Sprintf("%s %s (%s)", g.expr(s, k, 1), g.oneOf("IN", "NOT IN"), g.query([]kind{k}, outer).sql)
	case 5:
		return fmt.Sprintf("(%s, %s) %s (%s)", g.leaf(s, integer), g.leaf(s, k), g.oneOf("IN", "NOT IN"), g.query([]kind{integer, k}, outer).sql)
	case 6:
		return fmt.Sprintf("%s %s %s (%s)", g.leaf(s, k), g.oneOf("=", "<>", "<", ">="), g.oneOf("ANY", "ALL"), g.query([]kind{k}, outer).sql)
	case 7:
		row := fmt.Sprintf("(%s, %s) %s", g.leaf(s, integer), g.leaf(s, k), g.oneOf("=", "<>", "<", ">="))
		inner := g.query([]kind{integer, k}, outer)
		if g.chance(40) {
			return fmt.Sprintf("%s %s (%s)", row, g.oneOf("ANY", "ALL"), inner.sql)
		}
		return row + " " + g.firstRow(inner)
	default:
		return fmt.Sprintf("%s %s %s", g.leaf(s, k), g.oneOf("=", "<", ">", ">="), g.scalarSubquery(s, k))
	}
}

// scalarSubquery never has more than one row.
func (g *generator) scalarSubquery(s scope, k kind) string {
	outer := s.visible()
	if g.chance(30) {
		outer = nil
	}
	if k.ordered() && g.chance(70) {
		source := g.from(outer)
		return fmt.Sprintf("(SELECT %s FROM %s%s)", g.aggregateOf(source.columns, k).sql, source.sql,
			g.where(scope{local: source.columns, outer: outer, subqueries: true}))
	}
	return g.firstRow(g.query([]kind{k}, outer))
}

func (g *generator) firstRow(inner relation) string {
	inner = g.subquery(inner)
	return fmt.Sprintf("(SELECT %s FROM %s ORDER BY %s LIMIT 1)", inner.columns, inner.sql, g.totalOrder(inner.columns))
}
