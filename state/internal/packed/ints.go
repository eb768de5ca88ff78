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
	bits         []byte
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
func packedSize(n int, width uint) int {
	if width == 0 {
		return 0
	}
	return n*int(width)/8 + 8
}

func writeInts(w *wire.Writer, values []int64) {
	f := bestFrame(values)
	w.Int(f.base)
	w.Int(f.stride)
	w.Uint(uint64(f.shift))
	w.Uint(uint64(f.width))
	if f.width == 0 {
		return
	}
	start, size := len(*w), packedSize(len(values), f.width)
	*w = slices.Grow(*w, size)[:start+size]
	out := (*w)[start:]
	var pending uint64
	var used uint
	line, at := f.base, 0
	for _, value := range values {
		code := uint64(value-line) >> (f.shift & 63)
		line += f.stride
		pending |= code << (used & 63)
		if used += f.width; used >= 64 {
			binary.LittleEndian.PutUint64(out[at:], pending)
			at, used = at+8, used-64
			pending = code >> (f.width - used)
		}
	}
	clear(out[at:])
	binary.LittleEndian.PutUint64(out[at:], pending)
}

func readInts(r *wire.Reader, n int) ints {
	f := ints{base: r.Int(), stride: r.Int(), shift: uint(r.AtMost(63)), width: uint(r.AtMost(64))}
	f.bits = r.Raw(packedSize(n, f.width))
	return f
}

func (f *ints) at(i int) int64 {
	value := f.base + int64(i)*f.stride
	if f.width == 0 {
		return value
	}
	bit := uint(i) * f.width
	code := binary.LittleEndian.Uint64(f.bits[bit/8:]) >> (bit % 8) & (math.MaxUint64 >> ((64 - f.width) & 63))
	return value + int64(code<<(f.shift&63))
}

// decode fills out with the values from position from on.
func (f *ints) decode(out []int64, from int) {
	line, stride := f.base+int64(from)*f.stride, f.stride
	if f.width == 0 {
		for i := range out {
			out[i], line = line, line+stride
		}
		return
	}
	data, width, shift := f.bits, f.width, f.shift&63
	mask, bit := uint64(math.MaxUint64)>>(64-width), uint(from)*width
	for i := range out {
		code := binary.LittleEndian.Uint64(data[bit/8:bit/8+8]) >> (bit % 8) & mask
		out[i] = line + int64(code<<shift)
		line, bit = line+stride, bit+width
	}
}

// scatter sets out[targets[i]] to the value at rows[i], or out[i] if targets is nil.
// The loop is short so that many of its cache misses are in flight at once.
func (f *ints) scatter(out []int64, targets, rows []int32) {
	data, base, stride, width, shift := f.bits, f.base, f.stride, f.width, f.shift&63
	mask := uint64(math.MaxUint64) >> (64 - width)
	if width == 0 {
		data = noBits[:]
	}
	for i, row := range rows {
		bit := uint(row) * width
		code := binary.LittleEndian.Uint64(data[bit/8:bit/8+8]) >> (bit % 8) & mask
		if targets != nil {
			i = int(targets[i])
		}
		out[i] = base + int64(row)*stride + int64(code<<shift)
	}
}

var noBits [8]byte
