// Package blob keeps immutable values in Pebble behind a memory-bounded cache,
// and deletes each one when the program can no longer reach its handle.
package blob

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// ErrClosed is the result of using a closed Disk.
var ErrClosed = sqlerr.New(sqlerr.Shutdown, "the database is closed")

// Disk is one Pebble store. Writes become durable in the order in which they were made.
type Disk struct {
	// gate keeps Close from overlapping any use of db, which would panic.
	gate sync.RWMutex
	db   *pebble.DB

	cache  cache
	lastID atomic.Uint64

	queue  chan *Handle
	closed chan struct{}

	garbageMu sync.Mutex
	garbage   []uint64
}

// Open opens the store in dir, whose lock the caller holds. memory bounds its caches and buffers.
func Open(fs vfs.FS, dir string, lock *pebble.Lock, memory int64) (*Disk, error) {
	memtable := min(max(memory/16, 1<<20), 32<<20)
	options := &pebble.Options{
		FS:                          paddedFS{orderedFS{fs}},
		Lock:                        lock,
		Logger:                      quietLogger{},
		EventListener:               &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}},
		FormatMajorVersion:          pebble.FormatValueSeparation,
		MemTableSize:                uint64(memtable),
		MemTableStopWritesThreshold: 3,
		// Memtables are charged to this cache. Values have their own, in decoded form.
		CacheSize:             3 * memtable,
		L0StopWritesThreshold: 64,
	}
	// Values are packed already, and separating them keeps compactions from copying them.
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	options.Experimental.ValueSeparationPolicy = func() pebble.ValueSeparationPolicy {
		return pebble.ValueSeparationPolicy{
			Enabled: true, MinimumSize: 1024, MaxBlobReferenceDepth: 100,
			RewriteMinimumAge: 10 * time.Second, TargetGarbageRatio: 0.3,
		}
	}
	db, err := pebble.Open(dir, options)
	if err != nil {
		return nil, describe(err)
	}
	const queuedWrites = 24
	d := &Disk{
		db: db, cache: cache{capacity: max(memory-3*memtable, memory/2)},
		queue: make(chan *Handle, queuedWrites), closed: make(chan struct{}),
	}
	go d.writeQueued()
	return d, nil
}

type quietLogger struct{}

func (quietLogger) Infof(string, ...any)  {}
func (quietLogger) Errorf(string, ...any) {}

// Fatalf may not return: Pebble would go on to report a failed commit as a success.
func (quietLogger) Fatalf(format string, args ...any) {
	panic(sqlerr.New(sqlerr.IOError, "storage failed: "+format, args...))
}

func describe(err error) error {
	switch {
	case err == nil || sqlerr.CodeOf(err) != "":
		return err
	case pebble.IsCorruptionError(err):
		return sqlerr.New(sqlerr.DataCorrupted, "stored data is damaged: %w", err)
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

// Close waits for calls in progress and closes the store.
func (d *Disk) Close() error {
	d.gate.Lock()
	defer d.gate.Unlock()
	db := d.db
	if db == nil {
		return nil
	}
	d.db = nil
	close(d.closed)
	d.cache.clear()
	return describe(db.Close())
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

// Set writes a value, and deletes the keys in [from, until) in the same atomic
// step if from is not nil. Later writes may start at once. The caller must call
// wait, which returns when the write is durable; concurrent waits share one sync.
func (d *Disk) Set(key, value, from, until []byte) (wait func() error, err error) {
	var batch *pebble.Batch
	err = d.use(func(db *pebble.DB) error {
		batch = db.NewBatch()
		err := batch.Set(key, value, nil)
		if from != nil {
			err = errors.Join(err, batch.DeleteRange(from, until, nil))
		}
		if err != nil {
			return err
		}
		return db.ApplyNoSyncWait(batch, pebble.Sync)
	})
	if err != nil {
		return nil, err
	}
	return func() error { return describe(errors.Join(batch.SyncWait(), batch.Close())) }, nil
}
