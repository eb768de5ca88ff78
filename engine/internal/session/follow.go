package session

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
)

// Follow gives a table or dynamic table a change_retention if it has none. Only then does it commit.
func (d *Database) Follow(ctx context.Context, id uint64) error {
	if entry := d.Visible().Catalog.Entry(id); entry == nil || entry.Changes.Time != 0 {
		return nil
	} else if err := catalog.RequireHistory(entry); err != nil {
		return err
	}
	s := d.NewSession()
	return s.transact(ctx, true, new(Output), func(x *execution) error {
		editor := x.editor()
		if err := editor.Follow(id); err != nil {
			return err
		}
		x.tx.Restructure(editor.Snapshot)
		return nil
	})
}
