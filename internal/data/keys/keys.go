// Package keys turns rows into byte strings that sort as SQL sorts the rows, and
// sorts and hashes those strings.
//
// Values that are equal for grouping (NULL and NULL, -0 and 0, 1.0 and 1.00, or texts under
// their collation) get the same key. The key of some leading columns is a prefix of the key of all of
// them, and no key is a prefix of another over the same columns.
//
// A key is kept as its first eight bytes, the head, and the rest, the tail. A
// key over one integer, float or time column has no tail unless it is NULL, so
// most work is on plain words.
package keys

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Key is one key.
type Key struct {
	Head uint64
	Tail []byte
}

// Compare orders two keys.
func (k Key) Compare(other Key) int {
	if k.Head != other.Head {
		return cmp.Compare(k.Head, other.Head)
	}
	return CompareTails(k.Tail, other.Tail)
}

// CompareTails is bytes.Compare, made quick for tails that differ early.
func CompareTails(a, b []byte) int {
	if len(a) >= 8 && len(b) >= 8 {
		if x, y := binary.BigEndian.Uint64(a), binary.BigEndian.Uint64(b); x != y {
			return cmp.Compare(x, y)
		}
	}
	return bytes.Compare(a, b)
}

// HasPrefix reports whether k's leading columns are those of prefix.
func (k Key) HasPrefix(prefix Key) bool {
	return k.Head == prefix.Head && bytes.HasPrefix(k.Tail, prefix.Tail)
}

// PrefixEnd returns the smallest bound above every key that has k as a prefix.
func (k Key) PrefixEnd() Key {
	tail := bytes.Clone(k.Tail)
	for len(tail) > 0 && tail[len(tail)-1] == 0xFF {
		tail = tail[:len(tail)-1]
	}
	if len(tail) > 0 {
		tail[len(tail)-1]++
		return Key{k.Head, tail}
	}
	// An encoding that starts with eight 0xFF bytes goes on with a lower one, so this cannot wrap.
	return Key{Head: k.Head + 1}
}

// Keys is a column of keys.
type Keys struct {
	Heads []uint64
	// Tails is a bytea vector, or nil if every tail is empty.
	Tails *vector.Vector
}

// Len returns the number of keys.
func (k Keys) Len() int { return len(k.Heads) }

// At returns key i without copying it.
func (k Keys) At(i int) Key { return Key{k.Heads[i], k.Tail(i)} }

// Tail returns the tail of key i.
func (k Keys) Tail(i int) []byte {
	if k.Tails == nil {
		return nil
	}
	return k.Tails.Bytes(i)
}

// Equal reports whether keys i and j are the same.
func (k Keys) Equal(i, j int) bool {
	if k.Tails == nil || k.Heads[i] != k.Heads[j] {
		return k.Heads[i] == k.Heads[j]
	}
	_, equal := OrderTails(k, i, k, j)
	return equal == 1
}

// Take returns the keys at rows, in that order.
func (k Keys) Take(rows []int32) Keys {
	out := Keys{Heads: vector.Pick(k.Heads, rows)}
	if k.Tails != nil {
		// Tails laid out in their new order cost one cache miss each, and not one at every use.
		out.Tails = k.Tails.Gather(rows)
	}
	return out
}

// Slice returns keys [from, to) without copying them.
func (k Keys) Slice(from, to int) Keys {
	out := Keys{Heads: k.Heads[from:to:to]}
	if k.Tails != nil {
		out.Tails = k.Tails.Slice(from, to)
	}
	return out
}

// Append copies other's keys to the end of k, which started as the zero Keys.
func (k *Keys) Append(other Keys) {
	if other.Tails != nil && k.Tails == nil && hasBytes(other.Tails) {
		k.Tails = vector.New(vector.Bytea.Type(), len(k.Heads))
	}
	k.Heads = AppendDoubling(k.Heads, other.Heads)
	switch {
	case k.Tails == nil:
	case other.Tails != nil:
		k.Tails.Append(other.Tails)
	default:
		k.Tails.Words = append(k.Tails.Words, make([]int64, other.Len())...)
	}
}

