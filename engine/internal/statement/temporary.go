package statement

import (
	"context"
	"fmt"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/ddl"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// needTemporarySchema gives the session its own schema if an object is to be created there.
func (s *Conn) needTemporarySchema(name sqlparse.ObjectName, temporary bool) {
	if (temporary || name.Schema == catalog.TemporarySchema) && s.Temporary == "" {
		s.Temporary = fmt.Sprintf("%s_%d", catalog.TemporarySchema, s.db.temporarySchemas.Add(1))
	}
}

// DropTemporarySchemas drops the temporary objects that an earlier run left behind.
func (d *Database) DropTemporarySchemas(ctx context.Context) error {
	return d.dropSchemas(ctx, ctx, catalog.IsTemporarySchema)
}

// Close rolls back an open transaction, and gives up cursors, prepared statements, advisory locks and temporary objects.
func (s *Conn) Close() error {
	s.Rollback()
	s.closeCursors()
	s.Locks.UnlockAll(false)
	s.prepared = nil
	if s.Temporary == "" || s.db.IsClosed() {
		return nil
	}
	db, schema := s.db, s.Temporary
	s.Temporary = ""
	matches := func(candidate string) bool { return candidate == schema }
	noWait, cancel := context.WithCancel(context.Background())
	cancel()
	err := db.dropSchemas(noWait, context.Background(), matches)
	if sqlerr.CodeOf(err) != sqlerr.QueryCanceled {
		return err
	}
	// The writer may be this very goroutine. If the attempt fails, opening the database cleans up.
	go func() { _ = db.dropSchemas(context.Background(), context.Background(), matches) }()
	return nil
}

// dropSchemas drops temporary objects, waiting for the writer lock until wait ends.
func (d *Database) dropSchemas(wait, ctx context.Context, matches func(schema string) bool) (err error) {
	defer failure.Recover(&err)
	tx := d.Begin()
	defer tx.Rollback()
	if !slices.ContainsFunc(tx.Catalog.Entries(), func(entry *catalog.Entry) bool { return matches(entry.Schema) }) {
		return nil
	}
	if err := tx.Lock(wait); err != nil {
		return err
	}
	x := &execution{Conn: new(d.NewConn()), ctx: ctx, tx: &tx}
	if err := x.edit(func(editor *ddl.Editor) error { return editor.DropSchemas(matches) }); err != nil {
		return err
	}
	_, err = tx.Commit(ctx)
	return err
}
