package vector

import "slices"

// BatchSize is the number of rows that sources aim to put in a batch.
const BatchSize = 4096

// Batch is a set of rows, each with a weight: how many copies of it arrive, or
// leave if the weight is negative. No weight is 0.
type Batch struct {
	Cols []*Vector
	// Weights is nil if every weight is 1.
	Weights []int64
	// Len is the number of rows, which a batch without columns has too.
	Len int
}

// NewBatch returns a batch of the given columns, of which there is at least one.
func NewBatch(cols ...*Vector) *Batch { return &Batch{Cols: cols, Len: cols[0].Len()} }

// EmptyBatch returns a batch with no rows, ready for Append.
func EmptyBatch(types []Type) *Batch {
	b := &Batch{Cols: make([]*Vector, len(types))}
	for i, t := range types {
		b.Cols[i] = &Vector{Type: t}
	}
	return b
}

// Blank returns a batch of some rows, whose columns the caller sets. A narrow one takes a single allocation.
func Blank(cols, rows int) *Batch {
	const few = 3
	if cols > few {
		return &Batch{Cols: make([]*Vector, cols), Len: rows}
	}
	narrow := &struct {
		batch Batch
		cols  [few]*Vector
	}{}
	narrow.batch.Cols, narrow.batch.Len = narrow.cols[:cols:cols], rows
	return &narrow.batch
}

// Weight returns the weight of row i.
func (b *Batch) Weight(i int) int64 {
	if b.Weights == nil {
		return 1
	}
	return b.Weights[i]
}

// Types returns the types of the columns.
func (b *Batch) Types() []Type {
	types := make([]Type, len(b.Cols))
	for i, col := range b.Cols {
		types[i] = col.Type
	}
	return types
}

// WithCols returns a batch with the same weights and other columns.
func (b *Batch) WithCols(cols []*Vector) *Batch {
	return &Batch{Cols: cols, Weights: b.Weights, Len: b.Len}
}

// WithWeights returns a batch with the same columns and other weights.
func (b *Batch) WithWeights(weights []int64) *Batch {
	return &Batch{Cols: b.Cols, Weights: weights, Len: b.Len}
}

// Select returns the given columns.
func (b *Batch) Select(cols []int) *Batch {
	out := Blank(len(cols), b.Len)
	out.Weights = b.Weights
	for i, col := range cols {
		out.Cols[i] = b.Cols[col]
	}
	return out
}

// Negated returns the batch with the sign of every weight reversed.
func (b *Batch) Negated() *Batch {
	if b.Weights == nil && b.Len <= len(minusOnes) {
		return b.WithWeights(minusOnes[:b.Len:b.Len])
	}
	weights := make([]int64, b.Len)
	for i := range weights {
		weights[i] = -b.Weight(i)
	}
	return b.WithWeights(weights)
}

var minusOnes = slices.Repeat([]int64{-1}, BatchSize)

// Take returns the given rows, in that order.
func (b *Batch) Take(rows []int32) *Batch {
	out := Blank(len(b.Cols), len(rows))
	for i, col := range b.Cols {
		out.Cols[i] = col.Take(rows)
	}
	if b.Weights != nil {
		out.Weights = Pick(b.Weights, rows)
	}
	return out
}

// Keep is Take for increasing rows, and copies nothing if they are all there.
func (b *Batch) Keep(rows []int32) *Batch {
	if len(rows) == b.Len {
		return b
	}
	return b.Take(rows)
}

// Slice returns rows [from, to) without copying them.
func (b *Batch) Slice(from, to int) *Batch {
	if from == 0 && to == b.Len {
		return b
	}
	out := Blank(len(b.Cols), to-from)
	for i, col := range b.Cols {
		out.Cols[i] = col.Slice(from, to)
	}
	if b.Weights != nil {
		out.Weights = b.Weights[from:to:to]
	}
	return out
}

// Append copies source's rows to the end of a batch that came from EmptyBatch.
func (b *Batch) Append(source *Batch) {
	for i, col := range b.Cols {
		col.Append(source.Cols[i])
	}
	if source.Weights != nil && b.Weights == nil {
		b.Weights = Ones(b.Len)
	}
	if source.Weights != nil {
		b.Weights = append(b.Weights, source.Weights...)
	} else if b.Weights != nil {
		b.Weights = append(b.Weights, Ones(source.Len)...)
	}
	b.Len += source.Len
}

// ConcatBatches returns the rows of parts, of which there is at least one, in memory of their own.
func ConcatBatches(parts ...*Batch) *Batch {
	n := 0
	for _, part := range parts {
		n += part.Len
	}
	width := len(parts[0].Cols)
	out := Blank(width, 0)
	// The columns of a few rows are allocated together. Those of many must be able to go one at a time.
	const fewRows = 16
	var vectors []Vector
	var words []int64
	if n <= fewRows {
		vectors, words = make([]Vector, width), make([]int64, n*width)
	}
	for i, col := range parts[0].Cols {
		bytes := 0
		for _, part := range parts {
			bytes += part.Cols[i].OwnBytes()
		}
		if n <= fewRows && bytes == 0 {
			vectors[i] = Vector{Type: col.Type, Words: words[i*n : i*n : (i+1)*n]}
			out.Cols[i] = &vectors[i]
		} else {
			out.Cols[i] = WithRoom(col.Type, n, bytes)
		}
	}
	for _, part := range parts {
		out.Append(part)
	}
	return out
}

// ConcatSharedBatches is ConcatBatches by way of ConcatShared.
func ConcatSharedBatches(parts ...*Batch) *Batch {
	if len(parts) == 1 {
		return parts[0]
	}
	weights := make([]*Batch, len(parts))
	for i, part := range parts {
		weights[i] = part.WithCols(nil)
	}
	out, cols := ConcatBatches(weights...), make([]*Vector, len(parts))
	for col := range parts[0].Cols {
		for i, part := range parts {
			cols[i] = part.Cols[col]
		}
		out.Cols = append(out.Cols, ConcatShared(cols...))
	}
	return out
}

// Ones returns n weights of 1.
func Ones(n int) []int64 { return slices.Repeat([]int64{1}, n) }

// MemorySize returns the bytes that the batch keeps alive.
func (b *Batch) MemorySize() int {
	size := 8 * len(b.Weights)
	for _, col := range b.Cols {
		size += col.MemorySize()
	}
	return size
}

// Split passes the batch on in pieces of at most BatchSize rows and about BatchBytes.
func (b *Batch) Split(emit func(*Batch) error) error {
	for from := 0; from < b.Len; {
		to := b.PieceEnd(from)
		if err := emit(b.Slice(from, to)); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// Expand passes on, without weights, as many copies of each row as its weight if that is positive.
func (b *Batch) Expand(emit func(*Batch) error) error {
	plain := b.WithWeights(nil)
	if !slices.ContainsFunc(b.Weights, func(w int64) bool { return w != 1 }) {
		return emit(plain)
	}
	var rows []int32
	for row, weight := range b.Weights {
		for range weight {
			if rows = append(rows, int32(row)); len(rows) == BatchSize {
				if err := plain.Take(rows).Split(emit); err != nil {
					return err
				}
				rows = rows[:0]
			}
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return plain.Take(rows).Split(emit)
}
