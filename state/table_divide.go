package state

import "slices"

// Divide returns the parts of span that a scan under some bounds would read, one for each chunk and one for the tail.
func (t *Table) Divide(span Span, bounds []Bound) (parts []Span) {
	for i := t.findChunk(span.From); i < t.chunkCount() && t.chunk(i).first < span.Until; i++ {
		c := t.chunk(i)
		if i >= len(t.sealed) {
			return append(parts, Span{max(span.From, c.first), span.Until})
		}
		if c.mayMatch(bounds) {
			parts = append(parts, Span{max(span.From, c.first), min(span.Until, c.end)})
		}
	}
	return parts
}

// ChunksIn returns about how many parts Divide gives without bounds.
func (t *Table) ChunksIn(span Span) int { return t.Chunks() - t.ChunkOf(span.From) }

// HasIndexLedBy reports whether a slot is the first of some index.
func (t *Table) HasIndexLedBy(slot int) bool {
	return slices.ContainsFunc(t.indexes, func(x index) bool { return len(x.Slots) > 0 && x.Slots[0] == slot })
}
