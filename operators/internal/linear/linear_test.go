package linear_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	dt "github.com/deltaloom/deltaloom/operators/internal/deltatest"
	"github.com/deltaloom/deltaloom/planner"
)

// The join finds its right rows through a union, a projection and a filter.
func TestRowsPassThroughBothWays(t *testing.T) {
	ascending := dt.Filter(dt.Scan(dt.S, dt.A, dt.B), dt.Call("<", dt.Column(0), dt.Column(1)))
	union := dt.UnionAll(dt.Project(ascending, dt.Column(1), dt.Column(0)), dt.Scan(dt.Log, dt.A, dt.B))
	root := dt.Join(plan.Join{Kind: plan.Inner, Keys: dt.On(0, 0)}, dt.Scan(dt.R, dt.A), union)
	dt.Check(t, planner.Physical, root, func(db dt.Tables) []dt.Row {
		rising := dt.Where(db.Rows[dt.S], func(row dt.Row) bool { return dt.Less(row[dt.A], row[dt.B]) })
		rights := slices.Concat(dt.Select(rising, dt.B, dt.A), dt.Select(db.Rows[dt.Log], dt.A, dt.B))
		return dt.NestedLoops(dt.Select(db.Rows[dt.R], dt.A), rights, dt.Matching(0, 0))
	})
}

func TestReplicate(t *testing.T) {
	const fewer = 10
	copies := dt.Project(dt.Scan(dt.R, dt.A, dt.ID), dt.Column(0), dt.Call("-", dt.Column(1), expr.Int(fewer, vector.Int8)))
	root := &plan.Node{Inputs: []*plan.Node{copies}, Replicate: &plan.Replicate{}, Columns: copies.Columns[:1]}
	dt.Check(t, planner.Physical, root, func(db dt.Tables) (rows []dt.Row) {
		for _, row := range db.Rows[dt.R] {
			for range row[dt.ID] - fewer {
				rows = append(rows, dt.Row{row[dt.A]})
			}
		}
		return rows
	})
}

func TestOuterUnnest(t *testing.T) {
	args, _, _, err := expr.ResolveSet("generate_series", []*expr.Expr{dt.Column(0), dt.Column(1)})
	require.NoError(t, err)
	root := &plan.Node{
		Inputs: []*plan.Node{dt.Scan(dt.R, dt.A, dt.B)}, Columns: []plan.Column{dt.Integer, dt.Integer, dt.Integer, dt.Bigint},
		Unnest: &plan.Unnest{Function: "generate_series", Args: args, Ordinality: true, Outer: true},
	}
	dt.Check(t, planner.Physical, root, func(db dt.Tables) (rows []dt.Row) {
		for _, row := range db.Rows[dt.R] {
			first, last := row[dt.A], row[dt.B]
			if first > last || last == dt.Null {
				rows = append(rows, dt.Row{first, last, dt.Null, dt.Null})
				continue
			}
			for value := first; value <= last; value++ {
				rows = append(rows, dt.Row{first, last, value, value - first + 1})
			}
		}
		return rows
	})
}
