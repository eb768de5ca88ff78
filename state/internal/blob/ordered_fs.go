package blob

import (
	"errors"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// orderedFS syncs the directory before a marker file is created or removed.
//
// Pebble creates a manifest, creates the marker that names it, removes the old
// marker, and only then syncs the directory. A crash in between may keep the
// new marker and lose its manifest, and such a store does not open.
type orderedFS struct{ vfs.FS }

func (fs orderedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := fs.syncBeforeMarker(name); err != nil {
		return nil, err
	}
	return fs.FS.Create(name, category)
}

func (fs orderedFS) Remove(name string) error {
	if err := fs.syncBeforeMarker(name); err != nil {
		return err
	}
	return fs.FS.Remove(name)
}

func (fs orderedFS) Unwrap() vfs.FS { return fs.FS }

func (fs orderedFS) syncBeforeMarker(name string) error {
	if !strings.HasPrefix(fs.PathBase(name), "marker.") {
		return nil
	}
	return SyncDir(fs.FS, fs.PathDir(name))
}

// SyncDir makes the names in a directory durable.
func SyncDir(fs vfs.FS, path string) error {
	dir, err := fs.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
