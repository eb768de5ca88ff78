package keys

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Compare orders a[i] and b[j], whose types are key-compatible, with NULLs last.
func Compare(a *vector.Vector, i int, b *vector.Vector, j int) int {
	if !a.IsNull(i) && !b.IsNull(j) {
		switch kind := a.Type.Kind; {
		case kind.IsWord():
			return cmp.Compare(a.Words[i], b.Words[j])
		case kind.IsFloat():
			return cmp.Compare(floatOrder(a.Float(i)), floatOrder(b.Float(j)))
		case kind == vector.Numeric:
			left, leftScale, small := vector.UnpackNumeric(a.Words[i])
			if right, rightScale, _ := vector.UnpackNumeric(b.Words[j]); small && leftScale == rightScale {
				return cmp.Compare(left, right)
			}
			return vector.CompareNumerics(a, i, b, j)
		case kind.IsString() && a.Type.IsCollated():
			return a.Type.Collation().Compare(a.Text(i), b.Text(j))
		case kind.IsPlainBytes():
			return bytes.Compare(a.Bytes(i), b.Bytes(j))
		}
	}
	var left, right [32]byte
	return bytes.Compare(Append(left[:0], a, i), Append(right[:0], b, j))
}

// HeadRange returns the lowest and highest head that Of gives for v's values
// other than NULL. If there are none, low is above high.
func HeadRange(v *vector.Vector) (low, high uint64) {
	low = math.MaxUint64
	isWord, isString := v.Type.Kind.IsWord(), isPlainString(v.Type) || v.Type.Kind == vector.UUID
	if isWord && v.Nulls == nil && v.Len() > 0 {
		lowest, highest := v.Words[0], v.Words[0]
		for _, word := range v.Words {
			lowest, highest = min(lowest, word), max(highest, word)
		}
		return uint64(lowest) ^ signBit, uint64(highest) ^ signBit
	} else if v.Type.Kind == vector.Numeric {
		v = numericEnds(v)
	}
	for i, word := range v.Words {
		if v.IsNull(i) {
			continue
		}
		head := uint64(word) ^ signBit
		if isString && uint32(word) >= 8 {
			head = binary.BigEndian.Uint64(v.Bytes(i))
		}
		if !isWord && (!isString || uint32(word) < 8 || needsEscape(head)) {
			head = headOf(v, i)
		}
		low, high = min(low, head), max(high, head)
	}
	return low, high
}

func headOf(v *vector.Vector, i int) uint64 {
	var buffer [64]byte
	return binary.BigEndian.Uint64(append(Append(buffer[:0], v, i), make([]byte, 8)...))
}

// numericEnds returns v's smallest and largest value, as comparing numerics is cheaper than encoding them.
func numericEnds(v *vector.Vector) *vector.Vector {
	low, high := -1, -1
	for i := range v.Words {
		switch {
		case v.IsNull(i):
		case low < 0:
			low, high = i, i
		case Compare(v, i, v, low) < 0:
			low = i
		case Compare(v, i, v, high) > 0:
			high = i
		}
	}
	return v.Take([]int32{int32(low), int32(high)})
}
