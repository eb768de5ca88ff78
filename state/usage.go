package state

// Usage returns the bytes in the store's files and in its cache of columns and pages.
func (s *Store) Usage() (stored, cached int64, err error) { return s.disk.Usage() }
