// Package refresh brings dynamic tables up to date within one snapshot.
//
// A Run only computes new values, and a table whose refresh fails keeps its old
// one. Whether others get to see the outcome is for package txn to decide.
package refresh

import (
	"context"
	"log/slog"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/progress"
	"github.com/deltaloom/deltaloom/state"
)

// Runtime is what all work on one database shares.
type Runtime struct {
	Store     *state.Store
	Functions *expr.Registry
	Clock     func() time.Time
	Defaults  *settings.Settings
	// Progress is nil unless the application wants reports.
	Progress func(progress.Event)
	// Suspended makes every dynamic table behave as if it were paused.
	Suspended bool
	History   History
	Logger    *slog.Logger
}

// Now reads the clock, in microseconds.
func (r *Runtime) Now() int64 { return r.Clock().UnixMicro() }

// The reasons for a refresh, as the history shows them.
const (
	ReasonRead      = "read"
	ReasonFreshness = "freshness"
	ReasonManual    = "manual"
	ReasonDefined   = "definition"
)

// Run is a series of refreshes to one version and one time.
type Run struct {
	*Runtime
	// Snapshot is replaced as tables are refreshed.
	catalog.Snapshot
	Context context.Context
	// Version is the one that refreshed tables will stand for.
	Version uint64
	// Time is the value of now(), in microseconds.
	Time   int64
	Reason string
	// Settings are those that a table's overrides start from, and Overrides win over both.
	Settings  *settings.Settings
	Overrides map[string]string
	// Private is set if the snapshot is not the database's latest, so that an
	// outcome says nothing about a table's health.
	Private bool
	// Last describes the latest refresh.
	Last Record

	outcomes map[uint64]error
}

// CatchUp refreshes a table if it is behind, after the dynamic tables that it
// reads. Only a manual run touches paused tables.
func (r *Run) CatchUp(entry *catalog.Entry) error {
	if entry.Dynamic == nil || (entry.Dynamic.Options.Paused || r.Suspended) && r.Reason != ReasonManual {
		return nil
	}
	err, done := r.outcomes[entry.ID]
	if done {
		return err
	}
	if err = r.catchUpInputs(entry); err == nil && !r.isCurrent(entry) {
		err = r.refresh(entry, false)
	}
	if r.outcomes == nil {
		r.outcomes = map[uint64]error{}
	}
	r.outcomes[entry.ID] = err
	r.noteHealth(entry, err)
	return err
}

// Refresh refreshes a table even if it is paused or current. With rebuild, it
// discards the table's state.
func (r *Run) Refresh(entry *catalog.Entry, rebuild bool) error {
	err := r.catchUpInputs(entry)
	if err == nil {
		err = r.refresh(entry, rebuild)
	}
	r.noteHealth(entry, err)
	return err
}

// noteHealth records an outcome, unless it is a failure that ends with its
// statement: a cancellation, or a definition that will not be kept.
func (r *Run) noteHealth(entry *catalog.Entry, err error) {
	if !r.Private && (err == nil || r.Context.Err() == nil && r.Reason != ReasonDefined) {
		r.History.setFailure(entry.ID, err)
	}
}

func (r *Run) catchUpInputs(entry *catalog.Entry) error {
	for _, input := range entry.Dynamic.Inputs {
		if err := r.CatchUp(r.Catalog.Entry(input)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) isCurrent(entry *catalog.Entry) bool {
	return hasSeenInputs(r.Root, entry) && !hasClockMoved(r.Root, entry, r.Time)
}

func (r *Run) refresh(entry *catalog.Entry, rebuild bool) error {
	old := r.Root.Object(entry.ID)
	rebuild = rebuild || old.Derived == nil || !entry.Dynamic.Incremental
	r.Last = Record{Table: entry.DisplayName(), Start: r.Clock(), Mode: catalog.ModeIncremental, Reason: r.Reason, CPU: -1}
	if rebuild {
		r.Last.Mode = catalog.ModeFull
	}
	started := time.Now()
	cpuBefore, _ := processCPU()
	object, err := r.compute(entry, old, rebuild)
	if cpu, known := processCPU(); known {
		r.Last.CPU = cpu - cpuBefore
	}
	r.Last.Duration, r.Last.Err = time.Since(started), err
	r.History.add(r.Last)
	if err != nil {
		return failure.Within(err, "cannot refresh %s", entry)
	}
	refreshed := *object
	refreshed.Progress = Progress{Version: r.Version, RefreshedAt: r.Last.Start.UnixMicro(), Now: r.Time}.encode()
	r.Root = r.Root.With(entry.ID, &refreshed)
	return nil
}

func (r *Run) compute(entry *catalog.Entry, old *state.Object, rebuild bool) (object *state.Object, err error) {
	defer failure.Recover(&err)
	program, err := entry.Dynamic.Program()
	if err != nil {
		return nil, err
	}
	values, err := r.settingsFor(entry)
	if err != nil {
		return nil, err
	}
	ctx, cancel := values.Limit(r.Context)
	defer cancel()
	c := r.NewContext(ctx, r.Snapshot, values, &expr.Env{Now: r.Time, Zone: program.Zone, Functions: r.Functions})
	switch {
	case program.View == nil:
		object, err = program.Query.Recompute(c, old)
	case rebuild:
		object, err = program.View.Rebuild(c, old)
	default:
		object, err = program.View.Refresh(c, old)
	}
	r.Last.RowsRead, r.Last.RowsChanged = c.Stats.RowsRead, c.Stats.RowsChanged
	return object, failure.Classify(ctx, entry.ExplainDuplicate(err, program.Zone))
}

func (r *Run) settingsFor(entry *catalog.Entry) (*settings.Settings, error) {
	values := r.Settings
	for _, overrides := range []map[string]string{entry.Dynamic.Options.Overrides, r.Overrides} {
		for name, value := range overrides {
			var err error
			if values, err = values.With(name, value); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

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
	derived := root.Object(entry.ID).Derived
	if derived == nil {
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
