package join_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	dt "github.com/deltaloom/deltaloom/operators/internal/deltatest"
	"github.com/deltaloom/deltaloom/planner"
)

var kinds = []plan.JoinKind{plan.Inner, plan.Left, plan.Full, plan.Semi, plan.Anti, plan.Mark}

// joined is the reference for a join whose rows have leftWidth and two columns.
func joined(kind plan.JoinKind, leftWidth int, lefts, rights []dt.Row, matches func(l, r dt.Row) bool) (rows []dt.Row) {
	if kind.ReturnsPairs() {
		rows = dt.NestedLoops(lefts, rights, matches)
	}
	for _, l := range lefts {
		matched := slices.ContainsFunc(rights, func(r dt.Row) bool { return matches(l, r) })
		switch {
		case kind == plan.Mark:
			rows = append(rows, append(slices.Clone(l), int64(keys.Flag(matched))))
		case kind == plan.Semi && matched, kind == plan.Anti && !matched:
			rows = append(rows, l)
		case (kind == plan.Left || kind == plan.Full) && !matched:
			rows = append(rows, append(slices.Clone(l), dt.Null, dt.Null))
		}
	}
	for _, r := range rights {
		if kind == plan.Full && !slices.ContainsFunc(lefts, func(l dt.Row) bool { return matches(l, r) }) {
			rows = append(rows, slices.Concat(slices.Repeat(dt.Row{dt.Null}, leftWidth), r))
		}
	}
	return rows
}

func TestEveryKindAndCondition(t *testing.T) {
	compare := func(l int, operator string, r int) *expr.Expr { return dt.Call(operator, dt.Column(l), dt.Column(2+r)) }
	equal := dt.Matching(0, 0)
	conditions := []struct {
		name string
		// rightKey is the first of the two right columns.
		rightKey int
		spec     plan.Join
		matches  func(l, r dt.Row) bool
	}{
		{"key", dt.A, plan.Join{Keys: dt.On(0, 0)}, equal},
		{"unique key", dt.ID, plan.Join{Keys: dt.On(0, 0)}, equal},
		{"nulls match", dt.A, plan.Join{Keys: []plan.JoinKey{{NullsMatch: true}}},
			func(l, r dt.Row) bool { return l[0] == r[0] }},
		{"residual", dt.A, plan.Join{Keys: dt.On(0, 0), Residual: compare(1, "<", 1)},
			func(l, r dt.Row) bool { return equal(l, r) && dt.Less(l[1], r[1]) }},
		{"range", dt.A, plan.Join{Residual: compare(0, "<", 0)}, func(l, r dt.Row) bool { return dt.Less(l[0], r[0]) }},
		{"interval", dt.A, plan.Join{Residual: expr.And(compare(0, ">", 0), compare(0, "<", 1))},
			func(l, r dt.Row) bool { return dt.Less(r[0], l[0]) && dt.Less(l[0], r[1]) }},
	}
	for _, c := range conditions {
		for _, kind := range kinds {
			t.Run(fmt.Sprint(c.name, " ", kind), func(t *testing.T) {
				c.spec.Kind = kind
				lefts, rights := dt.Scan(dt.R, dt.A, dt.B), dt.Scan(dt.S, c.rightKey, dt.B)
				reference := func(db dt.Tables) []dt.Row {
					r, s := dt.Select(db.Rows[dt.R], dt.A, dt.B), dt.Select(db.Rows[dt.S], c.rightKey, dt.B)
					return joined(kind, 2, r, s, c.matches)
				}
				dt.Check(t, planner.Physical, dt.Join(c.spec, lefts, rights), reference)
				if c.name == "key" {
					dt.Check(t, planner.Physical, dt.Join(c.spec, dt.Computed(lefts), dt.Computed(rights)), reference)
				}
			})
		}
	}
}

// The upper join finds its left rows through the lower one, which reads the same table.
func TestChain(t *testing.T) {
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			first := dt.Join(plan.Join{Kind: kind, Keys: dt.On(0, 0)}, dt.Scan(dt.R, dt.A, dt.B), dt.Scan(dt.S, dt.A, dt.B))
			root := dt.Join(plan.Join{Kind: plan.Left, Keys: dt.On(1, 0)}, first, dt.Scan(dt.S, dt.ID, dt.A))
			dt.Check(t, planner.Physical, root, func(db dt.Tables) []dt.Row {
				r, s := db.Rows[dt.R], db.Rows[dt.S]
				rows := joined(kind, 2, dt.Select(r, dt.A, dt.B), dt.Select(s, dt.A, dt.B), dt.Matching(0, 0))
				return joined(plan.Left, 0, rows, dt.Select(s, dt.ID, dt.A), dt.Matching(1, 0))
			})
		})
	}
}

// A fact keeps the matches that it had in the step in which it arrived.
func TestDimensionJoin(t *testing.T) {
	for _, table := range []uint64{dt.R, dt.Log} {
		for _, kind := range []plan.JoinKind{plan.Inner, plan.Left} {
			spec := plan.Join{Kind: kind, Keys: dt.On(1, 0), Dimension: true}
			var matches map[[2]int64][]dt.Row
			reference := func(db dt.Tables) (rows []dt.Row) {
				earlier, dimension := matches, dt.Select(db.Rows[dt.S], dt.A, dt.B)
				matches = map[[2]int64][]dt.Row{}
				for _, fact := range dt.Select(db.Rows[table], dt.ID, dt.A) {
					found, seen := earlier[[2]int64(fact)]
					if !seen || db.Step == 0 {
						found = joined(kind, 2, []dt.Row{fact}, dimension, dt.Matching(1, 0))
					}
					matches[[2]int64(fact)], rows = found, append(rows, found...)
				}
				return rows
			}
			dt.Check(t, planner.Physical, dt.Join(spec, dt.Scan(table, dt.ID, dt.A), dt.Scan(dt.S, dt.A, dt.B)), reference)
		}
	}
}
