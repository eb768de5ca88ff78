package session

import (
	"context"
	"errors"

	"github.com/deltaloom/deltaloom/engine/internal/ddl"
	"github.com/deltaloom/deltaloom/engine/internal/migrate"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Migrate applies a schema in one transaction, if keep approves of the steps that this takes.
func (s *Session) Migrate(ctx context.Context, schema string, keep func([]migrate.Step) bool, out *Output) error {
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
	if err := s.Edit(ctx, out, func(editor *ddl.Editor) error { return edit(editor, false) }); !errors.Is(err, migrate.ErrNeedsLock) {
		return err
	}
	return s.transact(ctx, true, out, func(x *execution) error {
		editor := x.editor()
		err := edit(editor, true)
		if err == nil {
			x.tx.Restructure(editor.Snapshot)
		}
		return err
	})
}
