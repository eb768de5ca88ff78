// Package wire reads and writes the varints and byte strings of stored records.
package wire

import (
	"encoding/binary"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// ErrCorrupt reports a record that does not parse.
var ErrCorrupt = sqlerr.New(sqlerr.DataCorrupted, "a stored record is damaged")

// Writer builds a record.
type Writer []byte

// Uint appends an unsigned number.
func (w *Writer) Uint(n uint64) { *w = binary.AppendUvarint(*w, n) }

// Int appends a signed number.
func (w *Writer) Int(n int64) { *w = binary.AppendVarint(*w, n) }

// Count appends a length or position.
func (w *Writer) Count(n int) { w.Uint(uint64(n)) }

// Bool appends a flag.
func (w *Writer) Bool(flag bool) {
	if flag {
		w.Uint(1)
	} else {
		w.Uint(0)
	}
}

// Bytes appends b with its length.
func (w *Writer) Bytes(b []byte) {
	w.Count(len(b))
	*w = append(*w, b...)
}

// Reader parses a record. After a failure it returns zeros, and Err reports the failure.
type Reader struct {
	rest []byte
	err  error
}

// NewReader returns a reader whose results share record's memory.
func NewReader(record []byte) *Reader { return &Reader{rest: record} }

// Err returns the first failure.
func (r *Reader) Err() error { return r.err }

// Fail records err, unless it is nil or an earlier failure stands.
func (r *Reader) Fail(err error) {
	if r.err == nil && err != nil {
		r.err, r.rest = err, nil
	}
}

// Uint reads an unsigned number.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.Fail(ErrCorrupt)
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// Int reads a signed number.
func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// AtMost reads a number that may not exceed limit.
func (r *Reader) AtMost(limit int) int {
	n := r.Uint()
	if n > uint64(limit) {
		r.Fail(ErrCorrupt)
		return 0
	}
	return int(n)
}

// Count reads the number of items that follow, each of which takes at least a byte.
func (r *Reader) Count() int { return r.AtMost(len(r.rest)) }

// Bool reads a flag.
func (r *Reader) Bool() bool { return r.AtMost(1) == 1 }

// Bytes reads a byte string.
func (r *Reader) Bytes() []byte { return r.Raw(r.Count()) }

// Raw reads n bytes.
func (r *Reader) Raw(n int) []byte {
	if n > len(r.rest) {
		r.Fail(ErrCorrupt)
	}
	if r.err != nil || n == 0 {
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Rest reads all that is left.
func (r *Reader) Rest() []byte { return r.Raw(len(r.rest)) }
