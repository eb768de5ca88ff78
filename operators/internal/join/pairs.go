package join

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

// selection is some rows of a batch: all of them in order if rows is nil.
type selection struct {
	batch *vector.Batch
	rows  []int32
}

func (sel selection) column(i int) *vector.Vector {
	if sel.rows == nil {
		return sel.batch.Cols[i]
	}
	return sel.batch.Cols[i].Take(sel.rows)
}

func (sel selection) weights() []int64 {
	if sel.rows == nil || sel.batch.Weights == nil {
		return sel.batch.Weights
	}
	return vector.Pick(sel.batch.Weights, sel.rows)
}

func (sel selection) narrowed(rows []int32) selection {
	if sel.rows != nil {
		rows = vector.Pick(sel.rows, rows)
	}
	return selection{sel.batch, rows}
}

// mark sets the flags of the selected rows.
func (sel selection) mark(flags []bool) {
	if sel.rows == nil {
		for i := range flags {
			flags[i] = true
		}
	}
	for _, row := range sel.rows {
		flags[row] = true
	}
}

// pairs is count pairs of a left row and a right row.
type pairs struct {
	sides [2]selection
	count int
}

func (p pairs) column(i int) *vector.Vector {
	if width := len(p.sides[left].batch.Cols); i >= width {
		return p.sides[right].column(i - width)
	}
	return p.sides[left].column(i)
}

// matcher finds the rows of one side that have the same key as rows of the other.
type matcher interface {
	// candidates passes on such pairs for b, in no particular order. own is a selection of b.
	candidates(b *vector.Batch, visit func(own, other selection, count int) error) error
	// hasKeys reports for each row of b whether it has any candidate.
	hasKeys(b *vector.Batch) ([]bool, error)
	// hashed returns the rows as a hash table, or nil if that is not worth it for n more probes.
	hashed(n int) (*hashTable, error)
}

// eachPair passes on the pairs of b, rows of side d, that also satisfy the residual condition.
func (o *join) eachPair(s *core.Step, d int, b *vector.Batch, m matcher, visit func(pairs) error) error {
	return m.candidates(b, func(own, other selection, count int) error {
		if err := s.CheckInterrupt(); err != nil {
			return err
		}
		p := pairs{count: count}
		p.sides[d], p.sides[1-d] = own, other
		if o.residual == nil {
			return visit(p)
		}
		both := &vector.Batch{Cols: make([]*vector.Vector, len(own.batch.Cols)+len(other.batch.Cols)), Len: count}
		for _, col := range o.residualCols {
			both.Cols[col] = p.column(col)
		}
		rows, err := o.residual.Select(s.Env, both)
		if err != nil || len(rows) == 0 {
			return err
		}
		if len(rows) < count {
			p = pairs{[2]selection{p.sides[left].narrowed(rows), p.sides[right].narrowed(rows)}, len(rows)}
		}
		return visit(p)
	})
}

// emitPairs passes on the output for b's pairs, and marks their rows in matched unless that is nil.
func (o *join) emitPairs(s *core.Step, d int, b *vector.Batch, m matcher, matched []bool, out core.FoundFunc) error {
	return o.eachPair(s, d, b, m, func(p pairs) error {
		if matched != nil {
			p.sides[d].mark(matched)
		}
		joined, err := o.output(p)
		if err != nil {
			return err
		}
		return out(joined, p.sides[d].rows)
	})
}

func (o *join) output(p pairs) (*vector.Batch, error) {
	b := &vector.Batch{Cols: make([]*vector.Vector, len(o.node.Join.Output)), Len: p.count}
	for i, col := range o.node.Join.Output {
		b.Cols[i] = p.column(col)
	}
	var err error
	b.Weights, err = core.MultiplyWeights(p.sides[left].weights(), p.sides[right].weights())
	return b, err
}

// hasMatch reports for each row of b, from side d, whether it is in any pair.
func (o *join) hasMatch(s *core.Step, d int, b *vector.Batch, m matcher) ([]bool, error) {
	if o.residual == nil {
		return m.hasKeys(b)
	}
	matched := make([]bool, b.Len)
	return matched, o.eachPair(s, d, b, m, func(p pairs) error {
		p.sides[d].mark(matched)
		return nil
	})
}

// emitUnpaired passes on the output that rows of side d give by themselves, such
// as the padded rows of an outer join. among, unless nil, says which rows count.
func (o *join) emitUnpaired(d int, b *vector.Batch, among func(int) bool, matched []bool, out core.FoundFunc) error {
	every, wanted := o.kind() == plan.Mark, o.kind() == plan.Semi
	var rows []int32
	for i, has := range matched {
		if (every || has == wanted) && (among == nil || among(i)) {
			rows = append(rows, int32(i))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	own := selection{b, rows}
	if len(rows) == b.Len {
		own.rows = nil
	}
	single := &vector.Batch{Cols: make([]*vector.Vector, len(o.node.Join.Output)), Weights: own.weights(), Len: len(rows)}
	first := d * len(o.sides[left].node.Columns)
	for i, col := range o.node.Join.Output {
		switch {
		case col >= first && col < first+len(b.Cols):
			single.Cols[i] = own.column(col - first)
		case every:
			single.Cols[i] = vector.New(vector.Bool.Type(), len(rows))
			for at, row := range rows {
				if matched[row] {
					single.Cols[i].Words[at] = 1
				}
			}
		default:
			single.Cols[i] = vector.NewNulls(o.node.Columns[i].Type, len(rows))
		}
	}
	return out(single, own.rows)
}

// probesOf returns the keys of those rows of side d that can match at all, and
// which rows those are, or nil for all.
func (o *join) probesOf(d int, b *vector.Batch) (*core.Probes, []int32) {
	cols := vector.Pick(b.Cols, o.sides[d].keys)
	var nullable []*vector.Vector
	for _, key := range o.strictKeys {
		if cols[key].Nulls != nil {
			nullable = append(nullable, cols[key])
		}
	}
	if nullable == nil {
		return &core.Probes{Count: b.Len, Cols: cols}, nil
	}
	rows := core.RowsWhere(b.Len, func(i int) bool {
		for _, col := range nullable {
			if col.Nulls[i] {
				return false
			}
		}
		return true
	})
	return &core.Probes{Count: len(rows), Cols: (&vector.Batch{Cols: cols}).Take(rows).Cols}, rows
}
