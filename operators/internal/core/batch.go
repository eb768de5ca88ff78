package core

import (
	"errors"
	"math/bits"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// BySign separates a batch into retractions and insertions. Either may be nil.
func BySign(b *vector.Batch) (retracted, inserted *vector.Batch) {
	negatives := 0
	for _, weight := range b.Weights {
		negatives += int(uint64(weight) >> 63)
	}
	switch negatives {
	case 0:
		return nil, b
	case b.Len:
		return b, nil
	}
	return b.Take(RowsWhere(b.Len, func(i int) bool { return b.Weights[i] < 0 })),
		b.Take(RowsWhere(b.Len, func(i int) bool { return b.Weights[i] > 0 }))
}

// RowsWhere returns those of the row numbers [0, n) that pass keep.
func RowsWhere(n int, keep func(i int) bool) []int32 {
	rows := make([]int32, 0, n)
	for i := range n {
		if keep(i) {
			rows = append(rows, int32(i))
		}
	}
	return rows
}

// OneRow is the input of expressions that read no column.
var OneRow = &vector.Batch{Len: 1}

// EvalAll returns a column for each expression.
func EvalAll(env *expr.Env, list []*expr.Compiled, b *vector.Batch) ([]*vector.Vector, error) {
	cols := make([]*vector.Vector, len(list))
	return cols, EvalInto(cols, env, list, b)
}

// EvalInto is EvalAll into cols.
func EvalInto(cols []*vector.Vector, env *expr.Env, list []*expr.Compiled, b *vector.Batch) (err error) {
	for i, e := range list {
		if cols[i], err = e.Eval(env, b); err != nil {
			return err
		}
	}
	return nil
}

// Conform gives cols, in place, exactly the types of n, on which the form of stored keys depends.
func Conform(cols []*vector.Vector, n *plan.Node) []*vector.Vector {
	for i, col := range cols {
		cols[i] = col.As(n.Columns[i].Type)
	}
	return cols
}

// InPieces passes on b in pieces of some rows, each with the number of its first row.
func InPieces(b *vector.Batch, rows int, visit func(piece *vector.Batch, first int) error) error {
	for from := 0; from < b.Len; from += rows {
		if err := visit(b.Slice(from, min(from+rows, b.Len)), from); err != nil {
			return err
		}
	}
	return nil
}

// ErrStopped ends a scan early. It never leaves the operator that raised it.
var ErrStopped = errors.New("the reader has enough rows")

var (
	// ErrNegativeMultiplicity means that state and change disagree.
	ErrNegativeMultiplicity = sqlerr.New(sqlerr.Internal, "a change retracts a row that the stored state does not hold")
	errTooManyRows          = sqlerr.New(sqlerr.NumericOutOfRange, "a join returns more rows than a bigint can count")
)

// MultiplyWeights treats nil as all ones.
func MultiplyWeights(a, b []int64) ([]int64, error) {
	if a == nil {
		return b, nil
	} else if b == nil {
		return a, nil
	}
	products := make([]int64, len(a))
	for i := range products {
		high, low := bits.Mul64(uint64(max(a[i], -a[i])), uint64(max(b[i], -b[i])))
		if high != 0 || int64(low) < 0 {
			return nil, errTooManyRows
		}
		products[i] = a[i] * b[i]
	}
	return products, nil
}

// Discard is the emitter for rows that nobody wants.
func Discard(*vector.Batch) error { return nil }
