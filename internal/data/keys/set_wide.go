package keys

import (
	"encoding/binary"
	"math"
	"math/bits"
	"runtime"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// wideSlot holds a whole key if its tail is short, so that finding one costs a single cache miss.
// That covers a uuid, a uuid with an integer, and a few short texts.
type wideSlot struct {
	head uint64
	// first, second and the low bytes of rest are the tail, and the top byte of rest its length.
	// For a longer tail, first is its hash and rest is longTail.
	first, second uint64
	rest          uint32
	number        int32
}

const (
	inlineTail = 19
	longTail   = math.MaxUint32
	// probesAtOnce is how many keys are made ready, and their slots loaded, together.
	probesAtOnce = 128
)

func (w *wideSlot) hash() uint64 {
	high, low := bits.Mul64(w.first^spread, w.second^uint64(w.rest)<<17^0xD6E8FEB86659FD93)
	return w.head*spread ^ high ^ low
}

// lowBytes keeps the first n bytes of a little-endian word, of which there may be none or more than it has.
func lowBytes(word uint64, n int) uint64 { return word &^ (math.MaxUint64 << uint(8*max(n, 0))) }

func (w *wideSlot) setTail(reference int64, data []byte) {
	start, length := int(reference>>32), int(uint32(reference))
	if length > inlineTail {
		w.first, w.rest = xxh3.Hash(data[start:start+length]), longTail
		return
	}
	var padded [inlineTail + 1]byte
	tail := &padded
	if start+len(padded) <= len(data) {
		tail = (*[len(padded)]byte)(data[start:])
	} else {
		copy(padded[:], data[start:])
	}
	w.first, w.second = lowBytes(binary.LittleEndian.Uint64(tail[:]), length), lowBytes(binary.LittleEndian.Uint64(tail[8:]), length-8)
	w.rest = uint32(lowBytes(uint64(binary.LittleEndian.Uint32(tail[16:])), length-16)) | uint32(length)<<24
}

// probes fills list with the keys from one on. Each has, for a number, the position of its home slot.
func (s *Set) probes(list []wideSlot, keys Keys, from int) []wideSlot {
	list = list[:min(len(list), keys.Len()-from)]
	for i := range list {
		probe := &list[i]
		*probe = wideSlot{head: keys.Heads[from+i]}
		if keys.Tails != nil {
			probe.setTail(keys.Tails.Words[from+i], keys.Tails.Data)
		}
		probe.number = int32(s.home(probe.hash()))
	}
	if len(s.wide) > cachedSlots {
		var sum int32
		for i := range list {
			sum += s.wide[list[i].number].number
		}
		runtime.KeepAlive(sum)
	}
	return list
}

// slotOf returns the slot that holds the probe for key i, or is free for it.
func (s *Set) slotOf(probe *wideSlot, keys *Keys, i int) *wideSlot {
	for at := int(probe.number); ; at = (at + 1) & (len(s.wide) - 1) {
		entry := &s.wide[at]
		difference := (entry.head ^ probe.head) | (entry.first ^ probe.first) | (entry.second ^ probe.second) | uint64(entry.rest^probe.rest)
		if entry.number == 0 || difference == 0 && (probe.rest != longTail || string(s.Keys.Tail(int(entry.number-1))) == string(keys.Tail(i))) {
			return entry
		}
	}
}

func (s *Set) addWide(keys Keys, numbers []int32) (firsts []int32) {
	var space [probesAtOnce]wideSlot
	for from := 0; from < keys.Len(); from += probesAtOnce {
		for i, list := 0, s.probes(space[:], keys, from); i < len(list); i++ {
			entry := s.slotOf(&list[i], &keys, from+i)
			if entry.number == 0 {
				s.Keys.appendDoubling(keys.At(from + i))
				*entry, firsts = list[i], append(firsts, int32(from+i))
				entry.number = int32(s.Len())
			}
			numbers[from+i] = entry.number - 1
		}
	}
	return firsts
}

func (s *Set) findWide(keys Keys, numbers []int32) {
	var space [probesAtOnce]wideSlot
	for from := 0; from < keys.Len(); from += probesAtOnce {
		for i, list := 0, s.probes(space[:], keys, from); i < len(list); i++ {
			numbers[from+i] = s.slotOf(&list[i], &keys, from+i).number - 1
		}
	}
}

// widen moves the keys to a new table of wide slots.
func (s *Set) widen(width int) {
	narrow, old := s.slots, s.wide
	s.slots, s.wide, s.shift = nil, make([]wideSlot, 1<<width), uint8(64-width)
	put := func(entry wideSlot) {
		at := s.home(entry.hash())
		for s.wide[at].number != 0 {
			at = (at + 1) & (len(s.wide) - 1)
		}
		s.wide[at] = entry
	}
	for _, entry := range narrow {
		if entry.number != 0 {
			put(wideSlot{head: entry.head, number: entry.number})
		}
	}
	for _, entry := range old {
		if entry.number != 0 {
			put(entry)
		}
	}
}

// appendDoubling is AppendKey for keys that grow to be many.
func (k *Keys) appendDoubling(key Key) {
	if n := len(k.Heads); n == cap(k.Heads) {
		k.Heads = slices.Grow(k.Heads, n)
	}
	if t := k.Tails; t != nil {
		if len(t.Words) == cap(t.Words) {
			t.Words = slices.Grow(t.Words, len(t.Words))
		}
		if len(key.Tail) > cap(t.Data)-len(t.Data) {
			t.Data = slices.Grow(t.Data, min(len(t.Data), vector.MaxDataSize/8))
		}
	}
	k.AppendKey(key)
}
