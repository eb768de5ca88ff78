// Package symbols compresses short strings so that each can be expanded alone. It follows FSST (Boncz, Neumann
// and Leis, 2020): a table gives one-byte codes to 255 frequent substrings, and any other byte follows an escape.
// Symbols here have up to 16 bytes, since one move copies that many.
package symbols

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/deltaloom/deltaloom/state/internal/wire"
)

const (
	// Longest is the most bytes that one code stands for.
	Longest = 16
	escape  = 255
)

// Table expands codes.
type Table struct {
	count   int
	lengths [256]uint8
	symbols [256][Longest]byte
}

// Write appends the table.
func (t *Table) Write(w *wire.Writer) {
	w.Count(t.count)
	for code := range t.count {
		w.Bytes(t.symbols[code][:t.lengths[code]])
	}
}

// recent lets the chunks of a column, which mostly have the same table, share one that stays in the processor's cache.
var recent [64]atomic.Pointer[Table]

// Read parses what Write wrote.
func Read(r *wire.Reader) *Table {
	t := &Table{count: r.AtMost(escape)}
	for code := range t.count {
		t.lengths[code] = uint8(copy(t.symbols[code][:], r.Raw(r.AtMost(Longest))))
	}
	slot := &recent[(xxh3.Hash(t.lengths[:])^xxh3.Hash(t.symbols[t.count/2][:]))%uint64(len(recent))]
	if earlier := slot.Load(); earlier != nil && *earlier == *t {
		return earlier
	}
	slot.Store(t)
	return t
}

// Expand writes what codes stand for to out, and returns its length. It may overwrite Longest bytes more.
// It panics if out is too short, or if codes end with a bare escape.
func (t *Table) Expand(out, codes []byte) (size int) {
	for len(codes) > 0 {
		if len(codes) >= 8 && len(out)-size >= window && !hasEscape(binary.LittleEndian.Uint64(codes)) {
			size += t.expandEight((*[window]byte)(out[size:]), (*[8]byte)(codes))
			codes = codes[8:]
		} else if code := codes[0]; code != escape {
			*(*[Longest]byte)(out[size:]) = t.symbols[code]
			size, codes = size+int(t.lengths[code]), codes[1:]
		} else {
			out[size] = codes[1]
			size, codes = size+1, codes[2:]
		}
	}
	return size
}

// window is so long that a symbol at any one-byte position needs no bounds check.
const window = 256 + Longest

func hasEscape(codes uint64) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	return (^codes-ones)&codes&tops != 0
}

func (t *Table) expandEight(out *[window]byte, codes *[8]byte) int {
	at := uint8(0)
	put := func(code byte) {
		*(*[Longest]byte)(out[at : int(at)+Longest]) = t.symbols[code]
		at += t.lengths[code]
	}
	put(codes[0])
	put(codes[1])
	put(codes[2])
	put(codes[3])
	put(codes[4])
	put(codes[5])
	put(codes[6])
	put(codes[7])
	return int(at)
}
