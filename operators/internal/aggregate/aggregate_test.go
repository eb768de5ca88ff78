package aggregate_test

import (
	"slices"
	"testing"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan"
	dt "github.com/deltaloom/deltaloom/operators/internal/deltatest"
	"github.com/deltaloom/deltaloom/planner"
)

// call is an aggregate of column B, and its reference over a group's values in order.
type call struct {
	spec      plan.AggregateCall
	result    plan.Column
	reference func(values []int64) dt.Row
}

func withoutNulls(values []int64) []int64 {
	return slices.DeleteFunc(slices.Clone(values), func(value int64) bool { return value == dt.Null })
}

// orNull applies f to the values that are not NULL, if there are any.
func orNull(f func([]int64) int64) func([]int64) dt.Row {
	return func(values []int64) dt.Row {
		known := withoutNulls(values)
		if len(known) == 0 {
			return dt.Row{dt.Null}
		}
		return dt.Row{f(known)}
	}
}

func total(values []int64) (sum int64) {
	for _, value := range values {
		sum += value
	}
	return sum
}

func ofB(f plan.AggregateFunc) plan.AggregateCall { return plan.AggregateCall{Func: f, Args: []int{1}} }

func distinct(c call) call {
	all := c.reference
	c.spec.Distinct, c.reference = true, func(values []int64) dt.Row { return all(slices.Compact(slices.Clone(values))) }
	return c
}

var (
	countRows = call{plan.AggregateCall{Func: plan.Count}, dt.Bigint, func(v []int64) dt.Row { return dt.Row{int64(len(v))} }}
	count     = call{ofB(plan.Count), dt.Bigint, func(v []int64) dt.Row { return dt.Row{int64(len(withoutNulls(v)))} }}
	sum       = call{ofB(plan.Sum), dt.Bigint, orNull(total)}
	least     = call{ofB(plan.Min), dt.Integer, orNull(slices.Min)}
	greatest  = call{ofB(plan.Max), dt.Integer, orNull(slices.Max)}
	list      = call{ofB(plan.ArrayAgg), plan.Column{Type: vector.ArrayOf(vector.Int4)}, slices.Clone[[]int64]}
)

// groupBy returns the plan and the reference of some calls over a table, by column A or by nothing.
func groupBy(table uint64, byA bool, calls ...call) (*plan.Node, dt.Reference) {
	n := &plan.Node{Inputs: []*plan.Node{dt.Scan(table, dt.A, dt.B)}, Aggregate: &plan.Aggregate{}}
	if byA {
		n.Aggregate.Keys, n.Columns = []int{0}, []plan.Column{dt.Integer}
	}
	n.Unique = [][]int{n.Aggregate.Keys}
	for _, c := range calls {
		n.Aggregate.Calls, n.Columns = append(n.Aggregate.Calls, c.spec), append(n.Columns, c.result)
	}
	return n, func(db dt.Tables) (rows []dt.Row) {
		groups := map[int64][]dt.Row{0: db.Rows[table]}
		if byA {
			groups = dt.GroupBy(db.Rows[table], dt.A)
		}
		for key, members := range groups {
			var row dt.Row
			if byA {
				row = dt.Row{key}
			}
			values := slices.Concat(dt.Sorted(dt.Select(members, dt.B))...)
			for _, c := range calls {
				row = append(row, c.reference(values)...)
			}
			rows = append(rows, row)
		}
		return rows
	}
}

func TestCalls(t *testing.T) {
	for name, calls := range map[string][]call{
		"sums":     {countRows, count, sum},
		"extremes": {least, greatest, countRows},
		"distinct": {distinct(count), countRows, distinct(sum), greatest},
	} {
		t.Run(name, func(t *testing.T) {
			for _, table := range []uint64{dt.R, dt.Log} {
				for _, byA := range []bool{true, false} {
					root, reference := groupBy(table, byA, calls...)
					dt.Check(t, planner.Physical, root, reference)
				}
			}
		})
	}
}

func TestCandidatesStandInForMembers(t *testing.T) {
	for _, calls := range [][]call{{least, greatest, countRows}, {distinct(count), greatest, sum}} {
		for _, byA := range []bool{true, false} {
			root, reference := groupBy(dt.R, byA, calls...)
			root.Aggregate.KeepsCandidates = true
			dt.Check(t, planner.Physical, root, reference)
		}
	}
}

func TestLists(t *testing.T) {
	for _, calls := range [][]call{{least, list}, {distinct(list)}} {
		root, reference := groupBy(dt.R, true, calls...)
		dt.Check(t, planner.Physical, root, reference)
	}
}

func TestJoinFindsGroupsInTheirState(t *testing.T) {
	groups, reference := groupBy(dt.S, true, sum, least)
	root := dt.Join(plan.Join{Kind: plan.Inner, Keys: dt.On(0, 0)}, dt.Scan(dt.R, dt.A), groups)
	dt.Check(t, planner.Physical, root, func(db dt.Tables) []dt.Row {
		return dt.NestedLoops(dt.Select(db.Rows[dt.R], dt.A), reference(db), dt.Matching(0, 0))
	})
}
