package expr

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// HasUserType reports whether any part of e, which may be nil, has the user's type with an id.
func HasUserType(e *Expr, id uint64) bool {
	return e != nil && contains(e, func(part *Expr) bool { return part.Type.UserID() == id })
}

// ListsLabels reports whether adding a label to the enum with an id may change the value of e.
func ListsLabels(e *Expr, id uint64) bool {
	return e != nil && contains(e, func(part *Expr) bool { return part.Type.UserID() == id && listsLabels(part) })
}

// SpellsLabels reports whether renaming a label of the enum with an id may change the value of e.
func SpellsLabels(e *Expr, id uint64) bool {
	hasType := func(e *Expr) bool { return e.Type.UserID() == id }
	return e != nil && contains(e, func(part *Expr) bool {
		writesLabel := part.Type.User == nil && part.Type.Kind.IsBytes() && slices.ContainsFunc(part.Args, hasType)
		return writesLabel || hasType(part) && readsLabel(part)
	})
}

func listsLabels(e *Expr) bool {
	return e.Op == OpTryCast && readsLabel(e) || e.Op == OpCall && strings.HasPrefix(e.Name, "enum_")
}

// readsLabel reports whether the node itself turns text into an enum.
func readsLabel(e *Expr) bool {
	return (e.Op == OpCast || e.Op == OpTryCast) && e.Type.User != nil && e.Args[0].Type.User == nil
}

// hidesUserType reports whether replacing the node by its value would hide that it depends on a user's type.
// What is stored has to show that, to be rebuilt when the type changes and dropped with it.
func hidesUserType(e *Expr) bool {
	if e.Type.User != nil {
		return listsLabels(e) || readsLabel(e)
	}
	return slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Type.User != nil })
}

// userColumnNode gives a column its plan's version of a user's type, which storage does not know.
type userColumnNode struct {
	columnNode
	t vector.Type
}

func (n userColumnNode) eval(s scope) (*vector.Vector, error) {
	values, err := n.columnNode.eval(s)
	if err != nil {
		return nil, err
	}
	return values.As(n.t), nil
}
