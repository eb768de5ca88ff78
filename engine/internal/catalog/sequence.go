package catalog

import (
	"encoding/binary"
	"math"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner"
)

const sequenceExhausted = "2200H"

// Sequence gives an identity column its values. Alone in the catalog it changes
// in place, under the writer lock, because a rollback must not take values back.
type Sequence struct {
	Kind             planner.Identity
	Start, Increment int64

	last int64
	used bool
}

// Restarted returns a sequence like s that has given no value.
func (s *Sequence) Restarted() *Sequence {
	if s.Kind == planner.AutoIncrement {
		return &Sequence{Kind: s.Kind, Start: 1, Increment: s.Increment} // wherever its table began
	}
	return &Sequence{Kind: s.Kind, Start: s.Start, Increment: s.Increment}
}

// NextValue takes the next value of the column's sequence.
func (c Column) NextValue() (int64, error) {
	s := c.Sequence
	next, wrapped := s.Start, false
	if s.used {
		next = s.last + s.Increment
		wrapped = next > s.last != (s.Increment > 0)
	}
	if most := largest(c.Type.Kind); wrapped || next > most || next < -most-1 {
		return 0, sqlerr.New(sequenceExhausted, "the sequence of column %q has reached the limit of type %s", c.Name, c.Type)
	}
	s.last, s.used = next, true
	return next, nil
}

// Pass moves the sequence beyond a value that was inserted explicitly.
func (s *Sequence) Pass(value int64) {
	if s.used && value > s.last || !s.used && value >= s.Start {
		s.last, s.used = value, true
	}
}

// LastGiven returns the last value of the column's sequence, if it has one that has given any.
func (c Column) LastGiven() (last int64, used bool) {
	if c.Sequence == nil {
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
	s.last, s.used = last, true
	return true
}

func largest(kind vector.Kind) int64 {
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

// SequenceProgress encodes how far the entry's sequences have come.
func (e *Entry) SequenceProgress() []byte {
	var progress []byte
	for _, column := range e.Columns {
		if s := column.Sequence; s != nil && s.used {
			progress = binary.LittleEndian.AppendUint64(progress, uint64(column.Slot))
			progress = binary.LittleEndian.AppendUint64(progress, uint64(s.last))
		}
	}
	return progress
}

func (e *Entry) restoreSequences(progress []byte) {
	for _, column := range e.Columns {
		if s := column.Sequence; s != nil {
			s.last, s.used = LastValue(progress, column.Slot)
		}
	}
}

// LastValue returns the last value that the sequence of a slot had given when progress was encoded.
func LastValue(progress []byte, slot int) (last int64, used bool) {
	for ; len(progress) >= sequenceRecordSize; progress = progress[sequenceRecordSize:] {
		if int(binary.LittleEndian.Uint64(progress)) == slot {
			return int64(binary.LittleEndian.Uint64(progress[8:])), true
		}
	}
	return 0, false
}
