//go:build !purego

package packed

import "golang.org/x/sys/cpu"

// unpacking tells unpackAVX2 where eight successive values lie. As they take a whole number of
// bytes, the next eight lie in the same places. Each 16-byte load serves two values.
type unpacking struct {
	shuffles [8]uint64
	shifts   [8]uint64
	lines    [8]int64
	loads    [4]uint64
	// advance is added to lines, and step bytes are passed, for each eight values.
	advance           int64
	step, mask, shift uint64
}

//go:noescape
func unpackAVX2(out *int64, bits *byte, groups int, u *unpacking)

// unpack is decode for as many of the first values as vector instructions can take, which it returns.
func (f *ints) unpack(out []int64, from int) int {
	const fewest, loadSize = 32, 16
	if len(out) < fewest || f.step > 64 || !cpu.X86.HasAVX2 {
		return 0
	}
	first := f.start + uint(from)*f.step
	bits := f.bits[first/8:]
	u := unpacking{advance: 8 * f.stride, step: uint64(f.step), mask: f.mask(), shift: uint64(f.shift)}
	for i := range uint(8) {
		bit := uint64(first%8 + i*f.step)
		if i%2 == 0 {
			u.loads[i/2] = bit / 8
		}
		u.shuffles[i] = 0x0706050403020100 + 0x0101010101010101*(bit/8-u.loads[i/2])
		u.shifts[i], u.lines[i] = bit%8, f.base+int64(from+int(i))*f.stride
	}
	groups := min(len(out)/8, (len(bits)-loadSize)/int(f.step))
	if groups <= 0 {
		return 0
	}
	unpackAVX2(&out[0], &bits[0], groups, &u)
	return 8 * groups
}
