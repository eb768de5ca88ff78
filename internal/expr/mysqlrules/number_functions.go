package mysqlrules

import (
	"math"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

func floatConstant(value float64) *expr.Expr {
	return expr.Const(vector.FromWords(floatType, int64(math.Float64bits(value))))
}

// defined is a function of a float that gives NULL outside its domain.
func (r Rules) defined(name string, e *expr.Expr, low, high float64) *expr.Expr {
	return call(name, call("mysql_within", r.float(e), floatConstant(low), floatConstant(high)))
}

func (r Rules) logarithm(name string, e *expr.Expr) *expr.Expr {
	return r.defined(name, e, math.SmallestNonzeroFloat64, math.MaxFloat64)
}

func addMathematics() {
	for _, name := range strings.Fields("exp sin cos tan cot degrees radians") {
		functions[name] = plain(name, "f")
	}
	for name, domain := range map[string][2]float64{"sqrt": {0, math.MaxFloat64}, "asin": {-1, 1}, "acos": {-1, 1}} {
		functions[name] = unary(func(r Rules, e *expr.Expr) *expr.Expr { return r.defined(name, e, domain[0], domain[1]) })
	}
	for _, name := range []string{"ln", "log10"} {
		functions[name] = unary(func(r Rules, e *expr.Expr) *expr.Expr { return r.logarithm(name, e) })
	}
	for _, name := range []string{"floor", "ceil"} {
		functions[name] = unary(func(r Rules, e *expr.Expr) *expr.Expr { return r.whole(name, e) })
	}
	functions["log2"] = unary(func(r Rules, e *expr.Expr) *expr.Expr {
		return call("/", r.logarithm("ln", e), floatConstant(math.Ln2))
	})
	functions["log"] = function{1, 2, func(r Rules, args arguments) *expr.Expr {
		if len(args) == 1 {
			return r.logarithm("ln", args[0])
		}
		return call("/", r.logarithm("ln", args[1]), r.divisor(r.logarithm("ln", args[0])))
	}}
	functions["atan"] = function{1, 2, func(r Rules, args arguments) *expr.Expr {
		return call([]string{"atan", "atan2"}[len(args)-1], each(args, r.float)...)
	}}
	functions["atan2"], functions["power"], functions["rand"] = functions["atan"], plain("power", "ff"), plain("random", "")
	functions["pi"] = function{0, 0, func(Rules, arguments) *expr.Expr { return shown(floatConstant(math.Pi), 6) }}
	functions["abs"] = unary(func(r Rules, e *expr.Expr) *expr.Expr { return r.signed("abs", e) })
	functions["sign"] = unary(func(r Rules, e *expr.Expr) *expr.Expr { return cast(call("sign", r.float(e)), int4Type) })
	functions["bit_count"] = unary(func(r Rules, e *expr.Expr) *expr.Expr { return call("mysql_bit_count", r.integer(e)) })
	functions["round"] = function{1, 2, func(r Rules, args arguments) *expr.Expr {
		return r.round("round", args[0], slices.Concat(args, arguments{small(0)})[1])
	}}
	functions["truncate"] = dyadic(func(r Rules, e, digits *expr.Expr) *expr.Expr { return r.round("trunc", e, digits) })
	functions["format"] = dyadic(Rules.format)
}
