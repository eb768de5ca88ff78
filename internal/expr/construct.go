package expr

import (
	"slices"
	"strconv"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var (
	boolType = vector.Bool.Type()
	textType = vector.Text.Type()
)

// Null is a NULL of type t.
func Null(t vector.Type) *Expr { return Const(vector.NewNulls(t, 1)) }

// Bool is a boolean constant.
func Bool(value bool) *Expr {
	if value {
		return Int(1, vector.Bool)
	}
	return Int(0, vector.Bool)
}

// Int is a constant of an integer kind.
func Int(value int64, kind vector.Kind) *Expr { return Const(vector.FromWords(kind.Type(), value)) }

// Literal is a quoted literal, whose type its use decides.
func Literal(text string) *Expr {
	value := vector.New(vector.Type{}, 1)
	value.SetText(0, text)
	return Const(value)
}

// Text is a text constant.
func Text(text string) *Expr { return Const(Literal(text).Value.As(textType)) }

// Number is a number as written in SQL: an integer, else a bigint, else a numeric.
func Number(text string) (*Expr, error) {
	if value, err := strconv.ParseInt(text, 10, 64); err == nil {
		if value == int64(int32(value)) {
			return Int(value, vector.Int4), nil
		}
		return Int(value, vector.Int8), nil
	}
	d, err := decimal.Parse(text)
	if err == nil {
		d, err = decimal.Check(d)
	}
	if err != nil {
		return nil, err
	}
	value := vector.New(vector.Numeric.Type(), 1)
	value.SetDecimal(0, d)
	return Const(value), nil
}

// Condition coerces the argument of a construct such as WHERE to boolean.
func Condition(construct string, e *Expr) (*Expr, error) {
	if !CanCast(e.Type, boolType, Assignment) {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "argument of %s must be type boolean, not type %s", construct, e.Type)
	}
	return Cast(e, boolType, Assignment)
}

// And is true if all of args, which are boolean or nil, are.
func And(args ...*Expr) *Expr { return logical(OpAnd, args) }

// Or is true if any of args, which are boolean or nil, is.
func Or(args ...*Expr) *Expr { return logical(OpOr, args) }

func logical(op Op, args []*Expr) *Expr {
	neutral := op == OpAnd
	var flat []*Expr
	for _, arg := range args {
		switch {
		case arg == nil || isBool(arg, neutral):
		case arg.Op == op:
			flat = append(flat, arg.Args...)
		default:
			flat = append(flat, arg)
		}
	}
	switch len(flat) {
	case 0:
		return Bool(neutral)
	case 1:
		return flat[0]
	}
	return &Expr{Op: op, Type: boolType, Args: flat}
}

func isBool(e *Expr, value bool) bool {
	return e.Op == OpConst && e.Type == boolType && !e.Value.IsNull(0) && (e.Value.Words[0] != 0) == value
}

func isNullConst(e *Expr) bool { return e.Op == OpConst && e.Value.IsNull(0) }

// IsTrue reports whether e is the constant true.
func IsTrue(e *Expr) bool { return isBool(e, true) }

func predicate(name string, args ...*Expr) *Expr {
	return &Expr{Op: OpCall, Type: boolType, Name: name, Args: args}
}

// Not negates a boolean.
func Not(e *Expr) *Expr { return predicate("not", e) }

// IsNull is e IS NULL.
func IsNull(e *Expr) *Expr { return predicate("is_null", Typed(e)) }

// IsNotNull is e IS NOT NULL.
func IsNotNull(e *Expr) *Expr { return predicate("is_not_null", Typed(e)) }

// Case takes pairs of condition and result, and then perhaps the ELSE result.
func Case(args ...*Expr) (*Expr, error) {
	if args = slices.Clone(args); len(args)%2 == 0 {
		args = append(args, Null(vector.Type{}))
	}
	last := len(args) - 1
	// As in PostgreSQL, ELSE has the first say in the type.
	results := []*Expr{args[last]}
	for i := 1; i < last; i += 2 {
		results = append(results, args[i])
	}
	results, err := Unify("CASE", results)
	if err != nil {
		return nil, err
	}
	args[last] = results[0]
	for i, result := range results[1:] {
		args[2*i+1] = result
		if args[2*i], err = Condition("CASE/WHEN", args[2*i]); err != nil {
			return nil, err
		}
	}
	return &Expr{Op: OpCase, Type: results[0].Type, Args: args}, nil
}

// Coalesce is the first of args that is not NULL.
func Coalesce(args ...*Expr) (*Expr, error) {
	if len(args) == 0 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "COALESCE needs an argument")
	}
	args, err := Unify("COALESCE", args)
	if err != nil {
		return nil, err
	}
	return &Expr{Op: OpCoalesce, Type: args[0].Type, Args: args}, nil
}

// In is x IN (list).
func In(x *Expr, list ...*Expr) (*Expr, error) {
	operands := append([]*Expr{x}, list...)
	common, err := CommonType("IN", typesOf(operands)...)
	if err != nil || len(list) < 2 || sqltype.CheckComparable(common) != nil {
		return anyEqual(x, list)
	}
	common = CollatedLike(common.Unconstrained(), operands...)
	unified := make([]*Expr, len(operands))
	for i, operand := range operands {
		to := common
		if i == 0 && to.Kind == vector.Float4 && x.Type.Kind != vector.Unknown {
			to.Kind = vector.Float8 // as when x is compared with one real
		}
		if unified[i] = operand; !compatible(operand.Type, to) {
			if unified[i], err = Cast(operand, to, Implicit); err != nil {
				return nil, err
			}
		}
	}
	if narrowed, ok := narrowAll(x, unified[1:]); ok {
		unified = narrowed
	}
	return &Expr{Op: OpIn, Type: boolType, Args: unified}, nil
}

func anyEqual(x *Expr, list []*Expr) (*Expr, error) {
	tests := make([]*Expr, len(list))
	for i, item := range list {
		var err error
		if tests[i], err = comparison("=", x, item); err != nil {
			return nil, err
		}
	}
	return Or(tests...), nil
}

// narrowAll returns x followed by list, if all of list are constants that x's type holds.
func narrowAll(x *Expr, list []*Expr) ([]*Expr, bool) {
	operands := []*Expr{x}
	for _, item := range list {
		narrowed, ok := narrow(item, x.Type)
		if !ok {
			return nil, false
		}
		operands = append(operands, narrowed)
	}
	return operands, true
}
