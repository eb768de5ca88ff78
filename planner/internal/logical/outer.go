package logical

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
)

// Dimension marks a dimension join. Its copies share it.
type Dimension struct {
	// Identity is how many of the join's Keys tell the left rows apart. The rest
	// are the columns whose change makes a row a new one, to be matched again.
	Identity int
}

// IsMovableLeft reports whether the node is a left join that may be done at another point among joins.
func (n *Node) IsMovableLeft() bool {
	return n.Op == Join && n.Kind == plan.Left && !n.Dependent && !n.Fixed && n.Dimension == nil && All(n.Conds, IsMovable)
}

// RejectsPadding reports whether conds cannot all hold where the columns of input are all NULL.
func RejectsPadding(conds []*expr.Expr, input *Node) bool {
	return slices.ContainsFunc(conds, func(cond *expr.Expr) bool { return expr.RejectsNulls(cond, input.Outputs().Has) })
}

// Unnested restates the movable a LEFT (b LEFT c) as (a LEFT b) LEFT c. It returns nil if those differ.
func (n *Node) Unnested() *Node {
	inner := n.Inputs[1]
	if !inner.IsMovableLeft() || Reads(n.Conds...).Meets(inner.Inputs[1].Outputs()) || !RejectsPadding(inner.Conds, inner.Input()) {
		return nil
	}
	return inner.With(n.With(n.Input(), inner.Input()), inner.Inputs[1])
}
