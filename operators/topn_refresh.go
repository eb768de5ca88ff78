package operators

import (
	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// topNRefresh is one step of a topN that has state.
type topNRefresh struct {
	*topN
	step   *step
	stored *state.Cursor
	// out and numbers gather the output until there is a batch for spooled.
	out     *vector.Batch
	numbers []int64
	spooled *spool
	// moved gathers the change of the tree for writer, if the operator forgets rows.
	moved  *vector.Batch
	writer *state.TreeWriter
	// last and next hold the ordering values of two successive rows.
	last, next []*vector.Vector
	compared   bool
}

// refresh records the output for a sorted change, and returns the new tree.
func (o *topN) refresh(s *step, change *state.Tree) (*state.Tree, error) {
	tree := o.tree.before(s)
	r := &topNRefresh{
		topN: o, step: s, stored: tree.NewCursor(), writer: tree.NewWriter(),
		out: vector.EmptyBatch(o.types), moved: vector.EmptyBatch(o.types), spooled: &spool{},
	}
	for _, key := range o.order {
		r.last, r.next = append(r.last, vector.New(o.types[key.Column], 1)), append(r.next, vector.New(o.types[key.Column], 1))
	}
	*o.change.in(s) = r.spooled
	if err := o.eachPartition(s, change, r.walk); err != nil {
		return nil, err
	}
	s.Stats.RowsRead += r.stored.Skipped()
	if err := r.flush(); err != nil {
		return nil, err
	}
	if o.forgets {
		return r.writer.Finish()
	}
	return addTree(tree, change)
}

// walk merges the stored and the changed rows of one partition, until no later row's place can differ.
func (r *topNRefresh) walk(changed *state.Cursor, partition keyRange) error {
	was, is := r.newRanker(), r.newRanker()
	for r.stored.Forward(partition.from, partition.until); r.stored.Valid() || changed.Valid(); {
		row, oldWeight, difference := lowerEntry(r.stored, changed)
		if oldWeight+difference < 0 {
			return errNegativeMultiplicity
		}
		if !was.sharesRanks || r.startsGroup(row) {
			was.endGroup()
			is.endGroup()
		}
		inStep := !changed.Valid() && was.rank == is.rank && was.groupRows == is.groupRows
		if lowest := min(was.rank, is.rank); inStep || lowest > r.lastRank {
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

// lowerEntry returns a cursor at the lower of two entries, and the weight that each cursor has for that key.
func lowerEntry(a, b *state.Cursor) (lower *state.Cursor, inA, inB int64) {
	order := -1
	if !a.Valid() {
		order = 1
	} else if b.Valid() {
		order = a.Key().Compare(b.Key())
	}
	switch {
	case order < 0:
		return a, a.Weight(), 0
	case order > 0:
		return b, 0, b.Weight()
	}
	return b, a.Weight(), b.Weight()
}

// startsGroup reports whether row's ordering values differ from those of the row before.
func (r *topNRefresh) startsGroup(row *state.Cursor) bool {
	differs := false
	for i, key := range r.order {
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
	if r.forgets && from.leads && !to.leads {
		row.AppendRow(r.moved, -oldWeight)
	} else if r.forgets && to.leads && difference != 0 {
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
	r.out, r.moved, r.numbers = vector.EmptyBatch(r.types), vector.EmptyBatch(r.types), nil
	if err := r.writer.Write(r.keysOf(moved), moved); err != nil {
		return err
	}
	if err := r.spooled.add(r.step, out); err != nil {
		return err
	}
	return r.step.interrupted()
}
