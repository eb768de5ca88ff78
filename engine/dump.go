package engine

import (
	"context"
	"io"

	"github.com/deltaloom/deltaloom/engine/internal/admin/dump"
)

// Dump writes SQL, in PostgreSQL's dialect, that recreates the database as of the
// latest commit. Dynamic tables are written as definitions, and built when it is run.
func (db *DB) Dump(ctx context.Context, out io.Writer) error {
	return db.maintain(ctx, func(ctx context.Context) error {
		if out == nil {
			return errNil("the writer")
		}
		snapshot, release := db.shared.Hold()
		defer release()
		return dump.Write(ctx, snapshot, db.shared.Functions, out)
	})
}
