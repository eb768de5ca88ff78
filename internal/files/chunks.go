package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// maxRecordSize bounds the memory that a quote without an end can take.
const maxRecordSize = 256 << 20

// chunkSize is about how much text one core parses at a time. The first chunk is
// also the sample that shows how a file was saved. Tests make it small.
var chunkSize = 1 << 20

// tailSize is how much of a file's end is sure to be in its last chunk.
func tailSize() int { return chunkSize / 16 }

var errLongRecord = sqlerr.WithHint(sqlerr.New(sqlerr.LimitExceeded, "a row is longer than %d MiB", maxRecordSize>>20), "look for a quote that is never closed")

// chunk is whole records of UTF-8 text.
type chunk struct {
	data []byte
	// line is the number of its first line.
	line int
	// done counts the stored bytes that had been read by its end.
	done int64
	// isSample keeps its data from being reused, since a survey may still read it.
	isSample bool
	// isLast is set if the file ends with it.
	isLast bool
	oddities
}

// chunker cuts text into chunks that can be parsed apart.
type chunker struct {
	file *File
	in   *input
	// cut returns the length of the whole records that data starts with.
	cut     func(data []byte) int
	lineEnd byte
	// inspect, if set, sees each chunk that has data, in order, and may shorten it.
	inspect func(*chunk) error

	// ahead is a chunk that has been looked at and not passed on.
	ahead chunk
	rest  []byte
	spare [][]byte
	lines int
	atEnd bool
}

func (f *File) newChunker(in *input) *chunker {
	in.decode(f.encoding)
	return &chunker{file: f, in: in, lineEnd: '\n'}
}

// skipLines must come before any chunk is read.
func (c *chunker) skipLines(n int) error {
	for c.lines < n {
		switch _, err := c.in.ReadSlice(c.lineEnd); {
		case err == nil:
			c.lines++
		case errors.Is(err, io.EOF):
			return nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return c.file.fail(readError(err))
		}
	}
	return nil
}

// first returns the first chunk, which next will return too.
func (c *chunker) first() (chunk, error) {
	start, err := c.next()
	start.isSample = true
	c.ahead = start
	return start, err
}

// restart takes back what is left of the first chunk, to be cut again.
func (c *chunker) restart(left chunk) {
	c.rest, c.lines, c.ahead = slices.Concat(left.data, c.rest), left.line-1, chunk{}
}

// next returns a chunk without data at the end.
func (c *chunker) next() (chunk, error) {
	if len(c.ahead.data) > 0 {
		return c.takeAhead(), nil
	}
	var data []byte
	if last := len(c.spare) - 1; last >= 0 {
		data, c.spare = c.spare[last][:0], c.spare[:last]
	}
	data = append(data, c.rest...)
	end := 0
	for size := chunkSize; end == 0; size *= 2 {
		var err error
		switch data, err = c.fill(data, size); {
		case err != nil:
			return chunk{}, c.file.fail(readError(err))
		case c.atEnd:
			c.rest = nil
			return c.finish(data)
		}
		end = c.cut(data[:len(data)-tailSize()])
		if end == 0 && len(data) >= maxRecordSize {
			return chunk{}, c.file.locate(fault{line: c.lines + 1, err: errLongRecord})
		}
	}
	c.rest = append(c.rest[:0], data[end:]...)
	return c.finish(data[:end])
}

// takeAhead passes on the first chunk. If that is the whole file it does so in pieces, so that several cores parse it.
func (c *chunker) takeAhead() chunk {
	const mostPieces = 8
	piece := c.ahead
	if size := max(chunkSize/mostPieces, 1); c.atEnd && c.file.Workers > 1 && len(piece.data) >= 2*size {
		if end := c.cut(piece.data[:size]); end > 0 {
			piece.data = piece.data[:end]
		}
	}
	c.ahead.data = c.ahead.data[len(piece.data):]
	c.ahead.line += bytes.Count(piece.data, []byte{c.lineEnd})
	return piece
}

func (c *chunker) fill(data []byte, size int) ([]byte, error) {
	for !c.atEnd && len(data) < size {
		// A small file gets a small buffer.
		if len(data) == cap(data) {
			data = slices.Grow(data, min(size-len(data), 16*len(data)+peekSize))
		}
		n, err := c.in.Read(data[len(data):min(cap(data), size)])
		data = data[:len(data)+n]
		if c.atEnd = errors.Is(err, io.EOF); err != nil && !c.atEnd {
			return nil, err
		}
		if err := c.file.Context.Err(); err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (c *chunker) finish(data []byte) (chunk, error) {
	out := chunk{data: data, line: c.lines + 1, done: c.in.stored.count, isLast: c.atEnd}
	c.lines += bytes.Count(data, []byte{c.lineEnd})
	if c.inspect != nil && len(data) > 0 {
		if err := c.inspect(&out); err != nil {
			return chunk{}, err
		}
	}
	return out, nil
}

// eachChunk parses chunks on several cores, and consumes the results in order.
// A result must not refer to its chunk's data once it has been consumed.
func eachChunk[T any](c *chunker, parse func(chunk) T, consume func(chunk, T) error) error {
	next := func() (chunk, bool, error) {
		piece, err := c.next()
		return piece, len(piece.data) > 0, err
	}
	return inOrder(c.file, next, parse, func(piece chunk, result T) error {
		err := consume(piece, result)
		if !piece.isSample {
			c.spare = append(c.spare, piece.data)
		}
		return err
	})
}
