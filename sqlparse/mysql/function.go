package mysql

import (
	"slices"
	"strconv"
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/deltaloom/deltaloom/sqlparse"
)

// call lowers a function, with or without syntax of its own.
func (l *lowering) call(e vt.Expr) string {
	switch e := e.(type) {
	case *vt.FuncExpr:
		if e.Name.String() == tryCastMarker {
			return l.tryCast(arguments(e.Exprs))
		}
		return l.function(e)
	case *vt.GroupConcatExpr:
		return l.groupConcat(e)
	case *vt.SubstrExpr:
		var text vt.Expr = e.StrVal
		if e.Name != nil {
			text = e.Name
		}
		return l.scalar("substring", []vt.Expr{text, e.From, e.To})
	case *vt.TrimExpr:
		// MySQL trims a repeated string where PostgreSQL trims any of its characters.
		pattern, _ := constant(e.Pattern, vt.StrVal)
		refuseIf(len([]rune(pattern)) != 1, "TRIM of anything but one literal character")
		name := map[string]string{vt.Both: "btrim", vt.Leading: "ltrim", vt.Trailing: "rtrim"}[e.Dir]
		return name + "(" + l.text(e.Str) + ", " + l.value(e.Pattern) + ")"
	case *vt.ExtractFuncExpr:
		unit := strings.ToLower(e.Unit)
		refuseIf(!slices.Contains(simpleUnits, unit) && unit != "year_month", "EXTRACT of "+e.Unit)
		return l.scalar(unit, []vt.Expr{e.Expr})
	case *vt.TimestampFuncExpr:
		if e.Name == "timestampadd" {
			return l.addInterval(e.Expr2, "+", &vt.IntervalExpr{Expr: e.Expr1, Unit: e.Unit})
		}
		return l.timestampDiff(e)
	case *vt.IntervalExpr:
		return refuse("INTERVAL other than added to or subtracted from a date")
	case *vt.MatchExpr:
		return refuse("MATCH ... AGAINST")
	case *vt.CharExpr:
		return refuse("the function CHAR")
	}
	return refuseNode(e)
}

func (l *lowering) text(e vt.Expr) string { return l.value(e) + "::text" }

// arguments returns a call's arguments, where the * of COUNT(*) is nil.
func arguments(items vt.SelectExprs) []vt.Expr {
	args := make([]vt.Expr, 0, len(items))
	for _, item := range items {
		switch item := item.(type) {
		case *vt.AliasedExpr:
			refuseIf(!item.As.IsEmpty(), "an alias on an argument")
			if item.Expr != nil {
				args = append(args, item.Expr)
			}
		default:
			refuse("* as an argument of anything but COUNT")
		}
	}
	return args
}

func (l *lowering) function(e *vt.FuncExpr) string {
	name := e.Name.Lowered()
	refuseIf(!e.Qualifier.IsEmpty(), "a stored function")
	if _, ok := aggregates[name]; ok || e.Over != nil {
		return l.aggregate(e)
	}
	refuseIf(e.Distinct, "DISTINCT in a call of "+strings.ToUpper(name))
	return l.scalar(name, arguments(e.Exprs))
}

func (l *lowering) scalar(name string, args []vt.Expr) string {
	if synonym, ok := synonyms[name]; ok {
		name = synonym
	}
	if lowered := l.special(name, args); lowered != "" {
		return lowered
	}
	byArity, known := templates[name]
	if template, ok := byArity[len(args)]; ok {
		return l.expand(template, each(args, l.value)...)
	}
	if known {
		refuse("the function %s%s", strings.ToUpper(name), when(len(byArity) > 0, " with "+strconv.Itoa(len(args))+" arguments"))
	}
	// Any other name means the same in both dialects, is a Go function, or is
	// one that the planner will refuse.
	return quoteName(name) + "(" + commas(args, l.value) + ")"
}

// special lowers the functions that no template can, or returns "".
func (l *lowering) special(name string, args []vt.Expr) string {
	switch {
	case name == "if" && len(args) == 3:
		return l.expand("(CASE WHEN #0 THEN #1 ELSE #2 END)", l.condition(args[0]), l.value(args[1]), l.value(args[2]))
	case name == "coalesce" || name == "nullif": // keywords, which quoteName would quote
		return name + "(" + commas(args, l.value) + ")"
	case name == "concat" && len(args) > 0:
		return l.concat(args)
	case (name == "greatest" || name == "least") && len(args) > 1:
		return l.nullIfAnyIs(name, each(args, l.value))
	case name == "field" && len(args) > 1:
		return "(CASE " + l.value(args[0]) + l.numberedArms(args[1:], "WHEN #1 THEN #0") + " ELSE 0 END)"
	case name == "elt" && len(args) > 1:
		return "(CASE " + l.value(args[0]) + l.numberedArms(args[1:], "WHEN #0 THEN #1::text") + " END)"
	case name == "json_extract" && len(args) == 2:
		return l.jsonExtract(args[0], "#>", args[1])
	case name == "json_unquote" && len(args) == 1:
		return "(" + l.value(args[0]) + "::jsonb #>> '{}')"
	case name == "substring" && len(args) > 1 && len(args) <= 3 && isPositive(args[1:]):
		return "substr(" + l.text(args[0]) + ", " + commas(args[1:], l.value) + ")"
	}
	return l.dateFunction(name, args)
}

