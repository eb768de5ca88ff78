package topn_test

import (
	"slices"
	"testing"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	dt "github.com/deltaloom/deltaloom/operators/internal/deltatest"
	"github.com/deltaloom/deltaloom/planner"
)

// ranked is the reference for a TopN over rows of A and B, which orders by B.
func ranked(spec plan.TopN, input []dt.Row) (rows []dt.Row) {
	partitions := map[int64][]dt.Row{0: input}
	if len(spec.PartitionBy) > 0 {
		partitions = dt.GroupBy(input, 0)
	}
	for _, partition := range partitions {
		for i, row := range dt.Sorted(partition, 1) {
			lower := dt.Where(partition, func(other dt.Row) bool { return other[1] < row[1] })
			ahead := map[string]int{"row_number": i, "rank": len(lower), "dense_rank": len(dt.GroupBy(lower, 1))}
			rank := int64(ahead[spec.Rank]) + 1
			if rank <= spec.Offset || spec.Limit >= 0 && rank > spec.Offset+spec.Limit {
				continue
			}
			if spec.Numbered {
				row = append(slices.Clone(row), rank)
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func TestTopN(t *testing.T) {
	for _, rank := range []string{"row_number", "rank", "dense_rank"} {
		for name, spec := range map[string]plan.TopN{
			"limit":       {Limit: 9},
			"offset":      {Offset: 2, Limit: -1},
			"partitioned": {PartitionBy: []int{0}, Offset: 1, Limit: 2, Numbered: true},
		} {
			t.Run(rank+" "+name, func(t *testing.T) {
				spec.Rank, spec.OrderBy = rank, []plan.SortKey{{Column: 1}}
				for _, table := range []uint64{dt.R, dt.Log} {
					input := dt.Scan(table, dt.A, dt.B)
					root := &plan.Node{Inputs: []*plan.Node{input}, TopN: &spec, Columns: input.Columns}
					if spec.Numbered {
						root.Columns = append(slices.Clone(root.Columns), dt.Bigint)
					}
					dt.Check(t, planner.Physical, root, func(db dt.Tables) []dt.Row {
						return ranked(spec, dt.Select(db.Rows[table], dt.A, dt.B))
					})
				}
			})
		}
	}
}

func TestReferencesStandInForRows(t *testing.T) {
	for name, spec := range map[string]plan.TopN{
		"limit":       {Limit: 9},
		"page":        {Offset: 4, Limit: 3},
		"first":       {PartitionBy: []int{0}, Limit: 1},
		"partitioned": {PartitionBy: []int{0}, Offset: 1, Limit: 2, Numbered: true},
	} {
		t.Run(name, func(t *testing.T) {
			spec.Rank, spec.OrderBy, spec.ReferenceKeys = "row_number", []plan.SortKey{{Column: 1}}, 1
			kept := dt.Filter(dt.Scan(dt.R, dt.ID, dt.B, dt.A), dt.Call("<>", dt.Column(0), dt.Int(5)))
			input := dt.Project(kept, dt.Column(2), dt.Column(1), dt.Column(0))
			root := &plan.Node{Inputs: []*plan.Node{input}, TopN: &spec, Columns: input.Columns}
			if spec.Numbered {
				root.Columns = append(slices.Clone(root.Columns), dt.Bigint)
			}
			dt.Check(t, planner.Physical, root, func(db dt.Tables) []dt.Row {
				rows := dt.Where(db.Rows[dt.R], func(row dt.Row) bool { return row[dt.ID] != 5 })
				return ranked(spec, dt.Select(rows, dt.A, dt.B, dt.ID))
			})
		})
	}
}

func TestSort(t *testing.T) {
	const offset = 3
	// The larger limit is too large to pick the first rows without sorting all.
	for _, limit := range []int{7, 1 << 20} {
		input := dt.Scan(dt.R, dt.A, dt.B)
		root := &plan.Node{Inputs: []*plan.Node{input}, Columns: input.Columns, Sort: &plan.Sort{
			Keys: []plan.SortKey{{Column: 1}}, Offset: expr.Int(offset, vector.Int8), Limit: expr.Int(int64(limit), vector.Int8),
		}}
		dt.Check(t, planner.Physical, root, func(db dt.Tables) []dt.Row {
			rows := dt.Sorted(dt.Select(db.Rows[dt.R], dt.A, dt.B), 1)
			return rows[min(offset, len(rows)):min(offset+limit, len(rows))]
		})
	}
}
