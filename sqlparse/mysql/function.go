package mysql

import (
	"cmp"
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/deltaloom/deltaloom/sqlparse"
)

// call writes a call. Under MySQL's rules a name means MySQL's function, if it has one.
func call(name string, args ...string) string {
	return quoteName(name) + "(" + strings.Join(args, ", ") + ")"
}

// anyCall lowers a function, with or without syntax of its own.
func (l *lowering) anyCall(e vt.Expr) string {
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
		return call("substr", l.value(text), l.value(e.From), l.value(e.To))
	case *vt.TrimExpr:
		side := map[string]string{vt.Both: "both", vt.Leading: "leading", vt.Trailing: "trailing"}[e.Dir]
		return call("trim_"+side, l.value(e.Str), l.value(e.Pattern))
	case *vt.ExtractFuncExpr:
		return call("extract", unit(e.Unit), l.value(e.Expr))
	case *vt.TimestampFuncExpr:
		if e.Name == "timestampadd" {
			return l.addInterval("date_add", e.Expr2, &vt.IntervalExpr{Expr: e.Expr1, Unit: e.Unit})
		}
		return call("timestampdiff", unit(e.Unit), l.value(e.Expr1), l.value(e.Expr2))
	case *vt.IntervalExpr:
		return refuse("INTERVAL other than added to or subtracted from a date")
	case *vt.MatchExpr:
		return refuse("MATCH ... AGAINST")
	case *vt.CharExpr:
		return refuse("the function CHAR")
	}
	return refuseNode(e)
}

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
	switch args := arguments(e.Exprs); {
	case name == "if" && len(args) == 3:
		return "(CASE WHEN " + l.condition(args[0]) + " THEN " + l.value(args[1]) + " ELSE " + l.value(args[2]) + " END)"
	case additions[name] != "" && len(args) == 2:
		return l.addInterval(additions[name], args[0], args[1])
	case name == "convert_tz" && len(args) == 3:
		return l.convertZone(args)
	case name == "regexp_like":
		return call(name, each(args, l.value)...) + "::int4"
	case name == "json_object", name == "json_array":
		return call(name, each(args, l.jsonMember)...)
	default:
		return call(name, each(args, l.value)...)
	}
}

// jsonMember leaves a condition true or false.
func (l *lowering) jsonMember(e vt.Expr) string {
	if predicate := l.predicate(e); predicate != "" {
		return predicate
	}
	return l.value(e)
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
	refuseIf(ok && name == "", "the function "+strings.ToUpper(e.Name.String()))
	over := l.over(e.Over)
	if name == "count" && len(e.Exprs) == 1 && !e.Distinct {
		if _, star := e.Exprs[0].(*vt.StarExpr); star {
			return "count(*)" + over
		}
	}
	if e.Name.Lowered() == "percent_rank" || e.Name.Lowered() == "cume_dist" {
		over += "::mysql.double(10)"
	}
	return call(cmp.Or(name, e.Name.Lowered()), when(e.Distinct, "DISTINCT ")+commas(arguments(e.Exprs), l.value)) + over
}

func (l *lowering) groupConcat(e *vt.GroupConcatExpr) string {
	defer l.insideAggregate()()
	separator := ","
	if !e.Separator.DefaultSeparator {
		separator = e.Separator.SeparatorString
	}
	args, isDistinct := arguments(e.Exprs), e.Distinct != ""
	refuseIf(isDistinct && len(args) > 1, "GROUP_CONCAT with DISTINCT over several arguments")
	order := e.OrderBy
	if isDistinct && len(order) == 0 {
		order = vt.OrderBy{{Expr: args[0]}}
	}
	keys := commas(order, func(item *vt.Order) string {
		key := item.Expr
		if ordinal, ok := constant(key, vt.IntVal); ok {
			refuseIf(ordinal != "1", "a position other than 1 in GROUP_CONCAT's ORDER BY")
			key = args[0]
		}
		return l.again(l.value(key)) + direction(item)
	})
	value := commas(args, l.value)
	if len(args) > 1 {
		value = call("concat", value)
	}
	return call("string_agg", when(isDistinct, "DISTINCT ")+value, sqlparse.QuoteString(separator)+clause("ORDER BY", keys))
}
