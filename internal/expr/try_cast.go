package expr

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
)

// TryCast is an explicit Cast that gives NULL for a value which the cast refuses.
// An error in e itself is still raised.
func TryCast(e *Expr, to vector.Type) (*Expr, error) {
	e = Typed(e)
	if !CanCast(e.Type, to, Explicit) || builtin.SameRepresentation(e.Type, to) {
		return Cast(e, to, Explicit)
	}
	return &Expr{Op: OpTryCast, Type: to, Args: []*Expr{e}}, nil
}
