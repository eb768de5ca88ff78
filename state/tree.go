package state

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// Merge says what becomes of entries with the same key. The numbers are stored.
type Merge uint8

const (
	// Replace keeps the newest entry, and a weight of 0 removes the key.
	Replace Merge = iota
	// Add sums the weights. The key must determine the row.
	Add
	// Keep keeps them all. Such a tree can be scanned, but has no Get or Cursor.
	Keep
)

// Tree is an immutable sorted collection of weighted rows. It is a few sorted
// runs of geometrically growing size, each a list of columnar pages: a change
// adds a small run, and runs merge when they come close in size.
type Tree struct {
	store *Store
	merge Merge
	types []vector.Type
	// runs is oldest first.
	runs []*run
}

type run struct {
	pages  []*page
	count  int64
	record record
}

// NewTree returns an empty tree of rows with the given types.
func (s *Store) NewTree(merge Merge, types []vector.Type) *Tree {
	return &Tree{store: s, merge: merge, types: types}
}

// IsEmpty reports whether the tree holds no entries, not even cancelled ones.
func (t *Tree) IsEmpty() bool { return len(t.runs) == 0 }

// Count returns the number of entries, which may include replaced and cancelled ones.
func (t *Tree) Count() (count int64) {
	for _, r := range t.runs {
		count += r.count
	}
	return count
}

// Size returns the bytes that the tree's pages take.
func (t *Tree) Size() (size int64) {
	for _, r := range t.runs {
		for _, p := range r.pages {
			size += p.handle.Size()
		}
	}
	return size
}

// Put returns the tree with more entries, whose keys are distinct unless the tree keeps duplicates.
func (t *Tree) Put(e Entries) (*Tree, error) { return t.put(e, nil) }

// put lets prune thin out merged runs. It is given the size of the merge, and may return nil.
func (t *Tree) put(e Entries, prune func(count int64) func(Entries) (Entries, error)) (*Tree, error) {
	if e.Len() == 0 {
		return t, nil
	}
	// Trees that are searched on every change keep fewer runs than ones that are mostly written.
	ratio := int64(1)
	if t.merge == Replace {
		ratio = 3
	}
	kept, count := len(t.runs), int64(e.Len())
	for kept > 0 && t.runs[kept-1].count <= ratio*count {
		kept--
		count += t.runs[kept].count
	}
	var filter func(Entries) (Entries, error)
	if prune != nil && kept < len(t.runs) {
		filter = prune(count)
	}
	return t.rewrite(kept, t.mergeRuns(entriesStream(e), t.runs[kept:]), filter)
}

// rewrite returns the tree's oldest kept runs, followed by one made from source.
func (t *Tree) rewrite(kept int, source stream, filter func(Entries) (Entries, error)) (*Tree, error) {
	w := runWriter{store: t.store, dropZeros: kept == 0 || t.merge == Add, filter: filter}
	if err := source.each(w.add); err != nil {
		return nil, err
	}
	if err := w.flush(); err != nil {
		return nil, err
	}
	next := *t
	next.runs = slices.Clip(t.runs[:kept])
	if w.count > 0 {
		next.runs = append(next.runs, &run{pages: w.pages, count: w.count})
	}
	return &next, nil
}

// Scan passes on every entry in key order, a page or so at a time.
func (t *Tree) Scan(emit func(Entries) error) error {
	return t.mergeRuns(nil, t.runs).each(func(p piece) error {
		if err := p.load(); err != nil {
			return err
		}
		live := p.entries.WithoutZeros()
		for from := 0; from < live.Len(); from += vector.BatchSize {
			if err := emit(live.Slice(from, min(from+vector.BatchSize, live.Len()))); err != nil {
				return err
			}
		}
		return nil
	})
}

// findPage returns the first page at or after from that does not end below key.
func (r *run) findPage(from int, key keys.Key) int {
	if from < len(r.pages) && r.pages[from].last.Compare(key) >= 0 {
		return from
	}
	to := len(r.pages)
	for from < to {
		if middle := int(uint(from+to) / 2); r.pages[middle].last.Compare(key) < 0 {
			from = middle + 1
		} else {
			to = middle
		}
	}
	return from
}

// Get returns one row for each of the sorted keys. An absent key has weight 0
// and a row that means nothing, with zero words under Replace.
func (t *Tree) Get(wanted keys.Keys) (*vector.Batch, error) {
	n := wanted.Len()
	words := make([]int64, n*(len(t.types)+1))
	vectors := make([]vector.Vector, len(t.types))
	g := getter{
		wanted: wanted, summing: t.merge == Add, open: vector.Sequence(n),
		out: &vector.Batch{Cols: make([]*vector.Vector, len(t.types)), Weights: words[:n:n], Len: n},
	}
	for i, typ := range t.types {
		words = words[n:]
		vectors[i] = vector.Vector{Type: typ, Words: words[:n:n]}
		g.out.Cols[i] = &vectors[i]
	}
	for i := len(t.runs) - 1; i >= 0 && len(g.open) > 0; i-- {
		if err := g.search(t.runs[i]); err != nil {
			return nil, err
		}
	}
	return g.out, nil
}

type getter struct {
	wanted  keys.Keys
	summing bool
	// open lists the keys that older runs may still affect.
	open          []int32
	out           *vector.Batch
	targets, rows []int32
}

func (g *getter) search(r *run) error {
	open, stillOpen, at := g.open, g.open[:0], 0
	for len(open) > 0 {
		if at = r.findPage(at, g.wanted.At(int(open[0]))); at == len(r.pages) {
			break
		}
		p := r.pages[at]
		if g.wanted.At(int(open[0])).Compare(p.first) < 0 {
			open, stillOpen = open[1:], append(stillOpen, open[0])
			continue
		}
		content, err := p.load()
		if err != nil {
			return err
		}
		g.targets, g.rows = g.targets[:0], g.rows[:0]
		for row := 0; len(open) > 0; open = open[1:] {
			target := open[0]
			key := g.wanted.At(int(target))
			if row = content.keys.Search(row, key); row == p.count {
				break
			}
			if content.keys.Heads[row] != key.Head || string(content.keys.Tail(row)) != string(key.Tail) {
				stillOpen = append(stillOpen, target)
				continue
			}
			if g.summing {
				stillOpen = append(stillOpen, target)
			}
			g.targets, g.rows = append(g.targets, target), append(g.rows, int32(row))
		}
		g.collect(content, p.hasZeros)
	}
	g.open = append(stillOpen, open...)
	return nil
}

func (g *getter) collect(content *pageContent, hasZeros bool) {
	n := 0
	for i, row := range g.rows {
		weight := content.weight(int(row))
		g.out.Weights[g.targets[i]] += weight
		if !hasZeros || weight != 0 {
			g.targets[n], g.rows[n] = g.targets[i], row
			n++
		}
	}
	for i, col := range content.cols {
		col.Scatter(g.out.Cols[i], g.targets[:n], g.rows[:n])
	}
}
