package gen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// A relation is a query, a name or a FROM clause, with its columns.
type relation struct {
	sql     string
	columns columns
	// rows is a rough estimate.
	rows int
}

// from returns a FROM clause without the keyword.
func (g *generator) from(outer columns) relation {
	left := g.fromItem(outer)
	for first := true; left.rows <= g.maxRows/8 && g.chance(55) && g.spend(); first = false {
		if g.fullChance(20) {
			left = g.lateralJoin(left, outer)
			continue
		}
		right := g.fromItem(outer)
		if left.rows*right.rows > 3*g.maxRows {
			break
		}
		if g.chance(12) && left.rows*right.rows < g.maxRows/4 && g.spend() {
			right = g.join(right, g.fromItem(outer), outer)
			right.sql = "(" + right.sql + ")"
		} else if first && g.chance(20) {
			if joined, ok := g.joinUsing(left, right); ok {
				return joined
			}
		}
		left = g.join(left, right, outer)
	}
	return left
}

func (g *generator) fromItem(outer columns) relation {
	source := pick(g, g.relations)
	if last := g.relations[len(g.relations)-1]; strings.HasPrefix(last.sql, "cte") && g.chance(50) {
		source = last
	}
	if g.chance(35) && g.spend() {
		source = g.query(nil, outer)
		source.sql = "(" + source.sql + ")"
	} else if g.fullChance(4) {
		return g.valuesList()
	}
	return g.aliased(source)
}

func (g *generator) aliased(r relation) relation {
	alias := g.name("r")
	return relation{r.sql + " " + alias, r.columns.qualified(alias), r.rows}
}

func (g *generator) valuesList() relation {
	cs, alias := named([]kind{integer, g.kind()}), g.name("r")
	rows := g.list(1, 4, func() string { return "(" + g.literal(integer) + ", " + g.literal(cs[1].kind) + ")" })
	return relation{fmt.Sprintf("(VALUES %s) %s (%s)", rows, alias, cs), cs.qualified(alias), 3}
}

