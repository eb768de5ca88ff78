package gen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// group turns the selection into a grouped one.
func (g *generator) group(s *selection, want []kind) {
	withSets := g.fullChance(15)
	if withSets {
		g.fence(s)
	}
	input := s.scope.local
	var keys, aggregates columns
	if g.chance(80) {
		keys = sample(g, input, pick(g, []int{1, 1, 1, 2, 2, 3}))
	}
	for _, k := range want {
		if k.ordered() {
			aggregates = append(aggregates, g.aggregateOf(input, k))
		}
	}
	for len(keys)+len(aggregates) == 0 || len(aggregates) < 4 && g.chance(65) {
		aggregates = append(aggregates, g.aggregate(input))
	}

	s.rows = min(s.rows, 1+6*len(keys)*len(keys))
	switch {
	case len(keys) == 0:
	case withSets:
		s.tail += " GROUP BY " + g.groupingSets(keys)
		aggregates = append(aggregates, column{sql: fmt.Sprintf("grouping(%s)", keys), kind: integer, hidden: true})
		s.rows *= 2
	default:
		s.tail += " GROUP BY " + g.groupKeys(keys, input, want == nil)
	}
	s.items = slices.Concat(keys, aggregates)
	s.scope.local = s.items
	if g.chance(25) {
		s.tail += script.Optional(" HAVING " + g.condition(s.scope))
	}
}

// fence moves the input into a subquery that PostgreSQL will not look into.
// Its version 15 gets grouping sets wrong over keys known to be constant or equal.
func (g *generator) fence(s *selection) {
	list, output := g.selectList(selection{scope: s.scope, items: sample(g, s.scope.local, 5)}, nil)
	source := g.aliased(relation{sql: "(SELECT " + list + s.tail + " " + script.Fence + ")", columns: output})
	s.tail, s.scope.local = " FROM "+source.sql, source.columns
}

// groupKeys turns some keys into expressions and returns the GROUP BY list.
// If listed, the keys start the select list and so can be named by position or alias.
func (g *generator) groupKeys(keys, input columns, listed bool) string {
	aliases := named(keys.kinds())
	list := make([]string, len(keys))
	for i, key := range keys {
		if g.chance(25) {
			keys[i] = column{sql: g.compound(scope{local: input}, key.kind, 1), kind: key.kind, hidden: true}
		}
		// An input column of the same name would win over the alias.
		shadowed := slices.ContainsFunc(input, func(c column) bool { return strings.HasSuffix(c.sql, aliases[i].sql) })
		switch {
		case listed && !shadowed && g.chance(70):
			list[i] = aliases[i].sql
		case listed && g.chance(25):
			list[i] = strconv.Itoa(i + 1)
		default:
			list[i] = keys[i].sql
		}
	}
	return script.List(list)
}

func (g *generator) groupingSets(keys columns) string {
	switch g.between(1, 4) {
	case 1:
		return fmt.Sprintf("ROLLUP (%s)", keys)
	case 2:
		return fmt.Sprintf("CUBE (%s)", keys)
	case 3:
		return fmt.Sprintf("%s, ROLLUP (%s)", keys[:1], keys[len(keys)/2:])
	default:
		others := g.list(1, 2, func() string { return "(" + columns(sample(g, keys, g.between(0, 2))).String() + ")" })
		return fmt.Sprintf("GROUPING SETS ((%s), %s)", keys, others)
	}
}

// aggregateOf returns an aggregate call of an ordered kind.
func (g *generator) aggregateOf(input columns, k kind) column {
	for range 4 {
		if call := g.aggregate(input); call.kind == k {
			return call
		}
	}
	return g.call(g.extreme(k), input, k, "")
}

func (g *generator) aggregate(input columns) column {
	k := g.kindIn(scope{local: input})
	if g.fullChance(15) {
		return g.call(g.orderedAggregate(input), input, k, "")
	}
	return g.call(g.aggregateForm(input, k), input, k, "")
}

func (g *generator) extreme(k kind) aggregateForm {
	return aggregateForm{result: k, call: g.oneOf("min", "max") + "(<x>)"}
}

// aggregateForm returns an aggregate that also works as a window function.
func (g *generator) aggregateForm(input columns, k kind) aggregateForm {
	if k.ordered() && g.chance(35) {
		return g.extreme(k)
	}
	forms := coreAggregates
	if g.fullChance(20) {
		forms = fullAggregates
	}
	calls := make([]string, len(forms))
	for i, form := range forms {
		calls[i] = form.call
	}
	call := g.fitting(scope{local: input}, calls)
	for {
		if form := pick(g, forms); form.call == call {
			return form
		}
	}
}

func (g *generator) orderedAggregate(input columns) aggregateForm {
	s := scope{local: input}
	word, number, direction := g.leaf(s, text), g.leaf(s, integer), g.oneOf("", " DESC")
	if len(input.of(text)) == 0 || len(input.of(integer)) == 0 { // A constant is no sort key.
		word, number = "("+word+" || '')", "("+number+" + 0)"
	}
	fraction := g.oneOf("0", "0.25", "0.5", "0.75", "1")
	return pick(g, []aggregateForm{
		{result: opaque, call: fmt.Sprintf("string_agg(%s, ',' ORDER BY %s%s, %[1]s)", word, number, direction)},
		{result: opaque, call: fmt.Sprintf("string_agg(DISTINCT %s, '' ORDER BY %[1]s%s)", word, direction)},
		{result: opaque, call: fmt.Sprintf("array_agg(%s ORDER BY %s%s, %[1]s)", number, word, direction)},
		{result: opaque, call: fmt.Sprintf("array_agg(DISTINCT %s ORDER BY %[1]s%s)", word, direction)},
		{result: opaque, call: fmt.Sprintf("jsonb_agg(%s ORDER BY %[1]s%s)", number, direction)},
		{result: integer, call: fmt.Sprintf("mode() WITHIN GROUP (ORDER BY %s%s)", number, direction)},
		{result: float, call: fmt.Sprintf("percentile_cont(%s) WITHIN GROUP (ORDER BY %s%s)", fraction, number, direction)},
		{result: integer, call: fmt.Sprintf("percentile_disc(%s) WITHIN GROUP (ORDER BY %s%s)", fraction, number, direction)},
		{result: text, call: fmt.Sprintf("percentile_disc(%s) WITHIN GROUP (ORDER BY %s%s)", fraction, word, direction)},
	})
}

// call fills in a form. Its arguments use no outer column, since an aggregate
// over outer columns alone belongs to the outer query.
func (g *generator) call(form aggregateForm, input columns, k kind, over string) column {
	s, distinct := scope{local: input}, ""
	if over == "" && g.chance(25) {
		distinct = script.Optional("DISTINCT ")
	}
	sql := g.fill(strings.Replace(form.call, "(?", "("+distinct, 1), s, k, pick(g, []int{0, 0, 1}))
	if g.chance(18) {
		s.local = input.where(func(c column) bool { return !c.hidden }) // FILTER admits no aggregate.
		sql += script.Optional(" FILTER (WHERE " + g.condition(s) + ")")
	}
	return column{sql: form.prefix + sql + over + form.suffix, kind: form.result, hidden: true}
}
