package state

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/support/parallel"
)

// IndexSpec asks for rows to be findable by some slots.
type IndexSpec struct {
	Slots []int
	// Unique refuses two rows with the same values, unless one of those is NULL.
	Unique bool
}

// Equal reports whether two specs ask for the same index.
func (s IndexSpec) Equal(other IndexSpec) bool {
	return s.Unique == other.Unique && slices.Equal(s.Slots, other.Slots)
}

// DuplicateKeyError reports a violation of a unique index.
type DuplicateKeyError struct {
	Slots []int
	// Key is one row with the repeated value of each of Slots.
	Key *vector.Batch
}

// Error names the slots, for want of the columns' names.
func (e *DuplicateKeyError) Error() string { return fmt.Sprintf("duplicate key in slots %v", e.Slots) }

// index maps keys to row ids. Deleting a row leaves its entry behind: readers
// check ids against their own version of the table, and merges drop the dead ones.
// An index without slots is keyed by a hash of the whole row.
type index struct {
	IndexSpec
	// pinned keeps the index whatever WithIndexes asks for.
	pinned bool
	// abbreviated is set if the tree has only the heads of the keys.
	abbreviated bool
	tree        *Tree
}

var indexTypes = []vector.Type{vector.Int8.Type()}

func (s *Store) newIndexTree() *Tree { return s.NewTree(Keep, indexTypes) }

// keysOf returns the keys of rows that have a column for every slot.
func (x *index) keysOf(b *vector.Batch) keys.Keys {
	if len(x.Slots) > 0 {
		return x.entryKeys(b.Len, vector.Pick(b.Cols, x.Slots))
	}
	hashes := make([]uint64, b.Len)
	var row []byte
	for i := range hashes {
		row = row[:0]
		for _, col := range b.Cols {
			row = col.Identity(row, i)
		}
		hashes[i] = xxh3.Hash(row)
	}
	return keys.Keys{Heads: hashes}
}

func (x *index) serves(slots []int) bool {
	return len(slots) > 0 && len(slots) <= len(x.Slots) && slices.Equal(x.Slots[:len(slots)], slots)
}

func (t *Table) indexOn(slots []int) *index {
	for i := range t.indexes {
		if t.indexes[i].serves(slots) {
			return &t.indexes[i]
		}
	}
	return nil
}

// Indexes describes the indexes that Lookup can use.
func (t *Table) Indexes() []IndexSpec {
	specs := make([]IndexSpec, 0, len(t.indexes))
	for _, x := range t.indexes {
		if len(x.Slots) > 0 {
			specs = append(specs, x.IndexSpec)
		}
	}
	return specs
}

// IndexSize returns the bytes of the index that serves slots, or 0 if there is none.
func (t *Table) IndexSize(slots []int) int64 {
	if x := t.indexOn(slots); x != nil {
		return x.tree.Size()
	}
	return 0
}

// WithLocator returns an empty table with a permanent index that finds rows to
// retract: on slots, or on the whole row if there are none.
func (t *Table) WithLocator(slots []int) *Table {
	next := *t
	next.indexes = append([]index{{IndexSpec: IndexSpec{Slots: slots}, pinned: true, tree: t.store.newIndexTree()}}, t.indexes...)
	return &next
}

// WithIndexes returns the table with just the indexes that want needs. One index
// serves every spec whose slots it starts with.
func (t *Table) WithIndexes(ctx context.Context, want []IndexSpec) (*Table, error) {
	want = slices.Clone(want)
	slices.SortStableFunc(want, func(a, b IndexSpec) int {
		if a.Unique != b.Unique {
			return keys.Flag(b.Unique) - keys.Flag(a.Unique)
		}
		return len(b.Slots) - len(a.Slots)
	})
	next := *t
	next.indexes = slices.DeleteFunc(slices.Clone(t.indexes), func(x index) bool { return !x.pinned })
	for _, spec := range want {
		same := func(x index) bool { return slices.Equal(x.Slots, spec.Slots) && (x.Unique || !spec.Unique) }
		if slices.ContainsFunc(next.indexes, same) || !spec.Unique && next.indexOn(spec.Slots) != nil {
			continue
		}
		x := index{IndexSpec: spec}
		if at := slices.IndexFunc(t.indexes, same); at >= 0 && (spec.Unique || !t.indexes[at].abbreviated) {
			x.tree, x.abbreviated = t.indexes[at].tree, t.indexes[at].abbreviated
		} else if err := t.build(ctx, &x); err != nil {
			return nil, err
		}
		next.indexes = append(next.indexes, x)
	}
	if slices.EqualFunc(t.indexes, next.indexes, func(a, b index) bool { return a.tree == b.tree && a.Unique == b.Unique }) {
		return t, nil
	}
	return &next, nil
}

// scanKeys passes on x's keys for the rows in span, and the rows' ids.
func (t *Table) scanKeys(x *index, span Span, emit func(k keys.Keys, ids []int64) error) error {
	slots := x.Slots
	if len(slots) == 0 {
		slots = t.Slots()
	}
	return t.ScanSpan(span, append(slices.Clip(slots), RowID), nil, func(b *vector.Batch) error {
		cols, ids := b.Cols[:len(slots)], b.Cols[len(slots)].Words
		if len(x.Slots) == 0 {
			return emit(x.keysOf(b.WithCols(cols)), ids)
		}
		return emit(x.entryKeys(b.Len, cols), ids)
	})
}

