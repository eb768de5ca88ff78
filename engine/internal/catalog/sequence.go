package catalog

import (
	"encoding/binary"
	"math"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner"
)

const sequenceExhausted = "2200H"

// Sequence gives values to an identity column, or to nextval. Alone in the catalog it changes
// in place, under the writer lock, because a rollback must not take values back.
type Sequence struct {
	Kind             planner.Identity
	Start, Increment int64
	// Bounds is nil for an identity that is limited only by its type.
	Bounds *Bounds

	last int64
	used bool
	// isSet says that it has been told its next value, so that last is one step before that and was never given.
	isSet bool
}

// Bounds are MINVALUE, MAXVALUE and CYCLE.
type Bounds struct {
	Min, Max int64
	Cycle    bool
}

// Limits returns the bounds of the column's sequence.
func (c Column) Limits() Bounds {
	most := Largest(c.Type.Kind)
	if b := c.Sequence.Bounds; b != nil {
		return Bounds{max(b.Min, -most-1), min(b.Max, most), b.Cycle}
	}
	return Bounds{Min: -most - 1, Max: most}
}

// Set makes value the last that the sequence has given or, unless it isCalled, the next that it gives.
func (s *Sequence) Set(value int64, isCalled bool) {
	s.last, s.used, s.isSet = value, true, !isCalled
	if !isCalled {
		s.last -= s.Increment
	}
}

// State returns what Set would have to be given to bring the sequence to where it is.
func (s *Sequence) State() (value int64, isCalled bool) {
	switch {
	case !s.used:
		return s.Start, false
	case s.isSet:
		return s.last + s.Increment, false
	}
	return s.last, true
}

// StoredState is State as of the progress that an object has. It needs no lock.
func (c Column) StoredState(progress []byte) (value int64, isCalled bool) {
	s := Sequence{Start: c.Sequence.Start, Increment: c.Sequence.Increment}
	s.restore(progress, c.Slot)
	return s.State()
}

// Restarted returns a sequence like s that has given no value.
func (s *Sequence) Restarted() *Sequence {
	if s.Kind == planner.AutoIncrement {
		return &Sequence{Kind: s.Kind, Start: 1, Increment: s.Increment} // wherever its table began
	}
	return &Sequence{Kind: s.Kind, Start: s.Start, Increment: s.Increment, Bounds: s.Bounds}
}

// NextValue takes the next value of the column's sequence.
func (c Column) NextValue() (int64, error) {
	s := c.Sequence
	next, wrapped := s.Start, false
	if s.used {
		next = s.last + s.Increment
		wrapped = next > s.last != (s.Increment > 0) && !s.isSet
	}
	switch limits := c.Limits(); {
	case !wrapped && next <= limits.Max && next >= limits.Min:
	case s.Bounds == nil:
		return 0, sqlerr.New(sequenceExhausted, "the sequence of column %q has reached the limit of type %s", c.Name, c.Type)
	case !limits.Cycle:
		return 0, sqlerr.New(sequenceExhausted, "nextval: a sequence has run out of its values, from %d to %d", limits.Min, limits.Max)
	case s.Increment > 0:
		next = limits.Min
	default:
		next = limits.Max
	}
	s.last, s.used, s.isSet = next, true, false
	return next, nil
}

// Pass moves the sequence beyond a value that was inserted explicitly.
func (s *Sequence) Pass(value int64) {
	if s.used && value > s.last || !s.used && value >= s.Start {
		s.Set(value, true)
	}
}

// LastGiven returns the last value of the column's sequence, if it has one that has given any and never repeats them.
func (c Column) LastGiven() (last int64, used bool) {
	if c.Sequence == nil || c.Sequence.Bounds != nil && c.Sequence.Bounds.Cycle {
		return 0, false
	}
	return c.Sequence.last, c.Sequence.used
}

// ValueAhead returns the value that comes n after the last one given, or the last that the type has room for.
func (c Column) ValueAhead(n int64) int64 {
	c.Sequence = new(*c.Sequence)
	for ; n > 0; n-- {
		if _, err := c.NextValue(); err != nil {
			break
		}
	}
	return c.Sequence.last
}

// IsBefore reports whether the sequence comes to a before b.
func (s *Sequence) IsBefore(a, b int64) bool { return a != b && a < b == (s.Increment > 0) }

// SkipTo counts every value up to last as given, and reports whether any was not.
func (s *Sequence) SkipTo(last int64) bool {
	if s.used && !s.IsBefore(s.last, last) {
		return false
	}
	s.Set(last, true)
	return true
}

// Largest returns the greatest value of a kind of integer.
func Largest(kind vector.Kind) int64 {
	switch kind {
	case vector.Int2:
		return math.MaxInt16
	case vector.Int4:
		return math.MaxInt32
	}
	return math.MaxInt64
}

// A table's progress holds a slot and a last value for each sequence that has given one.
const sequenceRecordSize = 16

// setFlag, in the word of the slot, stands for isSet.
const setFlag = 1 << 32

// SequenceProgress encodes how far the entry's sequences have come.
func (e *Entry) SequenceProgress() []byte {
	var progress []byte
	for _, column := range e.Columns {
		if s := column.Sequence; s != nil && s.used {
			progress = binary.LittleEndian.AppendUint64(progress, uint64(column.Slot)|setFlag*uint64(keys.Flag(s.isSet)))
			progress = binary.LittleEndian.AppendUint64(progress, uint64(s.last))
		}
	}
	return progress
}

func (e *Entry) restoreSequences(progress []byte) {
	for _, column := range e.Columns {
		if s := column.Sequence; s != nil {
			s.restore(progress, column.Slot)
		}
	}
}

func (s *Sequence) restore(progress []byte, slot int) {
	for ; len(progress) >= sequenceRecordSize; progress = progress[sequenceRecordSize:] {
		if word := binary.LittleEndian.Uint64(progress); word&^setFlag == uint64(slot) {
			s.last, s.used, s.isSet = int64(binary.LittleEndian.Uint64(progress[8:])), true, word&setFlag != 0
		}
	}
}
