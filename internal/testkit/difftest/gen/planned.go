package gen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// The views of this file have the shapes that join planning and query rewrite act on,
// which the general queries rarely do.

// chain joins count small tables, each with an earlier one. It returns their aliases too.
func (g *generator) chain(count int) (joined relation, aliases []string) {
	var items []relation
	for i := range count {
		t := pick(g, g.tables)
		if i > 0 && t.rows == largeTableRows {
			break
		}
		item := g.aliased(t.relation)
		aliases = append(aliases, item.sql[strings.LastIndex(item.sql, " ")+1:])
		if items = append(items, item); i == 0 {
			joined = item
			continue
		}
		partner := items[i-1]
		if g.chance(30) {
			partner = pick(g, items[:i])
		}
		key := pick(g, partner.columns.of(integer)).sql
		if g.chance(15) {
			key = "coalesce(" + key + ", 1)"
		}
		on := key + " = " + item.columns[0].sql
		if g.chance(20) {
			on += script.Optional(" AND " + g.condition(scope{local: slices.Concat(partner.columns, item.columns)}))
		}
		joined.sql += fmt.Sprintf(" %s %s ON %s", g.oneOf("LEFT JOIN", "LEFT JOIN", "JOIN"), item.sql, on)
		joined.columns = slices.Concat(joined.columns, item.columns)
	}
	return joined, aliases
}

// leading returns a hint over some of aliases, which may or may not be usable.
func (g *generator) leading(aliases []string) string {
	names := slices.Clone(aliases)
	if g.chance(50) {
		names = sample(g, names, g.between(2, len(aliases)+1))
	}
	for len(names) > 1 {
		at := g.rand.IntN(len(names) - 1)
		names = slices.Replace(names, at, at+2, "("+names[at]+" "+names[at+1]+")")
	}
	return "/*+HINT Leading(" + names[0] + ") */ "
}

func (h *history) createChainView() {
	source, aliases := h.chain(h.between(3, 4))
	s := scope{local: source.columns}
	list, _ := h.selectList(selection{scope: s, items: sample(h.generator, source.columns, 5)}, nil)
	if h.chance(50) {
		list = script.Optional(h.leading(aliases)) + list
	}
	h.add(fmt.Sprintf("CREATE DYNAMIC TABLE %s WITH (auto_refresh_mode = 'incremental') AS SELECT %s FROM %s%s", h.name("v"), list, source.sql, h.where(s)))
}

// createSummary makes a grouped dynamic table, and plain views that it can answer or just fails to.
func (h *history) createSummary() {
	source, _ := h.chain(h.between(1, 3))
	filter := "true"
	if h.chance(40) {
		filter = h.condition(scope{local: source.columns})
	}
	keys, calls := columns(sample(h.generator, source.columns, h.between(0, 3))), columns{{sql: "count(*)", kind: integer}}
	for range h.between(1, 4) {
		calls = append(calls, h.aggregate(source.columns))
	}
	grouped := func(keys, calls columns, filter string) string {
		list, _ := h.selectList(selection{items: slices.Concat(keys, calls)}, nil)
		sql := fmt.Sprintf("SELECT %s FROM %s WHERE %s", list, source.sql, filter)
		if len(keys) > 0 {
			sql += " GROUP BY " + keys.String()
		}
		return sql
	}
	h.add(fmt.Sprintf("CREATE DYNAMIC TABLE %s WITH (auto_refresh_mode = 'incremental') AS %s", h.name("v"), grouped(keys, calls, filter)))
	for range 2 {
		narrower, wanted := filter, columns(sample(h.generator, calls, h.between(1, 2)))
		switch roll := h.between(1, 10); {
		case roll == 1:
			narrower = "true"
		case roll == 2:
			narrower += " AND " + h.condition(scope{local: source.columns})
		case len(keys) == 0:
		case roll <= 5:
			narrower += " AND " + h.condition(scope{local: keys})
		case roll == 6:
			wanted = append(wanted, h.aggregate(keys))
		}
		h.add(fmt.Sprintf("CREATE VIEW %s AS %s", h.name("v"), grouped(sample(h.generator, keys, h.between(0, 3)), wanted, narrower)))
	}
}
