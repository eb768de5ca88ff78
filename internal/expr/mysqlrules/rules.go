// Package mysqlrules builds expressions by MySQL's rules, where package expr has PostgreSQL's.
//
// MySQL converts any value to what an operator or function wants, and what that is depends on the types of the
// operands. So the translation of a statement cannot settle it. It marks the statement WITH MYSQL RULES, and the
// binder comes here for each operator, call, cast and assignment. The results are ordinary expressions: a
// comparison is still the engine's own =, which joins and indexes can use.
//
// Where MySQL and MariaDB differ, these are the rules of MariaDB 10.11.
package mysqlrules

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Rules builds the expressions of one statement.
type Rules struct {
	// Strict is set in a write, where text that is no number or date, or a zero divisor, is an error.
	Strict    bool
	Functions *expr.Registry
	// Repeat returns an operand for use in a second place, and bounds the growth that this causes.
	Repeat func(*expr.Expr) *expr.Expr
}

// class is a kind of value as MySQL sees it. Of two operands, the later class mostly decides.
type class uint8

const (
	// open is NULL, or a parameter that has no type yet.
	open class = iota
	textual
	labelled
	binary
	document
	integral
	exact
	approximate
	duration
	day
	moment
	// foreign is what MySQL does not have, such as an array.
	foreign
)

var classes = map[vector.Kind]class{
	vector.Text: textual, vector.Varchar: textual, vector.UUID: textual, vector.Enum: labelled, vector.Bytea: binary,
	vector.JSONB: document, vector.Bool: integral, vector.Int2: integral, vector.Int4: integral, vector.Int8: integral,
	vector.Numeric: exact, vector.Float4: approximate, vector.Float8: approximate, vector.Interval: duration,
	vector.Time: duration, vector.Date: day, vector.Timestamp: moment, vector.TimestampTZ: moment,
}

func classOf(e *expr.Expr) class {
	if c, found := classes[e.Type.Kind]; found {
		return c
	}
	if _, isLiteral := literalText(e); isLiteral {
		return textual
	}
	if e.Type.Kind == vector.Unknown {
		return open
	}
	return foreign
}

func (c class) isNumber() bool { return c >= integral && c <= approximate }

func (c class) hasDate() bool { return c == day || c == moment }

func literalText(e *expr.Expr) (text string, isLiteral bool) {
	if kind := e.Type.Kind; e.Op != expr.OpConst || e.Value.IsNull(0) || kind != vector.Unknown && !kind.IsString() {
		return "", false
	}
	return e.Value.Text(0), true
}

var (
	int4Type      = vector.Int4.Type()
	int8Type      = vector.Int8.Type()
	numericType   = vector.Numeric.Type()
	floatType     = vector.Float8.Type()
	dateType      = vector.Date.Type()
	timestampType = vector.Timestamp.Type()
	intervalType  = vector.Interval.Type()
	bytesType     = vector.Bytea.Type()
)

// failure is the panic that unwinds the building of an expression.
type failure struct{ error }

func catch(err *error) {
	switch recovered := recover().(type) {
	case nil:
	case failure:
		*err = recovered.error
	default:
		panic(recovered)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return value
}

// refuse has a result so that a function can end with it.
func refuse(format string, args ...any) *expr.Expr {
	panic(failure{sqlerr.Unsupported(format, args...)})
}

// call and cast go by PostgreSQL's rules.
func call(name string, args ...*expr.Expr) *expr.Expr { return must(expr.Call(name, args, nil)) }

func cast(e *expr.Expr, to vector.Type) *expr.Expr { return must(expr.Cast(e, to, expr.Explicit)) }

func choose(args ...*expr.Expr) *expr.Expr { return must(expr.Case(args...)) }

func small(value int) *expr.Expr { return expr.Int(int64(value), vector.Int4) }

func large(value int64) *expr.Expr { return expr.Int(value, vector.Int8) }

func each(args []*expr.Expr, convert func(*expr.Expr) *expr.Expr) []*expr.Expr {
	converted := make([]*expr.Expr, len(args))
	for i, arg := range args {
		converted[i] = convert(arg)
	}
	return converted
}

// constantInt returns the value of an integer that is the same for every row.
func constantInt(e *expr.Expr) (value int, isConstant bool) {
	if e = expr.Fold(e, nil); e.Op != expr.OpConst || e.Value.IsNull(0) {
		return 0, false
	}
	return int(e.Value.Words[0]), true
}
