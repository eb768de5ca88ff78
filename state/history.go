package state

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

const (
	// recentSteps and recentCost bound the steps that are kept as old values.
	recentSteps = 32
	recentCost  = 1 << 15
	// insertionCost bounds what the new rows of one step count for: the table holds them anyway, but for its tail.
	insertionCost = 1 << 11
)

// History is how an object's rows came to be what they are.
//
// The latest few steps are pointers to the values before and after, which costs
// a write next to nothing. Older ones are dropped, or copied to a log if the
// object has a Retention.
type History struct {
	// floor is the oldest version since which every change is known.
	floor     uint64
	retention Retention
	recent    []Step
	log       *changeLog
	// stranded is the memory that retired steps keep alive from the array of recent.
	stranded int64
	// retelling is set only within a transaction.
	retelling Retelling
}

// Retention says how much is kept beyond the latest few steps. The zero value keeps nothing.
type Retention struct {
	// Time is in microseconds.
	Time  int64 `json:",omitempty"`
	Bytes int64 `json:",omitempty"`
}

// Contents is an object's rows at one moment: a Table, the Trees from which they are computed, or none.
type Contents struct {
	Table       *Table
	Trees       []*Tree
	Fingerprint uint64
}

// Step is one change of an object.
type Step struct {
	Version       uint64
	Before, After Contents
	// Descends is set if both are tables, and After came from Before by writes.
	Descends bool
	// cost is about how many rows the step alone keeps alive.
	cost int64
}

// Contents returns the object's rows.
func (o *Object) Contents() Contents {
	switch {
	case o == nil:
		return Contents{}
	case o.Table != nil || o.Derived == nil:
		return Contents{Table: o.Table}
	}
	return Contents{Trees: o.Derived.Trees, Fingerprint: o.Derived.Fingerprint}
}

// Floor returns the oldest version since which every change is known.
func (h History) Floor() uint64 { return h.floor }

// Latest returns the version of the last change.
func (h History) Latest() uint64 {
	switch {
	case len(h.recent) > 0:
		return h.recent[len(h.recent)-1].Version
	case h.log != nil:
		return max(h.floor, h.log.through)
	}
	return h.floor
}

// Size returns the bytes of the logged changes.
func (h History) Size() int64 {
	if h.log == nil {
		return 0
	}
	return h.log.rows.Size()
}

// Restarted returns a history that knows nothing up to a version.
func (h History) Restarted(version uint64) History {
	return History{floor: max(version, h.Latest()), retention: h.retention}
}

// Retaining returns a history that keeps so much from now on. With may be called on both it and h.
func (h History) Retaining(retention Retention) History {
	if retention.Time == 0 && h.log != nil {
		h.floor, h.log = max(h.floor, h.log.through), nil
	}
	h.retention, h.recent = retention, slices.Clip(h.recent)
	return h
}

// Logged returns the history with no step kept as old values, which would keep forgotten rows alive.
func (h History) Logged(now int64) History { return h.retire(len(h.recent), now) }

// With returns the history followed by the step between two values of an object,
// of which before may be nil. The time is 0 if it is unknown.
//
// The result shares a list with h, so only one history may go on from each.
func (h History) With(version uint64, before, after *Object, descends bool, now int64) History {
	step := Step{Version: max(version, h.Latest()+1), Before: before.Contents(), After: after.Contents()}
	step.Descends = descends && step.Before.Table != nil && step.After.Table != nil
	switch {
	case step.Descends && after.Table.SameRows(before.Table), step.Before.entries() == 0 && step.After.entries() == 0:
		return h
	case step.Descends:
		inserted, deleted := after.Table.ChangedSince(before.Table)
		step.cost = before.Table.costOf(deleted) + min(inserted, insertionCost)
	case descends && before != nil && before.Derived != nil && after.Derived != nil:
		step.cost = min(step.Before.entries(), after.Derived.ChangedInputs(before.Derived))
	default:
		step.cost = step.Before.Table.costOf(step.Before.entries())
	}
	// Old versions are only scanned, and their indexes would never be written or let go.
	if step.Before.Table != nil {
		step.Before.Table = h.bare(step.Before.Table)
	}
	if step.After.Table != nil {
		step.After.Table = step.After.Table.withoutIndexes()
	}
	h.recent = append(h.recent, step)
	excess, cost := len(h.recent), int64(0)
	for ; excess > 0 && len(h.recent)-excess < recentSteps; excess-- {
		if cost += h.recent[excess-1].cost; cost > recentCost {
			break
		}
	}
	if excess > 0 && h.retention.Time != 0 {
		// The log is written in batches, and followers are about to read the last step.
		excess = len(h.recent) - 1
	}
	return h.retire(excess, now)
}