func isPositive(args []vt.Expr) bool {
	return !slices.ContainsFunc(args, func(arg vt.Expr) bool {
		text, _ := constant(arg, vt.IntVal)
		number, err := strconv.ParseInt(text, 10, 32)
		return err != nil || number <= 0
	})
}

// concat is NULL if any argument is, unlike PostgreSQL's.
func (l *lowering) concat(args []vt.Expr) string {
	return "(" + strings.Join(each(args, l.text), " || ") + ")"
}

func (l *lowering) nullIfAnyIs(name string, args []string) string {
	tests := each(args, func(arg string) string { return l.again(arg) + " IS NOT NULL" })
	return "(CASE WHEN " + strings.Join(tests, " AND ") + " THEN " + name + "(" + strings.Join(args, ", ") + ") END)"
}

// numberedArms expands template with the number and value of each argument.
func (l *lowering) numberedArms(args []vt.Expr, template string) string {
	var arms strings.Builder
	for i, arg := range args {
		arms.WriteString(" " + l.expand(template, strconv.Itoa(i+1), l.value(arg)))
	}
	return arms.String()
}

// aggregates maps MySQL's names to PostgreSQL's, or to "" if the meaning differs.
var aggregates = map[string]string{
	"count": "count", "sum": "sum", "avg": "avg", "min": "min", "max": "max", "any_value": "min",
	"std": "stddev_pop", "stddev": "stddev_pop", "stddev_pop": "stddev_pop", "stddev_samp": "stddev_samp",
	"variance": "var_pop", "var_pop": "var_pop", "var_samp": "var_samp", "min_by": "min_by", "max_by": "max_by",
	"json_arrayagg": "jsonb_agg", "json_objectagg": "jsonb_object_agg", "bit_and": "", "bit_or": "", "bit_xor": "",
}

// insideAggregate notes an aggregate, in whose arguments no name is an alias.
func (l *lowering) insideAggregate() (leave func()) {
	aliases := l.scope.aliases
	l.scope.aliases, l.scope.aggregated = nil, true
	return func() { l.scope.aliases = aliases }
}

// aggregate lowers a call of an aggregate or a window function.
func (l *lowering) aggregate(e *vt.FuncExpr) string {
	defer l.insideAggregate()()
	name, ok := aggregates[e.Name.Lowered()]
	if !ok {
		name = quoteName(e.Name.Lowered())
	}
	refuseIf(name == "", "the function "+strings.ToUpper(e.Name.String()))
	over := l.over(e.Over)
	if name == "count" && len(e.Exprs) == 1 && !e.Distinct {
		if _, star := e.Exprs[0].(*vt.StarExpr); star {
			return "count(*)" + over
		}
	}
	args := each(arguments(e.Exprs), l.value)
	if name == "count" && e.Distinct && len(args) > 1 {
		args = []string{l.nullIfAnyIs("jsonb_build_array", args)}
	}
	return name + "(" + when(e.Distinct, "DISTINCT ") + strings.Join(args, ", ") + ")" + over
}

func (l *lowering) groupConcat(e *vt.GroupConcatExpr) string {
	defer l.insideAggregate()()
	separator := ","
	if !e.Separator.DefaultSeparator {
		separator = e.Separator.SeparatorString
	}
	args := arguments(e.Exprs)
	order := each(e.OrderBy, func(item *vt.Order) string {
		key := item.Expr
		if ordinal, ok := constant(key, vt.IntVal); ok {
			refuseIf(ordinal != "1", "a position other than 1 in GROUP_CONCAT's ORDER BY")
			key = args[0]
		}
		return l.again(l.value(key)) + direction(item)
	})
	orderBy := clause("ORDER BY", strings.Join(order, ", "))
	if e.Distinct == "" {
		return "string_agg(" + l.concat(args) + ", " + sqlparse.QuoteString(separator) + orderBy + ")"
	}
	// With DISTINCT the sort key must be the argument, so it is made text afterwards.
	refuseIf(len(args) > 1, "GROUP_CONCAT with DISTINCT over several arguments")
	return l.expand("array_to_string(array_agg(DISTINCT #0#1) FILTER (WHERE #0 IS NOT NULL), #2)",
		l.value(args[0]), orderBy, sqlparse.QuoteString(separator))
}
