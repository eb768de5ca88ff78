package mysql

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/deltaloom/deltaloom/sqlparse"
)

// MySQL has no boolean type: a comparison is 1 or 0, and any number can be a
// condition. So each expression is lowered either as a value or as a condition.

// condition lowers e to a boolean.
func (l *lowering) condition(e vt.Expr) string {
	if predicate := l.predicate(e); predicate != "" {
		return predicate
	}
	return "(" + l.value(e) + " <> 0)"
}

// predicate lowers e to a boolean if it is one by its form, or returns "".
func (l *lowering) predicate(e vt.Expr) string {
	l.descend()
	defer l.ascend()
	switch e := unparenthesized(e).(type) {
	case vt.BoolVal:
		return strconv.FormatBool(bool(e))
	case *vt.AndExpr:
		return chain(l, e, " AND ", func(e *vt.AndExpr) (vt.Expr, vt.Expr) { return e.Left, e.Right })
	case *vt.OrExpr:
		return chain(l, e, " OR ", func(e *vt.OrExpr) (vt.Expr, vt.Expr) { return e.Left, e.Right })
	case *vt.XorExpr:
		return "(" + l.condition(e.Left) + " <> " + l.condition(e.Right) + ")"
	case *vt.NotExpr:
		return "(NOT " + l.condition(e.Expr) + ")"
	case *vt.UnaryExpr:
		if e.Operator == vt.BangStr {
			return "(NOT " + l.condition(e.Expr) + ")"
		}
	case *vt.ComparisonExpr:
		return l.comparison(e)
	case *vt.RangeCond:
		return "(" + l.value(e.Left) + " " + strings.ToUpper(e.Operator) + " " + l.value(e.From) + " AND " + l.value(e.To) + ")"
	case *vt.IsExpr:
		if e.Operator == vt.IsNullStr || e.Operator == vt.IsNotNullStr {
			return "(" + l.value(e.Expr) + " " + strings.ToUpper(e.Operator) + ")"
		}
		return "(" + l.condition(e.Expr) + " " + strings.ToUpper(e.Operator) + ")"
	case *vt.ExistsExpr:
		return "EXISTS " + l.value(e.Subquery)
	}
	return ""
}

func unparenthesized(e vt.Expr) vt.Expr {
	for {
		paren, ok := e.(*vt.ParenExpr)
		if !ok {
			return e
		}
		e = paren.Expr
	}
}

// chain lowers a run of AND or of OR without nesting it.
func chain[T vt.Expr](l *lowering, e vt.Expr, operator string, split func(T) (left, right vt.Expr)) string {
	var operands []vt.Expr
	for link, ok := e.(T); ok; link, ok = e.(T) {
		left, right := split(link)
		e, operands = left, append(operands, right)
	}
	operands = append(operands, e)
	slices.Reverse(operands)
	return "(" + strings.Join(each(operands, l.condition), operator) + ")"
}

func (l *lowering) comparison(e *vt.ComparisonExpr) string {
	left, operator := l.value(e.Left), strings.ToUpper(e.Operator)
	switch e.Operator {
	case vt.RegexpStr, vt.NotRegexpStr:
		return "(" + when(e.Operator == vt.NotRegexpStr, "NOT ") + call("regexp_like", left, l.value(e.Right)) + ")"
	case vt.NullSafeEqualStr:
		operator = "IS NOT DISTINCT FROM"
	}
	if sum, ok := e.Right.(*vt.BinaryExpr); ok && markedKeyword(sum.Left) != "" {
		return "(" + left + " " + operator + " " + markedKeyword(sum.Left) + " " + l.value(sum.Right) + ")"
	}
	text := left + " " + operator + " " + l.value(e.Right)
	if e.Escape != nil {
		text += " ESCAPE " + l.value(e.Escape)
	}
	return "(" + text + ")"
}

