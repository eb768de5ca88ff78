package operators

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/operators/internal/windows"
	"github.com/deltaloom/deltaloom/state"
)

// windowRefresh is one step of a window that has state.
type windowRefresh struct {
	*window
	step *step
	// cursors and streams are indexed by the moments before and after.
	cursors [2]*state.Cursor
	streams [2]*windows.Stream
	carried *state.Cursor
	// walked holds the rows that margins refer to.
	walked *vector.Batch
}

func (o *window) refresh(s *step, change *state.Tree) error {
	rows, err := addTree(o.rows.before(s), change)
	if err != nil {
		return err
	}
	o.rows.set(s, rows)
	output, carries := s.work.NewTree(state.Add, o.output.types).NewWriter(), o.carries.before(s).NewWriter().In(s.work)
	insert := func(b *vector.Batch) error { return output.Write(o.output.keysOf(b), b) }
	retract := func(b *vector.Batch) error { return insert(b.Negated()) }
	r := &windowRefresh{
		window: o, step: s, carried: o.carries.before(s).NewCursor(), walked: vector.EmptyBatch(o.types),
		cursors: [2]*state.Cursor{before: o.rows.before(s).NewCursor(), after: rows.NewCursor()},
		streams: [2]*windows.Stream{
			before: o.newStream(s, retract, o.carrySink(carries, true)),
			after:  o.newStream(s, insert, o.carrySink(carries, false)),
		},
	}
	// The rows at a stretch's ends lack part of their frames, in the same way before and after.
	// So only an overflow that the rows before do not have too is real.
	var overflows int
	var overflow error
	r.streams[before].Overflow = func(error) { overflows-- }
	r.streams[after].Overflow = func(err error) { overflows, overflow = overflows+1, err }
	if err := o.eachPartition(s, change, r.refreshPartition); err != nil {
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
	if *o.change.in(s), err = output.Finish(); err != nil {
		return err
	}
	return o.carries.finish(s, carries)
}

func (r *windowRefresh) refreshPartition(changed *state.Cursor, partition keyRange) error {
	if r.functions.Reach == windows.Partition {
		return r.evaluate(partition, nil)
	}
	if r.functions.Reach == windows.Onward {
		stretch := keyRange{from: r.stretchStart(changed, partition.from), until: partition.until}
		var carry *vector.Batch
		if r.carried.Backward(partition.from, stretch.from); r.carried.Valid() {
			carry = vector.EmptyBatch(r.carries.types)
			r.carried.AppendRow(carry, 1)
			r.step.Stats.RowsRead++
		}
		return cmp.Or(r.carried.Err(), r.evaluate(stretch, carry))
	}
	// A stretch may overlap the one before it, but not that one's changes.
	for floor := partition.from; changed.Valid(); {
		stretch := keyRange{from: r.stretchStart(changed, floor)}
		stretch.until, floor = r.stretchEnd(changed, partition.until)
		if err := r.evaluate(stretch, nil); err != nil {
			return err
		}
	}
	return nil
}

// load copies the cursor's row to walked, and returns its position there.
func (r *windowRefresh) load(c *state.Cursor) int {
	if r.walked.IsFull() {
		r.walked = vector.EmptyBatch(r.types)
	}
	c.AppendRow(r.walked, c.Weight())
	return r.walked.Len - 1
}

func (r *windowRefresh) marginFrom(changed *state.Cursor, direction int) *windows.Margin {
	i := r.load(changed)
	return r.functions.NewMargin(r.step.Env, direction, r.walked, i)
}

func (r *windowRefresh) isOutside(margin *windows.Margin, stored *state.Cursor) bool {
	i := r.load(stored)
	r.step.Stats.RowsRead++
	return margin.Next(r.walked, i) == windows.Outside
}

// stretchStart returns the key of the first row, at or above floor, that the changed row calls for.
func (r *windowRefresh) stretchStart(changed *state.Cursor, floor keys.Key) keys.Key {
	stored, start, margin := r.cursors[before], changed.Key(), r.marginFrom(changed, windows.Backward)
	for stored.Backward(floor, start); stored.Valid() && !r.isOutside(margin, stored); stored.Next() {
		start = stored.Key()
	}
	return start
}

// stretchEnd walks on, taking in further changes, to the first row that none of
// them calls for. It returns that row's key, and a key just above the last change.
func (r *windowRefresh) stretchEnd(changed *state.Cursor, ceiling keys.Key) (end, afterChanges keys.Key) {
	stored := r.cursors[before]
	var margin *windows.Margin
	var last keys.Key
	for stored.Forward(changed.Key(), ceiling); stored.Valid() || changed.Valid(); {
		_, oldWeight, difference := lowerEntry(stored, changed)
		if difference != 0 {
			margin, last = r.marginFrom(changed, windows.Forward), changed.Key()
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
func (r *windowRefresh) evaluate(stretch keyRange, carry *vector.Batch) error {
	for at, cursor := range r.cursors {
		r.streams[at].Break(carry)
		for cursor.Forward(stretch.from, stretch.until); cursor.Valid(); {
			rows := vector.EmptyBatch(r.types)
			for ; cursor.Valid() && !rows.IsFull(); cursor.Next() {
				if cursor.Weight() < 0 {
					return errNegativeMultiplicity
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
