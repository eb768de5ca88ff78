package refresh

import (
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/state"
)

// IsBehind reports whether an automatic refresh at the time now would have work to do.
func IsBehind(s catalog.Snapshot, entry *catalog.Entry, now int64) bool {
	return NewSurvey(s, now).IsBehind(entry)
}

// MissesRows is IsBehind without regard to the clock.
func MissesRows(s catalog.Snapshot, entry *catalog.Entry) bool {
	return NewRowSurvey(s).IsBehind(entry)
}

// Survey finds which dynamic tables of one snapshot are behind. A table is behind if one that it
// reads is, and the number of paths to that one can double with each layer, so answers are remembered.
type Survey struct {
	snapshot     catalog.Snapshot
	now          int64
	ignoresClock bool
	behind       map[uint64]bool
	awaited      map[uint64][]*catalog.Entry
}

// NewSurvey returns a survey that answers as IsBehind does.
func NewSurvey(s catalog.Snapshot, now int64) *Survey {
	return &Survey{snapshot: s, now: now, behind: map[uint64]bool{}}
}

// NewRowSurvey returns a survey that answers as MissesRows does.
func NewRowSurvey(s catalog.Snapshot) *Survey {
	return &Survey{snapshot: s, ignoresClock: true, behind: map[uint64]bool{}}
}

// MoveTo makes the survey one of another snapshot. It keeps its answers if that is the same.
func (s *Survey) MoveTo(snapshot catalog.Snapshot) {
	if snapshot != s.snapshot {
		s.snapshot, s.behind, s.awaited = snapshot, map[uint64]bool{}, nil
	}
}

// IsBehind reports whether an automatic refresh of a table would have work to do.
func (s *Survey) IsBehind(entry *catalog.Entry) bool {
	root := s.snapshot.Root
	if !hasSeenInputs(root, entry) || !s.ignoresClock && hasClockMoved(root, entry, s.now) {
		return true
	}
	for _, id := range entry.Dynamic.Inputs {
		input := s.snapshot.Catalog.Entry(id)
		if input.Dynamic == nil || input.Dynamic.Options.Paused {
			continue
		}
		behind, known := s.behind[id]
		if !known {
			behind = s.IsBehind(input)
			s.behind[id] = behind
		}
		if behind {
			return true
		}
	}
	return false
}

// Awaited lists the paused tables that are behind, among those whose changes a table follows at any depth.
// No automatic refresh makes up for what they lack. Callers must not change the list.
func (s *Survey) Awaited(entry *catalog.Entry) []*catalog.Entry {
	awaited, known := s.awaited[entry.ID]
	if known {
		return awaited
	}
	for _, id := range entry.Dynamic.Inputs {
		input := s.snapshot.Catalog.Entry(id)
		if input.Dynamic == nil {
			continue
		}
		through := s.Awaited(input)
		if input.Dynamic.Options.Paused && s.IsBehind(input) {
			through = append(slices.Clip(through), input)
		}
		for _, paused := range through {
			if !slices.Contains(awaited, paused) && entry.Dynamic.Follows(id) {
				awaited = append(awaited, paused)
			}
		}
	}
	if s.awaited == nil {
		s.awaited = map[uint64][]*catalog.Entry{}
	}
	s.awaited[entry.ID] = awaited
	return awaited
}

func hasSeenInputs(root *state.Root, entry *catalog.Entry) bool {
	derived := root.Object(entry.ID).Derived
	if !entry.Dynamic.CanApplyTo(derived) {
		return false
	}
	for _, id := range entry.Dynamic.Inputs {
		if seen := derived.Inputs[id]; seen != nil && !seen.SameRows(root.Object(id).Table) {
			return false
		}
	}
	return true
}

func hasClockMoved(root *state.Root, entry *catalog.Entry, now int64) bool {
	return entry.Dynamic.ReadsClock && ProgressOf(root.Object(entry.ID)).Now != now
}

// Standing returns how far behind a dynamic table is at the time of a survey, and the version that
// it stands for if the snapshot has the given one. isBuilt is false before its first refresh.
// The table lacks whatever the paused tables that it awaits lack, so their lag is its own.
func (h *History) Standing(s *Survey, entry *catalog.Entry, current uint64) (lag time.Duration, version uint64, isBuilt bool) {
	object := s.snapshot.Root.Object(entry.ID)
	if len(object.Progress) == 0 {
		return 0, 0, false
	}
	version = current
	if s.IsBehind(entry) {
		progress := ProgressOf(object)
		lag, version = h.Lag(entry.ID, progress, s.now), progress.Version
	}
	for _, paused := range s.Awaited(entry) {
		if kept := s.snapshot.Root.Object(paused.ID); len(kept.Progress) != 0 {
			lag = max(lag, h.Lag(paused.ID, ProgressOf(kept), s.now))
		}
	}
	return lag, version, true
}
