package packed

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state/internal/symbols"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// Head is a column without its values, which are in blocks. Its methods may fail a bounds check on damaged bytes.
type Head struct {
	// column lacks its data and offsets.
	column     encoded
	valueBytes int
	// table is nil if the values are not compressed.
	table *symbols.Table
	// starts has the number of each block's first value, and then the number of values.
	starts []int32
}

// ReadHead parses the first result of Compressor.Encode, or what Write wrote. It returns a column or else a head.
func ReadHead(r *wire.Reader) (Column, *Head) {
	e := &encoded{count: r.AtMost(maxCount)}
	e.readNulls(r)
	layout := r.AtMost(layoutDictionaryBlocks)
	if layout < layoutBlocks {
		e.readValues(r, layout)
		e.readWords(r)
		return Column{encoded: e}, nil
	}
	h := &Head{valueBytes: r.AtMost(vector.MaxDataSize)}
	if r.Bool() {
		h.table = symbols.Read(r)
	}
	h.starts = make([]int32, r.Count()+1)
	for n := 1; n < len(h.starts); n++ {
		e.values += r.AtMost(e.count - e.values)
		h.starts[n] = int32(e.values)
	}
	e.layout = layout - layoutBlocks + layoutStrings
	if !e.typ.Kind.IsBytes() || e.layout == layoutStrings && e.values != e.count {
		r.Fail(wire.ErrCorrupt)
	}
	e.readWords(r)
	h.column = *e
	return Column{}, h
}

func (e *encoded) readWords(r *wire.Reader) {
	if e.layout != layoutStrings {
		readInts(r, e.count, &e.words)
	}
}

// Len returns the number of rows.
func (h *Head) Len() int { return h.column.count }

// Type returns the type of the values.
func (h *Head) Type() vector.Type { return h.column.typ }

// Blocks returns the number of blocks.
func (h *Head) Blocks() int { return len(h.starts) - 1 }

// ValueBytes returns the size of the values in the blocks, once they are expanded.
func (h *Head) ValueBytes() int { return h.valueBytes }

// MemorySize returns the bytes that the head holds besides its stored form.
func (h *Head) MemorySize() int {
	if h.table == nil {
		return 4 * len(h.starts)
	}
	return 4*len(h.starts) + int(unsafe.Sizeof(*h.table))
}

// block has, for each of its values, where that ends in stored and how long it is once expanded.
type block struct {
	ends, lengths ints
	stored        []byte
}

func (b *block) read(encoded []byte, count int) error {
	r := wire.NewReader(encoded)
	readInts(r, count, &b.ends, &b.lengths)
	b.stored = r.Rest()
	return r.Err()
}

// expand writes stored values to out, which has room to spare, and returns their length.
func (h *Head) expand(out, stored []byte) int {
	if h.table == nil {
		return copy(out, stored)
	}
	return h.table.Expand(out, stored)
}

// Blocks lends visit the wanted blocks of a column, whose numbers increase.
type Blocks func(wanted []int32, visit func([]byte) error) error

// Expand returns the whole column and the memory that it adds. The blocks have storedBytes at most.
func (h *Head) Expand(storedBytes int64, blocks Blocks) (_ Column, size int, err error) {
	if int64(h.valueBytes) > symbols.Longest*storedBytes {
		return Column{}, 0, wire.ErrCorrupt
	}
	e, data := h.column, make([]byte, h.valueBytes+symbols.Longest)
	offsets, n, filled := offsetList{count: e.values}, 0, 0
	err = blocks(vector.Sequence(h.Blocks()), func(encoded []byte) error {
		var b block
		count := int(h.starts[n+1] - h.starts[n])
		if err := b.read(encoded, count); err != nil {
			return err
		}
		offsets.add(&b.lengths, count)
		n, filled = n+1, filled+h.expand(data[filled:], b.stored)
		return nil
	})
	if err == nil && (n != h.Blocks() || filled != h.valueBytes || offsets.end != int64(filled)) {
		err = wire.ErrCorrupt
	}
	e.data, e.offsets = data[:filled:filled], offsets.list()
	return Column{encoded: &e}, len(data) + len(e.offsets.bits), err
}

