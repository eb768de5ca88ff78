// Package scratch keeps what running statements cannot hold in memory. Its files are
// never synced and share nothing with the store, so a failure here ends one statement and no more.
package scratch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const namePrefix = "deltaloom-scratch-"

// Space is a directory for scratch files, and the limit on their total size. It is safe for concurrent use.
type Space struct {
	fs    vfs.FS
	dir   string
	limit int64
	// create makes a file under a new name.
	create func() (name string, _ handle, _ error)

	mu sync.Mutex
	// open is nil once the space is closed.
	open    map[*File]bool
	size    int64
	written int64
	created int
}

type handle interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

var errClosed = sqlerr.New(sqlerr.Shutdown, "the database is closed")

// InDirectory returns the space in a directory whose lock the caller holds, and removes what a crash left there.
func InDirectory(fs vfs.FS, dir string, limit int64) (*Space, error) {
	s := &Space{fs: fs, dir: dir, limit: limit, open: map[*File]bool{}}
	s.create = func() (string, handle, error) {
		name := fs.PathJoin(dir, fmt.Sprint(namePrefix, s.created))
		file, err := fs.Create(name, vfs.WriteCategoryUnspecified)
		return name, file, err
	}
	names, err := fs.List(dir)
	for _, name := range names {
		if strings.HasPrefix(name, namePrefix) {
			_ = fs.Remove(fs.PathJoin(dir, name)) // not worth refusing to open for
		}
	}
	return s, err
}

// InTemporaryDirectory returns a space among the system's temporary files, which only this user can read.
func InTemporaryDirectory(limit int64) *Space {
	s := &Space{fs: vfs.Default, dir: os.TempDir(), limit: limit, open: map[*File]bool{}}
	s.create = func() (string, handle, error) {
		file, err := os.CreateTemp(s.dir, namePrefix)
		if err != nil {
			return "", nil, err
		}
		return file.Name(), file, nil
	}
	return s
}

// Create returns an empty file, which the caller must close.
func (s *Space) Create() (*File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		return nil, errClosed
	}
	s.created++
	name, opened, err := s.create()
	if err != nil {
		return nil, s.describe(err)
	}
	// A file without a name goes with its process, and no copy of the directory includes it.
	f := &File{space: s, handle: opened}
	if s.fs.Remove(name) != nil {
		f.name = name // Windows does not remove an open file
	}
	s.open[f] = true
	return f, nil
}

// Usage returns the size of the open files, and all the bytes that were ever written.
func (s *Space) Usage() (size, written int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size, s.written
}

// Close closes every file, after which using one fails.
func (s *Space) Close() {
	s.mu.Lock()
	files := s.open
	s.open = nil
	s.mu.Unlock()
	for f := range files {
		f.Close()
	}
}

// leftForCommits is the free space that scratch files do not take, or an eighth of a disk that is smaller.
const leftForCommits = 64 << 20

// claim admits a write of some bytes that makes a file longer by growth.
func (s *Space) claim(bytes, growth int64) error {
	if growth > 0 {
		// A file system that cannot tell reports a full disk when it is written to.
		disk, err := s.fs.GetDiskUsage(s.dir)
		if err == nil && disk.AvailBytes < uint64(growth)+min(leftForCommits, disk.TotalBytes/8) {
			return s.describe(syscall.ENOSPC)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.size+growth > s.limit {
		err := sqlerr.New(sqlerr.ConfigurationLimitExceeded, "scratch files would exceed the scratch limit of %d bytes", s.limit)
		return sqlerr.WithHint(err, "sort, join or group fewer rows, or raise "+limitOptions)
	}
	s.size += growth
	s.written += bytes
	return nil
}

const limitOptions = "the scratch limit (--scratch-limit, scratch_limit or engine.WithScratchLimit)"

func (s *Space) describe(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		full := sqlerr.New(sqlerr.DiskFull, "the disk is too full for scratch files in %q: %w", s.dir, err)
		return sqlerr.WithHint(full, "free some space, or sort, join or group fewer rows; "+limitOptions+" bounds these files")
	}
	return sqlerr.New(sqlerr.IOError, "cannot use a scratch file in %q: %w", s.dir, err)
}
