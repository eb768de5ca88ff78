package state

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state/internal/blob"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// tailContent is the rows of a chunk in a table's tail. Its stored form is the chunk's
// whole record, and like a column it leaves memory once that has been written.
type tailContent struct {
	first int64
	rows  *vector.Batch
	size  int
}

func (c *tailContent) MemorySize() int { return c.size }

func (c *tailContent) Encode() []byte {
	e := encoder{Writer: make(wire.Writer, 0, c.rows.ValueBytes()-8*c.rows.Len*len(c.rows.Cols))}
	e.Int(c.first)
	e.Int(c.first + int64(c.rows.Len))
	e.Count(c.rows.Len)
	e.Uint(inTail)
	e.vectors(c.rows.Cols)
	return e.Writer
}

func decodeTail(encoded []byte) (_ blob.Content, err error) {
	defer blameData(&err)
	d := decoder{Reader: wire.NewReader(encoded)}
	first, _, count := d.Int(), d.Int(), d.AtMost(largestChunk)
	if d.Uint() != inTail {
		d.Fail(wire.ErrCorrupt)
	}
	rows := &vector.Batch{Cols: d.vectors(count), Len: count}
	return &tailContent{first, rows, cap(encoded) + len(rows.Cols)*(9*count+columnOverhead)}, d.Err()
}

func (s *Store) newTail(rows *vector.Batch, first int64) *chunkRows {
	content := &tailContent{first, rows, rows.MemorySize()}
	tail := s.newBlob(content, decodeTail)
	return &chunkRows{first: first, end: first + int64(rows.Len), count: rows.Len, bytes: content.size, tail: tail}
}

// readTail finishes reading the record of a chunk in a tail. It checks the rows and does not keep them.
func (d *decoder) readTail(c *chunkRows, record *blob.Handle) {
	rows := &vector.Batch{Cols: d.vectors(c.count), Len: c.count}
	if d.Err() == nil {
		c.tail, c.bytes = record.DecodedBy(decodeTail), max(rows.MemorySize(), rows.ValueBytes())
	}
}

func (c *chunkRows) tailRows() (*vector.Batch, error) {
	content, err := c.tail.Load()
	if err != nil {
		return nil, err
	}
	return content.(*tailContent).rows, nil
}
