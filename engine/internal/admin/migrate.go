package admin

import (
	"context"
	"errors"

	"github.com/deltaloom/deltaloom/engine/internal/admin/migrate"
	"github.com/deltaloom/deltaloom/engine/internal/ddl"
	"github.com/deltaloom/deltaloom/engine/internal/result"
	"github.com/deltaloom/deltaloom/engine/internal/statement"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Migrate applies a schema in one transaction, if keep approves of the steps that this takes.
func Migrate(ctx context.Context, s *statement.Conn, schema string, keep func([]migrate.Step) bool, out *result.Output) error {
	statements, err := s.Dialect.Parse(schema, sqlerr.Pos{Line: 1, Column: 1})
	if err != nil {
		return err
	}
	edit := func(editor *ddl.Editor, isWriter bool) error {
		before := editor.Snapshot
		steps, err := migrate.Run(editor, statements, isWriter)
		if err == nil && !keep(steps) {
			editor.Snapshot = before
		}
		return err
	}
	err = s.Edit(ctx, out, func(editor *ddl.Editor) error { return edit(editor, false) })
	if !errors.Is(err, migrate.ErrNeedsLock) {
		return err
	}
	return s.EditLocked(ctx, out, func(editor *ddl.Editor) error { return edit(editor, true) })
}
