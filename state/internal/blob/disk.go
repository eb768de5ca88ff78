// Package blob keeps immutable values in Pebble behind a memory-bounded cache,
// and deletes those that are no longer in use.
package blob

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// ErrClosed is the result of using a closed Disk.
var ErrClosed = sqlerr.New(sqlerr.Shutdown, "the database is closed")

// Disk is one Pebble store. Writes become durable in the order in which they were made.
type Disk struct {
	// gate keeps Close from overlapping any use of db, which would panic.
	gate        sync.RWMutex
	db          *pebble.DB
	fs          *failsafeFS
	compactions *scheduler
	dir         string
	// written is set by the first write.
	written atomic.Bool

	cache  cache
	lastID atomic.Uint64
	// Loads counts the blobs that were not in memory when they were needed.
	Loads atomic.Int64

	queue chan queuedWrite
	// queued counts the bytes in the queue, which takes no more once they reach queueLimit.
	queued     atomic.Int64
	queueLimit int64
	closed     chan struct{}

	// clock counts the handles that have been made.
	clock atomic.Uint64
	// blobsMutex guards stored, which has each blob that has a handle, and garbage, which has those that wait to be deleted.
	blobsMutex sync.Mutex
	stored     map[uint64]*entry
	garbage    []uint64
	// liveBytes is the size of the blobs in stored, and deletedBytes that of those deleted since the last Shrink.
	liveBytes, deletedBytes atomic.Int64
	shrinking, closing      atomic.Bool
}

// replayMemtable is the size of the memtables into which the log of a crashed store is read.
const replayMemtable = 64 << 10

// Open opens the store in dir, whose lock the caller holds. memory bounds its caches and buffers.
func Open(fs vfs.FS, dir string, lock *pebble.Lock, memory int64) (*Disk, error) {
	const queuedWrites = 24
	memtable := min(max(memory/16, 1<<20), 32<<20)
	d := &Disk{
		dir: dir, cache: cache{capacity: max(memory-3*memtable, memory/2)},
		queue: make(chan queuedWrite, queuedWrites), queueLimit: memtable, closed: make(chan struct{}),
		fs: &failsafeFS{FS: paddedFS{fs}}, stored: map[uint64]*entry{},
	}
	if err := d.openPebble(lock, memtable); err != nil {
		d.fs.abandon()
		return nil, describe(cmp.Or(d.fs.failure(), err))
	}
	d.compactions.start()
	go d.writeQueued()
	return d, nil
}

func (d *Disk) openPebble(lock *pebble.Lock, memtable int64) error {
	names, err := d.fs.List(d.dir)
	if err != nil {
		return err
	}
	if err := unseal(d.fs.FS, d.dir); err != nil {
		return err
	}
	open := func(memtable int64) (*pebble.DB, error) {
		d.compactions = &scheduler{fs: d.fs}
		options := d.pebbleOptions(lock, memtable)
		// Without its marker a store looks new, and Pebble would delete its files.
		options.ErrorIfNotExists = slices.ContainsFunc(names, isTable)
		return pebble.Open(d.dir, options)
	}
	if !slices.Contains(names, sealName) && slices.ContainsFunc(names, isOutline) {
		// Recovery has a pass of its own. A memtable takes memory in the square of the overlapping range
		// deletions in it, of which a log can have thousands. And closing waits until the leftover files are gone.
		db, err := open(replayMemtable)
		if err != nil {
			return err
		}
		if err := cmp.Or(db.Close(), d.fs.failure()); err != nil {
			return err
		}
		if names, err = d.fs.List(d.dir); err != nil {
			return err
		}
	}
	if d.db, err = open(memtable); err != nil {
		return err
	}
	if err := cmp.Or(d.fs.failure(), requireValueFiles(d.db, names)); err != nil {
		_ = d.db.Close() // the first error says more
		return err
	}
	return nil
}

func describe(err error) error {
	switch {
	case err == nil || sqlerr.CodeOf(err) != "" || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		return err
	case pebble.IsCorruptionError(err), errors.Is(err, pebble.ErrDBDoesNotExist), errors.Is(err, os.ErrNotExist),
		strings.Contains(err.Error(), "object size mismatch"):
		return sqlerr.New(sqlerr.DataCorrupted, "stored data is damaged: %w", err)
	case errors.Is(err, syscall.ENOSPC):
		return sqlerr.New(sqlerr.DiskFull, "the disk is full: %w", err)
	}
	return sqlerr.New(sqlerr.IOError, "storage failed: %w", err)
}

func (d *Disk) use(action func(*pebble.DB) error) error {
	d.gate.RLock()
	defer d.gate.RUnlock()
	if d.db == nil {
		return ErrClosed
	}
	return describe(action(d.db))
}

