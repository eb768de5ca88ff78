package blob

import (
	"bytes"
	"io"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// failsafeFile is a file or directory of a failsafeFS that is open for changes.
type failsafeFile struct {
	// File is nil until it has been created.
	vfs.File
	fs   *failsafeFS
	name string
	// written counts the bytes that the file has, and held are those that wait. While any do, fs.mutex guards both.
	written int64
	held    [][]byte
}

func (f *failsafeFile) noteUnfinished() {
	if !isTable(f.name) {
		return
	}
	if f.fs.unfinished == nil {
		f.fs.unfinished = map[string]*failsafeFile{}
	}
	f.fs.unfinished[f.name] = f
}

func (f *failsafeFile) Write(p []byte) (int, error) {
	rest, isHeld := p, false
	f.fs.change(func() error {
		n, err := f.File.Write(rest)
		rest, f.written = rest[n:], f.written+int64(n)
		if isHeld && err == nil {
			f.held[0], f.held = nil, f.held[1:]
		} else if isHeld {
			f.held[0] = rest
		}
		return err
	}, func() {
		rest, isHeld = bytes.Clone(rest), true
		f.held = append(f.held, rest)
		f.noteUnfinished()
	})
	return len(p), nil
}

func (f *failsafeFile) Sync() error {
	f.fs.change(func() error { return asLost(f.File.Sync()) }, nil)
	return nil
}

func (f *failsafeFile) SyncData() error {
	f.fs.change(func() error { return asLost(f.File.SyncData()) }, nil)
	return nil
}

// SyncTo promises nothing, so that Pebble still syncs the file in full.
func (f *failsafeFile) SyncTo(length int64) (full bool, _ error) {
	f.fs.change(func() error {
		_, err := f.File.SyncTo(length)
		return asLost(err)
	}, nil)
	return false, nil
}

// Preallocate does nothing, or even an empty log would take a memtable's worth of disk.
func (f *failsafeFile) Preallocate(_, _ int64) error { return nil }

// Fd has no descriptor to give, as there may be none yet.
func (f *failsafeFile) Fd() uintptr { return vfs.InvalidFd }

// Close can fail for a write that the system had put off, which is as bad as a failed sync.
func (f *failsafeFile) Close() error {
	closeOnce := sync.OnceValue(func() error {
		if f.File == nil {
			return nil
		}
		return asLost(f.File.Close())
	})
	f.fs.change(closeOnce, func() { f.fs.unclosed = append(f.fs.unclosed, closeOnce) })
	return nil
}

// unfinishedReader reads a table from wherever its bytes are by now: its start from disk, and the rest from memory.
type unfinishedReader struct {
	// File is nil until the disk is needed. The file system's mutex guards it.
	vfs.File
	table *failsafeFile
}

func (r *unfinishedReader) ReadAt(p []byte, offset int64) (n int, err error) {
	table := r.table
	table.fs.mutex.Lock()
	defer table.fs.mutex.Unlock()
	if offset < table.written {
		if r.File == nil {
			file, err := table.fs.FS.Open(table.name)
			if err != nil {
				return 0, err
			}
			r.File = file
		}
		if n, err = r.File.ReadAt(p[:min(int64(len(p)), table.written-offset)], offset); err != nil {
			return n, err
		}
	}
	skip := max(offset-table.written, 0)
	for _, part := range table.held {
		from := min(skip, int64(len(part)))
		n, skip = n+copy(p[n:], part[from:]), skip-from
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (r *unfinishedReader) Stat() (vfs.FileInfo, error) {
	r.table.fs.mutex.Lock()
	defer r.table.fs.mutex.Unlock()
	size := r.table.written
	for _, part := range r.table.held {
		size += int64(len(part))
	}
	return sizeOnly{size: size}, nil
}

// sizeOnly is all that Pebble asks about a table that it reads.
type sizeOnly struct {
	vfs.FileInfo
	size int64
}

func (s sizeOnly) Size() int64 { return s.size }

func (r *unfinishedReader) Prefetch(_, _ int64) error { return nil }

func (r *unfinishedReader) Fd() uintptr { return vfs.InvalidFd }

func (r *unfinishedReader) Close() error {
	if r.File == nil {
		return nil
	}
	return r.File.Close()
}
