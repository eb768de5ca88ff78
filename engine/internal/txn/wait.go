package txn

import (
	"context"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state"
)

// announce wakes all who wait for the visible version to change. With none it costs one load.
func (m *Manager) announce() {
	if m.news.Load() == nil {
		return
	}
	if news := m.news.Swap(nil); news != nil {
		close(*news)
	}
}

// nextNews returns a channel that the next call of announce closes.
func (m *Manager) nextNews() <-chan struct{} {
	for {
		if news := m.news.Load(); news != nil {
			return *news
		}
		m.news.CompareAndSwap(nil, new(make(chan struct{})))
	}
}

// Await returns once the visible snapshot satisfies isReady, or alarm, which may be nil, has rung.
func (m *Manager) Await(ctx context.Context, alarm <-chan time.Time, isReady func(catalog.Snapshot) bool) error {
	for {
		news := m.nextNews()
		if m.IsClosed() {
			return failure.ErrClosed
		}
		if isReady(m.Visible()) {
			return nil
		}
		select {
		case <-news:
		case <-alarm:
			return nil
		case <-ctx.Done():
			return settings.Canceled(ctx)
		case <-m.lifetime.Done():
		}
	}
}

// Reach returns once a read of a relation reflects a version. It refreshes what is behind and not paused.
func (m *Manager) Reach(ctx context.Context, id, version uint64) error {
	for {
		seen, reached, err := m.tryToReach(ctx, id, version)
		if reached || err != nil {
			return err
		}
		if err := m.Await(ctx, nil, func(s catalog.Snapshot) bool { return s.Root != seen }); err != nil {
			return err
		}
	}
}

func (m *Manager) tryToReach(ctx context.Context, id, version uint64) (seen *state.Root, reached bool, err error) {
	tx := m.Begin()
	defer tx.Rollback()
	seen = tx.Root
	if tx.Catalog.Entry(id) == nil {
		return nil, false, sqlerr.New(sqlerr.UndefinedTable, "the relation has been dropped")
	} else if seen.Version < version {
		return seen, false, nil
	}
	behind := shortOf(tx.Snapshot, tx.Catalog.Entry(id), version)
	return seen, len(behind) == 0, tx.CatchUp(ctx, behind)
}

// shortOf lists the dynamic tables that a read of a relation would find short of a version.
func shortOf(s catalog.Snapshot, relation *catalog.Entry, version uint64) (behind []*catalog.Entry) {
	survey := refresh.NewRowSurvey(s)
	for _, entry := range s.Catalog.ThroughViews(relation.ID) {
		if entry.Dynamic == nil || !survey.IsBehind(entry) {
			continue
		}
		// A transaction can refresh a table and then write more, so reaching the version itself proves
		// little. It has to do for a paused table, which gets no further.
		reached := refresh.ProgressOf(s.Root.Object(entry.ID)).Version
		if reached < version || reached == version && !entry.Dynamic.Options.Paused {
			behind = append(behind, entry)
		}
	}
	return behind
}
