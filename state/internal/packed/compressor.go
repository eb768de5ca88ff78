package packed

import (
	"sync"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state/internal/symbols"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// Compressor encodes the successive stretches of one column whose kind IsBytes. It is safe for concurrent use.
type Compressor struct {
	// BlockBytes is the size that a block of wide values aims for.
	BlockBytes int
	// recent holds what has been trained, for as long as the column is being written.
	recent sync.Pool
}

type trained struct {
	encoder *symbols.Encoder
	// ratio is what it achieved on values that it was not trained on.
	ratio float64
	// lost counts the bytes by which it has fallen short of that since.
	lost float64
}

const (
	// worthwhileRatio is the largest part of their size at which values are stored compressed.
	worthwhileRatio = 0.8
	// trainingCost is the number of blocks that a table must have lost before another is worth training.
	trainingCost = 64

	trainingBytes, trialBytes, longestStretch = 16 << 10, 8 << 10, 256
)

// Encode returns what Write would if v has few bytes, and otherwise a head and the blocks that hold its values.
func (c *Compressor) Encode(v *vector.Vector) (head []byte, blocks [][]byte) {
	var w wire.Writer
	w.Count(v.Len())
	writeNulls(&w, v)
	codes, values := distinctValues(v)
	switch {
	case values.ValueBytes() <= 4*c.BlockBytes:
		writeStrings(&w, values, codes != nil)
	case codes != nil:
		w.Count(layoutDictionaryBlocks)
		blocks = c.writeBlocks(&w, values)
	default:
		w.Count(layoutBlocks)
		blocks = c.writeBlocks(&w, values)
	}
	if codes != nil {
		writeInts(&w, codes)
	}
	return w, blocks
}

func (c *Compressor) writeBlocks(w *wire.Writer, values *vector.Vector) (blocks [][]byte) {
	lengths := make([]int64, values.Len())
	for i, word := range values.Words {
		lengths[i] = int64(uint32(word))
	}
	w.Count(values.ValueBytes())
	encoder := c.encoderFor(values)
	if w.Bool(encoder != nil); encoder != nil {
		encoder.Write(w)
	}
	var counts []int
	var ends []int64
	full := c.fullBlock(values, encoder != nil)
	stored := make([]byte, 0, full)
	for i, word := range values.Words {
		start, before := int(word>>32), len(stored)
		if encoder != nil {
			stored = encoder.Append(stored, values.Data, start, start+int(lengths[i]))
		} else {
			stored = append(stored, values.Bytes(i)...)
		}
		ends = append(ends, int64(len(stored)))
		// The next value is likely to take as much as this one.
		if 2*len(stored)-before <= full && i+1 < values.Len() {
			continue
		}
		var lists wire.Writer
		writeInts(&lists, ends, lengths[i+1-len(ends):i+1])
		blocks = append(blocks, append(append(make([]byte, 0, len(lists)+len(stored)), lists...), stored...))
		counts, ends, stored = append(counts, len(ends)), ends[:0], stored[:0]
	}
	w.Count(len(counts))
	for _, count := range counts {
		w.Count(count)
	}
	return blocks
}

// fullBlock weighs look-ups, which read a whole block for a value, against scans, which pay for each block.
// That shows most where they have little else to do.
func (c *Compressor) fullBlock(values *vector.Vector, isCompressed bool) int {
	switch {
	case values.ValueBytes() >= vector.WideValue*values.Len():
		return c.BlockBytes
	case isCompressed:
		return 2 * c.BlockBytes
	}
	return 4 * c.BlockBytes
}

// encoderFor returns nil if the values are not worth compressing.
func (c *Compressor) encoderFor(values *vector.Vector) *symbols.Encoder {
	if values.Type.Kind == vector.UUID {
		return nil
	}
	trial := sampleOf(values, trialBytes, false)
	last, _ := c.recent.Get().(*trained)
	var ratio float64
	if last != nil {
		ratio = min(last.encoder.Ratio(trial), 1)
		// Even values that did not shrink may have given way to ones that would.
		const leastLoss = 0.005
		last.lost += max(ratio-last.ratio, leastLoss) * float64(values.ValueBytes())
	}
	if last == nil || last.lost > trainingCost*float64(c.BlockBytes) {
		encoder := symbols.Train(sampleOf(values, trainingBytes, true))
		ratio = encoder.Ratio(trial)
		last = &trained{encoder: encoder, ratio: ratio}
	}
	defer c.recent.Put(last)
	if ratio > worthwhileRatio {
		return nil
	}
	return last.encoder
}

// sampleOf takes about so many bytes from all over the values. The two values of isLater give different ones.
func sampleOf(values *vector.Vector, bytes int, isLater bool) symbols.Sample {
	sample := symbols.Sample{Data: values.Data}
	passedOver := max(values.ValueBytes()/bytes-1, 0)
	skip := 0
	if isLater {
		skip = passedOver * min(values.ValueBytes()/values.Len(), longestStretch) / 2
	}
	for _, word := range values.Words {
		from := int(word >> 32)
		end := from + int(uint32(word))
		for skip < end-from {
			// A short value is taken whole, as its start is like that of the others.
			if end-from > longestStretch {
				from += skip
			}
			to := min(from+longestStretch, end)
			sample.Stretches = append(sample.Stretches, symbols.Stretch{From: from, To: to})
			skip, from = passedOver*(to-from), to
		}
		skip -= end - from
	}
	return sample
}
