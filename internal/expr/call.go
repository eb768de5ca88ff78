package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// These are the calls that read the time.
const (
	clock          = "now"
	statementClock = "statement_timestamp"
)

// aliases gives the stored name of what can be called by another.
var aliases = map[string]string{
	"!=": "<>", "like": "~~", "ilike": "~~*", "nvl": "coalesce",
	"is distinct from": "is_distinct_from", "is not distinct from": "is_not_distinct_from",
	"current_timestamp": clock, "transaction_timestamp": clock,
}

// specialForms are the names that Call handles, and that have no overloads.
var specialForms = []string{"coalesce", "current_date", "localtimestamp", "pg_typeof"}

// Call resolves a function, or an operator by its symbol, and coerces its arguments.
// Syntax without a name of its own is called as:
//
//	not, is_null, is_not_null, is_true, is_not_true, is_false, is_not_false
//	is_distinct_from, is_not_distinct_from, like, ilike
//	array(elements...), subscript(x, indexes...), slice(array, lower, upper...), row(names, fields...)
//
// Whatever reads the time is built on a call of "now", but for statement_timestamp.
func Call(name string, args []*Expr, functions *Registry) (*Expr, error) {
	if alias, ok := aliases[name]; ok {
		name = alias
	}
	name, args = overText(name, args)
	if special, err := specialForm(name, args); special != nil || err != nil {
		return special, err
	}
	return ordinaryCall(name, args, functions)
}

func ordinaryCall(name string, args []*Expr, functions *Registry) (*Expr, error) {
	overload, err := lookup(name, typesOf(args), functions)
	if err != nil {
		return nil, err
	}
	return callOf(OpCall, name, overload, args)
}

func callOf(op Op, name string, overload *builtin.Overload, args []*Expr) (*Expr, error) {
	coerced, err := coerce(overload, args)
	if err != nil {
		return nil, err
	}
	call := &Expr{
		Op: op, Type: instantiate(overload.Result, overload, typesOf(args)), Name: name, Args: coerced,
		Volatile: overload.Traits&builtin.Volatile != 0,
	}
	if op == OpHostCall {
		return call, nil
	}
	return derivingCollation(call, args...), nil
}

func lookup(name string, args []vector.Type, functions *Registry) (*builtin.Overload, error) {
	overloads := builtin.Lookup(name)
	if overloads == nil {
		overloads = functions.lookup(name)
	}
	if overloads == nil && !isOperator(name) {
		known := slices.Concat(builtin.Names(), specialForms, slices.Collect(maps.Keys(aliases)), functions.names())
		return nil, sqlerr.Suggest(undefined(name, args), name, slices.DeleteFunc(known, isOperator))
	}
	if IsSetFunction(name) {
		return nil, sqlerr.Unsupported("the set-returning function %s in this place", name)
	}
	return resolve(name, overloads, args)
}

// specialForm returns nil for a call that overloads alone describe.
func specialForm(name string, args []*Expr) (*Expr, error) {
	if _, ok := builtin.Comparisons[name]; (ok || strings.HasSuffix(name, "_distinct_from")) && len(args) == 2 {
		return comparison(name, args[0], args[1])
	}
	now := &Expr{Op: OpCall, Type: vector.TimestampTZ.Type(), Name: clock}
	switch n := len(args); {
	case name == "coalesce":
		return Coalesce(args...)
	case n > 0 && (name == "greatest" || name == "least" || name == "array"):
		unified, err := Unify(strings.ToUpper(name), args)
		if err != nil {
			return nil, err
		}
		if name == "array" && unified[0].Type.Kind == vector.Array {
			name = "array_of_arrays"
		} else if name != "array" {
			if err := sqltype.CheckComparable(unified[0].Type); err != nil {
				return nil, err
			}
		}
		return ordinaryCall(name, unified, nil)
	case n == 0 && name == "array":
		return nil, sqlerr.New(sqlerr.IndeterminateDatatype, "cannot determine type of empty array")
	case n == 2 && name == "nullif":
		return nullIf(args[0], args[1])
	case n == 1 && (name == "quote_literal" || name == "quote_nullable"):
		text, err := Cast(args[0], textType, Explicit)
		if err != nil {
			return nil, err
		}
		return ordinaryCall(name, []*Expr{text}, nil)
	case n == 2 && (name == "~~" || name == "!~~"):
		operands, err := likeOperands(args)
		if err != nil {
			return nil, err
		}
		return ordinaryCall(name, operands, nil)
	case n == 2 && name == "||":
		return concatenation(args[0], args[1])
	case n == 1 && name == "not":
		condition, err := Condition("NOT", args[0])
		if err != nil {
			return nil, err
		}
		return Not(condition), nil
	case n == 1 && name == "pg_typeof":
		return Text(args[0].Type.Unconstrained().String()), nil
	case n == 1 && sqltype.KindNamed(name) != vector.Unknown:
		return Cast(args[0], sqltype.KindNamed(name).Type(), Explicit)
	case n == 1 && name == "age":
		today := &Expr{Op: OpCast, Type: vector.Date.Type(), Args: []*Expr{now}}
		return ordinaryCall(name, []*Expr{today, args[0]}, nil)
	}
	return nowAs(name, now, args)
}

// nowAs handles current_date and its kin, which may take a precision. It returns nil for any other call.
func nowAs(name string, now *Expr, args []*Expr) (*Expr, error) {
	kind, err := sqltype.KindOfNow(name)
	if name == clock {
		kind = vector.TimestampTZ
	}
	if kind == vector.Unknown {
		return nil, err
	}
	t, takesPrecision := kind.Type(), sqltype.Of(kind).Modifiers.Apply != nil
	switch {
	case len(args) == 0:
	case len(args) == 1 && takesPrecision && args[0].Op == OpConst && args[0].Type.Kind.IsInteger():
		if t, err = sqltype.WithModifiers(t, []int{int(args[0].Value.Words[0])}); err != nil {
			return nil, err
		}
	default:
		return nil, nil
	}
	return Cast(now, t, Explicit)
}

// nullIf has the type of the left operand of the = that PostgreSQL would use.
func nullIf(a, b *Expr) (*Expr, error) {
	left, right, err := commonOperands("=", a, b)
	if err == nil && left.Type.Kind == vector.Varchar {
		left, err = Cast(left, CollatedLike(textType, left), Implicit)
	}
	if err != nil {
		return nil, err
	}
	if builtin.IsTime(a.Type.Kind) && left != a {
		return Case(predicate("=", left, right), Null(a.Type), a)
	}
	return ordinaryCall("nullif", []*Expr{left, right}, nil)
}

// concatenation sorts out the many meanings of ||.
func concatenation(a, b *Expr) (*Expr, error) {
	left, right, args := a.Type.Kind, b.Type.Kind, []*Expr{a, b}
	isArray := func(k vector.Kind) bool { return k == vector.Array || k == vector.Unknown }
	name := "||"
	switch {
	case left != vector.Array && right != vector.Array:
	case isArray(left) && isArray(right):
		name = "array_cat"
	case left == vector.Array:
		name = "array_append"
	default:
		name = "array_prepend"
	}
	call, err := ordinaryCall(name, args, nil)
	if name != "||" || sqlerr.CodeOf(err) != sqlerr.UndefinedFunction || !CanCast(a.Type, textType, Implicit) && !CanCast(b.Type, textType, Implicit) {
		return call, err
	}
	for i, arg := range args {
		if args[i], err = Cast(arg, CollatedLike(textType, arg), Explicit); err != nil {
			return nil, err
		}
	}
	return ordinaryCall(name, args, nil)
}
