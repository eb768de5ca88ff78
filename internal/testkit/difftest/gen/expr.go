package gen

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// A scope is what an expression may mention.
type scope struct {
	local, outer columns
	// subqueries says whether the expression may hold any.
	subqueries bool
}

// visible returns what a subquery inside the scope sees.
func (s scope) visible() columns {
	return slices.Concat(s.local, s.outer).where(func(c column) bool { return !c.hidden })
}

// kindIn favours the kinds that the scope has columns of.
func (g *generator) kindIn(s scope) kind {
	if usable := s.local.computable(); len(usable) > 0 && g.chance(90) {
		return pick(g, usable).kind
	}
	return g.kind()
}

func (g *generator) expr(s scope, k kind, depth int) string {
	if depth <= 0 || len(s.local.of(k)) > 0 && g.chance(45) {
		return g.leaf(s, k)
	}
	return g.compound(s, k, depth)
}

func (g *generator) leaf(s scope, k kind) string {
	if outer := s.outer.of(k); len(outer) > 0 && g.chance(15) {
		return markExpr(k, pick(g, outer).sql)
	}
	if local := s.local.of(k); len(local) > 0 {
		return markExpr(k, pick(g, local).sql)
	}
	if k == opaque || k == boolean && len(s.local.computable()) > 0 {
		return g.compound(s, k, 1)
	}
	return g.literal(k)
}

// compound returns an expression that is more than a column or a constant.
func (g *generator) compound(s scope, k kind, depth int) string {
	templates := coreTemplates[k]
	if g.level >= Full {
		templates = slices.Concat(templates, fullTemplates[k])
	}
	operand := k
	switch {
	case k == opaque:
	case s.subqueries && k == boolean && g.fullChance(25) && g.spend():
		return markExpr(k, "("+g.subqueryTest(s)+")")
	case s.subqueries && g.fullChance(12) && g.spend():
		return markExpr(k, g.scalarSubquery(s, k))
	case g.readsClock && clockTemplates[k] != nil && g.chance(30):
		templates = clockTemplates[k]
	case k == boolean && g.chance(60):
		templates, operand = comparisonTemplates, g.kindIn(s)
		if operand == boolean && depth <= 1 && len(s.local.of(boolean)) == 0 {
			operand = integer
		}
	case len(templates) == 0 || g.chance(25):
		templates = anyKindTemplates
	}
	return markExpr(k, "("+g.fill(g.fitting(s, templates), s, operand, depth-1)+")")
}

var placeholder = regexp.MustCompile(`<[a-zA-Z]>`)

// fitting picks a template, preferring one whose first operand can be a column.
func (g *generator) fitting(s scope, templates []string) string {
	template := pick(g, templates)
	for range 4 {
		first := placeholder.FindString(template)
		if first == "" || first == "<x>" || len(s.local.of(kind(first[1]))) > 0 {
			break
		}
		template = pick(g, templates)
	}
	return template
}

func (g *generator) fill(template string, s scope, x kind, depth int) string {
	return placeholder.ReplaceAllStringFunc(template, func(hole string) string {
		k := kind(strings.ToLower(hole)[1])
		if k == 'x' {
			k = x
		}
		if unicode.IsUpper(rune(hole[1])) {
			return g.literal(k)
		}
		return g.expr(s, k, depth)
	})
}

func (g *generator) condition(s scope) string { return g.compound(s, boolean, g.between(1, 2)) }

// comparison relates a column of each side, or returns "" if no two are alike.
func (g *generator) comparison(left, right columns, operator string) string {
	var pairs [][2]column
	for _, l := range left.computable() {
		for _, r := range right {
			if l.kind == r.kind || l.kind == integer && r.kind == numeric {
				pairs = append(pairs, [2]column{l, r})
			}
		}
	}
	if len(pairs) == 0 {
		return ""
	}
	pair := pick(g, pairs)
	if g.chance(50) {
		pair[0], pair[1] = pair[1], pair[0]
	}
	return pair[0].sql + " " + operator + " " + pair[1].sql
}

func markExpr(k kind, sql string) string {
	simplest := "0"
	if k != opaque {
		simplest = typed(k, domains[k].values[0])
	}
	return script.Replaceable(byte(k), sql, simplest)
}
