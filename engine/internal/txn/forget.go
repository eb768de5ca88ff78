package txn

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/state"
)

const (
	// Forgetting is a commit with a checkpoint. So it is done at most once in forgetGap,
	// and in the background only when a row has outstayed its retention by one part in forgetSlack.
	forgetGap   = time.Second
	forgetSlack = 10
	// longestForgetWait bounds a wait that was worked out on a clock that may jump.
	longestForgetWait = time.Minute
)

// Forget drops the rows that have outlived their retention and that every dependant
// has counted. It does nothing if a transaction is writing or a table is being built.
func (m *Manager) Forget(ctx context.Context) (err error) {
	defer failure.Recover(&err)
	if m.Suspended || m.Resume() != nil {
		return nil
	}
	noWait, cancel := context.WithCancel(ctx)
	cancel()
	for _, entry := range m.Visible().Catalog.Retaining() {
		tx := m.Begin()
		readers := slices.DeleteFunc(tx.Catalog.Readers(entry.ID), func(e *catalog.Entry) bool { return !e.Dynamic.IsAlwaysFresh() })
		_ = tx.CatchUp(ctx, readers) // a table that fails keeps the rows that it has not counted
		tx.Rollback()
	}
	if len(m.Visible().Catalog.Retaining()) == 0 {
		return nil
	}
	if err = m.forget(noWait, ctx); failure.IsCanceled(err) && ctx.Err() == nil {
		return nil
	}
	return err
}

// forget waits for the locks until wait ends.
func (m *Manager) forget(wait, ctx context.Context) error {
	if err := m.acquire(wait, m.drafting); err != nil {
		return err
	}
	tx := m.Begin()
	tx.drafted = true
	defer tx.Rollback()
	if err := tx.Lock(wait); err != nil {
		return err
	}
	for _, entry := range tx.Catalog.Retaining() {
		object := *tx.Root.Object(entry.ID)
		slot, limit := entry.RetentionLimit(tx.Now)
		table, err := object.Table.Forget(countedRows(tx.Snapshot, entry), slot, limit)
		if err != nil {
			return err
		}
		if table != object.Table {
			object.Table = table
			tx.Restructure(catalog.Snapshot{Root: tx.Root.With(entry.ID, &object), Catalog: tx.Catalog})
		}
	}
	_, err := tx.Commit(ctx)
	return err
}

// countedRows returns the rows of a table that all its dependants have taken in.
func countedRows(s catalog.Snapshot, entry *catalog.Entry) state.Span {
	span := s.Root.Object(entry.ID).Table.Span(nil)
	for _, reader := range s.Catalog.Readers(entry.ID) {
		if derived := s.Root.Object(reader.ID).Derived; !reader.Dynamic.CanApplyTo(derived) {
			return state.Span{}
		} else if seen := derived.Inputs[entry.ID]; seen != nil {
			span.Until = min(span.Until, seen.Span(nil).Until)
		}
	}
	return span
}

// forgetIfDue returns how soon rows will be due if none are now.
func (m *Manager) forgetIfDue() (again time.Duration, err error) {
	if len(m.Visible().Catalog.Retaining()) == 0 || m.Broken() != nil {
		return 0, nil
	}
	snapshot, release := m.Hold()
	defer release()
	for _, entry := range snapshot.Catalog.Retaining() {
		slot, _ := entry.RetentionLimit(0)
		oldest, err := snapshot.Root.Object(entry.ID).Table.Lowest(countedRows(snapshot, entry), slot)
		if err != nil {
			return 0, err
		} else if oldest == math.MaxInt64 {
			continue
		}
		wait := entry.UntilExpiry(oldest, m.Now()-entry.Retention.Microseconds()/forgetSlack, longestForgetWait)
		if wait <= 0 {
			return forgetGap, m.forget(m.lifetime, m.lifetime)
		} else if again == 0 || wait < again {
			again = wait
		}
	}
	return again, nil
}

// releaseForgotten makes dynamic tables that have seen all of an input let go of its forgotten rows.
func releaseForgotten(c *catalog.Catalog, root *state.Root) *state.Root {
	for _, input := range c.Retaining() {
		current := root.Object(input.ID).Table
		for _, reader := range c.Readers(input.ID) {
			object := *root.Object(reader.ID)
			if object.Derived == nil {
				continue
			}
			if seen := object.Derived.Inputs[input.ID]; seen != nil && seen.SameRows(current) && seen.Forgotten() != current.Forgotten() {
				object.Derived = new(*object.Derived)
				object.Derived.Inputs = maps.Clone(object.Derived.Inputs)
				object.Derived.Inputs[input.ID] = current
				root = root.With(reader.ID, &object)
			}
		}
	}
	return root
}
