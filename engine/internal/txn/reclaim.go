package txn

import (
	"context"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/state"
)

const (
	// Less space than this is not worth a checkpoint or a compaction: in the background, and at CHECKPOINT or Close.
	leastInBackground, leastOnRequest = 4 << 20, 512 << 10
	// In the background, looking for space is followed by a pause that many times as long, up to a limit.
	reclaimPause, longestReclaimPause = 20, 5 * time.Second
)

// reclaimed says what the last look for space saw. Manager.reclaiming guards it.
type reclaimed struct {
	standing
	// isHeld is set if work or a snapshot kept some.
	isHeld    bool
	notBefore time.Time
}

// standing changes whenever the latest version or the stored blobs do.
type standing struct{ version, generation, writes uint64 }

// tidy runs after commits and after leases have ended. It also ends a failure of storage without waiting for a writer to.
func (m *Manager) tidy() (again time.Duration, err error) {
	if m.Resume() == nil {
		again, err = m.reclaimIfDue()
	}
	if broken := m.Broken(); broken != nil && !state.IsLasting(broken) {
		return retryPause, nil
	}
	return again, err
}

func (m *Manager) reclaimIfDue() (again time.Duration, err error) {
	m.reclaiming.Lock()
	defer m.reclaiming.Unlock()
	visible, started := m.visible.Load(), time.Now()
	now := standing{visible.Root.Version, visible.generation, m.Store.Writes()}
	if now == m.reclaimed.standing && !m.reclaimed.isHeld {
		return 0, nil
	} else if wait := m.reclaimed.notBefore.Sub(started); wait > 0 {
		return wait, nil
	}
	m.reclaimed.standing = now
	err = m.reclaim(m.lifetime, leastInBackground)
	m.reclaimed.notBefore = time.Now().Add(min(reclaimPause*time.Since(started), longestReclaimPause))
	return 0, err
}

// reclaim gives back the space that nothing uses. The caller holds reclaiming.
func (m *Manager) reclaim(ctx context.Context, least int64) (err error) {
	defer failure.Recover(&err)
	retained, err := m.Store.Reclaim(m.inUse(), least)
	if err == nil && retained.ByCheckpoint {
		if err = m.secureAll(); err == nil {
			retained, err = m.Store.Reclaim(m.inUse(), least)
		}
	}
	m.reclaimed.isHeld = retained.ByWork || err != nil
	if err != nil {
		return err
	}
	m.shrink(ctx, least)
	return nil
}

// shrink only logs a failure. Everything is stored, and a damaged file that cannot be compacted is for Check to report.
func (m *Manager) shrink(ctx context.Context, least int64) {
	if err := m.Store.Shrink(ctx, least); err != nil && ctx.Err() == nil {
		m.Logger.Warn("giving back disk space failed", "error", err)
	}
}