// write is use for an action that writes, which is refused while a failure lasts.
func (d *Disk) write(action func(*pebble.DB) error) error {
	if err := d.Failure(); err != nil {
		return err
	}
	d.written.Store(true)
	return d.use(action)
}

// Failure returns the write error since which nothing has reached the disk, if there was one.
func (d *Disk) Failure() error { return describe(d.fs.failure()) }

// Thaw ends a failure if it can. All writes that were accepted then reach the disk, even those reported as failed.
func (d *Disk) Thaw() error {
	return d.use(func(*pebble.DB) error {
		defer d.compactions.grant()
		return d.fs.thaw()
	})
}

// Flush starts to free the space of what has been written and deleted again since the last flush.
func (d *Disk) Flush() error {
	return d.write(func(db *pebble.DB) error {
		_, err := db.AsyncFlush()
		return err
	})
}

// Close waits for calls in progress and closes the store. It reports any write that has failed.
func (d *Disk) Close() error {
	d.gate.Lock()
	defer d.gate.Unlock()
	db := d.db
	if db == nil {
		return nil
	}
	d.db = nil
	d.cache.clear()
	var flushErr error
	if d.written.Load() && d.fs.failure() == nil {
		// Damage at the end of Pebble's log would pass for a crash. In its tables it is detected.
		flushErr = db.Flush()
	}
	close(d.closed)
	closeErr := db.Close()
	d.fs.abandon()
	if err := cmp.Or(d.fs.failure(), flushErr, closeErr); err != nil {
		return describe(err)
	}
	return describe(seal(d.fs.FS, d.dir))
}

// Key returns the key of item number n of a kind. Keys of a kind sort by number.
func Key(kind byte, n uint64) []byte { return binary.BigEndian.AppendUint64([]byte{kind}, n) }

// Get returns a copy of the value at key, or nil if there is none.
func (d *Disk) Get(key []byte) (value []byte, err error) {
	err = d.use(func(db *pebble.DB) error {
		stored, closer, err := db.Get(key)
		if errors.Is(err, pebble.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		value = append([]byte{}, stored...)
		return closer.Close()
	})
	return value, err
}

// IsEmpty reports whether the store has no key.
func (d *Disk) IsEmpty() (empty bool, err error) {
	err = d.use(func(db *pebble.DB) error {
		it, err := db.NewIter(nil)
		if err != nil {
			return err
		}
		empty = !it.First()
		return it.Close()
	})
	return empty, err
}

// Each visits the items of a kind from number first on. value copies the item's value.
func (d *Disk) Each(kind byte, first uint64, visit func(n uint64, value func() ([]byte, error)) error) error {
	return d.use(func(db *pebble.DB) error {
		it, err := db.NewIter(&pebble.IterOptions{LowerBound: Key(kind, first), UpperBound: []byte{kind + 1}})
		if err != nil {
			return err
		}
		value := func() ([]byte, error) {
			stored, err := it.ValueAndErr()
			return bytes.Clone(stored), err
		}
		for it.First(); it.Valid() && err == nil; it.Next() {
			err = visit(binary.BigEndian.Uint64(it.Key()[1:]), value)
		}
		return errors.Join(err, it.Close())
	})
}

// Range is the items of a kind with numbers in [From, Until).
type Range struct {
	Kind        byte
	From, Until uint64
}

// deleteFrom deletes a short range key by key. Pebble goes over all the range deletions in a
// memtable whenever it gains one, and if they overlap, takes memory in the square of their number.
func (r Range) deleteFrom(batch *pebble.Batch) error {
	const longestByKey = 1024
	if r.Until > r.From+longestByKey {
		return batch.DeleteRange(Key(r.Kind, r.From), Key(r.Kind, r.Until), nil)
	}
	for n := r.From; n < r.Until; n++ {
		if err := batch.Delete(Key(r.Kind, n), nil); err != nil {
			return err
		}
	}
	return nil
}

// Item is a key and its value.
type Item struct{ Key, Value []byte }

// Set writes some values, and deletes a range in the same atomic step. Later writes may start at once. The
// caller must call wait, which returns when the write is durable; concurrent waits share one sync.
func (d *Disk) Set(key, value []byte, deleted Range, also ...Item) (wait func() error, err error) {
	var batch *pebble.Batch
	err = d.write(func(db *pebble.DB) error {
		batch = db.NewBatch()
		if err := errors.Join(batch.Set(key, value, nil), deleted.deleteFrom(batch)); err != nil {
			return err
		}
		for _, item := range also {
			if err := batch.Set(item.Key, item.Value, nil); err != nil {
				return err
			}
		}
		return db.ApplyNoSyncWait(batch, pebble.Sync)
	})
	if err != nil {
		return nil, err
	}
	return func() error { return describe(errors.Join(batch.SyncWait(), batch.Close(), d.fs.failure())) }, nil
}
