package catalog

import (
	"regexp"
	"slices"

	"github.com/deltaloom/deltaloom/internal/plan"
)

var (
	saysOrderBy    = regexp.MustCompile(`(?i)\border\s+by\b`)
	saysDistinctOn = regexp.MustCompile(`(?i)\bdistinct\s+on\b`)
	saysObjectAgg  = regexp.MustCompile(`(?i)\bjsonb_object_agg\b`)
)

// correctedOrder says whether a plan of the first revision may take rows by their values
// where today's takes them in the order of a subquery, an array or a list.
func correctedOrder(root *plan.Node, sql string) []string {
	expands := func(n *plan.Node) bool { return n.Unnest != nil }
	differs := root.Any(func(n *plan.Node) bool {
		if n.TopN != nil && n.Any(expands) && saysDistinctOn.MatchString(sql) {
			return true // It came after the sets of its select list.
		}
		lacksOrder := takesRowsAsTheyCome(n) || n.Aggregate != nil && saysObjectAgg.MatchString(sql)
		return lacksOrder && (n.Inputs[0].Any(givesOrder) || saysOrderBy.MatchString(sql))
	})
	if !differs {
		return nil
	}
	return []string{"the order in which rows of a subquery or an array are taken has been corrected"}
}

func takesRowsAsTheyCome(n *plan.Node) bool {
	switch {
	case n.Aggregate != nil:
		return slices.ContainsFunc(n.Aggregate.Calls, func(call plan.AggregateCall) bool {
			return call.IsList() && !call.Distinct && len(call.OrderBy) == 0
		})
	case n.Window != nil:
		return len(n.Window.OrderBy) == 0 && slices.ContainsFunc(n.Window.Calls, func(call plan.WindowCall) bool {
			return call.Aggregate == nil || call.Aggregate.IsList() || call.Frame.Unit == "rows"
		})
	}
	return n.TopN != nil && len(n.TopN.OrderBy) == 0
}

func givesOrder(n *plan.Node) bool {
	return n.Unnest != nil || n.UnionAll != nil || n.Recursive != nil || n.Window != nil || n.Values != nil && len(n.Values.Rows) > 1
}
