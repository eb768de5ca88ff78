package admin

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/ddl"
	"github.com/deltaloom/deltaloom/engine/internal/statement"
)

// Follow gives a table or dynamic table a change_retention if it has none. Only then does it commit.
func Follow(ctx context.Context, d *statement.Database, id uint64) error {
	entry := d.Visible().Catalog.Entry(id)
	if entry == nil || entry.Changes.Time != 0 {
		return nil
	}
	if err := catalog.RequireHistory(entry); err != nil {
		return err
	}
	return edit(ctx, d, func(editor *ddl.Editor) error { return editor.Follow(id) })
}
