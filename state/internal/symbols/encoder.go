package symbols

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// symbol is up to Longest bytes as little-endian words, padded with zeros.
type symbol struct {
	low, high uint64
	length    uint64
}

// followedBy joins two symbols, and cuts off what is too long.
func (s symbol) followedBy(next symbol) symbol {
	if shift := 8 * s.length; shift < 64 {
		s.low, s.high = s.low|next.low<<shift, next.high<<shift|next.low>>(64-shift)
	} else {
		s.high |= next.low << (shift - 64)
	}
	s.length = min(s.length+next.length, Longest)
	return s
}

const (
	bucketBits = 12
	// fullBucket bounds the comparisons for one code.
	fullBucket = 8
)

// bucketOf hashes the first two bytes.
func bucketOf(low uint64) uint32 { return uint32(uint16(low)) * 0x9E3779B1 >> (32 - bucketBits) }

// Encoder compresses with one table. It is safe for concurrent use.
type Encoder struct {
	Table
	// singles has the code of each byte alone, and buckets that of the longest symbol that may start with two bytes.
	singles [256]uint8
	buckets [1 << bucketBits]uint8
	// The pattern of the escape matches anything, and ends each bucket's list.
	patterns [256]pattern
}

type pattern struct {
	symbol
	lowMask, highMask uint64
	next              uint8
}

// use replaces the table.
func (e *Encoder) use(symbols []symbol) {
	for i := range e.buckets {
		e.buckets[i], e.singles[uint8(i)] = escape, escape
	}
	slices.SortStableFunc(symbols, func(a, b symbol) int { return cmp.Compare(a.length, b.length) })
	e.count = len(symbols)
	for code, s := range symbols {
		binary.LittleEndian.PutUint64(e.symbols[code][:], s.low)
		binary.LittleEndian.PutUint64(e.symbols[code][8:], s.high)
		e.lengths[code] = uint8(s.length)
		bucket := &e.buckets[bucketOf(s.low)]
		e.patterns[code] = pattern{s, ^(math.MaxUint64 << (8 * s.length)), math.MaxUint64 >> (8 * (Longest - s.length)), *bucket}
		if s.length == 1 {
			e.singles[s.low] = uint8(code)
		} else {
			*bucket = uint8(code)
		}
	}
}

// Append appends the codes of data[from:to]. It is quickest if data has Longest bytes after those.
func (e *Encoder) Append(codes, data []byte, from, to int) []byte {
	if to+Longest > len(data) {
		data, from, to = slices.Concat(data[from:to], make([]byte, Longest)), 0, to-from
	}
	for from < to {
		ahead, left := (*[Longest]byte)(data[from:from+Longest]), uint64(to-from)
		low, high := binary.LittleEndian.Uint64(ahead[:]), binary.LittleEndian.Uint64(ahead[8:])
		code := e.buckets[bucketOf(low)]
		p := &e.patterns[code]
		for (low&p.lowMask^p.low)|(high&p.highMask^p.high)|(left-p.length)>>63 != 0 {
			code = p.next
			p = &e.patterns[code]
		}
		if code == escape {
			code = e.singles[ahead[0]]
		}
		codes, from = append(codes, code), from+int(max(p.length, 1))
		if code == escape {
			codes = append(codes, ahead[0])
		}
	}
	return codes
}
