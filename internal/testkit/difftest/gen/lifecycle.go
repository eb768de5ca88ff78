package gen

import (
	"fmt"
	"slices"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// changeDynamicTable alters, replaces, pauses, resumes or overwrites a dynamic table.
func (h *history) changeDynamicTable() {
	candidates := slices.DeleteFunc(slices.Clone(h.relations), func(r relation) bool { return !slices.Contains(h.dynamicTables, r.sql) })
	if len(candidates) == 0 {
		return
	}
	view := pick(h.generator, candidates)
	if h.chance(30) { // The table is behind when it is changed.
		h.addWrite(h.write())
		h.last().Unchecked = true
	}
	if h.chance(15) {
		h.add("BEGIN")
		defer h.add("COMMIT")
	}
	switch h.between(1, 8) {
	case 1:
		h.mayLag(view.sql)
		h.add(fmt.Sprintf("ALTER TABLE %s SET (%s)", view.sql, h.oneOf("auto_refresh_enable = 'false'", "freshness = '1 hour'")))
	case 2:
		h.add(fmt.Sprintf("ALTER TABLE %s SET (auto_refresh_enable = 'true', freshness = '0')", view.sql))
	case 3:
		h.add(fmt.Sprintf("ALTER TABLE %s SET (%s)", view.sql, h.mode()))
	case 4:
		h.add("REFRESH OVERWRITE TABLE " + view.sql)
	case 5, 6:
		h.add(fmt.Sprintf("ALTER DYNAMIC TABLE %s AS %s", view.sql, h.redefinition(view)))
	default:
		options := h.mode()
		if h.chance(25) {
			h.mayLag(view.sql)
			options += ", " + h.oneOf("auto_refresh_enable = 'false'", "freshness = '1 hour'")
		}
		h.add(fmt.Sprintf("CREATE OR REPLACE DYNAMIC TABLE %s WITH (%s) AS %s", view.sql, options, h.redefinition(view)))
	}
}

func (g *generator) mode() string {
	return "auto_refresh_mode = '" + g.oneOf("incremental", "incremental", "incremental", "incremental", "auto", "full") + "'"
}

// mayLag keeps writes from reading a view, or any later one, since those may read it.
func (h *history) mayLag(name string) {
	later := h.relations[slices.IndexFunc(h.relations, func(r relation) bool { return r.sql == name }):]
	h.readable = slices.DeleteFunc(h.readable, func(r relation) bool {
		return h.definitions[r.sql] != "" && slices.ContainsFunc(later, func(other relation) bool { return other.sql == r.sql })
	})
}

// redefinition returns another query for a view. It has the same columns, and perhaps one more, unless nothing reads the view.
func (h *history) redefinition(view relation) string {
	if h.mentions(view.sql) == 1 && h.chance(50) {
		var tables []relation
		for _, t := range h.tables {
			tables = append(tables, t.relation)
		}
		restore := h.readingOnly(tables)
		h.fuel = h.between(1, 3)
		q := h.query(nil, nil)
		restore()
		isView := func(r relation) bool { return r.sql == view.sql }
		h.relations, h.readable = slices.DeleteFunc(h.relations, isView), slices.DeleteFunc(h.readable, isView)
		return q.sql
	}
	old := h.aliased(relation{sql: "(" + h.definitions[view.sql] + ")", columns: view.columns})
	s := scope{local: old.columns}
	var sql string
	switch h.between(1, 4) {
	case 1:
		sql = fmt.Sprintf("SELECT * FROM %s WHERE %s", old.sql, h.condition(s))
	case 2:
		sql = fmt.Sprintf("SELECT * FROM %s UNION ALL SELECT * FROM %[1]s WHERE %s", old.sql, h.condition(s))
	case 3:
		sql = fmt.Sprintf("SELECT * FROM %s WHERE %s NOT IN (SELECT i1 %% 3 FROM %s WHERE i1 > 1)", old.sql, h.leaf(s, integer), pick(h.generator, h.tables).sql)
	default:
		sql = fmt.Sprintf("SELECT *, %s AS %s FROM %s", h.expr(s, integer, 1), h.name("extra"), old.sql)
		h.definitions[view.sql] = sql
	}
	return sql
}

// mentions counts the steps that name a relation.
func (h *history) mentions(name string) (count int) {
	for _, step := range h.steps {
		if script.Mentions(step.SQL, name) {
			count++
		}
	}
	return count
}