func (g *generator) joinType() string {
	return g.oneOf("JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
}

func (g *generator) join(left, right relation, outer columns) relation {
	joined := relation{columns: slices.Concat(left.columns, right.columns), rows: left.rows * right.rows}
	both := scope{local: joined.columns, outer: outer}
	joinType, on := g.joinType(), g.comparison(left.columns, right.columns, "=")
	if on != "" && (joined.rows > g.maxRows || g.chance(80)) {
		joined.rows = max(joined.rows/5, left.rows, right.rows)
		if second := g.comparison(left.columns, right.columns, g.oneOf("=", "=", "<", ">=", "<>")); g.chance(25) {
			on += script.Optional(" AND " + second)
		}
		if g.chance(25) {
			both.subqueries = joinType != "FULL JOIN"
			on += script.Optional(" AND " + g.condition(both))
		}
	} else {
		if joinType == "FULL JOIN" { // PostgreSQL needs an equality for it.
			joined.sql = left.sql + " CROSS JOIN " + right.sql
			return joined
		}
		on = g.comparison(left.columns, right.columns, g.oneOf("<", "<=", ">", "IS NOT DISTINCT FROM"))
		if sides := sample(g, []relation{left, right}, 2); g.fullChance(45) {
			on = g.band(sides[0].columns, sides[1].columns)
		}
		if on == "" || g.chance(30) {
			on = g.condition(both)
		}
	}
	joined.sql = left.sql + script.Optional(fmt.Sprintf(" %s %s ON %s", joinType, right.sql, on))
	return joined
}

// joinUsing joins two single items on columns that they name alike.
func (g *generator) joinUsing(left, right relation) (relation, bool) {
	var common columns
	for _, l := range left.columns.computable() {
		_, name, _ := strings.Cut(l.sql, ".")
		if slices.ContainsFunc(right.columns, func(r column) bool { return strings.HasSuffix(r.sql, "."+name) }) {
			// A subquery's own columns would capture the bare name.
			common = append(common, column{sql: name, kind: l.kind, hidden: true})
		}
	}
	common = sample(g, common, g.between(1, 2))
	return relation{
		sql:     fmt.Sprintf("%s %s %s USING (%s)", left.sql, g.joinType(), right.sql, common),
		columns: slices.Concat(common, left.columns, right.columns),
		rows:    max(left.rows*right.rows/5, left.rows, right.rows),
	}, len(common) > 0
}

func (g *generator) lateralJoin(left relation, outer columns) relation {
	var right relation
	if g.chance(15) {
		right = g.expandJSON(left.columns)
	} else if g.chance(35) {
		alias := g.name("r")
		call := g.oneOf("unnest(<a>)", "unnest(ARRAY[<i>, <i>])", "generate_series(1, <i> % 4)", "generate_series(0, <i> % 3)")
		call = g.fill(call, scope{local: left.columns}, integer, 0)
		right = relation{call + " " + alias + " (i1)", named([]kind{integer}).qualified(alias), 2}
	} else {
		right = g.query(nil, slices.Concat(left.columns, outer))
		right.sql = "(" + right.sql + ")"
		right = g.aliased(right)
	}
	both := slices.Concat(left.columns, right.columns)
	on := "true"
	if g.chance(25) {
		on = g.condition(scope{local: both})
	}
	join := fmt.Sprintf(" %s LATERAL %s ON %s", g.oneOf("JOIN", "LEFT JOIN"), right.sql, on)
	return relation{left.sql + script.Optional(join), both, left.rows * max(1, right.rows/3)}
}

// expandJSON calls a function that returns the parts of a JSON value.
func (g *generator) expandJSON(input columns) relation {
	const object, list = "(CASE WHEN jsonb_typeof(%[1]s) = 'object' THEN %[1]s END)", "(%[1]s || '[]')"
	form := pick(g, []struct {
		call  string
		kinds []kind
	}{
		{"jsonb_each" + object, []kind{text, jsonb}},
		{"jsonb_each_text" + object, []kind{text, text}},
		{"jsonb_object_keys" + object, []kind{text}},
		{"jsonb_array_elements" + list, []kind{jsonb}},
		{"jsonb_array_elements_text" + list, []kind{text}},
	})
	alias, cs := g.name("r"), named(form.kinds)
	call := fmt.Sprintf(form.call, g.expr(scope{local: input}, jsonb, 1))
	return relation{fmt.Sprintf("%s %s (%s)", call, alias, cs), cs.qualified(alias), 2}
}

// band puts a column of one side between two values of the other, or returns "" if there are none to compare.
func (g *generator) band(points, bounds columns) string {
	k := pick(g, []kind{integer, integer, integer, numeric, float, text, date, timestamp})
	if len(points.of(k)) == 0 || len(bounds.of(k)) == 0 {
		return ""
	}
	point, low, high := pick(g, points.of(k)).sql, pick(g, bounds.of(k)).sql, g.expr(scope{local: bounds}, k, 1)
	return fmt.Sprintf(g.oneOf("%s BETWEEN %s AND %s", "%s >= %s AND %[1]s < %[3]s", "%[3]s > %[1]s AND %[2]s < %[1]s"), point, low, high)
}

// where returns a WHERE clause or nothing. Inside a subquery it usually
// relates the two levels.
func (g *generator) where(s scope) string {
	var terms []string
	if g.chance(75) {
		operator := g.oneOf("=", "=", "=", "=", "<", ">=", "<>", "IS NOT DISTINCT FROM")
		if correlation := g.comparison(s.outer, s.local, operator); correlation != "" {
			terms = append(terms, correlation)
		}
	}
	if s.subqueries && g.fullChance(25) && g.spend() {
		terms = append(terms, markExpr(boolean, "("+g.subqueryTest(s)+")"))
	}
	if g.chance(35) {
		terms = append(terms, g.condition(s))
	}
	if len(terms) == 0 {
		return ""
	}
	return script.Optional(" WHERE " + strings.Join(terms, " AND "))
}
