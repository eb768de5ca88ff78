package blob

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// failsafeFS hides write errors from Pebble, which would panic, exit or hang.
//
// The first one freezes the directory as a crash would have left it. Pebble goes
// on in memory, so that it can still be read and closed. Whoever acknowledges a
// write must therefore ask for the failure after syncing it.
type failsafeFS struct {
	vfs.FS
	first atomic.Pointer[error]
	// spare holds the files that are created after the failure.
	spare *vfs.MemFS
}

func (f *failsafeFS) Unwrap() vfs.FS { return f.FS }

func (f *failsafeFS) failure() error {
	if err := f.first.Load(); err != nil {
		return *err
	}
	return nil
}

// change does something to the directory unless it is frozen, and reports whether that worked.
func (f *failsafeFS) change(action func() error) bool {
	if f.first.Load() != nil {
		return false
	}
	err := action()
	if err != nil {
		f.first.CompareAndSwap(nil, new(err))
	}
	return err == nil
}

func (f *failsafeFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	var file vfs.File
	if f.change(func() (err error) {
		file, err = f.FS.Create(name, category)
		return err
	}) {
		return &failsafeFile{File: file, fs: f, name: name}, nil
	}
	return f.spare.Create(f.PathBase(name), category)
}

func isTable(name string) bool {
	return strings.HasSuffix(name, ".sst") || strings.HasSuffix(name, ".blob")
}

func (f *failsafeFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	if f.failure() != nil {
		if file, err := f.spare.Open(f.PathBase(name)); err == nil {
			return file, nil
		}
	}
	return f.FS.Open(name, options...)
}

func (f *failsafeFS) OpenDir(name string) (vfs.File, error) {
	dir, err := f.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &failsafeFile{File: dir, fs: f}, nil
}

func (f *failsafeFS) Remove(name string) error {
	f.change(func() error {
		if err := f.FS.Remove(name); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	return nil
}

func (f *failsafeFS) Rename(from, to string) error {
	f.change(func() error { return f.FS.Rename(from, to) })
	return nil
}

type failsafeFile struct {
	vfs.File
	fs      *failsafeFS
	name    string
	written int64
	// rest takes the writes to a table after the failure, since Pebble reads tables back.
	rest vfs.File
}

func (f *failsafeFile) Write(p []byte) (int, error) {
	if f.fs.change(func() error {
		_, err := f.File.Write(p)
		return err
	}) || !isTable(f.name) {
		f.written += int64(len(p))
		return len(p), nil
	}
	if f.rest == nil {
		if err := f.moveToMemory(); err != nil {
			return 0, err
		}
	}
	return f.rest.Write(p)
}

func (f *failsafeFile) moveToMemory() (err error) {
	if f.rest, err = f.fs.spare.Create(f.fs.PathBase(f.name), vfs.WriteCategoryUnspecified); err != nil {
		return err
	}
	// What cannot be read back stays zero, and fails its checksum if it is ever needed.
	start := make([]byte, f.written)
	if file, err := f.fs.FS.Open(f.name); err == nil {
		_, _ = io.ReadFull(file, start)
		_ = file.Close()
	}
	_, err = f.rest.Write(start)
	return err
}

func (f *failsafeFile) Sync() error {
	f.fs.change(f.File.Sync)
	return nil
}

func (f *failsafeFile) SyncData() error {
	f.fs.change(f.File.SyncData)
	return nil
}

func (f *failsafeFile) SyncTo(length int64) (full bool, _ error) {
	f.fs.change(func() (err error) {
		full, err = f.File.SyncTo(length)
		return err
	})
	return full, nil
}

// Preallocate does nothing, or even an empty log would take a memtable's worth of disk.
func (f *failsafeFile) Preallocate(_, _ int64) error { return nil }

func (f *failsafeFile) Close() error {
	err := f.File.Close()
	f.fs.change(func() error { return err })
	return nil
}
