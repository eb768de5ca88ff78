package state

import (
	"sync"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state/internal/blob"
	"github.com/deltaloom/deltaloom/state/internal/packed"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// A sealed chunk's column is plain until it is written, which keeps encoding out of a refresh's time.
// One with many bytes is then a head and compressed blocks. A look-up reads only the blocks of its rows, and
// the cache holds those as they are. A scan expands them all into one buffer, which takes their place
// in the cache, and to which the batches of this scan and of later ones refer without copying.

// blockBytes is the stored size that the smallest blocks aim for.
func (s *Store) blockBytes() int { return max(s.chunkRows/4, 1) }

// fewRows is the part of a chunk below which a read takes values from blocks.
const fewRows = 8

type columnContent struct {
	column packed.Column
	size   int
}

func (c *columnContent) MemorySize() int { return c.size }

func (c *columnContent) Encode() []byte {
	var w wire.Writer
	packed.Write(&w, c.column.Slice(0, c.column.Len()))
	return w
}

// unwrittenBytes is a plain column whose kind IsBytes.
type unwrittenBytes struct {
	columnContent
	compressor *packed.Compressor
}

func (c *unwrittenBytes) EncodeParts() (head []byte, blocks [][]byte) {
	return c.compressor.Encode(c.column.Slice(0, c.column.Len()))
}

// headContent is a column without its blocks.
type headContent struct {
	head    *packed.Head
	encoded []byte
	// places has one for each block, and then that of the expanded column.
	places []blob.Cached
	// expanding keeps the cores of one scan from each doing so.
	expanding sync.Mutex
}

func (c *headContent) Encode() []byte { return c.encoded }

func (c *headContent) Dependents() []blob.Cached { return c.places }

func (c *headContent) MemorySize() int {
	const placeBytes = 40
	return cap(c.encoded) + c.head.MemorySize() + placeBytes*len(c.places) + columnOverhead
}

func (c *headContent) expanded() *blob.Cached { return &c.places[len(c.places)-1] }

func (t *Table) newColumn(slot int, v *vector.Vector) *blob.Handle {
	plain := columnContent{packed.Plain(v), v.MemorySize()}
	if !v.Type.Kind.IsBytes() {
		return t.store.newBlob(&plain, decodeColumn)
	}
	compressor, _ := t.statistics.compressors.LoadOrStore(slot, &packed.Compressor{BlockBytes: t.store.blockBytes()})
	return t.store.newBlob(&unwrittenBytes{plain, compressor.(*packed.Compressor)}, decodeColumn)
}

func decodeColumn(encoded []byte) (blob.Content, error) {
	r := wire.NewReader(encoded)
	column, head := packed.ReadHead(r)
	switch {
	case r.Err() != nil:
		return nil, r.Err()
	case head != nil:
		return &headContent{head: head, encoded: encoded, places: make([]blob.Cached, head.Blocks()+1)}, nil
	}
	return &columnContent{column, cap(encoded) + columnOverhead}, nil
}

// storedColumn is a column that has been loaded. If blocked is set, its values are still in blocks, and Column is not set.
type storedColumn struct {
	packed.Column
	// bytes is about the size of its values, counting once those that it stores once.
	bytes   int
	blocked *headContent
	handle  *blob.Handle
}

func loadColumn(h *blob.Handle) (storedColumn, error) {
	content, err := h.Load()
	if err != nil {
		return storedColumn{}, err
	}
	if head, ok := content.(*headContent); ok {
		if content = head.expanded().Content(); content == nil {
			return storedColumn{bytes: head.head.ValueBytes(), blocked: head, handle: h}, nil
		}
	}
	whole, ok := content.(*columnContent)
	if !ok {
		whole = &content.(*unwrittenBytes).columnContent
	}
	return storedColumn{Column: whole.column, bytes: whole.size}, nil
}

// prepare expands the column if that pays for reading so many rows.
func (c *storedColumn) prepare(rows int, disk *blob.Disk) (err error) {
	head := c.blocked
	if head == nil || fewRows*rows < head.head.Len() {
		return nil
	}
	head.expanding.Lock()
	defer head.expanding.Unlock()
	defer blameData(&err)
	content, isCached := head.expanded().Content().(*columnContent)
	if !isCached {
		column, size, err := head.head.Expand(c.handle.Size(), c.blocks(true))
		if err != nil {
			return err
		}
		content = &columnContent{column, size + columnOverhead}
		disk.Cache(head.expanded(), content)
	}
	c.Column, c.blocked = content.column, nil
	return nil
}

// read returns the values at positions, or at [from, to) if that is nil.
func (c *storedColumn) read(from, to int, positions []int32) (*vector.Vector, error) {
	switch {
	case c.blocked == nil && positions == nil:
		return c.Slice(from, to), nil
	case c.blocked == nil:
		return c.Take(positions), nil
	case positions == nil:
		positions = make([]int32, to-from)
		for i := range positions {
			positions[i] = int32(from + i)
		}
	}
	v := vector.New(c.blocked.head.Type(), len(positions))
	return v, c.scatter(v, vector.Sequence(len(positions)), positions)
}

// scatter copies the value at each of positions to the matching one of targets in dst, which holds zeros there.
func (c *storedColumn) scatter(dst *vector.Vector, targets, positions []int32) (err error) {
	if c.blocked == nil {
		c.Scatter(dst, targets, positions)
		return nil
	}
	defer blameData(&err)
	return c.blocked.head.Scatter(dst, targets, positions, c.blocks(false))
}

func (c *storedColumn) blocks(isLast bool) packed.Blocks {
	return func(wanted []int32, visit func([]byte) error) error {
		return c.handle.EachPart(c.blocked, wanted, isLast, visit)
	}
}
