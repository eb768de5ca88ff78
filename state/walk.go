package state

import "github.com/deltaloom/deltaloom/state/internal/blob"

// walker shows visit the blobs that values lead to, some more than once. Unlike walkBlobs it goes
// only once through most of what they share. If visit turns down the record of a stored chunk or
// run, the blobs of that are skipped.
//
// It must know every kind of blob that the encoder writes, or Reclaim would delete those.
type walker struct {
	visit func(*blob.Handle) (enter bool)
	seen  map[any]bool
	// versions counts the tables that it has come by.
	versions int64
}

func newWalker(visit func(*blob.Handle) bool) *walker {
	return &walker{visit: visit, seen: map[any]bool{}}
}

func (w *walker) isNew(value any) bool {
	before := len(w.seen)
	w.seen[value] = true
	return len(w.seen) > before
}

func (w *walker) roots(roots []*Root, withHistory bool) {
	for _, root := range roots {
		for _, block := range root.blocks {
			if !w.isNew(block) {
				continue
			}
			for _, o := range &block.objects {
				w.object(o, withHistory)
			}
		}
	}
}

func (w *walker) object(o *Object, withHistory bool) {
	if o == nil {
		return
	}
	w.table(o.Table)
	if d := o.Derived; d != nil {
		w.trees(d.Trees)
		for _, input := range d.Inputs {
			w.table(input)
		}
		if d.Meaning != nil {
			w.enter(&d.Meaning.record)
		}
	}
	if !withHistory || !w.isNew(o) {
		return
	}
	if log := o.History.log; log != nil {
		w.table(log.rows)
	}
	for _, step := range o.History.recent {
		for _, contents := range [...]Contents{step.Before, step.After} {
			w.table(contents.Table)
			w.trees(contents.Trees)
		}
	}
}

func (w *walker) table(t *Table) {
	if t == nil {
		return
	}
	w.versions++
	// Versions share their list of sealed chunks until one of those changes.
	type list struct {
		first  *chunk
		length int
	}
	if len(t.sealed) > 0 && w.isNew(list{&t.sealed[0], len(t.sealed)}) {
		w.chunks(t.sealed)
	}
	w.chunks(t.tail)
	for _, x := range t.indexes {
		w.tree(x.tree)
	}
}

func (w *walker) chunks(chunks []chunk) {
	for _, c := range chunks {
		w.chunkRows(c.chunkRows)
		if c.dead != nil {
			w.enter(&c.dead.record)
		}
	}
}

func (w *walker) chunkRows(c *chunkRows) {
	if w.enter(&c.record) {
		c.eachBlob(func(h *blob.Handle) { w.visit(h) })
	}
}

func (w *walker) trees(trees []*Tree) {
	for _, t := range trees {
		if t != nil {
			w.tree(t)
		}
	}
}

func (w *walker) tree(t *Tree) {
	for _, r := range t.runs {
		if !w.enter(&r.record) {
			continue
		}
		for _, p := range r.pages {
			w.visit(p.handle)
		}
	}
}

// enter reports whether to go on to the blobs that a record refers to, or will once it is stored.
func (w *walker) enter(r *record) bool {
	r.mu.Lock()
	handle := r.handle
	r.mu.Unlock()
	return handle == nil || w.visit(handle)
}
