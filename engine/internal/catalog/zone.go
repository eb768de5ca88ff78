package catalog

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// DependsOnZone reports whether a plan's result may differ between time zones.
func DependsOnZone(root *plan.Node) (depends bool) {
	root.Walk(func(n *plan.Node) {
		for _, e := range expressions(n) {
			expr.Walk(e, func(part *expr.Expr) bool {
				isBare := part == e && e.Op == expr.OpColumn
				depends = depends || !isBare && (part.Type.Kind == vector.TimestampTZ || part.Type.Elem == vector.TimestampTZ)
				return !depends
			})
		}
	})
	return depends
}
