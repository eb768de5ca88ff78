package expr

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func comparison(name string, a, b *Expr) (*Expr, error) {
	operator := name
	if !isOperator(name) {
		operator = "="
	}
	a, b, err := operands(operator, a, b)
	if err != nil {
		return nil, err
	}
	return ordinaryCall(name, []*Expr{a, b}, nil)
}

// operands returns the operands as a comparison coerces them. It leaves alone
// types that keys match as they are, and where it can casts a constant rather
// than the other side, so that joins and scans see bare columns.
func operands(operator string, a, b *Expr) (*Expr, *Expr, error) {
	left, right, err := commonOperands(operator, a, b)
	if err != nil {
		return nil, nil, err
	}
	if narrowed, ok := narrow(right, a.Type); ok {
		return a, narrowed, nil
	}
	if narrowed, ok := narrow(left, b.Type); ok {
		return narrowed, b, nil
	}
	return left, right, nil
}

func commonOperands(operator string, a, b *Expr) (left, right *Expr, err error) {
	if sqltype.CheckComparable(a.Type) != nil || sqltype.CheckComparable(b.Type) != nil {
		return nil, nil, undefined(operator, []vector.Type{a.Type, b.Type})
	}
	if a.Type.Kind != vector.Unknown && compatible(a.Type, b.Type) {
		return a, b, nil
	}
	common, err := CommonType(operator, a.Type, b.Type)
	switch {
	case err == nil:
	case CanCast(a.Type, b.Type, Implicit):
		common, err = b.Type, nil
	case CanCast(b.Type, a.Type, Implicit):
		common, err = a.Type, nil
	default:
		return nil, nil, undefined(operator, []vector.Type{a.Type, b.Type})
	}
	common = common.Unconstrained()
	if common.Kind.IsFloat() && a.Type.Kind != vector.Unknown && b.Type.Kind != vector.Unknown {
		common = vector.Float8.Type()
	}
	if common.Kind == vector.Varchar && (a.Op == OpParam || b.Op == OpParam) { // as PostgreSQL tells its clients
		common = textType
	}
	if kinds := []vector.Kind{a.Type.Kind, b.Type.Kind}; slices.Contains(kinds, vector.Char) && common.Kind.IsTextual() {
		// Spaces at the end count only if the other operand is text.
		if common = vector.Char.Type(); slices.Contains(kinds, vector.Text) || slices.Contains(kinds, vector.Citext) {
			common = textType
		}
	}
	common = CollatedLike(common, a, b)
	if left = a; !compatible(a.Type, common) {
		left, err = Cast(a, common, Implicit)
	}
	if right = b; !compatible(b.Type, common) && err == nil {
		right, err = Cast(b, common, Implicit)
	}
	return left, right, err
}

// narrow returns e as a constant of type t, if it is a constant that t holds
// exactly and comparing in t is the same as comparing in e's own type.
func narrow(e *Expr, t vector.Type) (*Expr, bool) {
	source := e.Type.Kind
	exact := source == vector.Numeric && (t.Kind.IsInteger() || t.Kind == vector.Numeric && t.Precision != 0) ||
		source == vector.Timestamp && t.Kind == vector.Date
	if !exact {
		return nil, false
	}
	if e = Fold(e, nil); e.Op != OpConst {
		return nil, false
	}
	narrowed, err := Cast(e, t, Assignment)
	if err != nil || narrowed.Op != OpConst {
		return nil, false
	}
	back, err := Cast(narrowed, source.Type(), Implicit)
	return narrowed, err == nil && back.Op == OpConst && (isNullConst(e) || keys.Compare(back.Value, 0, e.Value, 0) == 0)
}

// Quantified is x op ANY (array), or x op ALL (array).
func Quantified(op string, all bool, x, array *Expr) (*Expr, error) {
	if array.Type.Kind != vector.Array && array.Type.Kind != vector.Unknown {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	// An element stands in for the array while the operator is resolved.
	test, err := Call(op, []*Expr{x, Param(0, array.Type.Element())}, nil)
	if err != nil {
		return nil, err
	}
	if test.Type != boolType || test.Op != OpCall || len(test.Args) != 2 || test.Args[1].Type.Kind == vector.Array {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "op ANY/ALL (array) requires an operator that yields boolean")
	}
	if array, err = Cast(array, test.Args[1].Type.Array(), Implicit); err != nil {
		return nil, err
	}
	if array = Fold(array, nil); test.Name == "=" && !all && array.Op == OpConst && len(array.Value.Bytes(0)) > 0 {
		elements, list := array.Value.Elements(0), []*Expr{test.Args[0]}
		for i := range elements.Len() {
			list = append(list, Const(vector.Concat(elements.Slice(i, i+1))))
		}
		return &Expr{Op: OpIn, Type: boolType, Args: list}, nil
	}
	if all {
		return predicate(test.Name+allSuffix, test.Args[0], array), nil
	}
	return predicate(test.Name+anySuffix, test.Args[0], array), nil
}

// A quantified comparison is stored as a call of the operator's name with a suffix.
const (
	anySuffix = " any"
	allSuffix = " all"
)

// Same is a IS NOT DISTINCT FROM b for a planner's own use, which also matches types that SQL cannot compare.
func Same(a, b *Expr) (*Expr, error) {
	const name = "is_not_distinct_from"
	if sqltype.CheckComparable(a.Type) != nil {
		return predicate(name, a, b), nil
	}
	return comparison(name, a, b)
}
