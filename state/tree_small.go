package state

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Most changes of a busy table are of a row or two, and merge with runs of a few entries. Streams, pieces
// and writers would cost several times what such a merge does, so it is made in one step, into one page.

// isSmallMerge reports whether e and the runs from kept on, which have count entries together, make a small page.
func (t *Tree) isSmallMerge(e Entries, kept int, count int64) bool {
	if t.work != nil || 4*count >= int64(t.store.pageRows) {
		return false
	}
	bytes := int64(e.valueBytes())
	for _, r := range t.runs[kept:] {
		if len(r.pages) > 1 {
			return false
		}
		bytes += r.pages[0].valueBytes()
	}
	return 4*bytes < min(pageBytes, t.store.spillBytes)
}

// mergeSmall is rewrite for a merge that isSmallMerge.
func (t *Tree) mergeSmall(e Entries, kept int, filter entryFilter) (_ *Tree, err error) {
	var places [64]int32
	for _, r := range slices.Backward(t.runs[kept:]) {
		older, err := r.pages[0].load()
		if err != nil {
			return nil, err
		}
		e = interleave(t.merge, e, older.shared(), places[:])
	}
	w := runWriter{store: t.store, dropZeros: t.dropsZeros(kept), filter: filter}
	if e, err = w.thinned(e); err != nil {
		return nil, err
	}
	next := *t
	next.runs = slices.Clip(t.runs[:kept])
	if e.Len() == 0 {
		return &next, nil
	}
	single := &struct {
		run   run
		pages [1]*page
	}{}
	single.pages[0] = w.newPage(e, e.valueBytes())
	single.run.pages, single.run.count = single.pages[:], int64(e.Len())
	next.runs = append(append(make([]*run, 0, kept+1), next.runs...), &single.run)
	return &next, nil
}

// shared is entries for a caller that changes none of the vectors.
func (c *pageContent) shared() Entries {
	if c.encoded != nil {
		return c.entries()
	}
	rows := vector.Blank(len(c.cols), c.count)
	for i, col := range c.cols {
		rows.Cols[i] = col.Whole()
	}
	if c.weighted {
		rows.Weights = c.weights.Whole().Words
	}
	return Entries{c.keys, rows}
}
