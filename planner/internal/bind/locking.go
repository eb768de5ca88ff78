package bind

import (
	"slices"

	"github.com/deltaloom/deltaloom/sqlparse"
)

// checkLocking refuses FOR UPDATE on a query whose rows are not those of tables.
func checkLocking(query *sqlparse.Query) {
	if !query.Locks {
		return
	}
	sel, ok := query.Body.(*sqlparse.Select)
	if !ok || sel.Distinct || sel.DistinctOn != nil || sel.GroupBy != nil || sel.Having != nil ||
		slices.ContainsFunc(sel.Items, combinesRows) {
		unsupported(query, "FOR UPDATE or FOR SHARE with DISTINCT, grouping, windows, VALUES or a set operation")
	}
}

func combinesRows(item sqlparse.SelectItem) (found bool) {
	sqlparse.Walk(item.Expr, func(e sqlparse.Expr) bool {
		call, isCall := e.(*sqlparse.Call)
		found = found || isCall && (call.Over != nil || aggregates[call.Name] != nil)
		return !found
	})
	return found
}
