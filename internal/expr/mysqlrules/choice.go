package mysqlrules

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/mysqlvalue"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

// CommonType returns the type of a result that may be any of some values, as in a UNION.
func (r Rules) CommonType(_ string, values ...*expr.Expr) (_ vector.Type, err error) {
	defer catch(&err)
	return commonType(values), nil
}

func commonType(values []*expr.Expr) vector.Type {
	values = slices.DeleteFunc(slices.Clone(values), func(e *expr.Expr) bool { return classOf(e) == open })
	lowest, highest, areAlike := foreign, open, len(values) > 0
	var types []vector.Type
	for _, e := range values {
		lowest, highest, types = min(lowest, classOf(e)), max(highest, classOf(e)), append(types, e.Type)
		areAlike = areAlike && e.Type == values[0].Type
	}
	switch {
	case areAlike && lowest > labelled && types[0] != numericType:
		return types[0]
	case highest == foreign:
		return must(expr.CommonType("result", types...))
	case lowest.isNumber() && highest.isNumber():
		return commonNumber(values, highest)
	case lowest == duration && highest == duration:
		return commonTime(vector.Interval, types)
	case lowest.hasDate():
		return commonTime(vector.Timestamp, types)
	case slices.ContainsFunc(values, isBinary):
		return bytesType
	}
	return textType(collationOf(values))
}

func commonNumber(values []*expr.Expr, highest class) vector.Type {
	decimals, isFixed := mostDecimalsOf(values...)
	switch {
	case highest == integral && slices.ContainsFunc(values, func(e *expr.Expr) bool { return e.Type.Kind == vector.Int8 }):
		return int8Type
	case highest == integral:
		return int4Type
	case highest == exact && isFixed:
		return decimalType(decimals, values...)
	case highest == exact:
		return numericType
	case isFixed:
		return vector.Float8.MySQL(decimals)
	}
	return floatType
}

func commonTime(kind vector.Kind, types []vector.Type) vector.Type {
	most := 0
	for _, t := range types {
		digits, isFixed := mysqlvalue.Digits(t)
		if !isFixed {
			return kind.Type()
		}
		most = max(most, digits)
	}
	return withDigits(kind, most)
}

// Widen converts one of the values that a CommonType is for.
func (r Rules) Widen(e *expr.Expr, common vector.Type) (_ *expr.Expr, err error) {
	defer catch(&err)
	return r.widen(e, common), nil
}

func (r Rules) widen(e *expr.Expr, common vector.Type) *expr.Expr {
	switch c := classes[common.Kind]; {
	case e.Type == common, classOf(e) == open:
	case common.Kind.IsString():
		e = text(e)
	case c == binary:
		e = bytes(e)
	case c == approximate:
		e = r.float(e)
	case c.isNumber():
		e = r.number(e)
	}
	return cast(e, common)
}

// oneOf builds an expression whose result is one of some values.
func (r Rules) oneOf(values []*expr.Expr, build func(widened []*expr.Expr) *expr.Expr) *expr.Expr {
	common := commonType(values)
	if common.Kind != vector.Numeric || common.Precision == 0 {
		return cast(build(each(values, func(e *expr.Expr) *expr.Expr { return r.widen(e, common) })), common)
	}
	return shown(build(each(values, r.decimal)), int(common.Scale), values...)
}

// Case takes pairs of condition and result, and then perhaps the ELSE result.
func (r Rules) Case(args ...*expr.Expr) (_ *expr.Expr, err error) {
	defer catch(&err)
	args = slices.Clone(args)
	if len(args)%2 == 0 {
		args = append(args, expr.Null(vector.Type{}))
	}
	place := func(result int) int { return min(2*result+1, len(args)-1) }
	results := make([]*expr.Expr, len(args)/2+1)
	for i := range results {
		results[i] = args[place(i)]
	}
	return r.oneOf(results, func(widened []*expr.Expr) *expr.Expr {
		for i, result := range widened {
			args[place(i)] = result
		}
		return choose(args...)
	}), nil
}

func (r Rules) coalesce(args []*expr.Expr) *expr.Expr {
	return r.oneOf(args, func(widened []*expr.Expr) *expr.Expr { return must(expr.Coalesce(widened...)) })
}

func (r Rules) nullIf(a, b *expr.Expr) *expr.Expr {
	return must(r.Case(r.compare("=", a, b), expr.Null(vector.Type{}), r.Repeat(a)))
}

// extreme is GREATEST or LEAST. One date, time or number among the arguments makes the others that too.
func (r Rules) extreme(name string, args []*expr.Expr) *expr.Expr {
	highest := open
	for _, arg := range args {
		highest = max(highest, classOf(arg))
	}
	args = each(args, func(e *expr.Expr) *expr.Expr {
		switch c := classOf(e); {
		case c == open, c == highest, c.hasDate(), highest < integral, highest == foreign:
			return e
		case highest == day && isDateLiteral(e):
			return cast(r.datetime(e), dateType)
		case highest.hasDate():
			return r.asDatetime(e, secondDigits(e))
		case highest == duration:
			return r.asTime(e, secondDigits(e))
		}
		return r.number(e)
	})
	return r.oneOf(args, func(widened []*expr.Expr) *expr.Expr { return call(name, widened...) })
}

// element returns the string that the first argument numbers among the others.
func (r Rules) element(args []*expr.Expr) *expr.Expr {
	number := r.integer(args[0])
	choices, restore := stringArguments(args[1:]...)
	var arms []*expr.Expr
	for i, choice := range choices {
		arms = append(arms, call("=", r.Repeat(number), small(i+1)), choice)
	}
	return restore(choose(arms...))
}
