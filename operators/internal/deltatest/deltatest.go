// Package deltatest feeds a plan seeded changes, and compares the sum of what its operators
// put out with a slow, obvious reference. Pages and work memory are tiny, so that a few rows
// cross every boundary and spill.
package deltatest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
)

// Null stands for NULL in a Row. It sorts last, as NULL does.
const Null = math.MaxInt64

// Row is the words of a row. An array gives all its elements.
type Row = []int64

// Tables is the rows of each table after some number of steps. Step 0 is the build.
type Tables struct {
	Step int
	Rows [tableCount][]Row
}

// Reference computes a plan's result from scratch.
type Reference func(Tables) []Row

// Planner is planner.Physical, which only tests may import.
type Planner func(*plan.Node, physical.Mode) (*physical.Plan, error)

const steps = 10

// Check holds root to the reference after every step, both as a view and as a query. A plan
// that ends in a Sort is only a query, and must also have the reference's order. One with a
// dimension join is only a view.
func Check(t *testing.T, planPhysical Planner, root *plan.Node, reference Reference) {
	t.Helper()
	// With ample memory, nothing spills, and joins hash.
	for seed, workMem := range []int64{256, 2048, 1 << 20} {
		db := newDatabase(t, uint64(seed), workMem)
		var runs []func() []Row
		if root.Sort == nil {
			runs = append(runs, db.view(planPhysical, root))
		}
		if !root.HasDimensionJoin() {
			runs = append(runs, db.query(planPhysical, root))
		}
		results := map[string]bool{}
		for ; db.Step < steps; db.Step++ {
			db.change()
			want := reference(db.Tables)
			for _, run := range runs {
				got := run()
				if root.Sort == nil {
					got, want = Sorted(got), Sorted(want)
				}
				require.Equal(t, fmt.Sprint(want), fmt.Sprint(got), "seed %d, step %d", seed, db.Step)
			}
			results[fmt.Sprint(want)] = true
		}
		require.Greater(t, len(results), 1, "seed %d never changes the result", seed)
	}
}

// Sorted returns rows in order of some columns, and then of the whole row.
func Sorted(rows []Row, cols ...int) []Row {
	return slices.SortedFunc(slices.Values(rows), func(a, b Row) int {
		return cmp.Or(slices.Compare(vector.Pick(a, cols), vector.Pick(b, cols)), slices.Compare(a, b))
	})
}

// Select returns some columns of rows.
func Select(rows []Row, cols ...int) (selected []Row) {
	for _, row := range rows {
		selected = append(selected, vector.Pick(row, cols))
	}
	return selected
}

// Where returns the rows that pass a test.
func Where(rows []Row, keep func(Row) bool) []Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return !keep(row) })
}

// GroupBy returns the rows for each value of a column.
func GroupBy(rows []Row, col int) map[int64][]Row {
	groups := map[int64][]Row{}
	for _, row := range rows {
		groups[row[col]] = append(groups[row[col]], row)
	}
	return groups
}
