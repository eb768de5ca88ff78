package txn

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
)

// Building a dynamic table can take minutes, and there is one writer lock. So the build is drafted
// on a snapshot. That is sound because a dynamic table holds the versions of the inputs that it saw:
// put beside later base tables it is merely behind, and an ordinary refresh mends that. The draft
// follows the writers in shrinking rounds, and takes the lock only for the last. A change of
// definitions cannot be mended in that way, so it discards the draft.

const (
	// drafts is how often an edit is tried without the writer lock before it is made under it.
	drafts = 2
	// A draft follows the writers, at most so many times, until that takes no longer than briefRound.
	mostRounds = 4
	briefRound = 10 * time.Millisecond
)

var errOutdated = errors.New("the draft rests on something that has changed")

// EditOnline makes a slow change of definitions or dynamic tables while writers go on.
// edit works on a snapshot, with Restructure alone, and may be called again on a later one.
// The transaction must be new. It ends up with the edit and the writer lock, ready to commit.
func (t *Tx) EditOnline(ctx context.Context, edit func() error) error {
	m := t.manager
	if err := m.acquire(ctx, m.drafting); err != nil {
		return err
	}
	t.drafted = true
	for range drafts {
		if m.Broken() != nil {
			break
		}
		start := *t.takeVisible()
		t.Savepoint, t.base, t.pinned = Savepoint{version: start}, start, true
		if err := edit(); err != nil || !t.changed {
			return err
		}
		if err := t.attach(ctx); !errors.Is(err, errOutdated) {
			return err
		}
	}
	t.Savepoint, t.pinned = Savepoint{}, false
	if err := t.Lock(ctx); err != nil {
		return err
	}
	return edit()
}

// EditVersion is the version that the tables which the transaction refreshes may claim to stand for.
func (t *Tx) EditVersion() uint64 {
	if t.writing {
		return t.Root.Version + 1
	}
	return t.Root.Version
}

// attach moves a draft on to the head, and takes the writer lock. It does all it can before that.
func (t *Tx) attach(ctx context.Context) error {
	m := t.manager
	for round, started := 0, (time.Time{}); round < mostRounds && time.Since(started) > briefRound; round++ {
		started = time.Now()
		visible := t.takeVisible()
		if err := t.rebase(ctx, visible); err != nil {
			return err
		}
		t.reconcile(ctx, visible.Root, visible.Root.Version)
		if _, isRedoable := t.redoable(t.base.Snapshot); !isRedoable && !m.Transient {
			if err := t.Root.WriteAhead(ctx); err != nil {
				return err
			}
		}
	}
	if err := m.acquire(ctx, m.writer); err != nil {
		return err
	}
	t.writing = true
	m.mutex.Lock()
	head := t.takeHead()
	m.mutex.Unlock()
	if err := t.rebase(ctx, &head); err != nil {
		t.unlock()
		return err
	}
	for id := range t.Root.Differences(t.base.Root) {
		if entry, object := t.Catalog.Entry(id), t.Root.Object(id); object != nil && object.Derived != nil && !refresh.MissesRows(t.Snapshot, entry) &&
			(t.base.Root.Object(entry.ID) == nil || object.Derived != t.base.Root.Object(entry.ID).Derived) {
			t.Root = t.Root.With(entry.ID, refresh.Reaching(object, t.NextVersion()))
		}
	}
	return nil
}

// rebase gives a draft the base tables of a later version.
func (t *Tx) rebase(ctx context.Context, later *version) error {
	if later.Catalog != t.base.Catalog || t.restsOnTouched() {
		return errOutdated
	}
	for id := range later.Root.Differences(t.base.Root) {
		entry, was, latest, edited := t.Catalog.Entry(id), t.base.Root.Object(id), later.Root.Object(id), t.Root.Object(id)
		if entry == nil || entry.Kind != catalog.Table {
			continue
		}
		if entry != later.Catalog.Entry(entry.ID) || !edited.Table.SameRows(was.Table) || latest.Table.Forgotten() != was.Table.Forgotten() {
			return errOutdated
		}
		moved := latest
		if edited != was {
			table, err := latest.Table.WithIndexesLike(ctx, edited.Table)
			if err != nil {
				return err
			}
			moved = new(*latest)
			moved.Table = table
		}
		t.Root, t.base.Root = t.Root.With(entry.ID, moved), t.base.Root.With(entry.ID, latest)
	}
	t.Root = new(*t.Root)
	t.Root.Version = later.Root.Version
	return nil
}

// restsOnTouched reports whether another commit has touched a dynamic table that the draft has changed or read.
func (t *Tx) restsOnTouched() bool {
	touched, m := t.touched(), t.manager
	m.mutex.Lock()
	defer m.mutex.Unlock()
	isNewer := func(id uint64) bool { return m.touchedIn[id] > t.base.epoch }
	for id := range touched {
		if isNewer(id) || slices.ContainsFunc(t.Catalog.Entry(id).Dynamic.Inputs, isNewer) {
			return true
		}
	}
	return false
}
