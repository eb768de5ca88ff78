package winfunc

import (
	"math"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators/internal/aggfunc"
)

func (e *evaluation) sum(c *call, values *vector.Vector, counted []bool) (*vector.Vector, error) {
	switch {
	case c.result.Kind.IsFloat():
		return skippingNulls(floatSumFold(values), counted).over(e, c)
	case c.result.Kind == vector.Interval:
		return skippingNulls(intervalSumFold(values), counted).over(e, c)
	case c.result.Kind == vector.Numeric:
		sums, err := skippingNulls(decimalSumFold(values), counted).over(e, c)
		if err != nil {
			return nil, err
		}
		return e.env.Meaning.Narrowed(sums), nil
	}
	// Overflow would take more than four billion rows of the largest integer in one frame.
	integers := countFold(nil)
	integers.leaf = func(row int) int64 { return values.Words[row] }
	return skippingNulls(integers, counted).over(e, c)
}

type optional[T any] struct {
	value   T
	present bool
}

// skippingNulls folds only the counted rows, and gives NULL if there are none.
func skippingNulls[T any](f fold[T], counted []bool) fold[optional[T]] {
	return fold[optional[T]]{
		leaf: func(row int) optional[T] {
			if !counted[row] {
				return optional[T]{}
			}
			return optional[T]{f.leaf(row), true}
		},
		combine: func(a, b optional[T]) optional[T] {
			if !a.present {
				return b
			} else if !b.present {
				return a
			}
			return optional[T]{f.combine(a.value, b.value), true}
		},
		finish: func(out *vector.Vector, total optional[T]) error {
			if total.present {
				return f.finish(out, total.value)
			}
			out.AppendNull()
			return nil
		},
		load: func(carries *vector.Vector, i int) optional[T] {
			if carries.IsNull(i) {
				return optional[T]{}
			}
			return optional[T]{f.load(carries, i), true}
		},
		store: func(carries *vector.Vector, total optional[T]) {
			if total.present {
				f.store(carries, total.value)
			} else {
				carries.AppendNull()
			}
		},
	}
}

func decimalSumFold(values *vector.Vector) fold[decimal.Decimal] {
	f := fold[decimal.Decimal]{
		leaf:    values.Decimal,
		combine: decimal.Add,
		finish: func(out *vector.Vector, total decimal.Decimal) error {
			total, err := decimal.Check(total)
			if err == nil {
				out.AppendDecimal(total)
			}
			return err
		},
		load:  (*vector.Vector).Decimal,
		store: (*vector.Vector).AppendDecimal,
	}
	if values.Type.Kind != vector.Numeric {
		f.leaf = func(row int) decimal.Decimal { return decimal.FromInt(values.Words[row]) }
	}
	return f
}

// intervalSum is wide enough that only a final result can overflow.
type intervalSum struct {
	months, days int64
	micros       decimal.Decimal
}

func intervalSumFold(values *vector.Vector) fold[intervalSum] {
	return fold[intervalSum]{
		leaf: func(row int) intervalSum {
			value := values.Interval(row)
			return intervalSum{int64(value.Months), int64(value.Days), decimal.FromInt(value.Micros)}
		},
		combine: func(a, b intervalSum) intervalSum {
			return intervalSum{a.months + b.months, a.days + b.days, decimal.Add(a.micros, b.micros)}
		},
		finish: func(out *vector.Vector, total intervalSum) error {
			micros, fits := total.micros.Int64()
			if !fits || max(total.months, total.days) > math.MaxInt32 || min(total.months, total.days) < math.MinInt32 {
				return sqlerr.New(sqlerr.DatetimeOverflow, "interval out of range")
			}
			out.AppendInterval(vector.IntervalValue{Months: int32(total.months), Days: int32(total.days), Micros: micros})
			return nil
		},
	}
}

func floatSumFold(values *vector.Vector) fold[aggfunc.Exact] {
	return fold[aggfunc.Exact]{
		leaf:    func(row int) aggfunc.Exact { return aggfunc.ExactOf(values.Float(row)) },
		combine: aggfunc.Exact.Plus,
		finish: func(out *vector.Vector, total aggfunc.Exact) error {
			value, err := total.Rounded(out.Type.Kind)
			out.AppendFloat(value)
			return err
		},
		load:  func(carries *vector.Vector, i int) aggfunc.Exact { return aggfunc.DecodeExact(carries.Bytes(i)) },
		store: func(carries *vector.Vector, total aggfunc.Exact) { carries.AppendBytes(total.Encoded()) },
	}
}

type moments struct {
	count        int64
	sum, squares aggfunc.Exact
}

func deviationsFold(values *vector.Vector) fold[moments] {
	return fold[moments]{
		leaf: func(row int) moments {
			value := aggfunc.ExactOf(values.Float(row))
			return moments{1, value, value.Squared()}
		},
		combine: func(a, b moments) moments {
			return moments{a.count + b.count, a.sum.Plus(b.sum), a.squares.Plus(b.squares)}
		},
		finish: func(out *vector.Vector, m moments) error {
			value, err := aggfunc.SquaredDeviations(m.count, m.sum, m.squares)
			out.AppendFloat(value)
			return err
		},
	}
}
