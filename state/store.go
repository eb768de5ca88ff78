package state

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state/internal/blob"
	"github.com/deltaloom/deltaloom/state/internal/budget"
	"github.com/deltaloom/deltaloom/state/internal/scratch"
)

// Options configures a store. The zero value gives the defaults.
type Options struct {
	// FS replaces the operating system's files.
	FS vfs.FS
	// InMemory keeps nothing after Close, and unless FS is set, logs no commit.
	InMemory bool
	// MemoryLimit bounds caches, unwritten pages and sort buffers together.
	MemoryLimit int64
	// ScratchLimit bounds the scratch files of all statements together.
	ScratchLimit int64
	// ChunkRows and PageRows are the sizes that table chunks and tree pages aim for.
	ChunkRows, PageRows int
}

// Store is an open database directory.
type Store struct {
	disk   *blob.Disk
	unlock func() error
	// fs is nil for the operating system's files.
	fs vfs.FS
	// isTransient is set if nothing can open the store again, so that it needs no log.
	isTransient bool
	format      format
	budget      *budget.Budget
	scratch     *scratch.Space

	chunkRows, pageRows int
	// spillBytes is how much one run, writer or sort may hold before it writes to disk.
	spillBytes int64
	// unwrittenLimit is how much all objects may hold before a checkpoint is due.
	unwrittenLimit int64
	// unwrittenBound is at least the size of the unwritten blobs in the newest root.
	// writerBound is the same for the writer's root.
	unwrittenBound, writerBound atomic.Int64
	// outlineBytes is what Reclaim last took from the cache.
	outlineBytes int64
	recent       recentValues

	checkpointing sync.Mutex
	// durable and outline keep the blobs of the stored checkpoint from being deleted.
	durable *Root
	outline outline
	log     commitLog
	// loggedRefreshes is what recovery has found, until it is taken.
	loggedRefreshes map[uint64]LoggedRefresh
	// hasLostRuns is set if a list of pages could not be read, so that any blob may be in use.
	hasLostRuns bool
}

// Open opens or creates the database in dir, and returns its newest committed root.
func Open(dir string, o Options) (*Store, *Root, error) {
	s, err := openDisk(dir, o)
	if err != nil {
		return nil, nil, err
	}
	root, err := s.recover()
	if err != nil {
		_ = s.Close() // the first error says more
		return nil, nil, err
	}
	return s, root, nil
}

func openDisk(dir string, o Options) (*Store, error) {
	fs, dir, err := prepareDirectory(dir, o)
	if err != nil {
		return nil, errCannotOpen(dir, err)
	}
	lock, err := pebble.LockDirectory(dir, fs)
	if isFileError(err) {
		return nil, errCannotOpen(dir, err)
	} else if err != nil {
		return nil, sqlerr.New(sqlerr.ObjectInUse, "database %q is already open, in this process or another: %w", dir, err)
	}
	memory := cmp.Or(o.MemoryLimit, 1<<30)
	// Batches and buffers on their way are no smaller under a small limit, so they come off the top.
	const inTransit = 28 << 20
	shared := max(memory-inTransit, memory*3/4)
	s := &Store{
		fs: o.FS, unlock: sync.OnceValue(lock.Close), chunkRows: cmp.Or(o.ChunkRows, 1<<14), pageRows: cmp.Or(o.PageRows, 1<<12),
		spillBytes: memory / 20, unwrittenLimit: shared / 8, isTransient: o.InMemory && o.FS == nil,
	}
	if s.scratch, err = openScratch(fs, dir, o); err != nil {
		return nil, errors.Join(errCannotOpen(dir, err), s.unlock())
	}
	if s.disk, err = blob.Open(fs, dir, lock, shared*3/8); err != nil {
		return nil, errors.Join(err, s.unlock())
	}
	s.budget = budget.New(shared/workShare, s.disk.Lend)
	return s, nil
}

// isFileError tells a lock file that cannot be made from a lock that is taken.
func isFileError(err error) bool {
	_, isPathError := errors.AsType[*os.PathError](err)
	return isPathError || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EIO)
}

func errCannotOpen(dir string, err error) error {
	code := sqlerr.IOError
	if errors.Is(err, syscall.ENOSPC) {
		code = sqlerr.DiskFull
	}
	return sqlerr.New(code, "cannot open database %q: %w", dir, err)
}

func prepareDirectory(dir string, o Options) (vfs.FS, string, error) {
	fs := o.FS
	if fs == nil && o.InMemory {
		fs, dir = vfs.NewMem(), "/db"
	}
	if fs == nil {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, dir, err
		}
		// The host may change its working directory, or a link, while the store is open.
		canonical, err := filepath.Abs(dir)
		if err == nil {
			canonical, err = filepath.EvalSymlinks(canonical)
		}
		if err != nil {
			return nil, dir, err
		}
		fs, dir = blob.SystemFS, canonical
	}
	if err := fs.MkdirAll(dir, 0o755); err != nil {
		return nil, dir, err
	}
	// A new directory is lost in a crash unless its parents are synced.
	for child := dir; fs.PathDir(child) != child; child = fs.PathDir(child) {
		parent, err := fs.OpenDir(fs.PathDir(child))
		if err != nil {
			break
		}
		// An ancestor may be on a file system that cannot sync at all, and is then not ours.
		if err := errors.Join(parent.Sync(), parent.Close()); errors.Is(err, syscall.EIO) || errors.Is(err, syscall.ENOSPC) {
			return nil, dir, err
		}
	}
	return fs, dir, nil
}

// PagesRead counts the pages and columns of chunks that have been read from disk.
func (s *Store) PagesRead() int64 { return s.disk.Loads.Load() }

// Close releases the directory without a checkpoint. Reading from disk fails afterwards.
func (s *Store) Close() error {
	s.scratch.Close()
	return errors.Join(s.disk.Close(), s.unlock())
}

// SpillBytes is how much memory one step of a query should hold before it moves work to a Tree.
func (s *Store) SpillBytes() int64 { return s.spillBytes }

// HeldBytes is how much memory a statement may use for rows that cannot spill.
func (s *Store) HeldBytes() int64 {
	const underAnyLimit = 16 << 20
	return max(8*s.spillBytes, underAnyLimit)
}

func (s *Store) newBlob(content blob.Content, decode blob.Decoder) *blob.Handle {
	h := s.disk.New(content, decode)
	s.unwrittenBound.Add(h.Size())
	s.writerBound.Add(h.Size())
	return h
}
