package refresh

import (
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/state"
)

// IsBehind reports whether an automatic refresh at the time now would have work to do.
func IsBehind(s catalog.Snapshot, entry *catalog.Entry, now int64) bool {
	return isBehind(s, entry, func(e *catalog.Entry) bool { return hasClockMoved(s.Root, e, now) })
}

// MissesRows is IsBehind without regard to the clock.
func MissesRows(s catalog.Snapshot, entry *catalog.Entry) bool {
	return isBehind(s, entry, func(*catalog.Entry) bool { return false })
}

func isBehind(s catalog.Snapshot, entry *catalog.Entry, isOutdated func(*catalog.Entry) bool) bool {
	if !hasSeenInputs(s.Root, entry) || isOutdated(entry) {
		return true
	}
	for _, id := range entry.Dynamic.Inputs {
		if input := s.Catalog.Entry(id); input.Dynamic != nil && !input.Dynamic.Options.Paused && isBehind(s, input, isOutdated) {
			return true
		}
	}
	return false
}

func hasSeenInputs(root *state.Root, entry *catalog.Entry) bool {
	object := root.Object(entry.ID)
	derived := object.Derived
	if derived == nil || object.Table == nil && hasOtherLayout(entry, derived) {
		return false
	}
	for _, id := range entry.Dynamic.Inputs {
		if seen := derived.Inputs[id]; seen != nil && !seen.SameRows(root.Object(id).Table) {
			return false
		}
	}
	return true
}

// hasOtherLayout reports whether state was stored by a release that lays it out differently.
func hasOtherLayout(entry *catalog.Entry, derived *state.Derived) bool {
	program, err := entry.Dynamic.Program()
	return err == nil && program.View != nil && program.View.Fingerprint() != derived.Fingerprint
}

func hasClockMoved(root *state.Root, entry *catalog.Entry, now int64) bool {
	return entry.Dynamic.ReadsClock && ProgressOf(root.Object(entry.ID)).Now != now
}

// Standing returns how far behind a dynamic table is at a time, and the version that it
// stands for if the snapshot has the given one. isBuilt is false before its first refresh.
func (h *History) Standing(s catalog.Snapshot, entry *catalog.Entry, current uint64, now int64) (lag time.Duration, version uint64, isBuilt bool) {
	object := s.Root.Object(entry.ID)
	switch progress := ProgressOf(object); {
	case len(object.Progress) == 0:
		return 0, 0, false
	case IsBehind(s, entry, now):
		return h.Lag(entry.ID, progress, now), progress.Version, true
	}
	return 0, current, true
}
