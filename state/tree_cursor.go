package state

import (
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Cursor walks a range of a tree one entry at a time, in either direction:
//
//	for c.Forward(from, until); c.Valid(); c.Next() { ... }
//
// An error ends the walk, and Err reports it.
type Cursor struct {
	tree        *Tree
	runs        []runCursor
	from, until keys.Key
	step        int
	// current is the newest run that holds the entry, or nil.
	current *runCursor
	weight  int64
	skipped int64
	err     error
}

type runCursor struct {
	run     *run
	page    int
	row     int
	content *pageContent
	key     keys.Key
	valid   bool
}

// End is above every key.
var End = keys.Key{Head: 1<<64 - 1, Tail: []byte{0xFF}}

// NewCursor returns a cursor that is not positioned yet.
func (t *Tree) NewCursor() *Cursor {
	c := &Cursor{tree: t, runs: make([]runCursor, len(t.runs))}
	for i, r := range t.runs {
		c.runs[len(t.runs)-1-i].run = r
	}
	return c
}

// Forward starts at the first entry in [from, until).
func (c *Cursor) Forward(from, until keys.Key) { c.start(from, until, from, 1) }

// Backward starts at the last entry in [from, until).
func (c *Cursor) Backward(from, until keys.Key) { c.start(from, until, until, -1) }

// Start is Forward or Backward.
func (c *Cursor) Start(span KeySpan, backward bool) {
	if backward {
		c.Backward(span.From, span.Until)
	} else {
		c.Forward(span.From, span.Until)
	}
}

func (c *Cursor) start(from, until, origin keys.Key, step int) {
	c.from, c.until, c.step = from, until, step
	for i := range c.runs {
		r := &c.runs[i]
		page := r.page
		if page > 0 && r.run.pages[page-1].highest().Compare(origin) >= 0 {
			page = 0
		}
		page = r.run.findPage(page, origin)
		row := 0
		if page < len(r.run.pages) && r.run.pages[page].lowest().Compare(origin) < 0 {
			if !c.enter(r, page) {
				continue
			}
			row = r.content.search(0, origin)
		}
		c.move(r, page, row+min(step, 0))
	}
	c.settle()
}

func (c *Cursor) enter(r *runCursor, page int) bool {
	if r.content == nil || r.page != page {
		content, err := r.run.pages[page].load()
		if err != nil {
			c.err, r.valid = err, false
			return false
		}
		r.page, r.content = page, content
	}
	return true
}

// move puts r at a row, which may be one off either end of its page. It reads no page outside the range.
func (c *Cursor) move(r *runCursor, page, row int) {
	pages := r.run.pages
	if row < 0 {
		if page--; page >= 0 {
			row = pages[page].count - 1
		}
	} else if page < len(pages) && row == pages[page].count {
		page, row = page+1, 0
	}
	r.valid = page >= 0 && page < len(pages)
	if r.valid && (r.content == nil || page != r.page) {
		p := pages[page]
		r.valid = p.lowest().Compare(c.until) < 0 && p.highest().Compare(c.from) >= 0 && c.enter(r, page)
	}
	if !r.valid {
		return
	}
	r.row, r.key = row, r.content.key(row)
	if c.step > 0 {
		r.valid = r.key.Compare(c.until) < 0
	} else {
		r.valid = r.key.Compare(c.from) >= 0
	}
}

// settle finds the next key whose weight is not 0.
func (c *Cursor) settle() {
	if c.findNearest(); c.current != nil && c.weight == 0 {
		c.skipCancelled()
	}
}

func (c *Cursor) skipCancelled() {
	first, last, count := c.current.key, c.current.key, int64(0)
	for ; c.current != nil && c.weight == 0; count++ {
		last = c.current.key
		c.skip()
		c.findNearest()
	}
	if c.skipped += count; count >= longCancelledStretch && c.err == nil {
		c.tree.noteCancelled(first, last)
	}
}

// findNearest finds the next key of any run, and its weight.
func (c *Cursor) findNearest() {
	c.current = nil
	for i := 0; i < len(c.runs) && c.err == nil; i++ {
		r := &c.runs[i]
		if !r.valid {
			continue
		}
		order := -1
		if c.current != nil {
			order = c.step * r.key.Compare(c.current.key)
		}
		if order < 0 {
			c.current, c.weight = r, r.content.weight(r.row)
		} else if order == 0 && c.tree.merge == Add {
			c.weight += r.content.weight(r.row)
		}
	}
}

func (c *Cursor) skip() {
	if r := c.current; c.tree.merge == Keep {
		c.move(r, r.page, r.row+c.step)
		return
	}
	key := c.current.key
	for i := range c.runs {
		if r := &c.runs[i]; r.valid && r.key.Compare(key) == 0 {
			c.move(r, r.page, r.row+c.step)
		}
	}
}

// Next moves on in the direction of the walk.
func (c *Cursor) Next() {
	c.skip()
	c.settle()
}

// Valid reports whether the cursor is at an entry.
func (c *Cursor) Valid() bool { return c.current != nil }

// Skipped counts the keys without weight that the cursor has stepped over.
func (c *Cursor) Skipped() int64 { return c.skipped }

// Err returns the error that ended a walk early.
func (c *Cursor) Err() error { return c.err }

// Key returns the entry's key, which stays valid after the cursor moves.
func (c *Cursor) Key() keys.Key { return c.current.key }

// Weight returns the entry's weight.
func (c *Cursor) Weight() int64 { return c.weight }

// CopyValue copies one column of the entry to position target of dst.
func (c *Cursor) CopyValue(dst *vector.Vector, target, col int) {
	c.current.content.cols[col].CopyTo(dst, target, c.current.row)
}

// AppendRow copies the entry's row, with the given weight, to a batch from
// vector.EmptyBatch that only AppendRow has added to.
func (c *Cursor) AppendRow(dst *vector.Batch, weight int64) {
	for i, col := range dst.Cols {
		col.AppendWord(0)
		c.CopyValue(col, dst.Len, i)
	}
	dst.Weights = append(dst.Weights, weight)
	dst.Len++
}