// offsetList adds up lengths. It takes no memory for as long as they are all the same.
type offsetList struct {
	count, added int
	end, stride  int64
	// bits has four bytes for each offset.
	bits []byte
}

func (l *offsetList) add(lengths *ints, count int) {
	if l.bits == nil && lengths.width == 0 && lengths.stride == 0 && (l.added == 0 || lengths.base == l.stride) {
		l.added, l.end, l.stride = l.added+count, l.end+int64(count)*lengths.base, lengths.base
		return
	}
	if l.bits == nil {
		l.bits = make([]byte, packedSize(l.count+1, 32))
		for i := range l.added + 1 {
			binary.LittleEndian.PutUint32(l.bits[4*i:], uint32(int64(i)*l.stride))
		}
	}
	var buffer [256]int64
	for from := 0; from < count; from += len(buffer) {
		some := buffer[:min(len(buffer), count-from)]
		lengths.decode(some, from)
		out, end := l.bits[4*(l.added+1):], l.end
		for i, length := range some {
			end += length
			binary.LittleEndian.PutUint32(out[4*i:4*i+4], uint32(end))
		}
		l.added, l.end = l.added+len(some), end
	}
}

func (l *offsetList) list() ints {
	if l.bits == nil {
		return ints{stride: l.stride, bits: noBits[:]}
	}
	return ints{width: 32, step: 32, bits: l.bits}
}

// Scatter is Column.Scatter, which reads just the blocks that it needs. Rows with one value of a dictionary share its bytes.
func (h *Head) Scatter(dst *vector.Vector, targets, rows []int32, blocks Blocks) error {
	e := &h.column
	// Each request is the number of a value, above its target.
	requests := make([]int64, 0, len(rows))
	for i, row := range rows {
		number := int64(row)
		if e.layout == layoutDictionary {
			number = e.words.at(int(row))
		}
		if e.hasNulls && e.nulls.at(int(row)) != 0 {
			dst.SetNull(int(targets[i]))
		} else {
			requests = append(requests, number<<32|int64(targets[i]))
		}
	}
	slices.Sort(requests)
	wanted := make([]int32, 0, min(len(requests), h.Blocks()))
	for _, request := range requests {
		if number := int32(request >> 32); len(wanted) == 0 || number >= h.starts[wanted[len(wanted)-1]+1] {
			above, _ := slices.BinarySearch(h.starts, number+1)
			wanted = append(wanted, int32(above-1))
		}
	}
	return blocks(wanted, func(encoded []byte) error {
		first, end := int64(h.starts[wanted[0]]), int64(h.starts[wanted[0]+1])
		var b block
		err := b.read(encoded, int(end-first))
		for previous := int64(-1); err == nil && len(requests) > 0 && requests[0]>>32 < end; previous, requests = requests[0], requests[1:] {
			if request := requests[0]; request>>32 == previous>>32 {
				dst.Words[int32(request)] = dst.Words[int32(previous)]
			} else {
				err = h.copyValue(dst, int(int32(request)), &b, int(request>>32-first))
			}
		}
		wanted = wanted[1:]
		return err
	})
}

func (h *Head) copyValue(dst *vector.Vector, target int, b *block, i int) error {
	var from int64
	if i > 0 {
		from = b.ends.at(i - 1)
	}
	stored, length, start := b.stored[from:b.ends.at(i)], int(b.lengths.at(i)), len(dst.Data)
	switch {
	case length < 0 || length > symbols.Longest*len(stored):
		return wire.ErrCorrupt
	case length > vector.MaxDataSize-start:
		return vector.ErrTooLarge
	}
	dst.Data = slices.Grow(dst.Data, length+symbols.Longest)[:start+length]
	if h.expand(dst.Data[start:start+length+symbols.Longest], stored) != length {
		return wire.ErrCorrupt
	}
	dst.Words[target] = vector.Ref(start, length)
	return nil
}
