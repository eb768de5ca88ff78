package files

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// PostgreSQL's binary format is a signature, flags and a header extension, then each
// row as a count and that many fields, and then a count of -1.
const (
	binarySignature = "PGCOPY\n\xff\r\n\x00"
	binaryHeader    = binarySignature + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	binaryTrailer   = "\xff\xff"
)

func appendBinaryRow(dst []byte, b *vector.Batch, row int, _ *time.Location) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(b.Cols)))
	for _, col := range b.Cols {
		dst = sqltype.AppendField(dst, col, row)
	}
	return dst
}

// binaryReader remembers its first error, after which it returns zeros.
type binaryReader struct {
	in    *input
	err   error
	large bytes.Buffer
}

// next returns n bytes, which last until the next call.
func (r *binaryReader) next(n int) (data []byte) {
	switch {
	case r.err != nil:
	case n <= peekSize:
		if data, r.err = r.in.Peek(n); r.err == nil {
			_, r.err = r.in.Discard(n)
		}
	default: // Memory follows the bytes that come, and not the length that is claimed.
		r.large.Reset()
		_, r.err = io.CopyN(&r.large, r.in, int64(n))
		data = r.large.Bytes()
	}
	if errors.Is(r.err, io.EOF) {
		r.err = io.ErrUnexpectedEOF
	}
	if r.err != nil {
		return make([]byte, min(n, len(binaryHeader)))
	}
	return data
}

func (r *binaryReader) int32() int { return int(int32(binary.BigEndian.Uint32(r.next(4)))) }

func (r *binaryReader) atEnd() bool {
	_, err := r.in.Peek(1)
	return errors.Is(err, io.EOF)
}

// failure prefers an error of reading to what seemed wrong because of it.
func (r *binaryReader) failure(otherwise error) error {
	if r.err != nil {
		return readError(r.err)
	}
	return otherwise
}

func (r *binaryReader) header() error {
	const criticalFlags = 16
	if string(r.next(len(binarySignature))) != binarySignature {
		return r.failure(badFormat("it does not start with the signature of the binary format"))
	}
	flags, extension := r.int32(), r.int32()
	if flags>>criticalFlags != 0 || extension < 0 {
		return badFormat("its header has flags or a length that are not understood")
	}
	r.next(extension)
	return r.failure(nil)
}

// row adds a row to rows, or its fault, and reports whether there was one.
func (r *binaryReader) row(rows *batches, number int) (found bool, err error) {
	if r.atEnd() { // As in PostgreSQL the trailer may be missing, and pgx leaves it out.
		return false, nil
	}
	switch fields := int(int16(binary.BigEndian.Uint16(r.next(2)))); {
	case fields == -1 && r.atEnd():
		return false, nil
	case fields == -1:
		r.next(1)
		return false, r.failure(badFormat("there is data after the end marker"))
	case fields != len(rows.columns):
		return false, r.failure(badFormat("the row has %s, and %d are expected", count(fields, "field"), len(rows.columns)))
	}
	at := fault{line: number}
	for i, col := range rows.row() {
		length := r.int32()
		if length < -1 {
			return false, badFormat("a field has a negative length")
		}
		data := r.next(max(length, 0))
		if length == -1 {
			col.AppendNull()
		} else if at.err == nil {
			at.column, at.err = rows.columns[i].Name, sqltype.ParseBinary(col, data)
		}
	}
	if at.err != nil {
		rows.drop(at)
	} else {
		rows.keep(number)
	}
	return true, r.failure(nil)
}

func (f *File) readBinary(in *input, target Target, emit func(Rows) error) error {
	r := &binaryReader{in: in}
	if err := r.header(); err != nil {
		return f.fail(err)
	}
	for number, more := 0, true; more; {
		rows := &batches{columns: target.Columns, absent: make([]bool, len(target.Columns)), expected: vector.BatchSize}
		for end := in.stored.count + binaryBatchBytes; more && rows.expected > len(rows.faults) && in.stored.count < end; {
			number++
			var err error
			if more, err = r.row(rows, number); err != nil {
				return cmp.Or(f.canceled(), f.locate(fault{line: number, err: err}))
			}
		}
		if err := cmp.Or(f.canceled(), f.deliver(rows, in.stored.count, in.size, emit)); err != nil {
			return err
		}
	}
	return nil
}

// binaryBatchBytes ends a batch of wide rows early.
const binaryBatchBytes = vector.BatchBytes
