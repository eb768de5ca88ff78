package join

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// intervals is the side of a range join that has both ends of a comparison, as lo
// and hi are in x BETWEEN lo AND hi. Ordered by lo alone, a look-up would read every
// row that starts before x. So rows are ordered by class, the number of bits in
// hi - lo, and then by lo: one of class c that reaches x starts less than 2^c before it.
//
// Cost: a seek for each class in use, and the rows that come within their own length of x.
type intervals struct {
	// low is at most, and high at least, a column of the other side.
	low, high physical.RangeCondition
	side      int
}

// unmatchable is the class of rows with a NULL end.
const unmatchable = -1

// position maps values to integers so that a greater value never has a smaller one.
func position(v *vector.Vector, i int) int64 {
	var number float64
	switch kind := v.Type.Kind; {
	case kind.IsWord():
		return v.Words[i]
	case kind.IsBytes():
		var start [8]byte
		copy(start[:], v.Bytes(i))
		return int64(binary.BigEndian.Uint64(start[:]) ^ 1<<63)
	case kind == vector.Numeric:
		number = v.Decimal(i).Float64()
	default:
		number = v.Float(i)
	}
	magnitude := int64(math.Float64bits(math.Abs(number)))
	if math.IsNaN(number) {
		return math.MaxInt64
	} else if number < 0 {
		return -magnitude
	}
	return magnitude
}

// order returns the class and start of each row.
func (iv *intervals) order(b *vector.Batch) []*vector.Vector {
	lows, highs := b.Cols[iv.low.Cols[iv.side]], b.Cols[iv.high.Cols[iv.side]]
	classes, starts := vector.New(vector.Int8.Type(), b.Len), vector.New(vector.Int8.Type(), b.Len)
	for i := range b.Len {
		if lows.IsNull(i) || highs.IsNull(i) {
			classes.Words[i] = unmatchable
			continue
		}
		start := position(lows, i)
		classes.Words[i], starts.Words[i] = int64(bits.Len64(uint64(max(position(highs, i), start)-start))), start
	}
	return []*vector.Vector{classes, starts}
}

func (iv *intervals) classesIn(tree *state.Tree, types []vector.Type) (classes []int64, err error) {
	cursor := tree.NewCursor()
	for class := int64(unmatchable); ; classes = append(classes, class) {
		cursor.Forward(keys.Of(1, vector.FromWords(vector.Int8.Type(), class+1)).At(0), state.End)
		if !cursor.Valid() {
			return classes, cursor.Err()
		}
		first := vector.EmptyBatch(types)
		cursor.AppendRow(first, 1)
		class = iv.order(first)[0].Words[0]
	}
}

// rangesFor returns the ranges that each row of b, from the other side, may match.
func (iv *intervals) rangesFor(b *vector.Batch, classes []int64) (ranges []core.KeyRange) {
	ceilings, floors := b.Cols[iv.low.Cols[1-iv.side]], b.Cols[iv.high.Cols[1-iv.side]]
	for _, class := range classes {
		var probeRows []int32
		var from, until []int64
		for i := range b.Len {
			if ceilings.IsNull(i) || floors.IsNull(i) {
				continue
			}
			floor := position(floors, i)
			reach := min(uint64(1)<<class-1, uint64(floor)^1<<63) // It stops at the least integer.
			if first, last := floor-int64(reach), position(ceilings, i); first <= last {
				probeRows, from, until = append(probeRows, int32(i)), append(from, first), append(until, last)
			}
		}
		classColumn := vector.FromWords(vector.Int8.Type(), class).Repeat(0, len(probeRows))
		firsts := keys.Of(len(probeRows), classColumn, vector.FromWords(vector.Int8.Type(), from...))
		lasts := keys.Of(len(probeRows), classColumn, vector.FromWords(vector.Int8.Type(), until...))
		for i, probeRow := range probeRows {
			ranges = append(ranges, core.KeyRange{From: firsts.At(i), Until: lasts.At(i).PrefixEnd(), Probe: probeRow})
		}
	}
	return ranges
}
