package state

import (
	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// TreeWriter sorts unordered rows into an Add or Keep tree in bounded memory.
type TreeWriter struct {
	tree    *Tree
	pending []Entries
	size    int64
}

// NewWriter returns a writer that adds to the tree.
func (t *Tree) NewWriter() *TreeWriter { return &TreeWriter{tree: t} }

// Write adds rows under the given keys.
func (w *TreeWriter) Write(k keys.Keys, rows *vector.Batch) error {
	if rows.Len == 0 {
		return nil
	}
	owned := make([]*vector.Vector, len(rows.Cols))
	for i, col := range rows.Cols {
		owned[i] = ownData(col)
	}
	rows = rows.WithCols(owned)
	w.pending = append(w.pending, Entries{k, rows})
	// Sorting holds about three copies at once.
	if w.size += int64(k.MemorySize() + rows.MemorySize()); 2*w.size < w.tree.store.spillBytes {
		return nil
	}
	_, err := w.Finish()
	return err
}

// Finish returns the tree with everything written so far.
func (w *TreeWriter) Finish() (*Tree, error) {
	if len(w.pending) == 0 {
		return w.tree, nil
	}
	e := concatEntries(w.pending)
	w.pending, w.size = nil, 0
	if !e.Keys.IsSorted() {
		e = e.Take(e.Keys.Order())
	}
	if w.tree.merge == Add {
		e = sumEqualKeys(e)
	}
	tree, err := w.tree.Put(e)
	if err != nil {
		return nil, err
	}
	w.tree = tree
	return tree, nil
}

func sumEqualKeys(e Entries) Entries {
	firsts, weights := make([]int32, 0, e.Len()), make([]int64, 0, e.Len())
	for i := range e.Len() {
		if i > 0 && e.Keys.Equal(i, i-1) {
			weights[len(weights)-1] += e.Rows.Weight(i)
		} else {
			firsts, weights = append(firsts, int32(i)), append(weights, e.Rows.Weight(i))
		}
	}
	if len(firsts) == e.Len() {
		return e
	}
	return Entries{e.Keys.Take(firsts), e.Rows.WithWeights(nil).Take(firsts).WithWeights(weights)}.WithoutZeros()
}
