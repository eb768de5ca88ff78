// Package scriptio reads a script byte by byte for the dialects' statement
// splitters. It tracks the position and collects the current statement's text.
package scriptio

import (
	"bufio"
	"io"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const byteOrderMark = "\xef\xbb\xbf"

// Reader is a script being read. It asks its source for a byte only when that
// byte is needed, so it suits terminals and pipes.
type Reader struct {
	in    *bufio.Reader
	err   error
	next  sqlerr.Pos
	open  bool
	start sqlerr.Pos
	text  []byte
}

// NewReader reads a script from source.
func NewReader(source io.Reader) *Reader {
	return &Reader{in: bufio.NewReaderSize(source, 64<<10), next: sqlerr.Pos{Line: 1, Column: 1}}
}

// Peek returns the byte at distance ahead of the next one without consuming
// it. It reports false at the end of input and after a failed read.
func (r *Reader) Peek(distance int) (byte, bool) {
	// A terminal can be read again after its end, so that end is remembered.
	if r.err != nil && r.in.Buffered() <= distance {
		return 0, false
	}
	ahead, err := r.in.Peek(distance + 1)
	if err != nil {
		r.err = err
		return 0, false
	}
	return ahead[distance], true
}

// HasPrefix reports whether prefix comes next.
func (r *Reader) HasPrefix(prefix string) bool {
	for i := range len(prefix) {
		if c, ok := r.Peek(i); !ok || c != prefix[i] {
			return false
		}
	}
	return true
}

// Next consumes a byte. It reports false when Peek would.
func (r *Reader) Next() (byte, bool) {
	if r.err != nil && r.in.Buffered() == 0 {
		return 0, false
	}
	c, err := r.in.ReadByte()
	if err != nil {
		r.err = err
		return 0, false
	}
	// One byte too many is enough for the parser to refuse the text.
	if r.open && len(r.text) <= MaxBytes {
		r.text = append(r.text, c)
	}
	if c == '\n' {
		r.next = sqlerr.Pos{Line: r.next.Line + 1, Column: 1}
	} else if utf8.RuneStart(c) {
		r.next.Column++
	}
	return c, true
}

// Accept consumes prefix if it comes next.
func (r *Reader) Accept(prefix string) bool {
	if !r.HasPrefix(prefix) {
		return false
	}
	for range len(prefix) {
		r.Next()
	}
	return true
}

// SkipByteOrderMark drops the mark that some editors put first in a file.
func (r *Reader) SkipByteOrderMark() {
	if first := (sqlerr.Pos{Line: 1, Column: 1}); r.next == first && r.Accept(byteOrderMark) {
		r.next = first
	}
}

// SkipLine consumes the rest of the line, up to its line break.
func (r *Reader) SkipLine() {
	for c, ok := r.Peek(0); ok && c != '\n' && c != '\r'; c, ok = r.Peek(0) {
		r.Next()
	}
}

// Line consumes and returns the rest of the line with its newline. It is empty only when Next would report false.
func (r *Reader) Line() []byte {
	if r.err != nil && r.in.Buffered() == 0 {
		return nil
	}
	line, err := r.in.ReadBytes('\n')
	if r.next = (sqlerr.Pos{Line: r.next.Line + 1, Column: 1}); err != nil {
		r.err = err
	}
	return line
}

// SkipQuoted consumes bytes through the next quote. With backslashes set, a
// backslash protects the byte after it.
func (r *Reader) SkipQuoted(quote byte, backslashes bool) {
	for c, ok := r.Next(); ok && c != quote; c, ok = r.Next() {
		if c == '\\' && backslashes {
			r.Next()
		}
	}
}

// Open starts collecting text at the next byte, unless that has begun already.
func (r *Reader) Open() {
	if !r.open {
		r.open, r.start = true, r.next
	}
}

// IsOpen reports whether text is being collected.
func (r *Reader) IsOpen() bool { return r.open }

// Text returns what has been collected. It is valid until the next read.
func (r *Reader) Text() []byte { return r.text }

// Take ends collecting, and returns the text and where it began.
func (r *Reader) Take() (string, sqlerr.Pos) {
	text := string(r.text)
	r.Discard()
	return text, r.start
}

// Discard ends collecting and drops the text.
func (r *Reader) Discard() {
	r.open, r.text = false, r.text[:0]
}

// Err returns why reading stopped: io.EOF, or the source's error.
func (r *Reader) Err() error { return r.err }
