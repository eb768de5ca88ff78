package join

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// A join without keys arranges each side by a column that its condition
// compares, and looks up ranges. The residual condition still checks every pair.

// rangesFor returns the ranges of the other side, at a moment, that each row of b, from side d, may match.
func (o *join) rangesFor(s *core.Step, d int, at core.Moment, b *vector.Batch) (_ []core.KeyRange, err error) {
	var classes []int64
	if other := o.sides[1-d]; other.intervals != nil {
		classes, err = other.intervals.classesIn(other.arranged.At(s, at), other.arranged.Tree.Types)
	}
	return o.rangesAmong(d, b, classes), err
}

// rangesAmong is rangesFor, given the classes of the other side if that is intervals.
func (o *join) rangesAmong(d int, b *vector.Batch, classes []int64) []core.KeyRange {
	if intervals := o.sides[1-d].intervals; intervals != nil {
		return intervals.rangesFor(b, classes)
	}
	ranges := make([]core.KeyRange, b.Len)
	for i := range ranges {
		ranges[i] = core.KeyRange{Until: state.End, Probe: int32(i)}
	}
	for _, bound := range o.spec.BoundsOn(1 - d) {
		values := b.Cols[bound.Cols[d]]
		k := keys.Of(b.Len, values)
		for i := range ranges {
			r, key := &ranges[i], k.At(i)
			if bound.How != physical.AtMost && key.Compare(r.From) > 0 {
				r.From = key
			}
			end := key.PrefixEnd()
			if bound.How != physical.AtLeast && end.Compare(r.Until) < 0 {
				r.Until = end
			}
			if values.IsNull(i) {
				r.From = state.End
			}
		}
	}
	return slices.DeleteFunc(ranges, func(r core.KeyRange) bool { return r.From.Compare(r.Until) >= 0 })
}

// affectedRanges returns disjoint ranges of side d that hold every row whose matches may have changed.
func (o *join) affectedRanges(s *core.Step, d int) ([]core.KeyRange, error) {
	other := o.sides[1-d]
	single := other.node.IsUniqueOn(nil) && len(o.spec.BoundsOn(d)) == len(expr.Conjuncts(o.node.Join.Residual))
	var ranges []core.KeyRange
	retracted, inserted := 0, 0
	err := o.eachChange(s, 1-d, func(b *vector.Batch, at core.Moment) error {
		more, err := o.rangesFor(s, 1-d, core.Kept, b)
		ranges = append(ranges, more...)
		if at == core.Before {
			retracted += b.Len
		} else {
			inserted += b.Len
		}
		if len(ranges) > vector.BatchSize {
			ranges = unite(ranges)
		}
		return err
	})
	if err != nil || !single || retracted != 1 || inserted != 1 || len(ranges) != 2 {
		return unite(ranges), err
	}
	// A threshold has moved, and only rows between its old and new value can tell.
	// The ends are widened to whole values, as the comparison may be strict.
	var crossed []core.KeyRange
	var values []*vector.Batch
	err = other.op.Changes(s, func(b *vector.Batch) error {
		values = append(values, b)
		return nil
	})
	if err != nil {
		return nil, err
	}
	both := vector.ConcatBatches(values...)
	for _, bound := range o.spec.BoundsOn(d) {
		if ends, _ := keys.Of(2, both.Cols[bound.Cols[1-d]]).Sorted(); !ends.Equal(0, 1) {
			crossed = append(crossed, core.KeyRange{From: ends.At(0), Until: ends.At(1).PrefixEnd()})
		}
	}
	return unite(crossed), nil
}

// unite merges ranges that overlap.
func unite(ranges []core.KeyRange) (united []core.KeyRange) {
	slices.SortFunc(ranges, func(a, b core.KeyRange) int { return a.From.Compare(b.From) })
	for _, r := range ranges {
		if last := len(united) - 1; last < 0 || r.From.Compare(united[last].Until) > 0 {
			united = append(united, r)
		} else if r.Until.Compare(united[last].Until) > 0 {
			united[last].Until = r.Until
		}
	}
	return united
}
