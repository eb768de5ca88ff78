package expr

import (
	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// CastContext says where a cast occurs. Each allows the casts of those before it.
type CastContext uint8

// The contexts: an argument, a value stored in a column, and CAST itself.
const (
	Implicit CastContext = iota
	Assignment
	Explicit
)

// truncating is the Name of a cast that cuts a long string rather than fail.
const truncating = "truncating"

// CanCast reports whether there is a cast between two types in a context.
func CanCast(from, to vector.Type, context CastContext) bool {
	source, target := from.Kind, to.Kind
	if declared, found := builtin.DeclaredCast(source, target); found {
		return context >= Assignment || declared.IsImplicit
	}
	switch {
	case source == vector.Unknown:
		return true
	case source == vector.Array && target == vector.Array:
		return CanCast(from.Element(), to.Element(), context)
	case areRelated(from, to):
		return context >= Assignment || sqltype.Of(source).Rank <= sqltype.Of(target).Rank
	case target.IsTextual():
		return context >= Assignment || from.IsInline()
	case source.IsString() && target == vector.Enum && to.IsInline():
		return context >= Assignment
	}
	return context == Explicit && builtin.Cast(from, to, false) != nil
}

// Cast converts e to exactly the type to, modifiers included.
func Cast(e *Expr, to vector.Type, context CastContext) (*Expr, error) {
	switch {
	case e.Type == to:
		return e, nil
	case !CanCast(e.Type, to, context) && context == Explicit:
		return nil, sqlerr.New(sqlerr.CannotCoerce, "cannot cast type %s to %s", e.Type.Unconstrained(), to.Unconstrained())
	case !CanCast(e.Type, to, context):
		err := sqlerr.New(sqlerr.DatatypeMismatch, "expected type %s but the expression is of type %s", to, e.Type)
		return nil, sqlerr.WithHint(err, "rewrite or cast the expression")
	case e.Type.Kind == vector.Unknown && e.Op == OpParam:
		return Cast(Param(e.Index, to.Unconstrained()), to, context)
	case isNullConst(e):
		return Null(to), nil
	}
	cast := &Expr{Op: OpCast, Type: to, Args: []*Expr{Typed(e)}}
	if context == Explicit && (to.Kind.IsTextual() || to.Elem.IsTextual()) && to.Precision != 0 {
		cast.Name = truncating
	}
	if e.Op != OpConst || e.Type.User != nil && to.User == nil { // see hidesUserType
		return cast, nil
	}
	value, err := Evaluate(cast, nil)
	switch {
	case err != nil && e.Type.Kind == vector.Unknown:
		return nil, err
	case err != nil || readsZone(cast): // a guard may yet keep every row from a cast that fails
		return cast, nil
	}
	return Const(value), nil
}

// Typed returns e, as text if nothing has given it a type.
func Typed(e *Expr) *Expr {
	switch {
	case e.Type.Kind != vector.Unknown:
		return e
	case e.Op == OpConst:
		return Const(e.Value.As(textType))
	case e.Op == OpParam:
		return Param(e.Index, textType)
	}
	return &Expr{Op: OpCast, Type: textType, Args: []*Expr{e}}
}

// IsZoned reports whether t is timestamptz, or an array of them.
func IsZoned(t vector.Type) bool { return t.Kind == vector.TimestampTZ || t.Elem == vector.TimestampTZ }

// readsZone reports whether the node itself may depend on the session's time zone, or on the rules of another.
func readsZone(e *Expr) bool {
	if e.Op == OpCast || e.Op == OpTryCast {
		arg := e.Args[0]
		if IsZoned(e.Type) == IsZoned(arg.Type) {
			return false
		}
		return arg.Op != OpConst || !arg.Type.Kind.IsString() || !datetime.HasFixedOffset(arg.Value.Text(0))
	}
	for _, arg := range e.Args {
		if IsZoned(arg.Type) {
			return true
		}
	}
	return IsZoned(e.Type)
}

// HasInstants reports whether any part of e is a timestamptz, or an array of them.
func HasInstants(e *Expr) (found bool) {
	Walk(e, func(part *Expr) bool {
		found = found || IsZoned(part.Type)
		return !found
	})
	return found
}
