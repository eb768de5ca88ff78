package window

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/operators/internal/ordering"
	"github.com/deltaloom/deltaloom/operators/internal/winfunc"
	"github.com/deltaloom/deltaloom/state"
)

// windowRefresh is one step of a window that has state.
type windowRefresh struct {
	*window
	step *core.Step
	// cursors and streams are indexed by the moments before and after.
	cursors [2]*state.Cursor
	streams [2]*winfunc.Stream
	carried *state.Cursor
	// walked holds the rows that margins refer to.
	walked *vector.Batch
}

func (o *window) refresh(s *core.Step, change *state.Tree) error {
	rows, err := core.AddTree(o.rows.Before(s), change)
	if err != nil {
		return err
	}
	o.rows.Set(s, rows)
	output, carries := s.Work.NewTree(state.Add, o.output.Types).NewWriter(), o.carries.Before(s).NewWriter().In(s.Work)
	insert := func(b *vector.Batch) error { return output.Write(o.output.KeysOf(b), b) }
	retract := func(b *vector.Batch) error { return insert(b.Negated()) }
	r := &windowRefresh{
		window: o, step: s, carried: o.carries.Before(s).NewCursor(), walked: vector.EmptyBatch(o.Types),
		cursors: [2]*state.Cursor{core.Before: o.rows.Before(s).NewCursor(), core.After: rows.NewCursor()},
		streams: [2]*winfunc.Stream{
			core.Before: o.newStream(s, retract, o.carrySink(carries, true)),
			core.After:  o.newStream(s, insert, o.carrySink(carries, false)),
		},
	}
	// The rows at a stretch's ends lack part of their frames, in the same way before and after.
	// So only an overflow that the rows before do not have too is real.
	var overflows int
	var overflow error
	r.streams[core.Before].Overflow = func(error) { overflows-- }
	r.streams[core.After].Overflow = func(err error) { overflows, overflow = overflows+1, err }
	if err := o.EachPartition(s, change, r.refreshPartition); err != nil {
		return err
	}
	for _, stream := range r.streams {
		if err := stream.Finish(); err != nil {
			return err
		}
	}
	if overflows > 0 {
		return overflow
	}
	if *o.change.In(s), err = output.Finish(); err != nil {
		return err
	}
	return o.carries.Finish(s, carries)
}

func (r *windowRefresh) refreshPartition(changed *state.Cursor, partition core.KeyRange) error {
	if r.functions.Reach == winfunc.Partition {
		return r.evaluate(partition, nil)
	}
	if r.functions.Reach == winfunc.Onward {
		stretch := core.KeyRange{From: r.stretchStart(changed, partition.From), Until: partition.Until}
		var carry *vector.Batch
		r.carried.Backward(partition.From, stretch.From)
		if r.carried.Valid() {
			carry = vector.EmptyBatch(r.carries.Types)
			r.carried.AppendRow(carry, 1)
			r.step.Stats.RowsRead++
		}
		return cmp.Or(r.carried.Err(), r.evaluate(stretch, carry))
	}
	// A stretch may overlap the one before it, but not that one's changes.
	for floor := partition.From; changed.Valid(); {
		stretch := core.KeyRange{From: r.stretchStart(changed, floor)}
		stretch.Until, floor = r.stretchEnd(changed, partition.Until)
		if err := r.evaluate(stretch, nil); err != nil {
			return err
		}
	}
	return nil
}

// load copies the cursor's row to walked, and returns its position there.
func (r *windowRefresh) load(c *state.Cursor) int {
	if r.walked.IsFull() {
		r.walked = vector.EmptyBatch(r.Types)
	}
	c.AppendRow(r.walked, c.Weight())
	return r.walked.Len - 1
}

func (r *windowRefresh) marginFrom(changed *state.Cursor, direction int) *winfunc.Margin {
	i := r.load(changed)
	return r.functions.NewMargin(r.step.Env, direction, r.walked, i)
}

func (r *windowRefresh) isOutside(margin *winfunc.Margin, stored *state.Cursor) bool {
	i := r.load(stored)
	r.step.Stats.RowsRead++
	return margin.Next(r.walked, i) == winfunc.Outside
}

// stretchStart returns the key of the first row, at or above floor, that the changed row calls for.
func (r *windowRefresh) stretchStart(changed *state.Cursor, floor keys.Key) keys.Key {
	stored, start, margin := r.cursors[core.Before], changed.Key(), r.marginFrom(changed, winfunc.Backward)
	for stored.Backward(floor, start); stored.Valid() && !r.isOutside(margin, stored); stored.Next() {
		start = stored.Key()
	}
	return start
}

// stretchEnd walks on, taking in further changes, to the first row that none of
// them calls for. It returns that row's key, and a key just above the last change.
func (r *windowRefresh) stretchEnd(changed *state.Cursor, ceiling keys.Key) (end, afterChanges keys.Key) {
	stored := r.cursors[core.Before]
	var margin *winfunc.Margin
	var last keys.Key
	for stored.Forward(changed.Key(), ceiling); stored.Valid() || changed.Valid(); {
		_, oldWeight, difference := ordering.LowerEntry(stored, changed)
		if difference != 0 {
			margin, last = r.marginFrom(changed, winfunc.Forward), changed.Key()
			changed.Next()
		} else if r.isOutside(margin, stored) {
			return stored.Key(), keys.Key{Head: last.Head, Tail: append(slices.Clone(last.Tail), 0)}
		}
		if oldWeight != 0 {
			stored.Next()
		}
	}
	return ceiling, ceiling
}

// evaluate feeds a stretch, as it was and as it is, to the streams.
func (r *windowRefresh) evaluate(stretch core.KeyRange, carry *vector.Batch) error {
	for at, cursor := range r.cursors {
		r.streams[at].Break(carry)
		for cursor.Forward(stretch.From, stretch.Until); cursor.Valid(); {
			rows := vector.EmptyBatch(r.Types)
			for ; cursor.Valid() && !rows.IsFull(); cursor.Next() {
				if cursor.Weight() < 0 {
					return core.ErrNegativeMultiplicity
				}
				cursor.AppendRow(rows, cursor.Weight())
			}
			r.step.Stats.RowsRead += int64(rows.Len)
			if err := r.streams[at].Add(rows); err != nil {
				return err
			}
		}
		if cursor.Err() != nil {
			return cursor.Err()
		}
	}
	return nil
}
