package blob

import (
	"runtime"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// entry is a blob's place in the cache, and what decides when it is deleted.
type entry struct {
	slot
	// born is the disk's clock when the handle was made.
	born uint64
	// bytes is the stored size, and countedBy the last census that was shown the handle.
	bytes     int64
	countedBy *Census
	parts     int32
	deleted   atomic.Bool
}

// Clock returns a number that is below the birth of each later handle, and not below that of any earlier one.
func (d *Disk) Clock() uint64 { return d.clock.Load() }

// Written returns a number that changes whenever a blob is written.
func (d *Disk) Written() uint64 { return d.lastID.Load() }

// register notes a stored blob. A census cannot tell which of the blobs that a statement has
// made it still uses, so during a long one the loss of a handle also lets its blob go.
func (d *Disk) register(h *Handle) {
	d.blobsMutex.Lock()
	defer d.blobsMutex.Unlock()
	id, s := h.ID(), h.slot
	d.stored[id], s.bytes, s.parts = s, h.Size(), int32(h.parts)
	d.liveBytes.Add(s.bytes)
	runtime.AddCleanup(h, func(id uint64) {
		d.blobsMutex.Lock()
		defer d.blobsMutex.Unlock()
		d.condemn(id)
	}, id)
}

// condemn needs blobsMutex.
func (d *Disk) condemn(id uint64) {
	s := d.stored[id]
	if s == nil {
		return
	}
	s.deleted.Store(true)
	delete(d.stored, id)
	for n := range 1 + uint64(s.parts) {
		d.garbage = append(d.garbage, id+n)
	}
	d.cache.remove(&s.slot)
	d.liveBytes.Add(-s.bytes)
	d.deletedBytes.Add(s.bytes)
}

// requireKept keeps a use that no census was told of from storing a reference to nothing.
func (h *Handle) requireKept() error {
	if !h.slot.deleted.Load() {
		return nil
	} else if h.disk.closing.Load() {
		return ErrClosed
	}
	return sqlerr.New(sqlerr.Internal, "stored page %d was used after its version had been released", h.ID())
}

// BeginClosing says that from now on blobs are deleted even if a reader is left.
func (d *Disk) BeginClosing() { d.closing.Store(true) }

// NoteDeleted tells Shrink of deleted values that are not blobs.
func (d *Disk) NoteDeleted(bytes int64) { d.deletedBytes.Add(bytes) }

// Census finds the blobs that are in use. There may be one at a time.
type Census struct {
	// Bytes is the size of the stored blobs that it has been shown.
	Bytes int64
}

// Count notes that a blob is in use, and reports whether that is news.
func (c *Census) Count(h *Handle) bool {
	if h.slot.countedBy == c {
		return false
	}
	h.slot.countedBy = c
	if h.ID() != 0 {
		c.Bytes += h.Size()
	}
	return true
}

// Condemn leaves for Sweep the blobs that a census was not shown, unless isSpared accepts their birth.
// It returns the size of those that are spared.
func (d *Disk) Condemn(c *Census, isSpared func(born uint64) bool) (spared int64) {
	d.blobsMutex.Lock()
	defer d.blobsMutex.Unlock()
	for id, s := range d.stored {
		switch {
		case s.countedBy == c:
		case isSpared(s.born):
			spared += s.bytes
		default:
			d.condemn(id)
		}
	}
	return spared
}

// Sweep deletes the blobs that are condemned or have lost their handles.
func (d *Disk) Sweep() error {
	d.blobsMutex.Lock()
	ids := d.garbage
	d.garbage = nil
	d.blobsMutex.Unlock()
	if len(ids) == 0 {
		return nil
	}
	err := d.write(func(db *pebble.DB) error {
		batch := db.NewBatch()
		for _, id := range ids {
			if err := batch.Delete(Key(kindBlob, id), nil); err != nil {
				return err
			}
		}
		if err := batch.Commit(pebble.NoSync); err != nil {
			return err
		}
		return batch.Close()
	})
	if err != nil {
		d.blobsMutex.Lock()
		defer d.blobsMutex.Unlock()
		d.garbage = append(d.garbage, ids...)
	}
	return err
}

// StoredIDs lists the blobs and parts on disk. It must run before the first write, as it also finds the next free id.
func (d *Disk) StoredIDs() (ids []uint64, err error) {
	err = d.Each(kindBlob, 0, func(id uint64, _ func() ([]byte, error)) error {
		d.lastID.Store(id)
		ids = append(ids, id)
		return nil
	})
	return ids, err
}

// SweepOrphans deletes blobs that have no handle.
func (d *Disk) SweepOrphans(ids []uint64) error {
	d.blobsMutex.Lock()
	d.garbage = append(d.garbage, ids...)
	d.blobsMutex.Unlock()
	if err := d.Sweep(); err != nil {
		return err
	}
	// Nothing says how large they were, or what else has been deleted and still takes room. A quarter is usual overhead.
	size, err := directorySize(d.fs, d.dir)
	d.deletedBytes.Store(max(size-d.liveBytes.Load()*5/4, 0))
	return describe(err)
}
