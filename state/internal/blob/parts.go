package blob

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/cockroachdb/pebble/v2"
)

// A large blob may be stored as a head and parts, so that a reader who wants little of it reads little.
// The parts have the ids after the head's, and are written, copied and deleted with it.

// Divisible is content that is stored by EncodeParts in place of Encode. If there are parts, it decodes to a Head.
type Divisible interface {
	EncodeParts() (head []byte, parts [][]byte)
}

// Head is content with other places in the cache, which are emptied when it leaves: one for each part, and any more.
type Head interface {
	Dependents() []Cached
}

type partContent []byte

func (p partContent) Encode() []byte { return p }

func (p partContent) MemorySize() int {
	const overhead = 64
	return cap(p) + overhead
}

func encodeParts(content Content) (head []byte, parts [][]byte) {
	if divisible, ok := content.(Divisible); ok {
		return divisible.EncodeParts()
	}
	return content.Encode(), nil
}

func sizeOf(head []byte, parts [][]byte) int64 {
	size := len(head)
	for _, part := range parts {
		size += len(part)
	}
	return int64(size)
}

func partKey(id uint64, n int) []byte { return Key(kindBlob, id+1+uint64(n)) }

// Parts returns the number of parts that have been stored.
func (h *Handle) Parts() int {
	if h.ID() == 0 {
		return 0
	}
	return h.parts
}

// admittedMiss says which miss brings a part into a full cache. Parts that are read once would only push out others.
const admittedMiss = 4

// EachPart lends visit the given parts, in increasing order, of the blob that decoded to head.
// Unless isLast says that they will not be needed again, it may keep them in the cache.
func (h *Handle) EachPart(head Head, wanted []int32, isLast bool, visit func(part []byte) error) error {
	places := head.Dependents()
	cached := func(n int32) []byte {
		part, _ := places[n].Content().(partContent)
		if part != nil && isLast {
			h.disk.Evict(&places[n])
		}
		return part
	}
	for ; len(wanted) > 0; wanted = wanted[1:] {
		part := cached(wanted[0])
		if part == nil {
			break
		}
		if err := visit(part); err != nil {
			return err
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	h.disk.Loads.Add(1)
	return h.readParts(wanted, func(n int32, read func() ([]byte, error)) (err error) {
		part := cached(n)
		if part != nil {
			return visit(part)
		}
		if part, err = read(); err != nil {
			return err
		}
		if !isLast && (h.disk.cache.hasRoom(len(part)) || places[n].misses.Add(1)%admittedMiss == 0) {
			h.disk.Cache(&places[n], partContent(bytes.Clone(part)))
		}
		return visit(part)
	})
}

func (h *Handle) eachStoredPart(visit func(part []byte) error) error {
	all := make([]int32, h.parts)
	for n := range all {
		all[n] = int32(n)
	}
	return h.readParts(all, func(_ int32, read func() ([]byte, error)) error {
		part, err := read()
		if err != nil {
			return err
		}
		return visit(part)
	})
}

// readParts gives use each wanted part's number, and a function that reads it from disk. The bytes last until use returns.
func (h *Handle) readParts(wanted []int32, use func(n int32, read func() ([]byte, error)) error) error {
	if len(wanted) == 0 {
		return nil
	}
	return h.read(func() (found bool, err error) {
		err = h.disk.use(func(db *pebble.DB) error {
			if len(wanted) > 1 {
				return h.seekParts(db, wanted, use)
			}
			// For one key this is quicker than an iterator.
			part, closer, err := db.Get(partKey(h.ID(), int(wanted[0])))
			if err != nil {
				return err
			}
			defer func() { _ = closer.Close() }() // the value has been read
			return use(wanted[0], func() ([]byte, error) { return part, nil })
		})
		if errors.Is(err, pebble.ErrNotFound) {
			return false, nil
		}
		return true, err
	})
}

func (h *Handle) seekParts(db *pebble.DB, wanted []int32, use func(n int32, read func() ([]byte, error)) error) (err error) {
	it, err := db.NewIter(&pebble.IterOptions{LowerBound: partKey(h.ID(), 0), UpperBound: partKey(h.ID(), h.parts)})
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(it.Close(), err) }()
	read := func() ([]byte, error) {
		if key := partKey(h.ID(), int(wanted[0])); !it.SeekGE(key) || !bytes.Equal(it.Key(), key) {
			return nil, pebble.ErrNotFound
		}
		return it.ValueAndErr()
	}
	for ; len(wanted) > 0 && err == nil; wanted = wanted[1:] {
		err = use(wanted[0], read)
	}
	return err
}
