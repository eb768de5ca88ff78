package aggfunc

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var errFloatOverflow = sqlerr.New(sqlerr.NumericOutOfRange, "value out of range: overflow")

// floatTotal is an exact sum of floats, with the values that are not finite counted apart.
type floatTotal struct {
	count  int64
	finite exactFloat
	// others counts NaN, +Infinity and -Infinity. It is nil if there has been none.
	others *[3]int64
}

// A total is stored as its count, window and exponent, and bytes for whatever else it has.
var floatTotalTypes = []vector.Type{bigint, bigint, bigint, bigint, vector.Bytea.Type()}

func (t *floatTotal) addOthers(kind int, count int64) {
	if t.others == nil {
		t.others = &[3]int64{}
	}
	t.others[kind] += count
}

func loadTotal(state []*vector.Vector, i int) floatTotal {
	t := floatTotal{count: state[0].Words[i]}
	t.finite = exactFloat{high: state[1].Words[i], low: uint64(state[2].Words[i]), exponent: int(state[3].Words[i])}
	if rest := state[4].Bytes(i); len(rest) > 0 {
		for kind := range 3 {
			t.addOthers(kind, int64(binary.LittleEndian.Uint64(rest[8*kind:])))
		}
		rest = rest[24:]
		if len(rest) > 0 {
			t.finite.large = new(big.Int).SetBytes(rest[1:])
			if rest[0] != 0 {
				t.finite.large.Neg(t.finite.large)
			}
		}
	}
	return t
}

func (t *floatTotal) isFinite() bool { return t.others == nil || *t.others == [3]int64{} }

func (t *floatTotal) store(state []*vector.Vector, i int) {
	state[0].Words[i], state[1].Words[i] = t.count, t.finite.high
	state[2].Words[i], state[3].Words[i] = int64(t.finite.low), int64(t.finite.exponent)
	large := t.finite.large
	if t.isFinite() && large == nil {
		return
	}
	rest := make([]byte, 24)
	for kind := 0; kind < 3 && t.others != nil; kind++ {
		binary.LittleEndian.PutUint64(rest[8*kind:], uint64(t.others[kind]))
	}
	if large != nil {
		rest = append(append(rest, byte(1-large.Sign())), large.Bytes()...)
	}
	state[4].SetBytes(i, rest)
}

// floatSum is sum of real or double precision, rounded once.
type floatSum struct{ result vector.Type }

func (floatSum) StateTypes() []vector.Type   { return floatTotalTypes }
func (floatSum) NewAccumulator() Accumulator { return &floatAccumulator{} }

func (f floatSum) Result(state []*vector.Vector) (*vector.Vector, error) {
	out := vector.New(f.result, state[0].Len())
	for i := range out.Words {
		t, sum := loadTotal(state, i), &out.Floats()[i]
		switch {
		case t.count == 0:
			out.SetNull(i)
		case t.isFinite():
			*sum = t.finite.rounded(f.result.Kind == vector.Float4)
			if math.IsInf(*sum, 0) {
				return nil, errFloatOverflow
			}
		case t.others[0] != 0 || t.others[1] != 0 && t.others[2] != 0:
			*sum = math.NaN()
		case t.others[1] != 0:
			*sum = math.Inf(1)
		default:
			*sum = math.Inf(-1)
		}
	}
	return out, nil
}

type floatAccumulator struct {
	totals  []floatTotal
	squares bool
}

func (a *floatAccumulator) Grow(groups int) { a.totals = grown(a.totals, groups, floatTotal{}) }
func (a *floatAccumulator) MemorySize() int { return 48 * len(a.totals) }

func (a *floatAccumulator) Add(groups []int32, b *vector.Batch) {
	for i, value := range b.Cols[0].Floats() {
		if b.Cols[0].IsNull(i) {
			continue
		}
		t, weight := &a.totals[groups[i]], b.Weight(i)
		switch t.count += weight; {
		case math.Abs(value) <= math.MaxFloat64:
			term := exactOf(value)
			if a.squares {
				term = term.times(term)
			}
			t.finite = t.finite.plus(term.weighted(weight))
		case value > 0:
			t.addOthers(1, weight)
		case value < 0:
			t.addOthers(2, weight)
		default:
			t.addOthers(0, weight)
		}
	}
}

func (a *floatAccumulator) Merge(m *Merge, old []*vector.Vector) ([]*vector.Vector, error) {
	state := make([]*vector.Vector, len(floatTotalTypes))
	for col, t := range floatTotalTypes {
		state[col] = vector.New(t, len(m.Groups))
	}
	for i, group := range m.Groups {
		t, change := loadTotal(old, i), &a.totals[group]
		t.count, t.finite = t.count+change.count, t.finite.plus(change.finite)
		for kind := 0; kind < 3 && change.others != nil; kind++ {
			t.addOthers(kind, change.others[kind])
		}
		t.store(state, i)
	}
	return state, nil
}

// squaredDeviations is Σx² - (Σx)²/n. Both sums are exact, so subtracting them loses nothing.
type squaredDeviations struct{}

func (squaredDeviations) StateTypes() []vector.Type { return slices.Repeat(floatTotalTypes, 2) }

func (squaredDeviations) NewAccumulator() Accumulator {
	return &deviationAccumulator{squares: floatAccumulator{squares: true}}
}

func (squaredDeviations) Result(state []*vector.Vector) (*vector.Vector, error) {
	out := vector.New(vector.Float8.Type(), state[0].Len())
	for i := range out.Words {
		sum, squares := loadTotal(state, i), loadTotal(state[len(floatTotalTypes):], i)
		if sum.count == 0 {
			out.SetNull(i)
			continue
		} else if !sum.isFinite() {
			out.Floats()[i] = math.NaN()
			continue
		}
		scaled := squares.finite.weighted(sum.count).plus(sum.finite.times(sum.finite).weighted(-1))
		result, _ := new(big.Float).SetPrec(53).Quo(scaled.bigFloat(), new(big.Float).SetInt64(sum.count)).Float64()
		out.Floats()[i] = result
		if math.IsInf(result, 0) {
			return nil, errFloatOverflow
		}
	}
	return out, nil
}

type deviationAccumulator struct{ sums, squares floatAccumulator }

func (a *deviationAccumulator) Grow(groups int) {
	a.sums.Grow(groups)
	a.squares.Grow(groups)
}

func (a *deviationAccumulator) MemorySize() int { return 2 * a.sums.MemorySize() }

func (a *deviationAccumulator) Add(groups []int32, b *vector.Batch) {
	a.sums.Add(groups, b)
	a.squares.Add(groups, b)
}

func (a *deviationAccumulator) Merge(m *Merge, old []*vector.Vector) ([]*vector.Vector, error) {
	sums, err := a.sums.Merge(m, old)
	if err != nil {
		return nil, err
	}
	squares, err := a.squares.Merge(m, old[len(floatTotalTypes):])
	return append(sums, squares...), err
}
