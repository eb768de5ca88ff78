package symbols

import (
	"cmp"
	"slices"
)

// Sample is some stretches of Data.
type Sample struct {
	Data      []byte
	Stretches []Stretch
}

// Stretch is the bytes in [From, To).
type Stretch struct{ From, To int }

// Ratio returns the size of the sample's codes as a part of its own.
func (e *Encoder) Ratio(sample Sample) float64 {
	var codes []byte
	plain, compressed := 1, 1
	for _, s := range sample.Stretches {
		codes = e.Append(codes[:0], sample.Data, s.From, s.To)
		plain, compressed = plain+s.To-s.From, compressed+len(codes)
	}
	return float64(compressed) / float64(plain)
}

// Train returns an encoder for strings like the sample. Each round compresses the sample, and makes the next
// table of the symbols, and the pairs of successive symbols, that covered most of it.
func Train(sample Sample) *Encoder {
	e := new(Encoder)
	e.use(nil)
	// Early rounds find only short and common symbols, for which a part of the sample is enough.
	for _, step := range []int{8, 4, 4, 2, 2, 1, 1} {
		e.use(best(e.countUses(sample, step)))
	}
	return e
}

// countUses counts the symbols and pairs in the codes of every step'th stretch.
func (e *Encoder) countUses(sample Sample, step int) map[symbol]int {
	uses := map[symbol]int{}
	var codes []byte
	for n := 0; n < len(sample.Stretches); n += step {
		codes = e.Append(codes[:0], sample.Data, sample.Stretches[n].From, sample.Stretches[n].To)
		previous := symbol{length: Longest}
		for i := 0; i < len(codes); i++ {
			current := e.patterns[codes[i]].symbol
			if codes[i] == escape {
				i++
				current = symbol{low: uint64(codes[i]), length: 1}
			}
			uses[current]++
			if previous.length < Longest {
				uses[previous.followedBy(current)]++
			}
			previous = current
		}
	}
	return uses
}

// best returns as many of the most useful symbols as a table takes.
func best(uses map[symbol]int) []symbol {
	type candidate struct {
		symbol
		gain uint64
	}
	candidates := make([]candidate, 0, len(uses))
	for s, count := range uses {
		switch {
		case s.length == 1:
			// A byte without a code takes two.
			candidates = append(candidates, candidate{s, 8 * uint64(count)})
		case count > 1:
			// A long symbol mostly replaces a few shorter ones, so its length counts only so far.
			candidates = append(candidates, candidate{s, min(s.length, 4) * uint64(count)})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		if a.gain != b.gain {
			return cmp.Compare(b.gain, a.gain)
		}
		return cmp.Or(cmp.Compare(b.length, a.length), cmp.Compare(a.low, b.low), cmp.Compare(a.high, b.high))
	})
	var symbols []symbol
	var filled [1 << bucketBits]uint8
	for _, c := range candidates {
		if len(symbols) == escape {
			break
		}
		if bucket := &filled[bucketOf(c.low)]; c.length > 1 {
			if *bucket == fullBucket {
				continue
			}
			*bucket++
		}
		symbols = append(symbols, c.symbol)
	}
	return symbols
}
