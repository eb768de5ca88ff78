package window_test

import (
	"slices"
	"testing"

	"github.com/deltaloom/deltaloom/internal/plan"
	dt "github.com/deltaloom/deltaloom/operators/internal/deltatest"
	"github.com/deltaloom/deltaloom/planner"
)

// total is sum(B) over the rows of a partition in [from, until).
func total(rows []dt.Row, from, until int) int64 {
	values := dt.Where(rows[max(from, 0):min(until, len(rows))], func(row dt.Row) bool { return row[dt.B] != dt.Null })
	if len(values) == 0 {
		return dt.Null
	}
	var sum int64
	for _, row := range values {
		sum += row[dt.B]
	}
	return sum
}

// firstPeer and peersEnd bound the rows that tie with row i.
func firstPeer(rows []dt.Row, i int) int {
	return len(dt.Where(rows, func(row dt.Row) bool { return row[dt.B] < rows[i][dt.B] }))
}

func peersEnd(rows []dt.Row, i int) int {
	return len(dt.Where(rows, func(row dt.Row) bool { return row[dt.B] <= rows[i][dt.B] }))
}

func sumOver(unit string, start, end plan.FrameBound) plan.WindowCall {
	return plan.WindowCall{
		Aggregate: &plan.AggregateCall{Func: plan.Sum, Args: []int{dt.B}}, Frame: plan.Frame{Unit: unit, Start: start, End: end},
	}
}

// The calls cover each reach of a change: the rows near it, the rest of its partition, and all of that.
func TestCalls(t *testing.T) {
	unbounded := plan.FrameBound{Unbounded: true}
	for name, c := range map[string]struct {
		call   plan.WindowCall
		result plan.Column
		// reference is given a partition in order.
		reference func(rows []dt.Row, i int) int64
	}{
		"lag": {plan.WindowCall{Func: "lag", Args: []int{dt.B}, N: 2}, dt.Integer,
			func(rows []dt.Row, i int) int64 { return total(rows, i-2, max(i-1, 0)) }},
		"moving sum": {sumOver("rows", plan.FrameBound{Offset: -2}, plan.FrameBound{Offset: 1}), dt.Bigint,
			func(rows []dt.Row, i int) int64 { return total(rows, i-2, i+2) }},
		"row_number": {plan.WindowCall{Func: "row_number"}, dt.Bigint,
			func(_ []dt.Row, i int) int64 { return int64(i + 1) }},
		"rank": {plan.WindowCall{Func: "rank"}, dt.Bigint,
			func(rows []dt.Row, i int) int64 { return int64(firstPeer(rows, i) + 1) }},
		"running sum": {sumOver("range", unbounded, plan.FrameBound{}), dt.Bigint,
			func(rows []dt.Row, i int) int64 { return total(rows, 0, peersEnd(rows, i)) }},
		"whole sum": {sumOver("rows", unbounded, unbounded), dt.Bigint,
			func(rows []dt.Row, _ int) int64 { return total(rows, 0, len(rows)) }},
	} {
		t.Run(name, func(t *testing.T) {
			for _, partitionBy := range [][]int{nil, {dt.A}} {
				input := dt.Scan(dt.R, dt.ID, dt.A, dt.B)
				root := &plan.Node{
					Inputs: []*plan.Node{input}, Columns: append(slices.Clone(input.Columns), c.result),
					Window: &plan.Window{
						PartitionBy: partitionBy, OrderBy: []plan.SortKey{{Column: dt.B}}, Calls: []plan.WindowCall{c.call},
					},
				}
				dt.Check(t, planner.Physical, root, func(db dt.Tables) (rows []dt.Row) {
					partitions := map[int64][]dt.Row{0: db.Rows[dt.R]}
					if partitionBy != nil {
						partitions = dt.GroupBy(db.Rows[dt.R], dt.A)
					}
					for _, partition := range partitions {
						ordered := dt.Sorted(partition, dt.B)
						for i, row := range ordered {
							rows = append(rows, append(slices.Clone(row), c.reference(ordered, i)))
						}
					}
					return rows
				})
			}
		})
	}
}