func (t *Table) build(ctx context.Context, x *index) error {
	x.tree, x.abbreviated = t.store.newIndexTree(), t.canAbbreviate(x.IndexSpec)
	return t.indexSpan(ctx, x, t.Span(nil), false)
}

func (t *Table) indexSpan(ctx context.Context, x *index, span Span, trusted bool) error {
	var pending keys.Keys
	var pendingIDs []int64
	err := t.scanKeys(x, span, func(k keys.Keys, ids []int64) error {
		pending.Append(k)
		if pendingIDs = keys.AppendDoubling(pendingIDs, ids); 4*int64(pending.MemorySize()) < t.store.spillBytes {
			return ctx.Err()
		}
		err := t.extend(x, pending, 0, pendingIDs, trusted)
		pending, pendingIDs = keys.Keys{}, nil
		return err
	})
	if err != nil {
		return err
	}
	return t.extend(x, pending, 0, pendingIDs, trusted)
}

// extend adds to x the keys of rows that t holds. Their ids count up from first, or are ids if that is not nil.
func (t *Table) extend(x *index, k keys.Keys, first int64, ids []int64, trusted bool) error {
	if k.Len() == 0 {
		return nil
	}
	inOrder := k.IsSorted()
	var ranges [][]int32
	if inOrder {
		ranges = k.Partition(1)
	} else {
		ranges = k.Partition(parallel.Parts(k.Len()/4, runtime.GOMAXPROCS(0)))
	}
	parts := make([]Entries, len(ranges))
	err := parallel.Do(len(parts), func(part int) error {
		sorted, order := k, ranges[part]
		if !inOrder {
			k.Sort(order)
			sorted = k.Take(order)
		}
		sortedIDs := make([]int64, len(order))
		for i, row := range order {
			if sortedIDs[i] = first + int64(row); ids != nil {
				sortedIDs[i] = ids[row]
			}
		}
		parts[part] = Entries{sorted, vector.NewBatch(bigints(sortedIDs))}
		switch {
		case x.abbreviated:
			return t.checkHeads(x, sorted, sortedIDs, trusted)
		case x.Unique && !trusted:
			return t.checkUnique(x, sorted, sortedIDs)
		}
		return nil
	})
	if errors.Is(err, errCrowded) {
		end := first + int64(k.Len())
		if ids != nil {
			end = ids[len(ids)-1] + 1
		}
		return t.spellOut(x, end, trusted)
	}
	if err != nil {
		return err
	}
	// Small merges are always pruned, so that a row that is updated again and again leaves no long trail.
	const cheapMerge = 1 << 14
	tree, err := x.tree.put(parts, func(count int64) entryFilter {
		if stale := x.tree.Count() + int64(k.Len()) - t.Rows(); stale > 0 && (count <= cheapMerge || 4*stale > t.Rows()) {
			return t.liveEntries
		}
		return nil
	})
	x.tree = tree
	return err
}

func (t *Table) liveEntries(e Entries) (Entries, error) {
	rows, live := locator{table: t}, make([]int32, 0, e.Len())
	for i, id := range e.Rows.Cols[0].Words {
		if _, ok := rows.find(id); ok {
			live = append(live, int32(i))
		}
	}
	if len(live) < e.Len() {
		e = e.Take(live)
	}
	return e, rows.err
}

// purgeIndexes rewrites the indexes in which most entries are dead.
func (w *Writer) purgeIndexes() error {
	t := &w.table
	for i, x := range t.indexes {
		if x.tree.Count() <= 2*t.Rows()+int64(t.store.pageRows) {
			continue
		}
		tree, err := x.tree.rewrite(0, []stream{x.tree.mergeRuns(nil, x.tree.runs, AllKeys)}, t.liveEntries)
		if err != nil {
			return err
		}
		t.indexes[i].tree = tree
	}
	return nil
}

// checkUnique tests the sorted keys of new rows against each other and against x.
func (t *Table) checkUnique(x *index, sorted keys.Keys, ids []int64) error {
	rows := locator{table: t}
	// A key with a NULL in it may repeat. Skipping it once known keeps many NULLs from costing quadratic time.
	hasNull := func(i int) (bool, error) {
		position, live := rows.find(ids[i])
		if !live {
			return true, rows.err
		}
		key, err := t.read(rows.chunk, x.Slots, position, position+1, nil)
		if err != nil || slices.ContainsFunc(key.Cols, func(v *vector.Vector) bool { return v.IsNull(0) }) {
			return true, err
		}
		return false, &DuplicateKeyError{Slots: x.Slots, Key: key}
	}
	for i := 1; i < len(ids); i++ {
		if sorted.Equal(i, i-1) {
			if _, err := hasNull(i); err != nil {
				return err
			}
		}
	}
	err := x.probe(sorted, func(i int, id int64) (bool, error) {
		if _, live := rows.find(id); !live {
			return true, nil
		}
		_, err := hasNull(i)
		return false, err
	})
	if err != nil {
		return err
	}
	return rows.err
}
