package mysqlrules

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/expr"
)

// Aggregation is the call of an aggregate function, or of one over a window.
type Aggregation struct {
	Name string
	Args []*expr.Expr
	// AddsRounded is set where MySQL adds up quotients as it would show them.
	AddsRounded bool
	// Use returns one of PostgreSQL's aggregates, with the call's DISTINCT, order and window.
	Use func(name string, args ...*expr.Expr) *expr.Expr
}

// Aggregate expresses one of MySQL's aggregates, under PostgreSQL's name for it.
func (r Rules) Aggregate(a Aggregation) (_ *expr.Expr, err error) {
	defer catch(&err)
	switch name, n := a.Name, len(a.Args); {
	case name == "count" && n > 1:
		return a.Use(name, call("mysql_key", a.Args...)), nil
	case name == "string_agg" && slices.ContainsFunc(a.Args, isBinary):
		return a.Use(name, each(a.Args, bytes)...), nil
	case name == "string_agg":
		return a.Use(name, texts(a.Args...)...), nil
	case strings.HasPrefix(name, "jsonb_"):
		return a.Use(name, each(a.Args, jsonMember)...), nil
	case n != 1:
	case name == "sum", name == "avg":
		return r.total(a), nil
	case name == "min", name == "max":
		return extremeOf(a), nil
	case strings.HasPrefix(name, "var"), strings.HasPrefix(name, "stddev"):
		x := r.number(a.Args[0])
		return shownLike(a.Use(name, r.float(x)), quotientDecimals, x), nil
	}
	return a.Use(a.Name, a.Args...), nil
}

func (r Rules) total(a Aggregation) *expr.Expr {
	x := r.number(a.Args[0])
	summand := x
	if classOf(x) == approximate {
		summand = r.float(x)
	} else if !a.AddsRounded {
		summand = unrounded(x)
	}
	sum := shownLike(a.Use("sum", summand), 0, x)
	if a.Name == "sum" {
		return sum
	}
	// With no rows the sum is NULL, so the count divides nothing.
	r.Strict = true
	return r.divide(sum, a.Use("count", summand))
}

// extremeOf compares the labels of an enum as text.
func extremeOf(a Aggregation) *expr.Expr {
	x := a.Args[0]
	switch c := classOf(x); {
	case c == binary:
		hex := expr.Text("hex")
		return call("decode", a.Use(a.Name, call("encode", x, hex)), hex)
	case c < integral:
		x = text(x)
	}
	return a.Use(a.Name, x)
}
