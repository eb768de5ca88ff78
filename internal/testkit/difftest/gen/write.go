package gen

import (
	"fmt"
	"strings"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// write returns a statement that changes a table, or fails on a constraint.
// Its effect never depends on the order in which rows are visited.
func (g *generator) write() string {
	g.fuel = 1
	t := pick(g, g.tables)
	switch roll := g.between(1, 100); {
	case roll <= 10 && t.rows == largeTableRows:
		return g.bulkInsert(t, g.between(1, t.rows/2))
	case roll <= 5:
		return g.insertFrom(t, pick(g, g.readable))
	case roll <= 17 && len(t.key) > 0:
		return g.upsert(t)
	case roll <= 40 || t.appendOnly:
		return g.insert(t, g.between(1, 4))
	case roll <= 42:
		return "TRUNCATE " + t.sql
	case t.unique == "" && g.fullChance(15):
		return g.merge(t)
	case g.fullChance(12):
		return g.joinedWrite(t)
	case roll <= 76:
		return g.update(t) + g.returning(t)
	default:
		return "DELETE FROM " + t.sql + g.writeFilter(t) + g.returning(t)
	}
}

func (g *generator) rows(t *table, count, freshPercent int) string {
	rows := make([]string, count)
	for i := range rows {
		if rows[i] = g.row(t, g.chance(freshPercent)); i > 0 && len(t.key) == 0 && g.chance(20) {
			rows[i] = rows[i-1]
		}
	}
	return script.List(rows)
}

func (g *generator) insert(t *table, count int) string {
	return fmt.Sprintf("INSERT INTO %s VALUES %s", t.sql, g.rows(t, count, 100-8/count))
}

// bulkInsert cycles each column through its values with a period of its own.
func (g *generator) bulkInsert(t *table, count int) string {
	list := []string{"n"}
	for _, c := range t.columns[1:] {
		otherwise := g.value(c.kind)
		if c.kind == integer {
			otherwise = "n % 300"
		}
		cast := "::" + domains[c.kind].types[0]
		value := fmt.Sprintf("CASE n %% %d", g.between(3, 11))
		for i := range 5 {
			if i > 0 || t.notNull[c.sql] {
				value += fmt.Sprintf(" WHEN %d THEN (%s)%s", i, g.value(c.kind), cast)
			} else {
				value += " WHEN 0 THEN NULL"
			}
		}
		list = append(list, fmt.Sprintf("%s ELSE (%s)%s END", value, otherwise, cast))
	}
	t.lastKey += count
	return fmt.Sprintf("INSERT INTO %s SELECT %s FROM generate_series(%d, %d) n", t.sql, strings.Join(list, ", "), t.lastKey-count, t.lastKey-1)
}

func (g *generator) upsert(t *table) string {
	insert := fmt.Sprintf("INSERT INTO %s VALUES %s ON CONFLICT ", t.sql, g.rows(t, g.between(1, 3), 15))
	if t.appendOnly || g.chance(30) {
		return insert + "DO NOTHING"
	}
	s := scope{local: append(t.columns.qualified("excluded"), t.columns.qualified(t.sql)...)}
	sql := insert + fmt.Sprintf("(%s) DO UPDATE SET %s", t.key, script.List(g.assignments(t, s)))
	if g.chance(25) {
		sql += script.Optional(" WHERE " + g.condition(s))
	}
	return sql + g.returning(t)
}

// insertFrom copies a few rows, perhaps from a view over the table itself.
func (g *generator) insertFrom(t *table, from relation) string {
	source := g.aliased(from)
	list := make([]string, len(t.columns))
	for i, c := range t.columns {
		list[i] = g.assignable(t, scope{local: source.columns}, c) + " AS " + c.sql
	}
	return fmt.Sprintf("INSERT INTO %s SELECT DISTINCT %s FROM %s ORDER BY %s LIMIT 3",
		t.sql, strings.Join(list, ", "), source.sql, g.totalOrder(t.columns))
}

func (g *generator) update(t *table) string {
	if len(t.key) > 0 && g.chance(20) {
		// Only a constant: PostgreSQL checks keys row by row, so key + 1 may fail or not.
		return fmt.Sprintf("UPDATE %s SET i1 = %d WHERE i1 = %d", t.sql, g.between(-2, t.lastKey), g.between(0, t.lastKey))
	}
	set := g.assignments(t, scope{local: t.columns.qualified(t.sql)})
	return fmt.Sprintf("UPDATE %s SET %s%s", t.sql, script.List(set), g.writeFilter(t))
}

func (g *generator) writeFilter(t *table) string {
	s := scope{local: t.columns.qualified(t.sql), subqueries: true}
	switch roll := g.between(1, 100); {
	case roll <= 6:
		return ""
	case roll <= 35 && len(t.key) > 0:
		return fmt.Sprintf(" WHERE i1 = %d", g.between(0, t.lastKey))
	case roll <= 50:
		return fmt.Sprintf(" WHERE i1 %% 3 = %d", g.between(0, 2))
	case roll <= 75:
		c := pick(g, t.columns)
		return fmt.Sprintf(" WHERE %s = %s", c.sql, g.literal(c.kind))
	}
	defer g.readingOnly(g.readable)()
	return " WHERE " + g.condition(s)
}

// readingOnly limits what FROM clauses may name until its result is called.
func (g *generator) readingOnly(relations []relation) (restore func()) {
	all := g.relations
	g.relations = append([]relation(nil), relations...)
	return func() { g.relations = all }
}

func (g *generator) returning(t *table) string {
	if !g.fullChance(20) {
		return ""
	}
	return script.Optional(fmt.Sprintf(" RETURNING %s", columns(sample(g, t.columns, 2))))
}

// uniqueSource returns a relation s whose column i1 has no repeats, so that
// no target row is matched twice.
func (g *generator) uniqueSource() relation {
	source := g.aliased(pick(g, g.readable))
	s := scope{local: source.columns}
	sql := fmt.Sprintf("(SELECT %s %% 10 AS i1, count(*) AS i2, max(%s) AS s1 FROM %s GROUP BY 1) s", g.leaf(s, integer), g.leaf(s, text), source.sql)
	return relation{sql: sql, columns: named([]kind{integer, integer, text}).qualified("s")}
}

func (g *generator) joinedWrite(t *table) string {
	source := g.uniqueSource()
	s := scope{local: append(t.columns.qualified(t.sql), source.columns...)}
	if g.chance(35) {
		return fmt.Sprintf("DELETE FROM %s USING %s WHERE %[1]s.i1 = s.i1 AND %[3]s", t.sql, source.sql, g.condition(s))
	}
	return fmt.Sprintf("UPDATE %s SET %s FROM %s WHERE %[1]s.i1 = s.i1", t.sql, script.List(g.assignments(t, s)), source.sql)
}

func (g *generator) merge(t *table) string {
	source := g.uniqueSource()
	both := scope{local: append(t.columns.qualified(t.sql), source.columns...)}
	values := []string{"s.i1"}
	for _, c := range t.columns[1:] {
		values = append(values, g.assignable(t, scope{local: source.columns}, c))
	}
	sql := fmt.Sprintf("MERGE INTO %s USING %s ON %[1]s.i1 = s.i1", t.sql, source.sql)
	if g.chance(60) {
		sql += script.Optional(" WHEN MATCHED AND " + g.condition(both) + " THEN " + g.oneOf("DELETE", "DELETE", "DO NOTHING"))
	}
	sql += script.Optional(" WHEN MATCHED THEN UPDATE SET " + script.List(g.assignments(t, both)))
	if g.chance(70) {
		sql += script.Optional(" WHEN NOT MATCHED AND s.i1 IS NOT NULL THEN INSERT VALUES (" + strings.Join(values, ", ") + ")")
	}
	return sql
}