// value lowers e to anything but a boolean.
func (l *lowering) value(e vt.Expr) string {
	l.descend()
	defer l.ascend()
	switch e := unparenthesized(e).(type) {
	case *vt.SQLVal:
		return literal(e)
	case *vt.NullVal:
		return "NULL"
	case vt.BoolVal:
		return map[vt.BoolVal]string{false: "0", true: "1"}[e]
	case *vt.Default:
		refuseIf(e.ColName != "", "DEFAULT(column)")
		return "DEFAULT"
	case *vt.ColName:
		return l.column(e)
	case *vt.ValuesFuncExpr:
		refuseIf(l.scope.write == nil || !l.scope.write.upsert, "VALUES() outside ON DUPLICATE KEY UPDATE")
		return "excluded." + columnName(e.Name.Name)
	case vt.ValTuple:
		return "(" + commas(e, l.value) + ")"
	case *vt.Subquery:
		return "(" + l.query(e.Select) + ")"
	case *vt.BinaryExpr:
		return l.binary(e)
	case *vt.UnaryExpr:
		return l.unary(e)
	case *vt.CaseExpr:
		return l.caseExpr(e)
	case *vt.CollateExpr:
		return "(" + l.value(e.Expr) + " COLLATE " + quoteName(e.Collation) + ")"
	case *vt.ConvertExpr:
		return l.cast(e)
	case *vt.ConvertUsingExpr:
		requireUTF8(e.Type)
		return l.value(e.Expr) + "::text"
	}
	if predicate := l.predicate(e); predicate != "" {
		return predicate + "::int4"
	}
	return l.anyCall(unparenthesized(e))
}

func literal(e *vt.SQLVal) string {
	text := string(e.Val)
	switch e.Type {
	case vt.StrVal:
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return call("unhex", sqlparse.QuoteString(hex.EncodeToString(e.Val)))
		}
		return sqlparse.QuoteString(text)
	case vt.ValArg:
		number, ok := strings.CutPrefix(text, ":v")
		refuseIf(!ok || number == "" || strings.Trim(number, "0123456789") != "", "a named parameter")
		return "$" + number
	case vt.HexNum:
		return hexadecimal(text[len("0x"):])
	case vt.HexVal:
		return hexadecimal(text)
	case vt.BitVal:
		return refuse("a bit literal")
	}
	if strings.ContainsAny(text, "eE") {
		return text + "::float8"
	}
	if strings.HasPrefix(text, "-") {
		return "(" + text + ")"
	}
	return text
}

func hexadecimal(digits string) string { return call("hexadecimal", sqlparse.QuoteString(digits)) }

// constant returns the text of e, if it is a literal of that kind.
func constant(e vt.Expr, kind vt.ValType) (string, bool) {
	if value, ok := unparenthesized(e).(*vt.SQLVal); ok && value.Type == kind {
		return string(value.Val), true
	}
	return "", false
}

func isConstant(e vt.Expr, kind vt.ValType) bool {
	_, ok := constant(e, kind)
	return ok
}

func (l *lowering) column(e *vt.ColName) string {
	name := columnName(e.Name)
	if strings.HasPrefix(e.Name.String(), "@") {
		refuse("the variable %s", e.Name.String())
	}
	if keyword := markedKeyword(e); keyword != "" {
		failSyntax("%s is out of place", keyword)
	}
	qualifier := ""
	if !e.Qualifier.IsEmpty() {
		qualifier = tableName(e.Qualifier)
	}
	if aliased, ok := l.scope.aliases[name]; ok && qualifier == "" {
		return l.again(aliased)
	}
	if l.scope.write != nil {
		return l.writtenColumn(qualifier, name)
	}
	return qualify(qualifier, name)
}

func qualify(qualifier, name string) string { return when(qualifier != "", qualifier+".") + name }

func (l *lowering) caseExpr(e *vt.CaseExpr) string {
	parts, test := []string{"(CASE"}, l.condition
	if e.Expr != nil {
		parts, test = append(parts, l.value(e.Expr)), l.value
	}
	for _, arm := range e.Whens {
		parts = append(parts, "WHEN", test(arm.Cond), "THEN", l.value(arm.Val))
	}
	if e.Else != nil {
		parts = append(parts, "ELSE", l.value(e.Else))
	}
	return strings.Join(parts, " ") + " END)"
}
