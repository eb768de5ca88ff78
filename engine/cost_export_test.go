package engine

// PagesRead lets the tests of cost count what is read from disk.
func (db *DB) PagesRead() int64 { return db.shared.Store.PagesRead() }
