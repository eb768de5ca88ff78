package blob

import (
	"bytes"
	"cmp"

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

// Part returns one part of the blob that decoded to head, and keeps it in the cache.
func (h *Handle) Part(head Head, n int) ([]byte, error) {
	place := &head.Dependents()[n]
	if content := place.Content(); content != nil {
		return content.(partContent), nil
	}
	if n >= h.parts {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "stored page %d has no part %d", h.ID(), n)
	}
	h.disk.Loads.Add(1)
	part, err := h.get(partKey(h.ID(), n))
	if err == nil {
		h.disk.Cache(place, partContent(part))
	}
	return part, err
}

// TakeParts lends visit each part in turn, and leaves none in the cache.
func (h *Handle) TakeParts(head Head, visit func(part []byte) error) error {
	places := head.Dependents()
	places = places[:min(h.parts, len(places))]
	var cached [][]byte
	for n := range places {
		if content := places[n].Content(); content != nil {
			cached = append(cached, content.(partContent))
			h.disk.Evict(&places[n])
		}
	}
	if len(cached) < h.parts {
		h.disk.Loads.Add(1)
		return h.eachStoredPart(visit)
	}
	for _, part := range cached {
		if err := visit(part); err != nil {
			return err
		}
	}
	return nil
}

func (h *Handle) eachStoredPart(visit func(part []byte) error) error {
	if h.parts == 0 {
		return nil
	}
	return h.read(func() (found bool, err error) {
		n := 0
		err = h.disk.use(func(db *pebble.DB) (err error) {
			it, err := db.NewIter(&pebble.IterOptions{LowerBound: partKey(h.ID(), 0), UpperBound: partKey(h.ID(), h.parts)})
			if err != nil {
				return err
			}
			defer func() { err = cmp.Or(err, it.Close()) }()
			for it.First(); it.Valid() && bytes.Equal(it.Key(), partKey(h.ID(), n)); it.Next() {
				part, err := it.ValueAndErr()
				if err == nil {
					err = visit(part)
				}
				if err != nil {
					return err
				}
				n++
			}
			return nil
		})
		return n == h.parts, err
	})
}