// ChangedInputs returns how many rows of the inputs were inserted and deleted since an earlier state.
func (d *Derived) ChangedInputs(earlier *Derived) (rows int64) {
	for id, table := range d.Inputs {
		if old := earlier.Inputs[id]; old != nil {
			inserted, deleted := table.ChangedSince(old)
			rows += max(inserted, 0) + max(deleted, 0)
		}
	}
	return rows
}

func (c Contents) entries() (count int64) {
	if c.Table != nil {
		return c.Table.Rows()
	}
	for _, tree := range c.Trees {
		if tree != nil {
			count += tree.Count()
		}
	}
	return count
}

// IsVersionOf reports whether two tables came from the same one since the store was opened.
func (t *Table) IsVersionOf(other *Table) bool { return t.statistics == other.statistics }

func (t *Table) withoutIndexes() *Table {
	if len(t.indexes) == 0 {
		return t
	}
	bare := *t
	bare.indexes = nil
	return &bare
}

// retire logs or drops the oldest n recent steps. It gives up a history that it
// cannot log, as that is no reason for a write to fail.
func (h History) retire(n int, now int64) History {
	if n == 0 {
		return h
	}
	retired, last := h.recent[:n], h.recent[n-1]
	// The list's array would keep the retired values alive, which matters only if they are large.
	h.recent, h.stranded = h.recent[n:], h.stranded+last.strandedBytes()
	if n > 1 || last.cost >= insertionCost || h.stranded > mostStranded || len(h.recent) == 0 {
		h.recent, h.stranded = append([]Step(nil), h.recent...), 0
	}
	if h.retention.Time == 0 || h.appendToLog(retired) != nil || h.log != nil && h.trimLog(now) != nil {
		h.floor, h.log = last.Version, nil
	}
	return h
}

// Scan passes on the change between two tables, not consolidated. All rows of a batch have the same weight.
func (s Step) Scan(slots []int, emit func(*vector.Batch) error) error {
	before, after := s.Before.Table, s.After.Table
	retract := func(b *vector.Batch) error { return emit(b.Negated()) }
	if s.Descends {
		if err := after.ScanDeleted(before, slots, retract); err != nil {
			return err
		}
		return after.ScanSpan(after.Span(before), slots, nil, emit)
	}
	if before != nil {
		if err := before.Scan(slots, nil, retract); err != nil {
			return err
		}
	}
	if after == nil {
		return nil
	}
	return after.Scan(slots, nil, emit)
}

// Recent lists the steps after a version that are not in the log. Callers must not change the list.
func (h History) Recent(since uint64) []Step {
	steps := h.recent
	for len(steps) > 0 && steps[0].Version <= since {
		steps = steps[1:]
	}
	return steps
}

// RecordWrites extends the history of each base table that differs from previous,
// which has the same objects. Nobody else may have seen those that differ.
func (r *Root) RecordWrites(previous *Root, now int64) {
	for id := range r.Differences(previous) {
		if before, after := previous.Object(id), r.Object(id); after.Derived == nil {
			after.History = before.History.With(r.Version, before, after, true, now)
		}
	}
}
