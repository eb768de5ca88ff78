package packed

import (
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// Column reads values from either an encoded column or a plain vector.
type Column struct {
	plain   *vector.Vector
	encoded *encoded
}

// The layouts of an encoded column.
const (
	// layoutWords keeps the words as they are, and any data they refer to.
	layoutWords = iota
	// layoutStrings keeps the offset at which each value starts.
	layoutStrings
	// layoutDictionary keeps each distinct value once, and a code for each row.
	layoutDictionary
	// layoutBlocks and layoutDictionaryBlocks are those two with the values in blocks, which only a Head refers to.
	layoutBlocks
	layoutDictionaryBlocks
)

type encoded struct {
	words    ints
	layout   int
	hasNulls bool
	data     []byte
	typ      vector.Type
	count    int
	nulls    ints
	// offsets has where each of the values starts in data, and where the last ends.
	offsets ints
	values  int
}

// maxCount bounds what a damaged header can make a reader allocate.
const maxCount = 1 << 24

// Plain wraps a vector.
func Plain(v *vector.Vector) Column { return Column{plain: v} }

// Write appends the encoding of v, type included.
func Write(w *wire.Writer, v *vector.Vector) { WriteRows(w, v) }

// WriteRows appends the encodings of vectors of one length. The words of a row
// lie together, so that reading a scattered row costs one cache miss and not one a column.
func WriteRows(w *wire.Writer, cols ...*vector.Vector) {
	w.Count(cols[0].Len())
	lists := make([][]int64, 0, len(cols))
	for _, v := range cols {
		if words, has := writeApart(w, v); has {
			lists = append(lists, words)
		}
	}
	writeInts(w, lists...)
}

// writeApart appends all of v but its words, which it returns if its layout has any.
func writeApart(w *wire.Writer, v *vector.Vector) (words []int64, has bool) {
	writeNulls(w, v)
	if !v.Type.Kind.IsBytes() {
		if len(v.Data) > 0 {
			v = vector.Concat(v)
		}
		w.Count(layoutWords)
		w.Bytes(v.Data)
		return v.Words, true
	}
	codes, values := distinctValues(v)
	writeStrings(w, values, codes != nil)
	return codes, codes != nil
}

// writeNulls appends v's type, and which of its values are NULL.
func writeNulls(w *wire.Writer, v *vector.Vector) {
	WriteType(w, v.Type)
	hasNulls := slices.Contains(v.Nulls, true)
	w.Bool(hasNulls)
	if hasNulls {
		flags := make([]int64, v.Len())
		for i, null := range v.Nulls {
			if null {
				flags[i] = 1
			}
		}
		writeInts(w, flags)
	}
}

func (e *encoded) readNulls(r *wire.Reader) {
	e.typ, e.hasNulls = ReadType(r), r.Bool()
	if e.hasNulls {
		readInts(r, e.count, &e.nulls)
	}
}

func writeStrings(w *wire.Writer, values *vector.Vector, isDictionary bool) {
	if isDictionary {
		w.Count(layoutDictionary)
	} else {
		w.Count(layoutStrings)
	}
	offsets := make([]int64, values.Len()+1)
	for i, word := range values.Words {
		offsets[i+1] = offsets[i] + int64(uint32(word))
	}
	w.Count(len(offsets))
	writeInts(w, offsets)
	w.Int(offsets[values.Len()])
	*w = values.AppendValues(*w)
}

// distinctValues returns a code for each row and the value of each code, or if too few repeat, no codes and v.
func distinctValues(v *vector.Vector) (codes []int64, values *vector.Vector) {
	codes, firsts := dictionary(v)
	if codes == nil {
		return nil, v
	}
	return codes, v.Take(firsts)
}

// dictionary numbers v's distinct values, or returns nil if too few repeat.
func dictionary(v *vector.Vector) (codes []int64, firsts []int32) {
	const shortest, trial = 16, 1024
	if v.Len() < shortest {
		return nil, nil
	}
	slots := make([]int32, 1<<bits.Len(uint(v.Len())))
	mask := uint64(len(slots) - 1)
	codes = make([]int64, v.Len())
	// Values that came from a join or a dictionary share their bytes, so the same word needs no second look.
	var recent [1 << 11]struct{ word, codeAbove int64 }
	for i, word := range v.Words {
		seen := &recent[uint64(word)*0x9E3779B97F4A7C15>>(64-11)]
		if seen.word == word && seen.codeAbove != 0 {
			codes[i] = seen.codeAbove - 1
			continue
		}
		value := v.Text(i)
		at := xxh3.HashString(value) & mask
		for slots[at] != 0 {
			if first := firsts[slots[at]-1]; v.Words[first] == word || v.Text(int(first)) == value {
				break
			}
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			firsts = append(firsts, int32(i))
			slots[at] = int32(len(firsts))
			if 4*len(firsts) > 3*v.Len() || i > trial && 20*len(firsts) > 19*i {
				return nil, nil
			}
		}
		codes[i], seen.word, seen.codeAbove = int64(slots[at]-1), word, int64(slots[at])
	}
	return codes, firsts
}

// Read parses what Write wrote. The column shares the reader's memory, and may
// be used only if the reader has not failed.
func Read(r *wire.Reader) Column { return ReadRows(r, 1)[0] }

// ReadRows parses what WriteRows wrote for n vectors.
func ReadRows(r *wire.Reader, n int) []Column {
	count, all, cols := r.AtMost(maxCount), make([]encoded, n), make([]Column, n)
	lists := make([]*ints, 0, n)
	for i := range all {
		e := &all[i]
		cols[i].encoded, e.count = e, count
		e.readNulls(r)
		e.readValues(r, r.AtMost(layoutDictionary))
		if e.layout != layoutStrings {
			lists = append(lists, &e.words)
		}
	}
	readInts(r, count, lists...)
	return cols
}

func (e *encoded) readValues(r *wire.Reader, layout int) {
	e.layout = layout
	if layout == layoutWords {
		e.data = r.Bytes()
		return
	}
	e.values = r.AtMost(maxCount) - 1
	readInts(r, e.values+1, &e.offsets)
	e.data = r.Raw(int(max(r.Int(), 0)))
}

// ReadVector is Read followed by decoding every value. It returns nil if the reader fails.
func ReadVector(r *wire.Reader) *vector.Vector {
	c := Read(r)
	if r.Err() != nil {
		return nil
	}
	return c.Slice(0, c.Len())
}

// WriteType appends a type, without what a user has defined: that is in the catalog.
func WriteType(w *wire.Writer, t vector.Type) {
	w.Uint(uint64(t.Kind))
	w.Uint(uint64(t.Elem))
	w.Int(int64(t.Precision))
	w.Int(int64(t.Scale))
}

// ReadType parses what WriteType wrote.
func ReadType(r *wire.Reader) vector.Type {
	const lastKind = int(vector.KindCount) - 1
	return vector.Type{
		Kind: vector.Kind(r.AtMost(lastKind)), Elem: vector.Kind(r.AtMost(lastKind)),
		Precision: int32(r.Int()), Scale: int16(r.Int()),
	}
}

// Len returns the number of values.
func (c Column) Len() int {
	if c.plain != nil {
		return c.plain.Len()
	}
	return c.encoded.count
}

// Word returns the word at row of a column whose kind does not refer to data.
func (c Column) Word(row int) int64 {
	if c.plain != nil {
		return c.plain.Words[row]
	}
	return c.encoded.words.at(row)
}

// Search returns the first row at or after from whose word is not below word, in an
// encoded column that is sorted as unsigned words. It is fastest if that row is near guess.
func (c Column) Search(from, guess int, word uint64) int {
	return c.encoded.words.search(from, c.encoded.count, guess, word)
}

// Touch returns a byte from where an encoded column keeps a row, to bring that into the processor's cache.
func (c Column) Touch(row int) byte {
	if c.plain != nil || c.encoded.layout == layoutStrings {
		return 0
	}
	f := &c.encoded.words
	return f.bits[(f.start+uint(row)*f.step)/8]
}

// Slice returns values [from, to).
func (c Column) Slice(from, to int) *vector.Vector {
	if c.plain != nil {
		return c.plain.Slice(from, to)
	}
	e := c.encoded
	v := &vector.Vector{Type: e.typ, Words: make([]int64, to-from), Data: e.data}
	switch e.layout {
	case layoutWords:
		e.words.decode(v.Words, from)
	case layoutStrings:
		e.references(v.Words, from)
	default:
		e.words.decode(v.Words, from)
		e.resolve(v.Words)
	}
	for i := 0; e.hasNulls && i < len(v.Words); i++ {
		if e.nulls.at(from+i) != 0 {
			v.SetNull(i)
		}
	}
	return v
}

// Take returns the values at rows.
func (c Column) Take(rows []int32) *vector.Vector {
	if c.plain != nil {
		return c.plain.Take(rows)
	}
	e := c.encoded
	v := &vector.Vector{Type: e.typ, Words: make([]int64, len(rows)), Data: e.data}
	if e.layout == layoutStrings {
		for i, row := range rows {
			v.Words[i] = int64(row)
		}
	} else {
		e.words.scatter(v.Words, nil, rows)
	}
	if e.layout != layoutWords {
		e.resolve(v.Words)
	}
	for i := 0; e.hasNulls && i < len(rows); i++ {
		if e.nulls.at(int(rows[i])) != 0 {
			v.SetNull(i)
		}
	}
	return v
}

// Scatter copies the value at each of rows to the matching one of targets in dst, which holds zeros there.
func (c Column) Scatter(dst *vector.Vector, targets, rows []int32) {
	if e := c.encoded; e != nil && e.layout == layoutWords && e.data == nil {
		e.words.scatter(dst.Words, targets, rows)
		for i := 0; e.hasNulls && i < len(rows); i++ {
			if e.nulls.at(int(rows[i])) != 0 {
				dst.SetNull(int(targets[i]))
			}
		}
		return
	}
	if v := c.plain; v != nil && v.Data == nil {
		for i, row := range rows {
			dst.Words[targets[i]] = v.Words[row]
		}
		for i := 0; v.Nulls != nil && i < len(rows); i++ {
			if v.Nulls[rows[i]] {
				dst.SetNull(int(targets[i]))
			}
		}
		return
	}
	for i, row := range rows {
		c.CopyTo(dst, int(targets[i]), int(row))
	}
}

// CopyTo copies the value at row to position target of dst.
func (c Column) CopyTo(dst *vector.Vector, target, row int) {
	e := c.encoded
	switch {
	case e == nil:
		dst.Set(target, c.plain, row)
	case e.hasNulls && e.nulls.at(row) != 0:
		dst.SetNull(target)
	case e.layout == layoutWords:
		dst.Set(target, &vector.Vector{Type: e.typ, Words: []int64{e.words.at(row)}, Data: e.data}, 0)
	default:
		dst.Set(target, &vector.Vector{Type: e.typ, Words: []int64{e.reference(row)}, Data: e.data}, 0)
	}
}

func (e *encoded) reference(row int) int64 {
	if e.layout == layoutDictionary {
		row = int(e.words.at(row))
	}
	return between(e.offsets.at(row), e.offsets.at(row+1))
}

func between(start, end int64) int64 { return vector.Ref(int(start), int(end-start)) }

// references fills out with the words that refer to the values from number from on.
func (e *encoded) references(out []int64, from int) {
	if len(out) == 0 {
		return
	}
	e.offsets.decode(out, from+1)
	start := e.offsets.at(from)
	for i, end := range out {
		out[i], start = between(start, end), end
	}
}

// resolve replaces the numbers of values with the words that refer to them.
func (e *encoded) resolve(numbers []int64) {
	switch f := &e.offsets; {
	case f.width == 0 && f.stride > 0:
		first, step := between(f.base, f.base+f.stride), f.stride<<32
		for i, number := range numbers {
			numbers[i] = first + number*step
		}
	case e.values > 0 && e.values <= len(numbers):
		words := make([]int64, e.values)
		e.references(words, 0)
		for i, number := range numbers {
			numbers[i] = words[number]
		}
	default:
		for i, number := range numbers {
			numbers[i] = between(f.at(int(number)), f.at(int(number)+1))
		}
	}
}
