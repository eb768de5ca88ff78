package state

import (
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// statistics is shared by all versions of a table.
type statistics struct {
	mu       sync.Mutex
	distinct map[int]estimate
	// compressors has a *packed.Compressor for each slot of bytes that has been sealed.
	compressors sync.Map
}

type estimate struct {
	value float64
	// rows is the size of the table at the time.
	rows int64
}

// EstimateDistinct guesses the number of different values in a slot from a
// sample, which it takes again when the table has doubled or halved. It returns 0 if it cannot tell.
func (t *Table) EstimateDistinct(slot int) float64 {
	s := t.statistics
	s.mu.Lock()
	defer s.mu.Unlock()
	e, known := s.distinct[slot]
	if !known || t.Rows() > 2*e.rows || 2*t.Rows() < e.rows {
		if s.distinct == nil {
			s.distinct = map[int]estimate{}
		}
		e = estimate{t.sampleDistinct(slot), t.Rows()}
		s.distinct[slot] = e
	}
	return e.value
}

// sampleKeys returns keys that tell values apart, and are short even if the values are long.
func sampleKeys(v *vector.Vector) keys.Keys {
	const longValue = 64
	if v.ValueBytes() <= longValue*v.Len() {
		return keys.Of(v.Len(), v)
	}
	hashes := make([]uint64, v.Len())
	for i := range hashes {
		hashes[i] = xxh3.Hash(v.Bytes(i))
	}
	return keys.Keys{Heads: hashes}
}

func (t *Table) sampleDistinct(slot int) float64 {
	const sampledChunks, rowsEach = 8, 1024
	var seen keys.Set
	var counts []int
	sampled, low, high := 0, uint64(1<<64-1), uint64(0)
	for i := 0; i < t.chunkCount(); i += max(1, t.chunkCount()/sampledChunks) {
		c := *t.chunk(i)
		b, err := t.read(c, []int{slot}, 0, min(c.count, rowsEach), nil)
		if err != nil {
			return 0
		}
		numbers := make([]int32, b.Len)
		counts = append(counts, make([]int, len(seen.Add(sampleKeys(b.Cols[0]), numbers)))...)
		for _, number := range numbers {
			counts[number]++
		}
		sampled += b.Len
	}
	var once, twice float64
	for _, count := range counts {
		once, twice = once+float64(keys.Flag(count == 1)), twice+float64(keys.Flag(count == 2))
	}
	// Chao's estimator, except that values that come in adjacent runs scale with the table.
	guess := float64(len(counts)) + once*(once-1)/(2*(twice+1))
	if len(counts) > rowsEach {
		guess = max(guess, float64(len(counts))*float64(t.Rows())/float64(sampled))
	}
	for _, c := range t.sealed {
		if slot < len(c.ranges) {
			low, high = min(low, c.ranges[slot].low), max(high, c.ranges[slot].high)
		}
	}
	if t.types[slot].Kind.IsWord() && low <= high {
		guess = min(guess, max(float64(high-low)+1, float64(len(counts))))
	}
	return min(guess, float64(t.Rows()))
}
