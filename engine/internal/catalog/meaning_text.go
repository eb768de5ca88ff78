package catalog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// The second revision changed how dates, zones and patterns are read from text. Nearly every plan has a date
// among its constants, so the name of the cast would rebuild far too many. These tests look closer.

var (
	onceFixedAbbreviation = regexp.MustCompile(`(?i)[\d\s'](msk|sgt)[\s'"]`)
	correctedPattern      = regexp.MustCompile(`TM|tm|SP|TZM|tzm|Y,YYY|y,yyy`)
)

// correctedDates says how today's reading and writing of dates change a query that was planned under the first revision.
func correctedDates(root *plan.Node, sql string) (differences []string) {
	if anyPart(root, readsTimeFromRows) || onceFixedAbbreviation.MatchString(sql) {
		differences = append(differences, "the reading of dates, times and zone abbreviations from text has been corrected")
	}
	if anyPart(root, writesCorrectedPattern) {
		differences = append(differences, "a pattern of to_char for dates and times has been corrected")
	}
	return differences
}

func writesCorrectedPattern(e *expr.Expr) bool {
	return e.Op == expr.OpCall && e.Name == "to_char" && isTime(e.Args[0].Type.Kind) &&
		(e.Args[1].Op != expr.OpConst || correctedPattern.MatchString(e.Args[1].Value.Text(0)))
}

func isTime(kind vector.Kind) bool { return builtin.IsTime(kind) || kind == vector.Interval }

// anyPart reports whether a part of an expression in a plan passes a test.
func anyPart(root *plan.Node, test func(*expr.Expr) bool) bool {
	return root.Any(func(n *plan.Node) (found bool) {
		for _, e := range n.Expressions() {
			expr.Walk(e, func(part *expr.Expr) bool {
				found = found || test(part)
				return !found
			})
		}
		return found
	})
}

func readsTimeFromRows(e *expr.Expr) bool {
	if zone := zoneArgument(e); zone != nil {
		return zone.Op != expr.OpConst && zone.Type.Kind.IsString()
	}
	byTemplate := e.Op == expr.OpCall && (e.Name == "to_date" || e.Name == "to_timestamp") && len(e.Args) == 2
	return byTemplate || isCastOfText(e) && (isTime(e.Type.Kind) || isTime(e.Type.Elem))
}

func isCastOfText(e *expr.Expr) bool {
	return e.Op == expr.OpCast && (e.Args[0].Type.Kind.IsString() || e.Args[0].Type.Elem.IsString())
}

// regexpArgument returns the pattern that a call matches, or nil.
func regexpArgument(e *expr.Expr) *expr.Expr {
	takesOne := strings.HasPrefix(e.Name, "regexp_") || slices.Contains([]string{"~", "~*", "!~", "!~*", "substring"}, e.Name)
	if e.Op != expr.OpCall || !takesOne || len(e.Args) < 2 || !e.Args[1].Type.Kind.IsString() {
		return nil
	}
	return e.Args[1]
}

// MayRefuseRows reports whether today's functions may fail for a row that the table's own accept.
func (d *Dynamic) MayRefuseRows() bool {
	isStricter := func(e *expr.Expr) bool {
		pattern := regexpArgument(e)
		return readsTimeFromRows(e) || isNumberTemplate(e) || pattern != nil && pattern.Op != expr.OpConst
	}
	expandsMatches := func(n *plan.Node) bool { return n.Unnest != nil && strings.HasPrefix(n.Unnest.Function, "regexp_") }
	return d.Revision == builtin.FirstRevision &&
		(anyPart(d.Plan, isStricter) || d.Plan.Any(expandsMatches) || slices.Contains(d.outdated, heldElements))
}

// RefusedPattern returns today's error for a constant regular expression of a plan, which no row may have reached yet.
func RefusedPattern(root *plan.Node) (err error) {
	anyPart(root, func(e *expr.Expr) bool {
		if pattern := regexpArgument(e); pattern == nil || pattern.Op != expr.OpConst {
			return false
		}
		onBlanks := *e
		onBlanks.Args = slices.Clone(e.Args)
		for i, arg := range e.Args {
			if arg.Op != expr.OpConst {
				onBlanks.Args[i] = expr.Const(vector.New(arg.Type, 1))
			}
		}
		if _, failure := expr.Evaluate(&onBlanks, nil); sqlerr.CodeOf(failure) == sqlerr.InvalidRegularExpression {
			err = failure
		}
		return err != nil
	})
	return err
}
