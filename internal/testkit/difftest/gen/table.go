package gen

import (
	"fmt"
	"strconv"
	"strings"
)

// About how many rows a table holds.
const (
	tableRows      = 12
	largeTableRows = 5000
)

type table struct {
	relation
	// key is the primary key: the first columns, or none.
	key        columns
	notNull    map[string]bool
	appendOnly bool
	// unique names the column with a UNIQUE constraint, if there is one.
	unique string
	// lastKey is the highest value so far in a single-column key.
	lastKey int
}

func (g *generator) createTable() string {
	t := &table{relation: relation{sql: g.name("t"), rows: tableRows}, notNull: map[string]bool{}, appendOnly: g.chance(20)}
	if g.schema != "" && g.chance(60) {
		t.sql = g.schema + t.sql
	}
	if g.large && len(g.tables) == 0 {
		t.rows = largeTableRows
	}
	kinds := []kind{integer, pick(g, []kind{integer, integer, text})}
	for range g.between(1, 4) {
		kinds = append(kinds, g.kind())
	}
	t.columns = named(kinds)
	t.key = t.columns[:pick(g, []int{0, 0, 1, 1, 2})]

	var definitions []string
	for i, c := range t.columns {
		definition := c.sql + " " + pick(g, domains[c.kind].types)
		if g.large { // Narrow types could not hold its keys, or its sums exactly.
			definition = c.sql + " " + domains[c.kind].types[0]
		}
		t.notNull[c.sql] = i < len(t.key)
		if g.chance(15) {
			definition += " NOT NULL"
			t.notNull[c.sql] = true
		}
		if g.chance(20) {
			definition += " DEFAULT " + g.value(c.kind)
		}
		switch {
		case i < 2 || !g.fullChance(10):
		case g.chance(50):
			definition += fmt.Sprintf(" CHECK (%s <> %s OR i1 %% 2 = 0)", c.sql, g.literal(c.kind))
		case t.unique == "":
			definition, t.unique = definition+" UNIQUE", c.sql
		}
		definitions = append(definitions, definition)
	}
	if len(t.key) > 0 {
		definitions = append(definitions, fmt.Sprintf("PRIMARY KEY (%s)", t.key))
	}
	sql := fmt.Sprintf("CREATE TABLE %s (%s)", t.sql, strings.Join(definitions, ", "))
	if t.appendOnly {
		sql += " WITH (append_only = true)"
	}
	g.tables = append(g.tables, t)
	g.relations = append(g.relations, t.relation)
	g.readable = append(g.readable, t.relation)
	return sql
}

func (g *generator) row(t *table, fresh bool) string {
	return "(" + strings.Join(g.values(t, fresh), ", ") + ")"
}

// values returns one for each column. A fresh row tries not to repeat a key.
func (g *generator) values(t *table, fresh bool) []string {
	values := make([]string, len(t.columns))
	for i, c := range t.columns {
		values[i] = g.storedValue(t, c)
	}
	if len(t.key) > 0 {
		if fresh {
			t.lastKey++
			values[0] = strconv.Itoa(t.lastKey - 1)
		} else if len(t.key) == 1 {
			values[0] = strconv.Itoa(g.between(0, t.lastKey))
		}
	}
	return values
}

func (g *generator) storedValue(t *table, c column) string {
	switch {
	case t.notNull[c.sql] && !g.chance(1):
		return g.value(c.kind)
	case g.chance(g.nullPercent), c.sql == t.unique && g.chance(70):
		return "NULL"
	case g.chance(3):
		return "DEFAULT"
	}
	return g.value(c.kind)
}

// assignable keeps a computed value small, so that repeated updates cannot
// grow it until it overflows or loses exactness.
func (g *generator) assignable(t *table, s scope, c column) string {
	var sql string
	switch c.kind {
	case integer:
		sql = g.expr(s, c.kind, 1) + " % 10"
	case numeric:
		sql = "round(" + g.expr(s, c.kind, 1) + " % 20, 3)"
	case text:
		sql = "left(" + g.expr(s, c.kind, 1) + ", 40)"
	case boolean, date, timestamp, timestamptz, wide:
		sql = g.expr(s, c.kind, 1)
	default:
		sql = g.leaf(s, c.kind)
	}
	if t.notNull[c.sql] && g.chance(90) {
		sql = fmt.Sprintf("coalesce(%s, %s)", sql, typed(c.kind, g.value(c.kind)))
	}
	return sql
}

// assignments sets columns outside the key.
func (g *generator) assignments(t *table, s scope) []string {
	var list []string
	for _, c := range sample(g, t.columns[len(t.key):], g.between(1, 2)) {
		// PostgreSQL checks keys row by row, so only a constant has one outcome.
		if c.sql == t.unique || g.chance(50) {
			list = append(list, c.sql+" = "+g.storedValue(t, c))
		} else {
			list = append(list, c.sql+" = "+g.assignable(t, s, c))
		}
	}
	return list
}
