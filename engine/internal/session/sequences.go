package session

import (
	"cmp"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// givenValues has the value that each sequence last gave the session.
type givenValues struct {
	// latest is the sequence that gave the very last, which is kept apart so that a run of inserts costs no look-up.
	latest catalog.ColumnID
	value  int64
	others map[catalog.ColumnID]int64
}

// NoteValue records a value that a sequence has given.
func (s *Session) NoteValue(id catalog.ColumnID, value int64) {
	g := &s.given
	if previous := g.latest; previous != id && previous.Entry != 0 {
		g.latest = id
		s.NoteCurrentValue(previous, g.value)
	}
	g.latest, g.value = id, value
}

// NoteCurrentValue is NoteValue that does not make the sequence the one of lastval.
func (s *Session) NoteCurrentValue(id catalog.ColumnID, value int64) {
	switch g := &s.given; {
	case id == g.latest:
		g.value = value
	case g.others == nil:
		g.others = map[catalog.ColumnID]int64{id: value}
	default:
		g.others[id] = value
	}
}

// CurrentValue returns the last value that a sequence has given the session, or that any has if id is nil.
func (s *Session) CurrentValue(id *catalog.ColumnID) (int64, error) {
	g := &s.given
	id = cmp.Or(id, &g.latest)
	if *id == g.latest && id.Entry != 0 {
		return g.value, nil
	} else if value, found := g.others[*id]; found {
		return value, nil
	}
	return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the sequence has given no value in this session yet")
}

// ForgetValues undoes every NoteValue.
func (s *Session) ForgetValues() { s.given = givenValues{} }
