package blob

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// failsafeFS hides write errors from Pebble, which would panic, exit or hang.
//
// The first error freezes the directory: the change that failed and all later ones wait in memory, in
// order, and Pebble is told that they were made. It can still be read and closed, but whoever acknowledges
// a write must ask for the failure after syncing it. thaw makes the waiting changes, so the directory is at
// all times in a state that a crash could have left. A failed sync is the exception. The system may have
// dropped the data and would call a second sync a success, so that freezes the directory for good.
type failsafeFS struct {
	vfs.FS
	// frozen is nil while changes go straight to the directory. It is replaced under mutex.
	frozen atomic.Pointer[error]

	mutex   sync.Mutex
	waiting []func() error
	// unfinished holds, by name, the tables that have had to wait, since Pebble reads tables back.
	unfinished map[string]*failsafeFile
	// unclosed holds the waiting changes that close a file.
	unclosed []func() error
	// undeleted lists the files that could not be removed. Pebble has done with them, so that freezes nothing.
	undeleted []string
}

// lostWrites is the failure of a sync, after which it is unknown what the disk holds.
type lostWrites struct{ error }

func (e lostWrites) Unwrap() error { return e.error }

// IsLasting reports whether a failure is one that Thaw cannot end.
func IsLasting(failure error) bool {
	_, isLost := errors.AsType[lostWrites](failure)
	return isLost
}

func asLost(err error) error {
	if err == nil {
		return nil
	}
	return lostWrites{err}
}

func (f *failsafeFS) Unwrap() vfs.FS { return f.FS }

func (f *failsafeFS) failure() error {
	if err := f.frozen.Load(); err != nil {
		return *err
	}
	return nil
}

// change makes a change, or else adds it to those that wait. In that case it
// first calls hold, if that is not nil, with the mutex held.
func (f *failsafeFS) change(action func() error, hold func()) {
	for {
		var err error
		if f.frozen.Load() == nil {
			if err = action(); err == nil {
				return
			}
		}
		if f.postpone(err, action, hold) {
			return
		}
	}
}

// postpone does nothing if the action has not failed and the directory has thawed meanwhile.
func (f *failsafeFS) postpone(err error, action func() error, hold func()) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if err != nil && (f.failure() == nil || IsLasting(err) && !IsLasting(f.failure())) {
		f.frozen.Store(&err)
	}
	if f.failure() == nil {
		return false
	}
	if hold != nil {
		hold()
	}
	f.waiting = append(f.waiting, action)
	return true
}

// thaw makes the waiting changes up to the first that fails.
func (f *failsafeFS) thaw() error {
	f.retryRemovals()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if IsLasting(f.failure()) {
		return f.failure()
	}
	for len(f.waiting) > 0 {
		if err := f.waiting[0](); err != nil {
			f.frozen.Store(&err)
			return err
		}
		f.waiting[0], f.waiting = nil, f.waiting[1:]
	}
	f.waiting, f.unfinished, f.unclosed = nil, nil, nil
	f.frozen.Store(nil)
	return nil
}

// abandon gives up the waiting changes, once Pebble has closed.
func (f *failsafeFS) abandon() {
	f.retryRemovals()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, closeFile := range f.unclosed {
		_ = closeFile() // the failure that froze the directory says more
	}
	f.waiting, f.unfinished, f.unclosed = nil, nil, nil
}

func (f *failsafeFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return f.open(name, func() (vfs.File, error) { return f.FS.Create(name, category) }), nil
}

func (f *failsafeFS) OpenDir(name string) (vfs.File, error) {
	return f.open("", func() (vfs.File, error) { return f.FS.OpenDir(name) }), nil
}

func (f *failsafeFS) open(name string, open func() (vfs.File, error)) vfs.File {
	file := &failsafeFile{fs: f, name: name}
	f.change(func() error {
		opened, err := open()
		if err == nil {
			file.File = opened
		}
		return err
	}, file.noteUnfinished)
	return file
}

func isTable(name string) bool {
	return strings.HasSuffix(name, ".sst") || strings.HasSuffix(name, ".blob")
}

func (f *failsafeFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	f.mutex.Lock()
	file := f.unfinished[name]
	f.mutex.Unlock()
	if file != nil {
		return &unfinishedReader{table: file}, nil
	}
	return f.FS.Open(name, options...)
}

func (f *failsafeFS) Remove(name string) error {
	// A removal that had to wait runs under the mutex.
	isLocked := false
	f.change(func() error {
		if err := f.FS.Remove(name); err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if !isLocked {
			f.mutex.Lock()
			defer f.mutex.Unlock()
		}
		f.undeleted = append(f.undeleted, name)
		return nil
	}, func() { isLocked = true })
	return nil
}

// retryRemovals reports whether any file is still left.
func (f *failsafeFS) retryRemovals() (left bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.undeleted = slices.DeleteFunc(f.undeleted, func(name string) bool {
		err := f.FS.Remove(name)
		return err == nil || errors.Is(err, fs.ErrNotExist)
	})
	return len(f.undeleted) > 0
}

func (f *failsafeFS) Rename(from, to string) error {
	f.change(func() error { return f.FS.Rename(from, to) }, nil)
	return nil
}
