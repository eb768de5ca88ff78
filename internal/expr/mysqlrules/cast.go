package mysqlrules

import (
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/mysqlvalue"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

// Cast is CAST(e AS to).
func (r Rules) Cast(e *expr.Expr, to vector.Type) (_ *expr.Expr, err error) {
	defer catch(&err)
	switch {
	case to.Kind.IsString():
		return cast(text(e), to.Collated(DefaultCollation)), nil
	case to.Kind.IsInteger() && e.Type.Kind != vector.Bool:
		e = r.integer(e)
	case !to.Kind.IsInteger():
		e = r.convert(e, to)
	}
	return cast(e, to), nil
}

// TryCast is NULL for text that is no value of the type. MySQL has none, but its CAST is that already for dates and times.
func (r Rules) TryCast(e *expr.Expr, to vector.Type) (_ *expr.Expr, err error) {
	defer catch(&err)
	switch c := classes[to.Kind]; {
	case c == textual, c == binary, c >= duration:
		r.Strict = false
		return r.Cast(e, to)
	case classOf(e) == labelled:
		e = text(e)
	}
	return expr.TryCast(e, to)
}

// Assign converts a value for a column.
func (r Rules) Assign(e *expr.Expr, to vector.Type) (_ *expr.Expr, err error) {
	defer catch(&err)
	r.Strict = true
	converted := e
	switch c := classOf(e); {
	case e.Type == to, c == open && e.Op == expr.OpConst, e.Type.Kind == vector.Unknown && to.Kind.IsString():
	case to.Kind.IsString() && c == binary && to.Collation().IsLatin1():
		refuse("binary data for a latin1 column")
	case to.Kind.IsString():
		converted = text(e)
	case isYear(to):
		converted = r.year(e)
	case to.Kind.IsInteger() && readsAsText(e):
		converted = r.decimal(e)
	case to.Kind.IsInteger() && c != open:
		converted = unrounded(r.number(e))
	default:
		converted = r.convert(e, to)
	}
	if e.Op == expr.OpConst && converted.Op != expr.OpConst {
		converted = expr.Fold(converted, nil)
	}
	if converted.Type.Kind.IsString() && to.Kind == vector.Enum {
		return expr.Cast(converted, to, expr.Explicit)
	}
	return expr.Cast(converted, to, expr.Assignment)
}

// convert does what a cast and an assignment have in common. It leaves the type's modifiers to a cast.
func (r Rules) convert(e *expr.Expr, to vector.Type) *expr.Expr {
	digits, isFixed := mysqlvalue.Digits(to)
	if !isFixed {
		digits = mysqlvalue.SecondDigits
	}
	switch c := classes[to.Kind]; {
	case to.Kind == vector.Bool && e.Type.Kind != vector.Bool:
		return r.compare("<>", e, small(0))
	case c == exact:
		return r.decimal(e)
	case c == approximate:
		return r.float(e)
	case c == binary && to.IsMySQL():
		return call("mysql_fill_bytes", bytes(e), small(to.MySQLModifier()))
	case c == binary:
		return bytes(e)
	case c == document:
		return json(e)
	case c == labelled && classOf(e).isNumber():
		return call("mysql_label", expr.Null(to), r.integer(e))
	case c == labelled:
		return text(e)
	case c == duration:
		return r.asTime(e, digits)
	case c == day && e.Type.Kind != vector.Date:
		return r.datetime(e)
	case to.Kind == vector.TimestampTZ && (e.Type.Kind == to.Kind || classOf(e) == open):
		// By way of UTC, as an hour of local time can occur twice.
		utc := expr.Text("UTC")
		return call("timezone", utc, r.asDatetime(call("timezone", utc, cast(e, to.Unconstrained())), digits))
	case c == moment:
		return r.asDatetime(e, digits)
	}
	return e
}

// year reads two digits as four. The number 0 is the year 0, but the text '0' is 2000.
func (r Rules) year(e *expr.Expr) *expr.Expr {
	if classOf(e).hasDate() {
		return r.dateField("year", e)
	}
	if !readsAsText(e) {
		return call("mysql_year", r.integer(e))
	}
	spelling := r.spelling(e, "number")
	isShortZero := expr.And(call("=", r.decimal(r.Repeat(spelling)), small(0)), call("<>", call("length", r.Repeat(spelling)), small(4)))
	return choose(isShortZero, large(mysqlvalue.FullYear(0)), call("mysql_year", cast(r.decimal(spelling), int8Type)))
}

func withDigits(kind vector.Kind, digits int) vector.Type {
	if kind == vector.Interval {
		return kind.MySQL(digits)
	}
	return vector.Type{Kind: kind, Precision: int32(digits) + 1}
}

// secondDigits returns how many digits of a second a value has when it is taken for a datetime or a time.
func secondDigits(e *expr.Expr) int {
	if spelling, isLiteral := literalText(e); isLiteral {
		clock, fraction, _ := strings.Cut(spelling[strings.LastIndexByte(spelling, ':')+1:], ".")
		if strings.Contains(fraction, ".") || clock == "" {
			return 0 // The points are between the fields of a date.
		}
		return min(len(fraction)-len(strings.TrimLeft(fraction, "0123456789")), mysqlvalue.SecondDigits)
	}
	digits, isFixed := mysqlvalue.Digits(e.Type)
	switch c := classOf(e); {
	case c.isNumber():
		digits, isFixed = decimalsOf(e)
	case c < duration:
		isFixed = false
	}
	if !isFixed {
		return mysqlvalue.SecondDigits
	}
	return min(digits, mysqlvalue.SecondDigits)
}

// asDatetime cuts off further digits, where PostgreSQL would round.
func (r Rules) asDatetime(e *expr.Expr, digits int) *expr.Expr {
	converted := r.datetime(e)
	if secondDigits(e) > digits {
		converted = call("mysql_cut_fraction", converted, small(digits))
	}
	return cast(converted, withDigits(vector.Timestamp, digits))
}

func (r Rules) asTime(e *expr.Expr, digits int) *expr.Expr {
	return cast(call("mysql_cut_fraction", r.time(e), small(digits)), withDigits(vector.Interval, digits))
}
