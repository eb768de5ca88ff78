package ddl

import "github.com/deltaloom/deltaloom/engine/internal/catalog"

// Follow gives a relation a change_retention, if it exists and has none.
func (e *Editor) Follow(id uint64) error {
	entry := e.Catalog.Entry(id)
	if entry == nil || entry.Changes.Time != 0 {
		return nil
	}
	e.provided, entry = e.Catalog, entry.Clone()
	entry.Changes.Time = catalog.FollowedRetention
	if err := e.update(entry); err != nil {
		return err
	}
	return e.provideIndexes()
}
