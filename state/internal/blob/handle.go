package blob

import (
	"bytes"
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// kindBlob starts the key of every blob.
const kindBlob = 'b'

// Content is a blob's value in memory.
type Content interface {
	Encode() []byte
	MemorySize() int
}

// Decoder reverses Content.Encode, and may keep encoded.
type Decoder func(encoded []byte) (Content, error)

// Handle is one immutable value. It lives only in memory until Write, and after
// that in the cache or on disk alone. Whoever needs the stored copy to survive
// keeps the handle reachable, and shows it to each Census.
type Handle struct {
	disk   *Disk
	decode Decoder
	// slot is a separate object so that the cache does not keep the handle alive.
	slot *entry

	writing sync.Mutex
	id      atomic.Uint64
	size    atomic.Int64
	// parts counts those that are stored, under the ids after id. It is set before id is.
	parts int
	// damage is remembered because Pebble spends seconds looking for the flipped bit each time.
	damage atomic.Pointer[error]
}

// New returns a handle to content that has not been written.
func (d *Disk) New(content Content, decode Decoder) *Handle {
	h := d.newHandle(decode)
	h.slot.content.Store(&content)
	h.size.Store(int64(content.MemorySize()))
	return h
}

// Stored returns the handle to a written blob, whose size includes its parts. There may be only one for each id.
func (d *Disk) Stored(id uint64, size int64, parts int, decode Decoder) *Handle {
	h := d.newHandle(decode)
	h.parts = parts
	h.adopt(id, size)
	return h
}

// DecodedBy gives a handle that nobody else has yet a decoder, and returns it.
func (h *Handle) DecodedBy(decode Decoder) *Handle {
	h.decode = decode
	return h
}

// Read is Stored for a record, which it returns too. The handle is valid even with an error.
func (d *Disk) Read(id uint64) (*Handle, []byte, error) {
	h := d.newHandle(nil)
	h.id.Store(id)
	encoded, err := h.Bytes()
	h.adopt(id, int64(len(encoded)))
	return h, encoded, err
}

func (d *Disk) newHandle(decode Decoder) *Handle {
	return &Handle{disk: d, decode: decode, slot: &entry{born: d.clock.Add(1)}}
}

// Put writes bytes that the caller keeps in memory in its own form.
func (d *Disk) Put(encoded []byte) (*Handle, error) {
	id, err := d.put(encoded, nil)
	if err != nil {
		return nil, err
	}
	return d.Stored(id, int64(len(encoded)), 0, nil), nil
}

func (d *Disk) put(encoded []byte, parts [][]byte) (uint64, error) {
	id := d.lastID.Add(1+uint64(len(parts))) - uint64(len(parts))
	return id, d.putAt(id, encoded, parts)
}

func (d *Disk) putAt(id uint64, encoded []byte, parts [][]byte) error {
	const overhead = 32
	return d.write(func(db *pebble.DB) error {
		batch := db.NewBatchWithSize(int(sizeOf(encoded, parts)) + overhead*(1+len(parts)))
		err := batch.Set(Key(kindBlob, id), encoded, nil)
		for n, part := range parts {
			err = cmp.Or(err, batch.Set(partKey(id, n), part, nil))
		}
		if err == nil {
			err = batch.Commit(pebble.NoSync)
		}
		if err != nil {
			return err
		}
		return batch.Close()
	})
}

func (h *Handle) adopt(id uint64, size int64) {
	h.size.Store(size)
	h.id.Store(id)
	h.disk.register(h)
}

// ID returns the blob's id, or 0 if it has not been written.
func (h *Handle) ID() uint64 { return h.id.Load() }

// Size returns the bytes that the blob takes on disk, or in memory until it is written.
func (h *Handle) Size() int64 { return h.size.Load() }

// Unwritten returns the memory that Write would release to the cache.
func (h *Handle) Unwritten() int64 {
	if h.ID() != 0 {
		return 0
	}
	return h.Size()
}

// Write stores the blob, without syncing, unless it is stored already.
func (h *Handle) Write() error {
	h.writing.Lock()
	defer h.writing.Unlock()
	if h.ID() != 0 {
		return h.requireKept()
	}
	encoded, parts := encodeParts(*h.slot.content.Load())
	compact, err := h.decode(encoded)
	if err != nil {
		return err
	}
	id, err := h.disk.put(encoded, parts)
	if err != nil {
		return err
	}
	h.parts = len(parts)
	h.adopt(id, sizeOf(encoded, parts))
	h.disk.cache.add(&h.slot.slot, compact)
	for n, part := range parts {
		h.disk.Cache(&compact.(Head).Dependents()[n], partContent(part))
	}
	return nil
}

// WriteSoon is Write on another goroutine, or at once if that one is far behind.
// A write that fails there leaves the blob unwritten, for the next Write to report.
func (h *Handle) WriteSoon() error {
	if h.ID() != 0 {
		return nil
	}
	if d := h.disk; d.queued.Load() < d.queueLimit {
		size := h.Size()
		select {
		case d.queue <- queuedWrite{handle: h, size: size}:
			d.queued.Add(size)
			return nil
		default:
		}
	}
	return h.Write()
}

type queuedWrite struct {
	handle *Handle
	size   int64
	// reached, in place of a handle, is closed when the writes before it have been made.
	reached chan struct{}
}

// AwaitQueued returns once the blobs that WriteSoon has taken so far are written.
func (d *Disk) AwaitQueued() {
	reached := make(chan struct{})
	for queue := d.queue; ; queue = nil {
		select {
		case queue <- queuedWrite{reached: reached}:
		case <-reached:
			return
		case <-d.closed:
			return
		}
	}
}

func (d *Disk) writeQueued() {
	for {
		select {
		case w := <-d.queue:
			if w.reached != nil {
				close(w.reached)
				continue
			}
			func() {
				defer d.queued.Add(-w.size)
				defer func() { _ = recover() }()
				_ = w.handle.Write()
			}()
		case <-d.closed:
			return
		}
	}
}

// Bytes reads the stored form of a written blob, without its parts.
func (h *Handle) Bytes() (encoded []byte, err error) {
	err = h.read(func() (found bool, err error) {
		encoded, err = h.disk.Get(Key(kindBlob, h.ID()))
		return encoded != nil, err
	})
	return encoded, err
}

// read runs an action that reads the blob from disk.
func (h *Handle) read(action func() (found bool, err error)) error {
	if damage := h.damage.Load(); damage != nil {
		return *damage
	}
	found, err := action()
	if sqlerr.CodeOf(err) == sqlerr.DataCorrupted {
		h.damage.Store(new(err))
	}
	if err == nil && !found {
		err = cmp.Or[error](h.requireKept(), sqlerr.New(sqlerr.DataCorrupted, "stored page %d is missing", h.ID()))
	}
	runtime.KeepAlive(h)
	return err
}

// Verify reads the stored copy, if there is one, and decodes all but its parts.
func (h *Handle) Verify() error {
	if h.ID() == 0 {
		return nil
	}
	encoded, err := h.Bytes()
	if err == nil && h.decode != nil {
		_, err = h.decode(encoded)
	}
	if err != nil {
		return err
	}
	return h.eachStoredPart(func([]byte) error { return nil })
}

// CopyTo stores a written blob on another disk, under the same id and without syncing.
func (h *Handle) CopyTo(target *Disk) error {
	encoded, err := h.Bytes()
	if err != nil {
		return err
	}
	var parts [][]byte
	err = h.eachStoredPart(func(part []byte) error {
		parts = append(parts, bytes.Clone(part))
		return nil
	})
	if err != nil {
		return err
	}
	return target.putAt(h.ID(), encoded, parts)
}

// Load returns the content, from disk if need be.
func (h *Handle) Load() (Content, error) {
	if content := h.slot.content.Load(); content != nil {
		if !h.slot.used.Load() {
			h.slot.used.Store(true)
		}
		return *content, nil
	}
	h.disk.Loads.Add(1)
	encoded, err := h.Bytes()
	if err != nil {
		return nil, err
	}
	if h.decode == nil {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "stored record %d was damaged when the database was opened", h.ID())
	}
	content, err := h.decode(encoded)
	if err != nil {
		return nil, err
	}
	h.disk.cache.add(&h.slot.slot, content)
	runtime.KeepAlive(h)
	return content, nil
}
