package expr

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/expr/numformat"
	"github.com/deltaloom/deltaloom/internal/expr/pattern"
)

// IsVolatile reports whether e can give another value each time for the same row.
func IsVolatile(e *Expr) bool { return contains(e, func(part *Expr) bool { return part.Volatile }) }

// ReadsClock reports whether a part of e IsClock.
func ReadsClock(e *Expr) bool { return contains(e, IsClock) }

// IsClock reports whether e is now() or statement_timestamp(), which are the same in a refresh.
func IsClock(e *Expr) bool { return e.Op == OpCall && (e.Name == clock || e.Name == statementClock) }

// traitsOf assumes the worst of a Go function.
func traitsOf(call *Expr) builtin.Traits {
	if !isOperator(call.Name[:1]) && builtin.Lookup(call.Name) == nil {
		return builtin.CalledOnNull
	}
	overload, err := overloadOf(call, nil)
	if err != nil {
		return builtin.CalledOnNull
	}
	return overload.Traits
}

// CanFail reports whether some row might make e raise an error.
func CanFail(e *Expr) bool {
	return contains(e, func(part *Expr) bool {
		switch part.Op {
		case OpHostCall, OpRaise:
			return true
		case OpCall:
			return traitsOf(part)&builtin.Total == 0 && !safeWithConstant(part)
		case OpCast:
			return !castIsTotal(part.Args[0].Type, part.Type)
		}
		return false
	})
}

// CanEverFail is CanFail, except that it also counts the odd values that planning overlooks.
func CanEverFail(e *Expr) bool {
	return CanFail(e) || contains(e, func(part *Expr) bool { return part.Op == OpCall && traitsOf(part)&builtin.FailsRarely != 0 })
}

// safeWithConstant reports whether a call could fail only by a pattern, unit,
// length or divisor, and that is a constant which does no harm. Like castIsTotal, it
// overlooks that date_trunc can leave the calendar at its far end.
func safeWithConstant(call *Expr) bool {
	varying := 0
	switch call.Name {
	case "~~", "!~~", "~~*", "!~~*":
		return isConst(call.Args[1]) && !pattern.CompileLike(call.Args[1].Value.Text(0), nil).CanFail()
	case "~", "!~", "~*", "!~*", "substring", "substr", "split_part", "regexp_like", "to_char":
	case "extract", "date_part", "date_trunc":
		varying = 1
	case "/", "%":
		divisor := call.Args[1]
		return call.Type.Kind.IsInteger() && isConst(divisor) && divisor.Value.Words[0] != 0 && divisor.Value.Words[0] != -1
	default:
		return false
	}
	args := slices.Clone(call.Args)
	args[varying] = Const(vector.New(args[varying].Type, 1))
	if !all(args, isConst) || args[varying].Type.Kind.IsFloat() {
		return false
	}
	if call.Name == "to_char" && sqltype.IsNumber(args[0].Type.Kind) {
		if template, err := numformat.Compile(args[1].Value.Text(0)); err != nil || template.CanOverflow() {
			return false
		}
	}
	_, err := Evaluate(call.withArgs(args), nil)
	return err == nil
}

// castIsTotal counts casts among dates and timestamps as total, although they
// fail at the far ends of the calendar, so that filters on time can be moved.
func castIsTotal(from, to vector.Type) bool {
	const bigintDigits, floatDigits = 19, 308
	source, target := from.Kind, to.Kind
	if declared, found := builtin.DeclaredCast(source, target); found {
		return declared.Traits&builtin.Total != 0
	}
	switch {
	case builtin.SameRepresentation(from, to), target.IsTextual() && to.Precision == 0:
		return true
	case source.IsInteger() && target == vector.Numeric:
		return to.Precision == 0 || to.Precision-int32(to.Scale) >= bigintDigits
	case source == vector.Numeric && target == vector.Float8:
		return from.Precision != 0 && from.Precision <= floatDigits && from.Scale >= 0 && from.Scale <= decimal.WideDigits
	}
	return source.IsInteger() && target.IsFloat() || builtin.IsTime(source) && builtin.IsTime(target)
}

// IsStrict reports whether e is sure to be NULL when all the columns that isNull picks are.
func IsStrict(e *Expr, isNull func(column int) bool) bool {
	strict := func(arg *Expr) bool { return IsStrict(arg, isNull) }
	switch e.Op {
	case OpColumn:
		return isNull(e.Index)
	case OpConst:
		return e.Value.IsNull(0)
	case OpCast, OpTryCast, OpIn:
		return strict(e.Args[0])
	case OpCall:
		return traitsOf(e)&builtin.CalledOnNull == 0 && slices.ContainsFunc(e.Args, strict)
	case OpAnd, OpOr, OpCoalesce:
		return all(e.Args, strict)
	}
	return false
}

// RejectsNulls reports whether e is sure not to be true when all the columns that isNull picks are NULL.
func RejectsNulls(e *Expr, isNull func(column int) bool) bool {
	rejects := func(arg *Expr) bool { return RejectsNulls(arg, isNull) }
	switch {
	case e.Op == OpAnd:
		return slices.ContainsFunc(e.Args, rejects)
	case e.Op == OpOr:
		return all(e.Args, rejects)
	case e.Op == OpCall && e.Name == "is_true":
		return rejects(e.Args[0])
	case e.Op == OpCall && (e.Name == "is_not_null" || e.Name == "is_false"):
		return IsStrict(e.Args[0], isNull)
	}
	return isBool(e, false) || IsStrict(e, isNull)
}

func all(exprs []*Expr, test func(*Expr) bool) bool {
	return !slices.ContainsFunc(exprs, func(e *Expr) bool { return !test(e) })
}
