// Package packed encodes columns compactly, in forms that can be read at any
// position without decoding the rest.
package packed

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// ints is a frame-of-reference list: value i is base + i*stride + (bits[i] << shift),
// in wrapping arithmetic. A constant or evenly increasing list has no bits at all.
type ints struct {
	base, stride int64
	shift, width uint
	// bits[i] starts at bit start + i*step, as several lists may take turns in the same bytes.
	start, step uint
	bits        []byte
}

// widestPacked is the most bits that one unaligned 8-byte load always covers.
const widestPacked = 56

// frame returns the smallest frame for values around the line of the given stride.
func frame(values []int64, stride int64) ints {
	low, high, differing, line := int64(math.MaxInt64), int64(math.MinInt64), int64(0), int64(0)
	for _, value := range values {
		offset := value - line
		low, high, differing, line = min(low, offset), max(high, offset), differing|(offset-values[0]), line+stride
	}
	f := ints{base: low, stride: stride, shift: uint(bits.TrailingZeros64(uint64(differing))) & 63}
	if f.width = uint(bits.Len64(uint64(high-low) >> f.shift)); f.width > widestPacked {
		f.width = 64
	}
	return f
}

func bestFrame(values []int64) ints {
	n := len(values)
	if n == 0 {
		return ints{}
	}
	best := frame(values, 0)
	if middle := values[n/2]; best.width > 0 && values[0] < middle && middle < values[n-1] {
		if sloped := frame(values, (values[n-1]-values[0])/int64(n-1)); sloped.width < best.width {
			return sloped
		}
	}
	return best
}

// packedSize leaves room for an 8-byte load at the last value.
func packedSize(n int, step uint) int {
	if step == 0 {
		return 0
	}
	return n*int(step)/8 + 8
}

// interleave gives each list its place in a row, and returns the bits of a row.
// A 64-bit value must start on a byte, so it makes all widths whole bytes.
func interleave(lists []*ints) (step uint) {
	aligned := slices.ContainsFunc(lists, func(f *ints) bool { return f.width > widestPacked })
	for _, f := range lists {
		if aligned {
			f.width = (f.width + 7) &^ 7
		}
		f.start, step = step, step+f.width
	}
	for _, f := range lists {
		f.step = step
	}
	return step
}

// writeInts writes lists of one length, with the values of each position next to each other.
func writeInts(w *wire.Writer, lists ...[]int64) {
	type source struct {
		ints
		values []int64
	}
	var sources []source
	for _, values := range lists {
		f := bestFrame(values)
		w.Int(f.base)
		w.Int(f.stride)
		w.Uint(uint64(f.shift))
		w.Uint(uint64(f.width))
		if f.width > 0 {
			sources = append(sources, source{f, values})
		}
	}
	if len(sources) == 0 {
		return
	}
	frames := make([]*ints, len(sources))
	for i := range sources {
		frames[i] = &sources[i].ints
	}
	n := len(sources[0].values)
	start, size := len(*w), packedSize(n, interleave(frames))
	*w = slices.Grow(*w, size)[:start+size]
	out := (*w)[start:]
	if clear(out); sources[0].step <= 64 {
		// A row fits in a word, so rows are put together a list at a time, and then packed.
		var rows [512]uint64
		for from := 0; from < n; from += len(rows) {
			block := rows[:min(len(rows), n-from)]
			clear(block)
			for s := range sources {
				sources[s].addCodes(block, sources[s].values, from)
			}
			pack(out[from*int(sources[0].step)/8:], block, sources[0].step)
		}
		return
	}
	for i := range n {
		for s := range sources {
			f := &sources[s]
			code, bit := uint64(f.values[i]-f.base-int64(i)*f.stride)>>(f.shift&63), f.start+uint(i)*f.step
			// Only the first byte can hold earlier bits.
			binary.LittleEndian.PutUint64(out[bit/8:], code<<(bit%8)|uint64(out[bit/8]))
		}
	}
}

// addCodes puts the codes of the values from position from on at the list's place in rows.
func (f *ints) addCodes(rows []uint64, values []int64, from int) {
	line, stride, shift, start := f.base+int64(from)*f.stride, f.stride, f.shift&63, f.start&63
	for i, value := range values[from:][:len(rows)] {
		rows[i] |= uint64(value-line) >> shift << start
		line += stride
	}
}

// pack writes the low width bits of each code to out, end to end.
func pack(out []byte, codes []uint64, width uint) {
	pending, used := uint64(0), uint(0)
	for _, code := range codes {
		pending |= code << (used & 63)
		if used += width; used >= 64 {
			binary.LittleEndian.PutUint64(out, pending)
			out, used = out[8:], used-64
			pending = code >> (width - used)
		}
	}
	binary.LittleEndian.PutUint64(out, pending)
}

// readInts fills lists with what writeInts wrote for as many lists of n values.
func readInts(r *wire.Reader, n int, lists ...*ints) {
	for _, f := range lists {
		*f = ints{base: r.Int(), stride: r.Int(), shift: uint(r.AtMost(63)), width: uint(r.AtMost(64))}
	}
	bits := r.Raw(packedSize(n, interleave(lists)))
	for _, f := range lists {
		if f.bits = bits; f.step == 0 {
			f.bits = noBits[:]
		}
	}
}

var noBits [8]byte

func (f *ints) mask() uint64 { return math.MaxUint64 >> (64 - f.width) }

func (f *ints) at(i int) int64 {
	bit := f.start + uint(i)*f.step
	code := binary.LittleEndian.Uint64(f.bits[bit/8:]) >> (bit % 8) & f.mask()
	return f.base + int64(i)*f.stride + int64(code<<(f.shift&63))
}

// decode fills out with the values from position from on.
func (f *ints) decode(out []int64, from int) {
	if f.width > 0 {
		done := f.unpack(out, from)
		out, from = out[done:], from+done
	}
	line, stride := f.base+int64(from)*f.stride, f.stride
	if f.width == 0 {
		for i := range out {
			out[i], line = line, line+stride
		}
		return
	}
	data, step, shift, mask := f.bits, f.step, f.shift&63, f.mask()
	bit := f.start + uint(from)*step
	for i := range out {
		code := binary.LittleEndian.Uint64(data[bit/8:bit/8+8]) >> (bit % 8) & mask
		out[i] = line + int64(code<<shift)
		line, bit = line+stride, bit+step
	}
}

// scatter sets out[targets[i]] to the value at rows[i], or out[i] if targets is nil.
// The loop is short so that many of its cache misses are in flight at once.
func (f *ints) scatter(out []int64, targets, rows []int32) {
	data, base, stride, start, step, shift, mask := f.bits, f.base, f.stride, f.start, f.step, f.shift&63, f.mask()
	for i, row := range rows {
		bit := start + uint(row)*step
		code := binary.LittleEndian.Uint64(data[bit/8:bit/8+8]) >> (bit % 8) & mask
		if targets != nil {
			i = int(targets[i])
		}
		out[i] = base + int64(row)*stride + int64(code<<shift)
	}
}

// search returns the first position in [from, to) whose value is not below value, or
// else to, in a list that is sorted as unsigned words. It works outwards from guess.
func (f *ints) search(from, to, guess int, value uint64) int {
	for reach := 1; from < to; reach *= 2 {
		guess = min(max(guess, from), to-1)
		if uint64(f.at(guess)) < value {
			from, guess = guess+1, guess+min(reach, (to-guess+1)/2)
		} else {
			to, guess = guess, guess-min(reach, (guess-from+1)/2)
		}
		reach = min(reach, to-from)
	}
	return from
}
