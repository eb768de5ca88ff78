package gen

import (
	"fmt"
	"strings"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// readByKey gives a table an index, or a dynamic table its columns as a key, and reads ranges and first rows of that.
func (h *history) readByKey() {
	t := pick(h.generator, h.tables)
	source, key := t.relation, columns(sample(h.generator, t.columns, h.between(1, 3)))
	if h.chance(35) {
		name := h.name("v")
		h.add(fmt.Sprintf("CREATE DYNAMIC TABLE %s AS SELECT %s, count(*) AS i9 FROM %s GROUP BY %[2]s", name, key, t.sql))
		source = relation{sql: name, columns: append(columns{{sql: "i9", kind: integer}}, key...)}
	} else {
		h.add(fmt.Sprintf("CREATE INDEX ON %s (%s)", t.sql, key))
	}
	for range h.between(3, 6) {
		if h.chance(30) {
			h.addWrite(h.write())
			h.last().Unchecked = true
		}
		fixed := h.between(0, len(key)-1)
		var terms []string
		for _, c := range key[:fixed] {
			terms = append(terms, c.sql+" = "+h.literal(c.kind))
		}
		for range h.between(0, 2) {
			terms = append(terms, h.keyTest(key[fixed:], source.columns))
		}
		where := script.Optional(" WHERE " + strings.Join(append(terms, "true"), " AND "))
		direction := h.oneOf("", " DESC", " DESC", " NULLS FIRST", " DESC NULLS LAST")
		leading := key[fixed:h.between(fixed+1, len(key))]
		order := strings.ReplaceAll(leading.String(), ",", direction+",") + direction + ", " + h.totalOrder(source.columns)
		limit := h.oneOf("", " LIMIT 1", " LIMIT 2", " LIMIT 3", " LIMIT 2 OFFSET 3", " LIMIT 9")
		h.add(fmt.Sprintf("SELECT * FROM (SELECT * FROM %s%s) q ORDER BY %s%s", source.sql, where, order, limit))
		h.last().Unchecked = true
	}
}

// keyTest returns a condition that narrows down the first columns of a key, or only seems to.
func (g *generator) keyTest(key, all columns) string {
	first, other, operator := key[0], pick(g, all), g.oneOf("<", "<=", ">", ">=")
	value := g.literal(first.kind)
	switch roll := g.between(1, 7); {
	case roll == 1 && len(key) > 1:
		values := make([]string, len(key))
		for i, c := range key {
			values[i] = g.literal(c.kind)
		}
		return fmt.Sprintf("(%s) %s (%s)", key, operator, strings.Join(values, ", "))
	case roll == 2:
		next := key[len(key)-1]
		return fmt.Sprintf("(%s %s %s OR %[1]s = %[3]s AND %[4]s %s %s)", first.sql, operator, value, next.sql, g.oneOf("<", ">"), g.literal(next.kind))
	case roll == 3:
		return fmt.Sprintf("(%s %s %s OR %s = %s)", first.sql, g.oneOf("=", operator), value, other.sql, g.literal(other.kind))
	case roll == 4:
		return fmt.Sprintf("%s IN (%s, %s)", first.sql, value, g.literal(first.kind))
	case roll == 5:
		return fmt.Sprintf("%s <> %s", other.sql, g.literal(other.kind))
	case first.kind == text && g.chance(60):
		return first.sql + " LIKE " + g.oneOf("'a%'", "'a'", "'a_'", "'a long value with a t%'", "'é%'", "'%b'", `'a\ %'`, "''")
	}
	return fmt.Sprintf("%s %s %s", first.sql, operator, value)
}
