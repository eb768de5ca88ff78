package mysql

import (
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"
)

// operators has PostgreSQL's symbol for each.
var operators = map[string]string{
	vt.PlusStr: "+", vt.MinusStr: "-", vt.MultStr: "*", vt.DivStr: "/", vt.ModStr: "%",
	vt.BitAndStr: "&", vt.BitOrStr: "|", vt.BitXorStr: "#", vt.ShiftLeftStr: "<<", vt.ShiftRightStr: ">>",
}

func (l *lowering) binary(e *vt.BinaryExpr) string {
	_, leftIsInterval := e.Left.(*vt.IntervalExpr)
	_, rightIsInterval := e.Right.(*vt.IntervalExpr)
	switch {
	case rightIsInterval && e.Operator == vt.PlusStr:
		return l.addInterval("date_add", e.Left, e.Right)
	case rightIsInterval && e.Operator == vt.MinusStr:
		return l.addInterval("date_sub", e.Left, e.Right)
	case leftIsInterval && e.Operator == vt.PlusStr:
		return l.addInterval("date_add", e.Right, e.Left)
	}
	left, right := l.value(e.Left), l.value(e.Right)
	switch e.Operator {
	case vt.IntDivStr:
		return call("div", left, right)
	case vt.JSONExtractOp:
		return call("json_extract", left, right)
	case vt.JSONUnquoteExtractOp:
		return call("json_unquote", call("json_extract", left, right))
	}
	symbol, ok := operators[e.Operator]
	refuseIf(!ok, "the operator "+e.Operator)
	return "(" + left + " " + symbol + " " + right + ")"
}

func (l *lowering) unary(e *vt.UnaryExpr) string {
	switch operator := strings.ToLower(strings.TrimSpace(e.Operator)); {
	case operator == vt.BangStr:
		return l.predicate(e) + "::int4"
	case operator == vt.UMinusStr:
		return "(- " + l.value(e.Expr) + ")"
	case operator == vt.TildaStr:
		return call("bit_not", l.value(e.Expr))
	case operator == "_binary", operator == "binary":
		return l.value(e.Expr) + "::bytea"
	case strings.HasPrefix(operator, "_utf8") && !isConstant(e.Expr, vt.StrVal):
		return l.value(e.Expr) + "::text"
	case operator != vt.UPlusStr && !strings.HasPrefix(operator, "_utf8"):
		refuse("the operator %s", operator)
	}
	return l.value(e.Expr)
}
