package state

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/support/parallel"
)

// TreeWriter sorts unordered rows into an Add or Keep tree in bounded memory.
type TreeWriter struct {
	workers int
	tree    *Tree
	pending []Entries
	size    int64
	// work, unless it is nil, counts the pending entries as memory.
	work   *Workspace
	memory Hold
}

// NewWriter returns a writer that adds to the tree.
func (t *Tree) NewWriter() *TreeWriter { return &TreeWriter{tree: t, work: t.work} }

// Using lets the writer sort and merge on that many cores, and returns it.
func (w *TreeWriter) Using(workers int) *TreeWriter {
	w.workers = workers
	return w
}

// In makes the writer draw on a workspace's memory, as that of a scratch tree does anyway, and returns it.
func (w *TreeWriter) In(work *Workspace) *TreeWriter {
	w.work = work
	return w
}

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
	w.size += int64(k.MemorySize() + rows.MemorySize())
	// Sorting holds two copies at once, and the run that comes of it is a third.
	hasRoom := w.work == nil || w.work.Resize(&w.memory, 2*w.size)
	if hasRoom && 2*w.size < w.tree.store.spillBytes {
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
	if w.work != nil {
		defer w.work.Resize(&w.memory, 0)
	}
	e := concatEntries(w.pending)
	w.pending, w.size = nil, 0
	parts := []Entries{e}
	if e.Keys.IsSorted() {
		parts[0] = w.consolidated(e)
	} else {
		ranges := e.Keys.Partition(parallel.Parts(e.Len(), w.workers))
		parts = make([]Entries, len(ranges))
		err := parallel.Do(len(parts), func(part int) error {
			e.Keys.Sort(ranges[part])
			parts[part] = w.consolidated(e.Take(ranges[part]))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	tree, err := w.tree.Put(slices.DeleteFunc(parts, func(part Entries) bool { return part.Len() == 0 })...)
	if err != nil {
		return nil, err
	}
	w.tree = tree
	return tree, nil
}

// consolidated sums the weights of sorted entries with equal keys, if the tree does.
func (w *TreeWriter) consolidated(e Entries) Entries {
	if w.tree.merge != Add {
		return e
	}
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
