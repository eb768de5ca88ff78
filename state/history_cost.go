package state

import "slices"

const (
	// A row counts in the cost of a step once for each so many of its bytes.
	bytesPerCost = 256
	// mostStranded is how many bytes retired steps may keep in memory before their list is copied to be rid of them.
	mostStranded = 16 << 10
)

// costOf weighs some of the table's rows by the width of its latest ones.
func (t *Table) costOf(rows int64) int64 {
	if t == nil || rows == 0 {
		return rows
	}
	var count, bytes int64
	for i := max(len(t.sealed)-1, 0); i < t.chunkCount(); i++ {
		count, bytes = count+int64(t.chunk(i).count), bytes+t.chunk(i).size()
	}
	return max(rows, rows*(bytes/max(count, 1))/bytesPerCost)
}

// strandedBytes is about the unwritten memory that the step's start has and its end has not.
// Once the step is retired, no checkpoint writes that.
func (s Step) strandedBytes() (size int64) {
	if before, after := s.Before.Table, s.After.Table; before != nil {
		for i, c := range before.tail {
			if after == nil || i >= len(after.tail) || after.tail[i].chunkRows != c.chunkRows {
				size += c.tail.Unwritten()
			}
		}
	}
	for i, tree := range s.Before.Trees {
		if tree == nil {
			continue
		}
		var kept []*run
		if i < len(s.After.Trees) && s.After.Trees[i] != nil {
			kept = s.After.Trees[i].runs
		}
		for _, r := range tree.runs {
			if slices.Contains(kept, r) {
				continue
			}
			for _, p := range r.pages {
				size += p.unwritten()
			}
		}
	}
	return size
}

// bare returns a step's first table without indexes, which is usually the one that the step before it ended with.
func (h History) bare(t *Table) *Table {
	if n := len(h.recent); n > 0 && len(t.indexes) > 0 {
		last := h.recent[n-1].After.Table
		if last != nil && last.IsVersionOf(t) && last.SameRows(t) && last.forgotten == t.forgotten && len(last.types) == len(t.types) {
			return last
		}
	}
	return t.withoutIndexes()
}
