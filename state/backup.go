package state

import (
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state/internal/blob"
)

// Backup writes a database that holds just root to dir, which must be missing or empty.
// It shares no file with the store, and reads every blob through its checksum.
func (s *Store) Backup(ctx context.Context, root *Root, dir string) error {
	const memory = 64 << 20
	return intoEmptyDirectory(s.fs, dir, func() error {
		target, err := openDisk(dir, Options{FS: s.fs, MemoryLimit: memory})
		if err != nil {
			return err
		}
		err = s.copyRoot(ctx, root, target)
		if closeErr := target.Close(); err == nil {
			err = closeErr
		}
		return err
	})
}

func (s *Store) copyRoot(ctx context.Context, root *Root, target *Store) error {
	if err := target.setFormat(unfinishedBackup); err != nil {
		return err
	}
	record, written, err := s.writeOutline(root, outline{})
	if err != nil {
		return err
	}
	copied := map[*blob.Handle]bool{}
	err = written.walk(func(h *blob.Handle) error {
		if err := ctx.Err(); err != nil || copied[h] {
			return err
		}
		copied[h] = true
		return h.CopyTo(target.disk)
	})
	if err != nil {
		return err
	}
	if err := target.set(kindRoot, record); err != nil {
		return err
	}
	return target.setFormat(s.format.version)
}

// BackupFiles copies the database in source, which another process may be writing to, into
// dir, which must be missing or empty. The copy has every commit from before the call.
func BackupFiles(ctx context.Context, source, dir string) error {
	return intoEmptyDirectory(nil, dir, func() error {
		if _, _, err := prepareDirectory(dir, Options{}); err != nil {
			return sqlerr.New(sqlerr.IOError, "cannot create %q: %w", dir, err)
		}
		if err := blob.CopyFiles(ctx, vfs.Default, source, dir); err != nil {
			return err
		}
		store, root, err := Open(dir, Options{})
		if err != nil {
			return err
		}
		err = walkBlobs(NewChecker(ctx).verify, func(e *encoder) {
			for _, o := range root.Objects() {
				e.object(o, e.numberedTable)
			}
		})
		if err == nil {
			err = store.setFormat(store.format.version)
		}
		return errors.Join(err, store.Close())
	})
}

// intoEmptyDirectory calls fill unless dir has files, and empties dir again if that fails.
func intoEmptyDirectory(fs vfs.FS, dir string, fill func() error) error {
	if fs == nil {
		fs = vfs.Default
	}
	if names, _ := fs.List(dir); len(names) > 0 {
		return sqlerr.New("58P02", "cannot back up to %q: the directory is not empty", dir)
	}
	err := fill()
	if err != nil && sqlerr.CodeOf(err) != sqlerr.ObjectInUse {
		names, _ := fs.List(dir)
		for _, name := range names {
			_ = fs.Remove(fs.PathJoin(dir, name)) // what is left does not open
		}
	}
	return err
}
