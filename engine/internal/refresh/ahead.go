package refresh

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/state"
)

// Ahead holds small refreshes that one goroutine computes before anybody has asked for them. A Run that
// comes to the same refresh takes the outcome. Nothing is recorded or published until then.
type Ahead struct {
	catalog.Snapshot
	steps []stepAhead
}

// stepAhead is one table's refresh.
type stepAhead struct {
	entry *catalog.Entry
	// isBegun is set by whoever comes to the step first, and isTaken by the first Run that does.
	isBegun, isTaken atomic.Bool
	// done is closed when Compute has left the step. after is nil if it has nothing to offer.
	done          chan struct{}
	before, after *state.Object
	record        Record
}

// NewAhead returns the refreshes of some tables in a snapshot, in order. None is computed yet.
func NewAhead(s catalog.Snapshot, tables []*catalog.Entry) *Ahead {
	a := &Ahead{Snapshot: s, steps: make([]stepAhead, len(tables))}
	for i, entry := range tables {
		a.steps[i].entry, a.steps[i].done = entry, make(chan struct{})
	}
	return a
}

// Compute makes the refreshes that no Run has come to. It leaves errors for a Run to meet again.
func (a *Ahead) Compute(ctx context.Context, runtime *Runtime) {
	r := &Run{Runtime: runtime, Snapshot: a.Snapshot, Context: ctx, Reason: ReasonRead, Settings: runtime.Defaults}
	for i := range a.steps {
		if step := &a.steps[i]; !step.isBegun.Swap(true) {
			_ = step.compute(r)
		}
	}
}

func (s *stepAhead) compute(r *Run) (err error) {
	defer close(s.done)
	defer failure.Recover(&err)
	entry := s.entry
	if r.Catalog.Entry(entry.ID) != entry || !entry.Dynamic.FollowsFromInputs() || entry.Dynamic.Options.Serverless {
		return nil
	}
	if hasSeenInputs(r.Root, entry) {
		return nil
	}
	choice := r.measure(entry)
	if !choice.IsSmall() {
		return nil
	}
	before, started := r.Root.Object(entry.ID), time.Now()
	r.Last = Record{}
	after, err := r.compute(entry, before, choice)
	if err != nil {
		return err
	}
	r.Last.Duration = time.Since(started)
	s.before, s.after, s.record = before, after, r.Last
	r.Root = r.Root.With(entry.ID, after)
	return nil
}

// takeAhead returns what compute would, if that has been computed ahead, and otherwise nil. It waits for work that is under way.
func (r *Run) takeAhead(entry *catalog.Entry, old *state.Object) *state.Object {
	step := r.Ahead.stepOf(entry)
	if step == nil || r.Ahead.Root.Version != r.Root.Version || step.isTaken.Swap(true) || !step.isBegun.Swap(true) {
		return nil
	}
	select {
	case <-step.done:
	case <-r.Context.Done():
		return nil
	}
	if step.after == nil || step.before != old {
		return nil
	}
	for _, id := range entry.Dynamic.Inputs {
		if step.after.Derived.Inputs[id] != r.Root.Object(id).Table {
			return nil
		}
	}
	made := &step.record
	r.Last.Duration, r.Last.RowsRead, r.Last.RowsChanged, r.Last.PeakMemory = made.Duration, made.RowsRead, made.RowsChanged, made.PeakMemory
	return step.after
}

func (a *Ahead) stepOf(entry *catalog.Entry) *stepAhead {
	for i := 0; a != nil && i < len(a.steps); i++ {
		if a.steps[i].entry == entry {
			return &a.steps[i]
		}
	}
	return nil
}
