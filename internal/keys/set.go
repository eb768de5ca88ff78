package keys

import (
	"math/bits"
	"runtime"
	"slices"

	"github.com/zeebo/xxh3"
)

// Set numbers distinct keys from 0 in the order in which it first sees them.
// The zero Set is empty and ready.
type Set struct {
	// Keys holds each distinct key at its number.
	Keys Keys

	slots []slot
	shift uint8
}

type slot struct {
	// hash is the head itself for a key without a tail, so that comparing it is enough.
	hash uint64
	// number is the key's number plus one, or 0 if the slot is free.
	number int32
	tailed bool
}

// spread is 2^64 divided by the golden ratio, which scatters consecutive keys evenly.
const spread = 0x9E3779B97F4A7C15

func (s *Set) home(hash uint64) int { return int((hash ^ hash>>32) * spread >> (s.shift & 63)) }

// Len returns the number of distinct keys.
func (s *Set) Len() int { return s.Keys.Len() }

// MemorySize returns the bytes that the set keeps alive.
func (s *Set) MemorySize() int { return 16*len(s.slots) + s.Keys.MemorySize() }

// Reserve makes room for n keys in all.
func (s *Set) Reserve(n int) {
	if 3*n < 2*len(s.slots) {
		return
	}
	old, width := s.slots, bits.Len(uint(2*n))
	s.slots, s.shift = make([]slot, 1<<width), uint8(64-width)
	mask := len(s.slots) - 1
	for _, entry := range old {
		if entry.number == 0 {
			continue
		}
		at := s.home(entry.hash)
		for s.slots[at].number != 0 {
			at = (at + 1) & mask
		}
		s.slots[at] = entry
	}
}

// Add writes the number of each key to numbers, and returns the rows at which new keys first appeared.
func (s *Set) Add(keys Keys, numbers []int32) (firsts []int32) {
	s.Reserve(s.Len() + keys.Len())
	hashes := s.hashes(keys)
	for i, head := range keys.Heads {
		hash, tail := hashes[i], keys.Tail(i)
		entry := s.find(hash, tail)
		if entry.number == 0 {
			s.Keys.AppendKey(Key{head, tail})
			*entry = slot{hash: hash, number: int32(s.Len()), tailed: len(tail) != 0}
			firsts = append(firsts, int32(i))
		}
		numbers[i] = entry.number - 1
	}
	return firsts
}

// Find writes the number of each key to numbers, or -1 if it is not in the set.
// It may run concurrently with other calls of Find.
func (s *Set) Find(keys Keys, numbers []int32) {
	for i, hash := range s.hashes(keys) {
		if numbers[i] = -1; s.slots != nil {
			numbers[i] = s.find(hash, keys.Tail(i)).number - 1
		}
	}
}

// cachedSlots is about how many slots fit the processor's own cache.
const cachedSlots = 1 << 14

// hashes returns each key's hash. For a large set it also loads what probing
// will read, a level at a time, so that the cache misses overlap.
func (s *Set) hashes(keys Keys) []uint64 {
	hashes := keys.Heads
	if keys.Tails != nil {
		hashes = slices.Clone(hashes)
		for i := range hashes {
			if tail := keys.Tail(i); len(tail) > 0 {
				hashes[i] ^= xxh3.Hash(tail)
			}
		}
	}
	if len(s.slots) <= cachedSlots {
		return hashes
	}
	var sum int64
	for _, hash := range hashes {
		sum += int64(s.slots[s.home(hash)].number)
	}
	if tails := s.Keys.Tails; tails != nil && len(tails.Data) > cachedSlots {
		for _, hash := range hashes {
			sum += tails.Words[max(s.slots[s.home(hash)].number-1, 0)]
		}
		for _, hash := range hashes {
			sum += int64(tails.Data[tails.Words[max(s.slots[s.home(hash)].number-1, 0)]>>32])
		}
	}
	runtime.KeepAlive(sum)
	return hashes
}

// find needs no comparison of heads: equal hashes and equal tails imply equal heads.
func (s *Set) find(hash uint64, tail []byte) *slot {
	tailed := len(tail) > 0
	for at := s.home(hash); ; at = (at + 1) & (len(s.slots) - 1) {
		entry := &s.slots[at]
		if entry.number == 0 || entry.hash == hash && entry.tailed == tailed &&
			(!tailed || string(s.Keys.Tail(int(entry.number-1))) == string(tail)) {
			return entry
		}
	}
}
