package blob

import "github.com/cockroachdb/pebble/v2"

// Usage returns the bytes in the store's files and in its cache.
func (d *Disk) Usage() (stored, cached int64, err error) {
	err = d.use(func(db *pebble.DB) error {
		stored = int64(db.Metrics().DiskSpaceUsage())
		return nil
	})
	d.cache.mu.Lock()
	defer d.cache.mu.Unlock()
	return stored, d.cache.size, err
}
