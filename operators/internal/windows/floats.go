package windows

import (
	"encoding/binary"
	"math"
	"math/big"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// exactBits holds any sum of products of two floats without rounding. A big.Float stores only the bits in use.
const exactBits = 1 << 13

func newExact() *big.Float { return new(big.Float).SetPrec(exactBits) }

// floatSum is an exact sum: high + low, where high is the nearest float, or wide
// if two floats are not enough. Once a value is not finite, high is the sum of such values.
type floatSum struct {
	high, low float64
	wide      *big.Float
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

// twoSum returns a + b and its rounding error.
func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	part := sum - a
	return sum, (a - (sum - part)) + (b - part)
}

func (s floatSum) exact() *big.Float {
	if s.wide != nil {
		return s.wide
	}
	return newExact().Add(big.NewFloat(s.high), big.NewFloat(s.low))
}

func (s floatSum) plus(other floatSum) floatSum {
	if !isFinite(s.high) || !isFinite(other.high) {
		return floatSum{high: s.high + other.high}
	}
	if s.wide == nil && other.wide == nil {
		high, carried := twoSum(s.high, other.high)
		low, lost := twoSum(s.low, other.low)
		low, alsoLost := twoSum(low, carried)
		if high, low = twoSum(high, low); lost == 0 && alsoLost == 0 && isFinite(high) && isFinite(low) {
			return floatSum{high: high, low: low}
		}
	}
	return floatSum{wide: newExact().Add(s.exact(), other.exact())}
}

// rounded returns the nearest value of the given kind. There is one zero and one NaN.
func (s floatSum) rounded(kind vector.Kind) (float64, error) {
	value := s.high
	switch {
	case math.IsNaN(value):
		return math.NaN(), nil
	case !isFinite(value):
		return value, nil
	case kind == vector.Float4 && (s.wide != nil || s.low != 0):
		single, _ := s.exact().Float32()
		value = float64(single)
	case kind == vector.Float4:
		value = float64(float32(value))
	case s.wide != nil:
		value, _ = s.wide.Float64()
	}
	return checked(value)
}

func checked(value float64) (float64, error) {
	if !isFinite(value) {
		return 0, sqlerr.New(sqlerr.NumericOutOfRange, "value out of range: overflow")
	} else if value == 0 {
		return 0, nil
	}
	return value, nil
}

// pairSize is the length of a stored sum that two floats can hold. Any other is longer.
const pairSize = 16

// store appends the sum in a form that depends only on its value, not on how it was reached.
func (s floatSum) store(carries *vector.Vector) {
	if s.wide != nil {
		high, _ := s.wide.Float64()
		low, accuracy := newExact().Sub(s.wide, big.NewFloat(high)).Float64()
		if !isFinite(high) || accuracy != big.Exact {
			carries.AppendBytes(s.wide.Append(make([]byte, pairSize), 'p', 0))
			return
		}
		s = floatSum{high: high, low: low}
	}
	var pair [pairSize]byte
	for i, part := range [...]float64{s.high, s.low} {
		if math.IsNaN(part) {
			part = math.NaN()
		}
		if part != 0 {
			binary.BigEndian.PutUint64(pair[8*i:], math.Float64bits(part))
		}
	}
	carries.AppendBytes(pair[:])
}

func loadFloatSum(carries *vector.Vector, i int) (floatSum, error) {
	stored := carries.Bytes(i)
	if len(stored) > pairSize {
		wide, _, err := newExact().Parse(string(stored[pairSize:]), 0)
		return floatSum{wide: wide}, err
	}
	part := func(at int) float64 { return math.Float64frombits(binary.BigEndian.Uint64(stored[at:])) }
	return floatSum{high: part(0), low: part(8)}, nil
}

func floatSumFold(values *vector.Vector) fold[floatSum] {
	return fold[floatSum]{
		leaf:    func(row int) floatSum { return floatSum{high: values.Float(row)} },
		combine: floatSum.plus,
		finish: func(out *vector.Vector, total floatSum) error {
			value, err := total.rounded(out.Type.Kind)
			out.AppendFloat(value)
			return err
		},
		load:  loadFloatSum,
		store: func(carries *vector.Vector, total floatSum) { total.store(carries) },
	}
}

// moments is the count, sum and sum of squares of some floats. squares is nil if any is not finite.
type moments struct {
	count        int64
	sum, squares *big.Float
}

func deviationsFold(values *vector.Vector, counted []bool) fold[optional[moments]] {
	return skippingNulls(fold[moments]{
		leaf: func(row int) moments {
			if !isFinite(values.Float(row)) {
				return moments{}
			}
			value := big.NewFloat(values.Float(row))
			return moments{1, value, newExact().Mul(value, value)}
		},
		combine: func(a, b moments) moments {
			if a.squares == nil || b.squares == nil {
				return moments{}
			}
			return moments{a.count + b.count, newExact().Add(a.sum, b.sum), newExact().Add(a.squares, b.squares)}
		},
		finish: func(out *vector.Vector, m moments) error {
			if m.squares == nil {
				out.AppendFloat(math.NaN())
				return nil
			}
			count := new(big.Float).SetInt64(m.count)
			spread := newExact().Mul(count, m.squares)
			spread.Sub(spread, newExact().Mul(m.sum, m.sum))
			value, _ := big.NewFloat(0).Quo(spread, count).Float64()
			value, err := checked(value)
			out.AppendFloat(value)
			return err
		},
	}, counted)
}
