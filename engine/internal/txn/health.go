package txn

import (
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state"
)

// Broken returns the failure of storage that keeps anything from being committed for now, or nil.
func (m *Manager) Broken() error {
	if err := m.Store.Failure(); err != nil {
		return errReadOnly(err)
	}
	return m.failure()
}

func (m *Manager) failure() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.broken
}

func errReadOnly(cause error) error {
	until := "storage works again"
	if state.IsLasting(cause) {
		until = "it is reopened"
	}
	return sqlerr.New(sqlerr.CodeOf(cause), "the database is read-only until %s, because a write failed: %w", until, cause)
}

// fail stops further commits until resume: after err it is unknown what the store holds.
func (m *Manager) fail(err error) error {
	if sqlerr.CodeOf(err) == "" {
		err = sqlerr.New(sqlerr.IOError, "cannot commit: %w", err)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.broken == nil {
		m.broken = errReadOnly(err)
		m.Logger.Error("a commit failed", "error", m.broken)
		m.wake()
	}
	return err
}

// resume makes the database writable again if it is not. The caller holds the writer lock.
func (m *Manager) resume() error {
	if m.Broken() == nil {
		return nil
	}
	m.checkpointing.Lock()
	defer m.checkpointing.Unlock()
	m.committing.Lock()
	defer m.committing.Unlock()
	if m.IsClosed() {
		return failure.ErrClosed
	}
	return m.resumeAlone()
}

// resumeAlone goes back to the visible version, which has every acknowledged commit and no failed one
// that anybody has seen. Each commit under way must first know its outcome, since one that looked
// after the store had resumed would take itself for durable. The caller holds checkpointing and committing.
func (m *Manager) resumeAlone() error {
	m.unsettled.Wait()
	snapshot, release := m.Hold()
	defer release()
	err := func() (err error) {
		defer failure.Recover(&err)
		if err := m.Store.Resume(snapshot.Root); err != nil {
			return err
		}
		return m.sequences.save(m.Store, snapshot.Catalog)
	}()
	if err != nil {
		return errReadOnly(m.fail(err))
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.head, m.settle, m.sealed, m.broken = *m.visible.Load(), func() error { return nil }, false, nil
	m.Logger.Info("storage works again")
	m.wake()
	return nil
}

// Resume is the attempt to end a failure that each writer makes. It leaves that to one who is writing.
func (m *Manager) Resume() error {
	if err := m.Broken(); err == nil || state.IsLasting(err) {
		return err
	}
	select {
	case m.writer <- struct{}{}:
		defer func() { <-m.writer }()
		return m.resume()
	default:
		return m.Broken()
	}
}
