package access_test

import (
	"testing"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	dt "github.com/deltaloom/deltaloom/operators/internal/deltatest"
	"github.com/deltaloom/deltaloom/planner"
)

// Updates of a column that a scan does not read must cancel out, and the others must not.
func TestScan(t *testing.T) {
	for _, slots := range [][]int{{dt.A}, {dt.B, dt.ID}, {dt.ID, dt.A, dt.B}} {
		dt.Check(t, planner.Physical, dt.Scan(dt.R, slots...), func(db dt.Tables) []dt.Row {
			return dt.Select(db.Rows[dt.R], slots...)
		})
	}
}

func TestConditionsLeaveOutNoWantedRow(t *testing.T) {
	id, a := dt.Column(dt.ID), dt.Column(dt.A)
	for name, c := range map[string]struct {
		predicate *expr.Expr
		holds     func(dt.Row) bool
	}{
		"below":    {dt.Call("<", id, dt.Int(8)), func(row dt.Row) bool { return row[dt.ID] < 8 }},
		"mirrored": {dt.Call("<=", dt.Int(15), id), func(row dt.Row) bool { return row[dt.ID] >= 15 }},
		"list": {
			expr.Or(dt.Call("=", a, dt.Int(2)), dt.Call("=", a, dt.Int(9))),
			func(row dt.Row) bool { return row[dt.A] == 2 || row[dt.A] == 9 },
		},
		"two columns": {
			expr.And(dt.Call(">", id, dt.Int(7)), dt.Call("<=", a, dt.Int(5))),
			func(row dt.Row) bool { return row[dt.ID] > 7 && row[dt.A] <= 5 },
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := dt.Filter(dt.Scan(dt.R, dt.ID, dt.A, dt.B), c.predicate)
			dt.Check(t, planner.Physical, root, func(db dt.Tables) []dt.Row { return dt.Where(db.Rows[dt.R], c.holds) })
		})
	}
}

// A join asks each side for its rows before the step, after it, and for those kept. In a
// query, the side that is thought smaller filters the scans of the other.
func TestAccessPathsAndRuntimeFilters(t *testing.T) {
	for name, form := range map[string]func(*plan.Node) *plan.Node{
		"index":       func(n *plan.Node) *plan.Node { return n },
		"arrangement": dt.Computed,
	} {
		t.Run(name, func(t *testing.T) {
			for _, rights := range []uint64{dt.R, dt.S, dt.Log} {
				for larger := range 2 {
					scans := []*plan.Node{dt.Scan(dt.R, dt.ID, dt.A), dt.Scan(rights, dt.A, dt.B)}
					inputs := []*plan.Node{form(scans[0]), form(scans[1])}
					scans[larger].Rows, inputs[larger].Rows = 1000, 1000
					root := dt.Join(plan.Join{Kind: plan.Inner, Keys: dt.On(0, 0)}, inputs[0], inputs[1])
					dt.Check(t, planner.Physical, root, func(db dt.Tables) []dt.Row {
						lefts := dt.Select(db.Rows[dt.R], dt.ID, dt.A)
						return dt.NestedLoops(lefts, dt.Select(db.Rows[rights], dt.A, dt.B), dt.Matching(0, 0))
					})
				}
			}
		})
	}
}
