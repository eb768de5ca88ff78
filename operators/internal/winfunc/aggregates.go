package winfunc

import (
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func (e *evaluation) aggregate(c *call) (*vector.Vector, error) {
	spec := c.Aggregate
	if spec.Distinct {
		return nil, sqlerr.Unsupported("DISTINCT in a window function")
	}
	var values *vector.Vector
	if len(spec.Args) > 0 {
		values = e.rows.Cols[spec.Args[0]]
	}
	counted := e.countedRows(spec, values)
	switch spec.Func {
	case plan.Count:
		return countFold(counted).over(e, c)
	case plan.Sum:
		return e.sum(c, values, counted)
	case plan.FloatVariance:
		return skippingNulls(deviationsFold(values), counted).over(e, c)
	case plan.Min:
		return e.choose(c, values, counted, func(v *vector.Vector, a, b int) bool { return keys.Compare(v, b, v, a) <= 0 })
	case plan.Max:
		return e.choose(c, values, counted, func(v *vector.Vector, a, b int) bool { return keys.Compare(v, b, v, a) >= 0 })
	case plan.First:
		ranks := e.argumentRanks(spec)
		return e.choose(c, values, counted, func(_ *vector.Vector, a, b int) bool { return ranks[b] < ranks[a] })
	case plan.ArrayAgg, plan.StringAgg:
		return e.list(c, values, counted), nil
	}
	return nil, sqlerr.Unsupported("%s as a window function", spec.Func)
}

// countedRows marks the rows that the aggregate takes in.
func (e *evaluation) countedRows(spec *plan.AggregateCall, values *vector.Vector) []bool {
	skipsNulls := values != nil && spec.Func != plan.First && spec.Func != plan.ArrayAgg
	counted := make([]bool, e.rows.Len)
	for i := range counted {
		counted[i] = (!skipsNulls || !values.IsNull(i)) && (spec.Filter == nil || e.rows.Cols[*spec.Filter].Words[i] != 0)
	}
	return counted
}

func countFold(counted []bool) fold[int64] {
	return fold[int64]{
		leaf: func(row int) int64 {
			if counted[row] {
				return 1
			}
			return 0
		},
		combine: func(a, b int64) int64 { return a + b },
		finish: func(out *vector.Vector, count int64) error {
			out.AppendWord(count)
			return nil
		},
		load:  func(carries *vector.Vector, i int) int64 { return carries.Words[i] },
		store: (*vector.Vector).AppendWord,
	}
}

// choose returns one of each frame's values: the first, unless a later one beats
// it. With nil counted and beats, it is first_value.
func (e *evaluation) choose(
	c *call, values *vector.Vector, counted []bool, beats func(v *vector.Vector, earlier, later int) bool,
) (*vector.Vector, error) {
	if e.keepsCarry(c) {
		values = vector.Concat(values, e.carries.Cols[c.carry])
	}
	// A partial result is a position in values, counting from 1.
	appendChosen := func(out *vector.Vector, chosen int) {
		out.Data = values.Data
		if chosen == 0 || values.IsNull(chosen-1) {
			out.AppendNull()
		} else {
			out.AppendWord(values.Words[chosen-1])
		}
	}
	return fold[int]{
		leaf: func(row int) int {
			if counted != nil && !counted[row] {
				return 0
			}
			return row + 1
		},
		combine: func(a, b int) int {
			if a == 0 || b != 0 && beats != nil && beats(values, a-1, b-1) {
				return b
			}
			return a
		},
		finish: func(out *vector.Vector, chosen int) error {
			appendChosen(out, chosen)
			return nil
		},
		load: func(carries *vector.Vector, i int) int {
			if counted != nil && carries.IsNull(i) {
				return 0
			}
			return e.rows.Len + i + 1
		},
		store: appendChosen,
	}.over(e, c)
}

// argumentRanks numbers the rows in the aggregate's own order, and then by its arguments.
func (e *evaluation) argumentRanks(spec *plan.AggregateCall) []int32 {
	parts := append(plan.KeyParts(e.rows, spec.OrderBy), keys.WholeRow(vector.Pick(e.rows.Cols, spec.Args)...)...)
	ranks := make([]int32, e.rows.Len)
	for rank, row := range keys.Encode(e.rows.Len, parts).Order() {
		ranks[row] = int32(rank)
	}
	return ranks
}
