package state

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/deltaloom/deltaloom/internal/support/parallel"
	"github.com/deltaloom/deltaloom/state/internal/blob"
)

// WithIndexesLike returns t with the indexes that an earlier version was given. It
// reads only the rows that have come since.
func (t *Table) WithIndexesLike(ctx context.Context, earlier *Table) (*Table, error) {
	next := *t
	next.indexes = slices.Clone(earlier.indexes)
	for i := range next.indexes {
		x := &next.indexes[i]
		if at := slices.IndexFunc(t.indexes, func(own index) bool { return own.Equal(x.IndexSpec) }); at >= 0 {
			*x = t.indexes[at]
		} else if err := next.indexSpan(ctx, x, t.Span(earlier), false); err != nil {
			return nil, err
		}
	}
	return &next, nil
}

// Relocated is WithLocator for a table that may have rows, and a locator that it then
// replaces. widened says that columns have been added since that was built.
func (t *Table) Relocated(ctx context.Context, slots []int, widened bool) (*Table, error) {
	if len(t.indexes) > 0 && t.indexes[0].pinned && slices.Equal(t.indexes[0].Slots, slots) && (len(slots) > 0 || !widened) {
		return t, nil
	}
	next := *t
	next.indexes = slices.DeleteFunc(slices.Clone(t.indexes), func(x index) bool { return x.pinned })
	located := next.WithLocator(slots)
	return located, located.build(ctx, &located.indexes[0])
}

// WriteAhead writes the blobs that a checkpoint of the root would, so that one is quick.
func (r *Root) WriteAhead(ctx context.Context) error {
	const leastForACore = 1 << 20
	blobs, size := r.unwritten()
	parts := max(min(runtime.GOMAXPROCS(0), int(size/leastForACore)), 1)
	return parallel.Do(parts, func(part int) error {
		for _, h := range blobs[part*len(blobs)/parts : (part+1)*len(blobs)/parts] {
			if err := cmp.Or(ctx.Err(), h.Write()); err != nil {
				return err
			}
		}
		return nil
	})
}

// UnwrittenBytes returns the memory that o's pages take until they are written. It leaves out
// the runs of an earlier value and the chunks of its rows, so that its cost follows the change.
func (o *Object) UnwrittenBytes(earlier *Object) (size int64) {
	count := func(h *blob.Handle) { size += h.Unwritten() }
	old := earlier.runs()
	for _, r := range o.runs() {
		if !slices.Contains(old, r) {
			for _, p := range r.pages {
				count(p.handle)
			}
		}
	}
	if t := o.Table; t != nil {
		from := 0
		if earlier.Table != nil {
			from = min(t.findChunk(earlier.Table.nextID), len(t.sealed))
		}
		for _, c := range t.sealed[from:] {
			c.eachBlob(count)
		}
	}
	return size
}

// runs lists the runs of o's own indexes and state.
func (o *Object) runs() (runs []*run) {
	if o.Table != nil {
		for _, x := range o.Table.indexes {
			runs = append(runs, x.tree.runs...)
		}
	}
	if o.Derived != nil {
		for _, tree := range o.Derived.Trees {
			if tree != nil {
				runs = append(runs, tree.runs...)
			}
		}
	}
	return runs
}
