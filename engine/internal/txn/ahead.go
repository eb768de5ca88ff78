package txn

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
)

// A program that writes a row and then reads a dynamic table waits twice: for the fsync, and for the
// refresh. The fsync leaves the cores idle, so a worker uses it to compute the small refreshes that
// readers asked for after the commit before. That is only a guess at what comes next, and nothing of it
// shows: a reader takes the outcome in place of computing it, if it starts from the very same values.
// Those are a version's that has become visible, so what is never synced is never seen. A wrong guess
// wastes one refresh for each that a reader has made.

// mostAhead bounds the tables that are computed ahead of one commit.
const mostAhead = 32

// lookahead is the refreshes that are computed ahead for one commit.
//
// No root leads to the blobs that they make, and no lease need be open while they wait. So inUse drops
// the lookahead, and whoever takes it before that has it in a lease, as if their work began when it did.
type lookahead struct {
	*refresh.Ahead
	since uint64
}

// noteRead notes that a reader has had a small refresh. The caller holds the mutex.
func (m *Manager) noteRead(entry *catalog.Entry) {
	if !m.Transient && len(m.justRead) < mostAhead && !slices.Contains(m.justRead, entry) {
		m.justRead = append(m.justRead, entry)
	}
}

// lookAhead offers the worker a version that is about to be synced, with the tables that were read since the last one.
func (m *Manager) lookAhead(next catalog.Snapshot, tables []*catalog.Entry) {
	if len(tables) == 0 {
		m.ahead.Store(nil)
		return
	}
	m.ahead.Store(&lookahead{refresh.NewAhead(next, tables), m.Store.Clock()})
	signal(m.aheadWakeup)
}

// takeAhead returns the refreshes that are computed ahead, or nil. The transaction may then use them.
func (t *Tx) takeAhead() *refresh.Ahead {
	l := t.lease
	l.shard.mutex.Lock()
	defer l.shard.mutex.Unlock()
	ahead := t.manager.ahead.Load()
	if ahead == nil {
		return nil
	}
	l.add(ahead.Root)
	l.since = min(l.since, ahead.since)
	return ahead.Ahead
}

func (m *Manager) workAhead() {
	for {
		select {
		case <-m.aheadWakeup:
			m.computeAhead()
		case <-m.lifetime.Done():
			return
		}
	}
}

func (m *Manager) computeAhead() {
	l, _ := m.newLease()
	tx := Tx{manager: m, lease: l}
	defer tx.Rollback()
	if ahead := tx.takeAhead(); ahead != nil {
		ahead.Compute(m.lifetime, m.Runtime)
	}
}
