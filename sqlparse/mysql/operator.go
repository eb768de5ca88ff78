package mysql

import (
	"encoding/hex"
	"regexp"
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/deltaloom/deltaloom/sqlparse"
)

// operators lower by template. A product with 1.0 makes an integer a numeric
// and leaves a float a float, without knowing which it is.
var operators = map[string]string{
	vt.DivStr:        "(#0 * 1.0 / nullif(#1, 0))",
	vt.IntDivStr:     "div(#0::numeric, nullif(#1::numeric, 0))::int8",
	vt.ModStr:        "(#0 % nullif(#1, 0))",
	vt.BitAndStr:     "(#0::int8 & #1::int8)",
	vt.BitOrStr:      "(#0::int8 | #1::int8)",
	vt.ShiftLeftStr:  "(#0::int8 << #1::int4)",
	vt.ShiftRightStr: "(#0::int8 >> #1::int4)",
}

func (l *lowering) binary(e *vt.BinaryExpr) string {
	if interval, ok := e.Right.(*vt.IntervalExpr); ok && (e.Operator == vt.PlusStr || e.Operator == vt.MinusStr) {
		return l.addInterval(e.Left, e.Operator, interval)
	}
	if interval, ok := e.Left.(*vt.IntervalExpr); ok && e.Operator == vt.PlusStr {
		return l.addInterval(e.Right, e.Operator, interval)
	}
	switch e.Operator {
	case vt.PlusStr, vt.MinusStr, vt.MultStr:
		return l.arithmetic(e)
	case vt.BitXorStr:
		return "(" + l.value(e.Left) + "::int8 # " + l.value(e.Right) + "::int8)"
	case vt.JSONExtractOp:
		return l.jsonExtract(e.Left, "#>", e.Right)
	case vt.JSONUnquoteExtractOp:
		return l.jsonExtract(e.Left, "#>>", e.Right)
	}
	template, ok := operators[e.Operator]
	if !ok {
		refuse("the operator %s", e.Operator)
	}
	return l.expand(template, l.value(e.Left), l.value(e.Right))
}

// arithmetic makes one operand at least 64 bits wide, as all of MySQL's are.
func (l *lowering) arithmetic(e *vt.BinaryExpr) string {
	const widen = " * 1::int8)"
	left, right := l.value(e.Left), l.value(e.Right)
	switch {
	case isWide(e.Left) || isWide(e.Right):
	case isConstant(e.Right, vt.IntVal):
		right += "::int8"
	case isConstant(e.Left, vt.IntVal):
		left += "::int8"
	case isConstant(e.Left, vt.ValArg) || isConstant(e.Left, vt.StrVal):
		right = "(" + right + widen // the left one takes its type from this
	default:
		left = "(" + left + widen
	}
	return "(" + left + " " + e.Operator + " " + right + ")"
}

func isWide(e vt.Expr) bool {
	const digitsOfInt4 = 10
	switch e := unparenthesized(e).(type) {
	case *vt.BinaryExpr:
		return e.Operator != vt.ModStr
	case *vt.SQLVal:
		return e.Type == vt.FloatVal || e.Type == vt.IntVal && len(e.Val) > digitsOfInt4+1
	}
	return false
}

func (l *lowering) unary(e *vt.UnaryExpr) string {
	operator := strings.ToLower(strings.TrimSpace(e.Operator))
	switch {
	case operator == vt.BangStr:
		return l.predicate(e) + "::int4"
	case operator == vt.UMinusStr:
		return "(- " + l.value(e.Expr) + ")"
	case operator == "_binary":
		if text, ok := constant(e.Expr, vt.StrVal); ok {
			return bytesLiteral(hex.EncodeToString([]byte(text)))
		}
	case operator == vt.UPlusStr, operator == "binary", strings.HasPrefix(operator, "_utf8"):
		// Text compares by its bytes here in any case.
	default:
		refuse("the operator %s", operator)
	}
	return l.value(e.Expr)
}

var jsonPathStep = regexp.MustCompile(`^(?:\.(\w+)|\."([^"\\]*)"|\[(\d+)\])`)

func (l *lowering) jsonExtract(document vt.Expr, operator string, path vt.Expr) string {
	text, ok := constant(path, vt.StrVal)
	refuseIf(!ok, "a JSON path that is not a string literal")
	rest, ok := strings.CutPrefix(text, "$")
	var steps []string
	for ok && rest != "" {
		match := jsonPathStep.FindStringSubmatch(rest)
		if ok = match != nil; ok {
			steps, rest = append(steps, `"`+match[1]+match[2]+match[3]+`"`), rest[len(match[0]):]
		}
	}
	if !ok {
		refuse("the JSON path %q", text)
	}
	return "(" + l.value(document) + "::jsonb " + operator + " " + sqlparse.QuoteString("{"+strings.Join(steps, ",")+"}") + ")"
}
