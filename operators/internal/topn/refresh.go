package topn

import (
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/operators/internal/ordering"
	"github.com/deltaloom/deltaloom/state"
)

// topNRefresh is one step of a topN that has state.
type topNRefresh struct {
	*topN
	step   *core.Step
	stored *state.Cursor
	// out and numbers gather the output until there is a batch for spooled.
	out     *vector.Batch
	numbers []int64
	spooled *core.Spool
	// moved gathers the change of the tree for writer, if the operator drops rows.
	moved  *vector.Batch
	writer *state.TreeWriter
	// last and next hold the ordering values of two successive rows.
	last, next []*vector.Vector
	compared   bool
}

// refresh records the output for a sorted change, and returns the new tree.
func (o *topN) refresh(s *core.Step, tree, change *state.Tree) (*state.Tree, error) {
	r := &topNRefresh{
		topN: o, step: s, stored: tree.NewCursor(), writer: tree.NewWriter(),
		out: vector.EmptyBatch(o.Types), moved: vector.EmptyBatch(o.Types), spooled: &core.Spool{},
	}
	for _, key := range o.Order {
		r.last, r.next = append(r.last, vector.New(o.Types[key.Column], 1)), append(r.next, vector.New(o.Types[key.Column], 1))
	}
	*o.change.In(s) = r.spooled
	if err := o.EachPartition(s, change, r.walk); err != nil {
		return nil, err
	}
	s.Stats.RowsRead += r.stored.Skipped()
	if err := r.flush(); err != nil {
		return nil, err
	}
	if o.dropsRest {
		return r.writer.Finish()
	}
	return core.AddTree(tree, change)
}

// walk merges the stored and the changed rows of one partition, until no later row's place can differ.
func (r *topNRefresh) walk(changed *state.Cursor, partition core.KeyRange) error {
	was, is := r.newRanker(), r.newRanker()
	for r.stored.Forward(partition.From, partition.Until); r.stored.Valid() || changed.Valid(); {
		row, oldWeight, difference := ordering.LowerEntry(r.stored, changed)
		if oldWeight+difference < 0 {
			return core.ErrNegativeMultiplicity
		}
		if !was.sharesRanks || r.startsGroup(row) {
			was.endGroup()
			is.endGroup()
		}
		inStep := !changed.Valid() && was.rank == is.rank && was.groupRows == is.groupRows
		lowest := min(was.rank, is.rank)
		if inStep || lowest > r.lastRank {
			break
		} else if r.lastRank == physical.NoLastRank && !was.numbered && lowest > was.offset {
			return r.passRest(changed)
		}
		if err := r.move(row, was.place(oldWeight), is.place(oldWeight+difference), oldWeight, difference); err != nil {
			return err
		}
		if oldWeight != 0 {
			r.step.Stats.RowsRead++
			r.stored.Next()
		}
		if difference != 0 {
			changed.Next()
		}
	}
	return r.stored.Err()
}

// startsGroup reports whether row's ordering values differ from those of the row before.
func (r *topNRefresh) startsGroup(row *state.Cursor) bool {
	differs := false
	for i, key := range r.Order {
		value := r.next[i]
		value.Data, value.Nulls = value.Data[:0], nil
		row.CopyValue(value, 0, key.Column)
		differs = differs || !r.compared || keys.Compare(value, 0, r.last[i], 0) != 0
	}
	r.last, r.next, r.compared = r.next, r.last, true
	return differs
}

// move records that a row went from one place to another.
func (r *topNRefresh) move(row *state.Cursor, from, to place, oldWeight, difference int64) error {
	if r.dropsRest && from.leads && !to.leads {
		row.AppendRow(r.moved, -oldWeight)
	} else if r.dropsRest && to.leads && difference != 0 {
		row.AppendRow(r.moved, difference)
	}
	for number := from.first; number < from.end; number++ {
		if err := r.output(row, number, to.copiesOf(number)-from.copies); err != nil {
			return err
		}
	}
	for number := to.first; number < to.end; number++ {
		if from.copiesOf(number) != 0 {
			continue
		}
		if err := r.output(row, number, to.copies); err != nil {
			return err
		}
	}
	return r.flushIfFull()
}

// passRest passes on the partition's remaining changes, which are all past the offset.
func (r *topNRefresh) passRest(changed *state.Cursor) error {
	for ; changed.Valid(); changed.Next() {
		if err := r.output(changed, 0, changed.Weight()); err != nil {
			return err
		}
	}
	return r.stored.Err()
}

func (r *topNRefresh) output(row *state.Cursor, number, weight int64) error {
	if weight != 0 {
		row.AppendRow(r.out, weight)
		r.numbers = append(r.numbers, number)
	}
	return r.flushIfFull()
}

func (r *topNRefresh) flushIfFull() error {
	if !r.out.IsFull() && !r.moved.IsFull() {
		return nil
	}
	return r.flush()
}

func (r *topNRefresh) flush() error {
	out, moved := r.out, r.moved
	if r.node.TopN.Numbered {
		out.Cols = append(out.Cols, vector.FromWords(vector.Int8.Type(), r.numbers...))
	}
	r.out, r.moved, r.numbers = vector.EmptyBatch(r.Types), vector.EmptyBatch(r.Types), nil
	if err := r.writer.Write(r.KeysOf(moved), moved); err != nil {
		return err
	}
	if err := r.spooled.Add(r.step, out); err != nil {
		return err
	}
	return r.step.CheckInterrupt()
}
