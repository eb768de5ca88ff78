package keys

import (
	"math/bits"
	"runtime"
)

// Set numbers distinct keys from 0 in the order in which it first sees them.
// The zero Set is empty and ready.
type Set struct {
	// Keys holds each distinct key at its number.
	Keys Keys

	// The table is slots until a key has a tail, and wide from then on.
	slots []slot
	wide  []wideSlot
	shift uint8
}

type slot struct {
	head uint64
	// number is the key's number plus one, or 0 if the slot is free.
	number int32
}

// spread is 2^64 divided by the golden ratio, which scatters consecutive keys evenly.
const spread = 0x9E3779B97F4A7C15

// cachedSlots is about how many slots fit the processor's own cache. The slots of a larger
// table are loaded for many keys before any is compared, so that the cache misses overlap.
const cachedSlots = 1 << 13

func (s *Set) home(hash uint64) int { return int((hash ^ hash>>32) * spread >> (s.shift & 63)) }

// Len returns the number of distinct keys.
func (s *Set) Len() int { return s.Keys.Len() }

// MemorySize returns the bytes that the set keeps alive.
func (s *Set) MemorySize() int { return 16*len(s.slots) + 32*len(s.wide) + s.Keys.MemorySize() }

// Reserve makes room for n keys in all.
func (s *Set) Reserve(n int) {
	if 3*n < 2*(len(s.slots)+len(s.wide)) {
		return
	}
	width := bits.Len(uint(3 * n / 2))
	if s.wide != nil {
		s.widen(width)
		return
	}
	old := s.slots
	s.slots, s.shift = make([]slot, 1<<width), uint8(64-width)
	for _, entry := range old {
		if entry.number != 0 {
			*s.find(entry.head) = entry
		}
	}
}

// Add writes the number of each key to numbers, and returns the rows at which new keys first appeared.
func (s *Set) Add(keys Keys, numbers []int32) (firsts []int32) {
	if keys.Tails != nil && s.wide == nil {
		s.widen(bits.Len(uint(3 * (s.Len() + keys.Len()) / 2)))
	}
	s.Reserve(s.Len() + keys.Len())
	if s.wide != nil {
		return s.addWide(keys, numbers)
	}
	s.warm(keys.Heads)
	for i, head := range keys.Heads {
		entry := s.find(head)
		if entry.number == 0 {
			s.Keys.Heads = AppendDoubling(s.Keys.Heads, keys.Heads[i:i+1])
			*entry, firsts = slot{head, int32(s.Len())}, append(firsts, int32(i))
		}
		numbers[i] = entry.number - 1
	}
	return firsts
}

// Find writes the number of each key to numbers, or -1 if it is not in the set.
// It may run concurrently with other calls of Find.
func (s *Set) Find(keys Keys, numbers []int32) {
	if s.wide != nil {
		s.findWide(keys, numbers)
		return
	}
	s.warm(keys.Heads)
	for i, head := range keys.Heads {
		numbers[i] = -1
		if s.slots != nil && (keys.Tails == nil || keys.Tails.Words[i] == 0) {
			numbers[i] = s.find(head).number - 1
		}
	}
}

func (s *Set) warm(heads []uint64) {
	if len(s.slots) <= cachedSlots {
		return
	}
	var sum uint64
	for _, head := range heads {
		sum += s.slots[s.home(head)].head
	}
	runtime.KeepAlive(sum)
}

// find returns the slot that holds a key without a tail, or is free for it.
func (s *Set) find(head uint64) *slot {
	for at := s.home(head); ; at = (at + 1) & (len(s.slots) - 1) {
		if entry := &s.slots[at]; entry.number == 0 || entry.head == head {
			return entry
		}
	}
}
