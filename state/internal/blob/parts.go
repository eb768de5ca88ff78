package blob

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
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
	for len(wanted) > 0 {
		place := &places[wanted[0]]
		content := place.Content()
		if content == nil {
			break
		}
		if isLast {
			h.disk.Evict(place)
		}
		if err := visit(content.(partContent)); err != nil {
			return err
		}
		wanted = wanted[1:]
	}
	if len(wanted) == 0 {
		return nil
	}
	h.disk.Loads.Add(1)
	return h.readParts(func(read func(n int) ([]byte, error)) error {
		for _, n := range wanted {
			place := &places[n]
			part, isCached := place.Content().(partContent)
			var err error
			switch {
			case isCached && isLast:
				h.disk.Evict(place)
			case !isCached:
				part, err = read(int(n))
				if err == nil && !isLast && (h.disk.cache.hasRoom(len(part)) || place.misses.Add(1)%admittedMiss == 0) {
					h.disk.Cache(place, slices.Clone(part))
				}
			}
			if err == nil {
				err = visit(part)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (h *Handle) eachStoredPart(visit func(part []byte) error) error {
	if h.parts == 0 {
		return nil
	}
	return h.readParts(func(read func(n int) ([]byte, error)) error {
		for n := range h.parts {
			part, err := read(n)
			if err == nil {
				err = visit(part)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// readParts gives use a function that reads a part from disk, which lasts until the next is read.
func (h *Handle) readParts(use func(read func(n int) ([]byte, error)) error) error {
	return h.read(func() (found bool, err error) {
		err = h.disk.use(func(db *pebble.DB) (err error) {
			it, err := db.NewIter(&pebble.IterOptions{LowerBound: partKey(h.ID(), 0), UpperBound: partKey(h.ID(), h.parts)})
			if err != nil {
				return err
			}
			defer func() { err = cmp.Or(it.Close(), err) }()
			return use(func(n int) ([]byte, error) {
				if key := partKey(h.ID(), n); !it.SeekGE(key) || !bytes.Equal(it.Key(), key) {
					return nil, errNoPart
				}
				return it.ValueAndErr()
			})
		})
		if errors.Is(err, errNoPart) {
			return false, nil
		}
		return true, err
	})
}

var errNoPart = sqlerr.New(sqlerr.DataCorrupted, "a part is missing")
