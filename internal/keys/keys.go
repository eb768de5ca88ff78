// Package keys turns rows into byte strings that sort as SQL sorts the rows, and
// sorts and hashes those strings.
//
// Values that are equal for grouping (NULL and NULL, -0 and 0, 1.0 and 1.00) get
// the same key. The key of some leading columns is a prefix of the key of all of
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
	"runtime"

	"github.com/deltaloom/deltaloom/internal/vector"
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
	return k.Heads[i] == k.Heads[j] && (k.Tails == nil || k.Tails.Text(i) == k.Tails.Text(j))
}

// Take returns the keys at rows, in that order.
func (k Keys) Take(rows []int32) Keys {
	out := Keys{Heads: vector.Pick(k.Heads, rows)}
	if k.Tails != nil {
		// Tails laid out in their new order cost one cache miss each, and not one at every use.
		out.Tails = vector.Concat(k.Tails.Take(rows))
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
	k.Heads = append(k.Heads, other.Heads...)
	switch {
	case k.Tails == nil:
	case other.Tails != nil:
		k.Tails.Append(other.Tails)
	default:
		k.Tails.Words = append(k.Tails.Words, make([]int64, other.Len())...)
	}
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

// Search returns the first position at or after from whose key is not below key,
// in sorted keys. It is fastest when that position is near from.
func (k Keys) Search(from int, key Key) int {
	at := searchHeads(k.Heads, from, key.Head)
	if len(key.Tail) == 0 || at == len(k.Heads) || k.Heads[at] != key.Head {
		return at
	}
	below := func(i int) bool { return k.Heads[i] == key.Head && CompareTails(k.Tail(i), key.Tail) < 0 }
	end := at
	for step := 1; end < len(k.Heads) && below(end); step *= 2 {
		at, end = end+1, min(end+step, len(k.Heads))
	}
	for at < end {
		if middle := int(uint(at+end) / 2); below(middle) {
			at = middle + 1
		} else {
			end = middle
		}
	}
	return at
}

// Warm starts loading the parts of sorted keys where a search for each of heads is
// likely to end. Its loads overlap, whereas each search would wait for its own.
func (k Keys) Warm(heads []uint64, rows []int32) {
	last := len(k.Heads) - 1
	low, high := k.Heads[0], k.Heads[last]
	if low == high {
		return
	}
	scale, sum := float64(last)/float64(high-low), uint64(0)
	for _, row := range rows {
		if heads[row] > high {
			break
		}
		sum += k.Heads[min(int(float64(heads[row]-low)*scale), last)]
	}
	runtime.KeepAlive(sum)
}

func searchHeads(heads []uint64, from int, head uint64) int {
	if from >= len(heads) || heads[from] >= head {
		return from
	}
	last := len(heads) - 1
	if from < last && heads[from+1] >= head {
		return from + 1
	} else if heads[last] < head {
		return len(heads)
	}
	// Keys are usually spread evenly enough that a guess lands within a cache line.
	share := float64(head-heads[from]) / float64(heads[last]-heads[from])
	guess := min(from+1+int(share*float64(last-from-1)), last)
	low, high := from, last // heads[low] < head <= heads[high]
	if heads[guess] < head {
		low = guess
		for step := 1; low+step < high; step *= 2 {
			if heads[low+step] >= head {
				high = low + step
				break
			}
			low += step
		}
	} else {
		high = guess
		for step := 1; high-step > low; step *= 2 {
			if heads[high-step] < head {
				low = high - step
				break
			}
			high -= step
		}
	}
	for high-low > 1 {
		if middle := int(uint(low+high) / 2); heads[middle] < head {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}
