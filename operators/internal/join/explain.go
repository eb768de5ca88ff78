package join

import (
	"fmt"
	"strings"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

func explainCondition(x *core.Explainer, n *plan.Node) {
	lefts, rights := n.Inputs[left].ColumnLabels(), n.Inputs[right].ColumnLabels()
	var conditions []string
	for _, key := range n.Join.Keys {
		equals := " = "
		if key.NullsMatch {
			equals = " IS NOT DISTINCT FROM "
		}
		conditions = append(conditions, lefts[key.Left]+equals+rights[key.Right])
	}
	if n.Join.Residual != nil {
		conditions = append(conditions, expr.Format(n.Join.Residual, append(lefts, rights...)))
	}
	if len(conditions) > 0 {
		x.Note("On: %s", strings.Join(conditions, " AND "))
	}
}

func (o *join) Explain(x *core.Explainer) []core.Operator {
	x.Line("Join (%s)", o.kind())
	explainCondition(x, o.node)
	x.AppendOnlyInputs(o.node)
	for d, label := range []string{"left", "right"} {
		side := o.sides[d]
		switch {
		case side.arranged != nil && len(side.arranged.Cols) == 0:
			x.State("all "+label+" rows", side.arranged.Tree)
		case side.arranged != nil:
			x.State(fmt.Sprintf("%s rows by (%s)", label, side.node.ListColumns(side.arranged.Cols)), side.arranged.Tree)
		case side.access != nil:
			x.Note("Finds %s rows through: %s", label, side.access.Describe(x))
		}
		if side.counts != nil {
			x.State(fmt.Sprintf("count of %s rows by (%s)", label, side.node.ListColumns(side.keys)), side.counts.tree)
		}
	}
	return []core.Operator{o.sides[left].op, o.sides[right].op}
}
