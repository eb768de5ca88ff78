package txn

import (
	"context"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
)

// A commit touches no dynamic table, so that writes cost the same however many there are, and one
// refresh covers many commits. The reader pays instead. Its work is worth keeping, so a reader of
// the visible version publishes what it has refreshed, under a lock for each table that makes other
// readers wait for it and not repeat it. A transaction with writes of its own, or pinned to an
// older version, refreshes privately: others must see neither those writes nor a table going back.

// CatchUp brings dynamic tables to what the transaction sees, its own writes
// included. If the snapshot is not pinned, it may move on to a later version
// with the same catalog.
func (t *Tx) CatchUp(ctx context.Context, tables []*catalog.Entry) error {
	if len(tables) == 0 {
		return nil
	}
	survey := refresh.NewSurvey(t.Snapshot, t.Now)
	for _, entry := range tables {
		if survey.IsBehind(entry) {
			return t.catchUp(ctx, tables, refresh.ReasonRead)
		}
	}
	return nil
}

func (t *Tx) catchUp(ctx context.Context, tables []*catalog.Entry, reason string) (err error) {
	m := t.manager
	p := &publication{manager: m, Run: refresh.Run{Context: ctx, Version: t.NextVersion(), Time: t.Now, Reason: reason}}
	if !t.changed && (!t.pinned || t.isVisible()) {
		defer p.unlockAll()
		if err := p.lock(t.Catalog.Upstream(tables)); err != nil {
			return err
		}
		if start := t.takeVisible(); t.canMoveTo(start) {
			p.Ahead = t.takeAhead()
			if t.version, err = p.run(start, tables); t.writing && !p.Private {
				t.base = t.version
			}
			return err
		}
		p.unlockAll()
	}
	p.Private = true
	t.version, err = m.catchUp(&p.Run, t.version, tables)
	return err
}

// catchUp refreshes tables in a version, and returns the first error. Those that
// can be refreshed are, whatever happens to the others.
func (m *Manager) catchUp(run *refresh.Run, from version, tables []*catalog.Entry) (version, error) {
	run.Runtime, run.Snapshot, run.Settings = m.Runtime, from.Snapshot, m.Defaults
	var first error
	for _, entry := range tables {
		if err := run.CatchUp(entry); first == nil {
			first = err
		}
	}
	if run.Root != from.Root {
		from.Root, from.generation = run.Root, 0
	}
	return from, first
}

// isVisible reports whether the transaction sees what a new one would.
func (t *Tx) isVisible() bool { return t.Root.Version == t.manager.visible.Load().Root.Version }

func (t *Tx) canMoveTo(v *version) bool {
	return v.Catalog == t.Catalog && (!t.pinned || v.Root.Version == t.Root.Version)
}

// Lagging returns the snapshot in which to read tables that may lag. Within a
// transaction they stay as they were at its start, although catching up those
// that read them moves them on.
func (t *Tx) Lagging() catalog.Snapshot {
	if t.first.Root != nil && !t.structural {
		return t.first
	}
	return t.Snapshot
}

// publication is a catch-up from the visible version. It holds the lock of each
// table until it has published it, so that a long refresh holds up no other.
type publication struct {
	refresh.Run
	manager *Manager
	// current is the version that it started from, with what it has refreshed.
	current  version
	held     []heldLock
	fewLocks [2]heldLock
	// mustSecure is set if a crash could make a published dimension join match other rows.
	mustSecure bool
}

type heldLock struct {
	entry *catalog.Entry
	lock  chan struct{}
}

// lock takes the locks of all the tables, and holds none while it waits for one.
func (p *publication) lock(tables []*catalog.Entry) error {
	p.held = p.fewLocks[:0]
	for i := 0; i < len(tables); i++ {
		if len(p.held) > 0 && p.held[0].entry == tables[i] {
			continue
		}
		lock := p.manager.refreshLock(tables[i].ID)
		select {
		case lock <- struct{}{}:
			p.held = append(p.held, heldLock{tables[i], lock})
		default:
			p.unlockAll()
			if err := p.manager.acquire(p.Context, lock); err != nil {
				return err
			}
			p.held, i = append(p.held, heldLock{tables[i], lock}), -1
		}
	}
	return nil
}

func (m *Manager) refreshLock(id uint64) chan struct{} {
	m.locksMutex.Lock()
	defer m.locksMutex.Unlock()
	if m.refreshing[id] == nil {
		m.refreshing[id] = make(chan struct{}, 1)
	}
	return m.refreshing[id]
}

func (p *publication) unlockAll() {
	for _, held := range p.held {
		<-held.lock
	}
	p.held = p.held[:0]
}

func (p *publication) run(start *version, tables []*catalog.Entry) (version, error) {
	p.current, p.Version, p.Publisher = *start, start.Root.Version, p
	if len(p.held) > 1 {
		// Readers wait for the tables with freshness 0, so those go first. A failure counts only if it reaches tables.
		var urgent []*catalog.Entry
		survey := refresh.NewSurvey(start.Snapshot, p.Time)
		for _, held := range p.held {
			if held.entry.Dynamic.IsAlwaysFresh() || !survey.IsBehind(held.entry) {
				urgent = append(urgent, held.entry)
			}
		}
		_, _ = p.manager.catchUp(&p.Run, p.current, urgent)
	}
	_, err := p.manager.catchUp(&p.Run, p.current, tables)
	if p.mustSecure && err == nil && !p.manager.Transient {
		p.unlockAll()
		err = p.manager.secureAll()
	}
	return p.current, err
}

// Done publishes a table if it has been refreshed, and lets go of its lock.
func (p *publication) Done(entry *catalog.Entry, refreshed bool) {
	if refreshed {
		p.publish(entry)
	}
	if at := slices.IndexFunc(p.held, func(held heldLock) bool { return held.entry == entry }); at >= 0 {
		<-p.held[at].lock
		p.held = slices.Delete(p.held, at, at+1)
	}
}

func (p *publication) publish(entry *catalog.Entry) {
	m, start := p.manager, p.current.Root
	p.current.Root, p.current.generation = p.Root, 0
	if p.Private {
		return
	}
	before, after := start.Object(entry.ID), p.Root.Object(entry.ID)
	after.History = historyThrough(before, after, start.Version, p.Time)

	m.mutex.Lock()
	defer m.mutex.Unlock()
	next := *m.visible.Load()
	if touchedIn, exists := m.touchedIn[entry.ID]; m.sealed || m.head.epoch != next.epoch || !exists || touchedIn > p.current.epoch {
		p.Private = true
		return
	}
	if next.generation++; next.Root == start {
		next.Root, p.current.generation = p.Root, next.generation
	} else {
		next.Root = next.Root.With(entry.ID, after)
	}
	m.visible.Store(&next)
	m.announce()
	if p.Reason == refresh.ReasonRead && p.Last.Choice.IsSmall() {
		m.noteRead(entry)
	}
	if m.head.Root.Version == next.Root.Version {
		m.head = next
	} else {
		m.head = m.head.withStatesOf(&next)
	}
	if len(entry.Dynamic.Dimensions) != 0 {
		m.hasUnsavedMatches, p.mustSecure = true, p.mustSecure || m.dimensionWrittenIn > start.Version
	}
}