// Concat returns the keys of parts in memory of their own.
func Concat(parts []Keys) Keys {
	count, size := 0, 0
	for _, part := range parts {
		count += part.Len()
		if part.Tails != nil {
			size += part.Tails.OwnBytes()
		}
	}
	out := Keys{Heads: make([]uint64, 0, count)}
	if size > 0 {
		out.Tails = vector.WithRoom(vector.Bytea.Type(), count, size)
	}
	for _, part := range parts {
		out.Append(part)
	}
	return out
}

// AppendDoubling is append for a list that grows large, which append would copy several times as often.
func AppendDoubling[T any](list, more []T) []T {
	if needed := len(list) + len(more); needed > cap(list) {
		list = append(make([]T, 0, max(needed, 2*len(list))), list...)
	}
	return append(list, more...)
}

func hasBytes(tails *vector.Vector) bool {
	for _, word := range tails.Words {
		if word != 0 {
			return true
		}
	}
	return false
}

// AppendKey copies one key to the end of k, which started as the zero Keys.
func (k *Keys) AppendKey(key Key) {
	if len(key.Tail) != 0 && k.Tails == nil {
		k.Tails = vector.New(vector.Bytea.Type(), len(k.Heads))
	}
	k.Heads = append(k.Heads, key.Head)
	if k.Tails != nil {
		k.Tails.AppendBytes(key.Tail)
	}
}

// MemorySize returns the bytes that the keys keep alive.
func (k Keys) MemorySize() int {
	if k.Tails == nil {
		return 8 * len(k.Heads)
	}
	return 8*len(k.Heads) + k.Tails.MemorySize()
}

// Flag compiles to no branch, which matters where the outcome is unpredictable.
func Flag(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// tailWord returns the eight bytes of a tail from offset on, padded with zeros, and the tail's length.
func (k Keys) tailWord(i, offset int) (word uint64, length int) {
	if k.Tails == nil {
		return 0, 0
	}
	reference, data := k.Tails.Words[i], k.Tails.Data
	start, length := int(reference>>32)+offset, int(uint32(reference))
	if start+8 <= len(data) {
		word = binary.BigEndian.Uint64(data[start:])
	} else if start < len(data) {
		var padded [8]byte
		copy(padded[:], data[start:])
		word = binary.BigEndian.Uint64(padded[:])
	}
	return word &^ (math.MaxUint64 >> uint(8*max(length-offset, 0))), length
}

// OrderTails compares the tails of a's key i and b's key j, and returns the outcome as flags.
func OrderTails(a Keys, i int, b Keys, j int) (less, equal int) {
	x, xLength := a.tailWord(i, 0)
	y, yLength := b.tailWord(j, 0)
	if less, equal = Flag(x < y), Flag(x == y); equal&(Flag(xLength != yLength)|Flag(xLength > 8)) == 0 {
		return less, equal
	}
	order := bytes.Compare(a.Tail(i), b.Tail(j))
	return Flag(order < 0), Flag(order == 0)
}

// Leading returns words that order the sorted keys of a and b, which are not empty: their heads or,
// if those are all the same, the start of their tails. tied says that equal words may hide a difference.
func Leading(a, b Keys) (x, y []uint64, tied bool) {
	if a.Tails == nil && b.Tails == nil {
		return a.Heads, b.Heads, false
	}
	if head := a.Heads[0]; a.Heads[a.Len()-1] != head || b.Heads[0] != head || b.Heads[b.Len()-1] != head {
		return a.Heads, b.Heads, true
	}
	words := func(k Keys) []uint64 {
		list, longest := make([]uint64, k.Len()), 0
		for i := range list {
			word, length := k.tailWord(i, 0)
			list[i], longest = word, max(longest, length)
		}
		tied = tied || longest > 8
		return list
	}
	x, y = words(a), words(b)
	return x, y, tied
}
