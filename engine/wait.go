package engine

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/resolve"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
)

// Wait returns once reading a table, view or dynamic table shows what the commit
// with a version did. It does not sit out a dynamic table's freshness, but
// refreshes the table, and fails if that does. For a paused one it waits for a REFRESH.
func (db *DB) Wait(ctx context.Context, table string, version uint64) (err error) {
	defer failure.Recover(&err)
	entry, err := db.find(ctx, table)
	if err != nil {
		return err
	}
	return failure.Classify(ctx, db.shared.Reach(ctx, entry.ID, version))
}

// find looks a relation up as a new session would.
func (db *DB) find(ctx context.Context, name string) (*catalog.Entry, error) {
	if err := db.checkCall(ctx); err != nil {
		return nil, err
	}
	resolver := resolve.Resolver{Snapshot: db.shared.Visible(), Namespace: resolve.Namespace{SearchPath: db.shared.Defaults.SearchPath}}
	return resolver.FindText(name)
}

func (db *DB) checkCall(ctx context.Context) error {
	if err := db.check(); err != nil {
		return err
	}
	if ctx == nil {
		return errNil("the context")
	}
	return settings.Canceled(ctx)
}
