package join

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

// sortedRows puts the rows that a range join holds in memory in the order of its
// arrangement, so that a first build or a query does not compare every pair.
type sortedRows struct {
	keys keys.Keys
	rows []int32
	// classes are those in use, if the rows are intervals.
	classes []int64
}

// sortForRanges returns nil if the join has no ranges, or the rows are too few to search.
func (o *join) sortForRanges(d int, rows *vector.Batch) *sortedRows {
	if !o.hasRanges() || rows.Len <= core.LookupCost {
		return nil
	}
	sorted, order := &sortedRows{}, []*vector.Vector{rows.Cols[o.spec.Ranges[0].Cols[d]]}
	if intervals := o.sides[d].intervals; intervals != nil {
		order = intervals.order(rows)
		classes := slices.Compact(slices.Sorted(slices.Values(order[0].Words)))
		sorted.classes = slices.DeleteFunc(classes, func(class int64) bool { return class == unmatchable })
	}
	unsorted := keys.Of(rows.Len, order...)
	sorted.rows = unsorted.Order()
	sorted.keys = unsorted.Take(sorted.rows)
	return sorted
}

// candidatesInRange is candidates for a table that is sorted.
func (h *hashTable) candidatesInRange(b *vector.Batch, visit func(own, other selection, count int) error) error {
	var own, other []int32
	for _, r := range h.join.rangesAmong(1-h.side, b, h.sorted.classes) {
		from := h.sorted.keys.Search(0, r.From)
		for _, row := range h.sorted.rows[from:h.sorted.keys.Search(from, r.Until)] {
			own, other = append(own, r.Probe), append(other, row)
			if len(own) == vector.BatchSize {
				if err := visit(selection{b, own}, selection{h.rows, other}, len(own)); err != nil {
					return err
				}
				own, other = make([]int32, 0, vector.BatchSize), make([]int32, 0, vector.BatchSize)
			}
		}
	}
	if len(own) == 0 {
		return nil
	}
	return visit(selection{b, own}, selection{h.rows, other}, len(own))
}
