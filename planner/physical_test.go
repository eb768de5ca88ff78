package planner_test

import (
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/planner"
)

// TestPhysicalPlans runs the files in testdata/physical, whose commands are:
//
//	define               CREATE TABLE and CREATE VIEW statements; tables are numbered from 1
//	view [keeps-totals]  the physical plan of a dynamic table's query, or its error
//	query                that of an ad hoc statement
//
// What a view stores and borrows is part of the stored format. If that changes here
// for a bound plan that is as before, existing databases no longer open.
func TestPhysicalPlans(t *testing.T) {
	datadriven.Walk(t, "testdata/physical", func(t *testing.T, path string) {
		c := catalog{}
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "define" {
				c.define(t, d.Input)
				return ""
			}
			mode, known := map[string]physical.Mode{"query": physical.Query, "view": physical.View}[d.Cmd]
			require.True(t, known, d.Cmd)
			planned, _, err := planStatement(c.planner(), parse(t, d.Input)[0], mode == physical.View)
			require.NoError(t, err)
			bound := roundTrip(t, planned.Plan)
			bound.Walk(func(n *plan.Node) {
				if n.Aggregate != nil {
					n.Aggregate.KeepsTotals = d.HasArg("keeps-totals")
				}
			})
			p, err := planner.Physical(bound, mode)
			if err != nil {
				return "error: " + err.Error()
			}
			if mode == physical.View {
				requireSameWithoutEstimates(t, bound, p)
			}
			return p.String()
		})
	})
}

func requireSameWithoutEstimates(t *testing.T, bound *plan.Node, p *physical.Plan) {
	bare := roundTrip(t, bound)
	bare.Walk(func(n *plan.Node) {
		n.Rows = 0
		for i := range n.Columns {
			n.Columns[i].Distinct = 0
		}
	})
	again, err := planner.Physical(bare, physical.View)
	require.NoError(t, err)
	require.Equal(t, p.State, again.State)
	require.Equal(t, p.Indexes, again.Indexes)
}
