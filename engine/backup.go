package engine

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Backup copies the database, as of the latest commit, to a directory that is
// missing or empty. Writers go on meanwhile. To restore the copy, open it.
func (db *DB) Backup(ctx context.Context, dir string) error {
	return db.maintain(ctx, func(ctx context.Context) error {
		if dir == "" || dir == Memory {
			return sqlerr.New(sqlerr.InvalidParameterValue, "a backup needs a directory, and was given %q", dir)
		}
		return db.shared.Store.Backup(ctx, db.shared.Visible().Root, dir)
	})
}

// maintain runs work that is not a statement.
func (db *DB) maintain(ctx context.Context, work func(context.Context) error) (err error) {
	defer failure.Recover(&err)
	if err := db.check(); err != nil {
		return err
	}
	if ctx == nil {
		return errNil("the context")
	}
	return failure.Classify(ctx, work(ctx))
}
