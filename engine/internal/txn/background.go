package txn

import (
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/state"
)

const (
	// longestGap is the longest that a worker lets commits gather before it looks at them.
	longestGap = 100 * time.Millisecond
	// retryPause is how long a worker waits after it has failed.
	retryPause = time.Second
)

// StartBackground starts the workers that refresh tables, forget rows, write checkpoints,
// give back space and end failures. It must be called before the manager is shared.
func (m *Manager) StartBackground() {
	// Workers wake each other, so the list must be whole before the first one starts.
	scheduling, forgetting, checkpointing := m.newWakeup(), m.newWakeup(), m.newWakeup()
	m.wakeups = append(m.wakeups, m.released)
	if !m.Suspended {
		m.aheadWakeup = make(chan struct{}, 1)
		m.background.Go(m.workAhead)
		m.background.Go(newScheduler(m, scheduling).run)
		m.work("forgetting rows", forgetting, forgetGap, m.forgetIfDue)
	}
	m.work("a checkpoint", checkpointing, longestGap, m.checkpointIfNeeded)
	m.work("tidying storage", m.released, longestGap, m.tidy)
}

func (m *Manager) newWakeup() chan struct{} {
	wakeup := make(chan struct{}, 1)
	m.wakeups = append(m.wakeups, wakeup)
	return wakeup
}

// work calls step after a commit, or once the time that it last returned has
// passed if that is not 0, but at most once in each gap.
func (m *Manager) work(name string, wakeup <-chan struct{}, gap time.Duration, step func() (again time.Duration, err error)) {
	m.background.Go(func() {
		for m.lifetime.Err() == nil {
			again, err := guarded(step)
			if err != nil && m.lifetime.Err() == nil {
				m.Logger.Error(name+" failed in the background", "error", err)
				if !state.IsLasting(err) {
					again = retryPause
				}
			}
			m.sleep(gap, nil, nil)
			if again == 0 || again > gap {
				m.sleep(max(again-gap, 0), wakeup, nil)
			}
		}
	})
}

// sleep waits for a signal, for Close or, unless it is 0, for a time.
func (m *Manager) sleep(d time.Duration, signal, other <-chan struct{}) {
	var timeout <-chan time.Time
	if d != 0 {
		timeout = time.After(d)
	}
	select {
	case <-timeout:
	case <-signal:
	case <-other:
	case <-m.lifetime.Done():
	}
}

// guarded turns a panic, as the application's clock might raise, into an error.
func guarded(step func() (time.Duration, error)) (again time.Duration, err error) {
	defer failure.Recover(&err)
	return step()
}

func (m *Manager) wake() {
	for _, wakeup := range m.wakeups {
		signal(wakeup)
	}
}

func signal(wakeup chan struct{}) {
	select {
	case wakeup <- struct{}{}:
	default:
	}
}

// checkpointIfNeeded may fail: commits stay durable without it, and Close reports the failure if it lasts.
func (m *Manager) checkpointIfNeeded() (time.Duration, error) {
	if m.Broken() != nil || !m.Store.NeedsCheckpoint(m.Visible().Root) {
		return 0, nil
	}
	return 0, m.secureAll()
}
