package recursive_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/deltaloom/deltaloom/internal/plan"
	dt "github.com/deltaloom/deltaloom/operators/internal/deltatest"
	"github.com/deltaloom/deltaloom/planner"
)

// paths returns the plan and the reference for the ends (from, to) of the paths along
// edges from A to B in S, that start with one of R. With distinct, the edges may form cycles.
// Without it, only those that go up count, and a pair is there once for each path.
func paths(distinct, workTableOnRight bool) (*plan.Node, dt.Reference) {
	seed, edges := dt.Scan(dt.R, dt.A, dt.B), dt.Scan(dt.S, dt.A, dt.B)
	if !distinct {
		edges = dt.Filter(edges, dt.Call("<", dt.Column(0), dt.Column(1)))
	}
	work := &plan.Node{WorkTable: &plan.WorkTable{ID: 1}, Columns: seed.Columns}
	term := dt.Project(dt.Join(plan.Join{Kind: plan.Inner, Keys: dt.On(1, 0)}, work, edges), dt.Column(0), dt.Column(3))
	if workTableOnRight {
		term = dt.Project(dt.Join(plan.Join{Kind: plan.Inner, Keys: dt.On(0, 1)}, edges, work), dt.Column(2), dt.Column(1))
	}
	root := &plan.Node{
		Inputs: []*plan.Node{seed, term}, Recursive: &plan.Recursive{ID: 1, Distinct: distinct}, Columns: seed.Columns,
	}
	return root, func(db dt.Tables) (rows []dt.Row) {
		follows := func(path, edge dt.Row) bool {
			return dt.Equal(path[1], edge[dt.A]) && (distinct || dt.Less(edge[dt.A], edge[dt.B]))
		}
		for round := dt.Select(db.Rows[dt.R], dt.A, dt.B); len(round) > 0; {
			known := len(rows)
			for _, row := range round {
				if !distinct || !slices.ContainsFunc(rows, func(other dt.Row) bool { return slices.Equal(row, other) }) {
					rows = append(rows, row)
				}
			}
			round = dt.Select(dt.NestedLoops(rows[known:], db.Rows[dt.S], follows), 0, 2+dt.B)
		}
		return rows
	}
}

func TestPaths(t *testing.T) {
	for _, distinct := range []bool{true, false} {
		for _, workTableOnRight := range []bool{true, false} {
			t.Run(fmt.Sprint("distinct ", distinct, ", work table on the right ", workTableOnRight), func(t *testing.T) {
				root, reference := paths(distinct, workTableOnRight)
				dt.Check(t, planner.Physical, root, reference)
			})
		}
	}
}
