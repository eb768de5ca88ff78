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
	// tails holds the first word of each slot's tail, once any key has one.
	tails []uint64
	shift uint8
}

type slot struct {
	// hash is the head itself for a key without a tail, so that comparing it is enough.
	hash uint64
	// number is the key's number plus one, or 0 if the slot is free.
	number int32
	// length is that of the tail, up to longTail.
	length uint8
}

// longTail stands for any length that does not fit a word.
const longTail = 9

// spread is 2^64 divided by the golden ratio, which scatters consecutive keys evenly.
const spread = 0x9E3779B97F4A7C15

func (s *Set) home(hash uint64) int { return int((hash ^ hash>>32) * spread >> (s.shift & 63)) }

// Len returns the number of distinct keys.
func (s *Set) Len() int { return s.Keys.Len() }

// MemorySize returns the bytes that the set keeps alive.
func (s *Set) MemorySize() int { return 16*len(s.slots) + 8*len(s.tails) + s.Keys.MemorySize() }

// Reserve makes room for n keys in all.
func (s *Set) Reserve(n int) {
	if 3*n < 2*len(s.slots) {
		return
	}
	old, oldTails, width := s.slots, s.tails, bits.Len(uint(2*n))
	if s.slots, s.shift = make([]slot, 1<<width), uint8(64-width); oldTails != nil {
		s.tails = make([]uint64, len(s.slots))
	}
	mask := len(s.slots) - 1
	for from, entry := range old {
		if entry.number == 0 {
			continue
		}
		at := s.home(entry.hash)
		for s.slots[at].number != 0 {
			at = (at + 1) & mask
		}
		if s.slots[at] = entry; oldTails != nil {
			s.tails[at] = oldTails[from]
		}
	}
}

// Add writes the number of each key to numbers, and returns the rows at which new keys first appeared.
func (s *Set) Add(keys Keys, numbers []int32) (firsts []int32) {
	s.Reserve(s.Len() + keys.Len())
	if keys.Tails != nil && s.tails == nil && s.slots != nil {
		s.tails = make([]uint64, len(s.slots))
	}
	hashes, words := s.hashes(keys)
	for i, hash := range hashes {
		at := s.find(hash, keys, words, i)
		entry := &s.slots[at]
		if entry.number == 0 {
			key := keys.At(i)
			s.Keys.AppendKey(key)
			if *entry = (slot{hash, int32(s.Len()), uint8(min(len(key.Tail), longTail))}); words != nil {
				s.tails[at] = words[i]
			}
			firsts = append(firsts, int32(i))
		}
		numbers[i] = entry.number - 1
	}
	return firsts
}

// Find writes the number of each key to numbers, or -1 if it is not in the set.
// It may run concurrently with other calls of Find.
func (s *Set) Find(keys Keys, numbers []int32) {
	hashes, words := s.hashes(keys)
	for i, hash := range hashes {
		if numbers[i] = -1; s.slots != nil {
			numbers[i] = s.slots[s.find(hash, keys, words, i)].number - 1
		}
	}
}

// cachedSlots is about how many slots fit the processor's own cache.
const cachedSlots = 1 << 14

// hashes returns each key's hash, and the first word of its tail if any key has one.
// For a large set it also loads what probing will read, so that the cache misses overlap.
func (s *Set) hashes(keys Keys) (hashes, words []uint64) {
	hashes = keys.Heads
	if keys.Tails != nil {
		hashes, words = slices.Clone(hashes), make([]uint64, len(hashes))
		for i := range hashes {
			word, length := keys.tailWord(i, 0)
			if words[i] = word; length >= longTail {
				hashes[i] ^= xxh3.Hash(keys.Tail(i))
			} else {
				high, low := bits.Mul64(word, spread)
				hashes[i] ^= high ^ low
			}
		}
	}
	if len(s.slots) <= cachedSlots {
		return hashes, words
	}
	var sum uint64
	for _, hash := range hashes {
		at := s.home(hash)
		if sum += s.slots[at].hash; s.tails != nil {
			sum += s.tails[at]
		}
	}
	runtime.KeepAlive(sum)
	return hashes, words
}

// find returns the slot that holds key i or is free for it. Equal hashes and equal tails imply equal heads.
func (s *Set) find(hash uint64, keys Keys, words []uint64, i int) int {
	var length uint8
	if words != nil {
		length = uint8(min(uint32(keys.Tails.Words[i]), longTail))
	}
	for at := s.home(hash); ; at = (at + 1) & (len(s.slots) - 1) {
		entry := &s.slots[at]
		if entry.number == 0 || entry.hash == hash && entry.length == length && (length == 0 ||
			s.tails[at] == words[i] && (length < longTail || string(s.Keys.Tail(int(entry.number-1))) == string(keys.Tail(i)))) {
			return at
		}
	}
}
