package state

import (
	"slices"
	"sync"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state/internal/blob"
	"github.com/deltaloom/deltaloom/state/internal/packed"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// Checkpoint durably stores a whole root, and drops the log up to its version.
// It ignores a root that is older than the stored one.
func (s *Store) Checkpoint(root *Root) error {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	if root == s.durable || root.Version < s.durable.Version {
		return nil
	}
	e := encoder{Writer: make(wire.Writer, 0, s.rootSize+s.rootSize/8), store: s, tables: map[*Table]int{}}
	if e.root(root); e.err != nil {
		return e.err
	}
	s.rootSize = len(e.Writer)
	wait, err := s.disk.Set(blob.Key(kindRoot, 0), e.Writer, blob.Key(kindLog, 0), blob.Key(kindLog, root.Version+1))
	if err != nil {
		return err
	}
	if err := wait(); err != nil {
		return err
	}
	s.durable = root
	retired := s.log.trim(root.Version)
	// The root is stored whatever becomes of the tidying, and the next write reports a failure.
	if s.disk.Sweep() == nil && retired > logWorkLimit/2 {
		_ = s.disk.Compact()
	}
	return nil
}

// NeedsCheckpoint reports whether root holds too much unwritten data, or recovery would replay too much.
func (s *Store) NeedsCheckpoint(root *Root) bool {
	if s.log.isLong() {
		return true
	}
	if s.unwrittenBound.Load() < s.unwrittenLimit {
		return false
	}
	// Most of what was counted has usually been merged away since.
	var unwritten int64
	for _, o := range root.Objects() {
		o.eachBlob(true, func(h *blob.Handle) { unwritten += h.Unwritten() })
	}
	s.unwrittenBound.Store(unwritten)
	return 4*unwritten > 3*s.unwrittenLimit
}

// eachBlob visits o's blobs. With onlyNew it passes over the chunks and runs that are stored already, which are nearly all.
func (o *Object) eachBlob(onlyNew bool, visit func(*blob.Handle)) {
	var chunks [2][]chunk
	if o.Table != nil {
		chunks[0] = o.Table.sealed
	}
	if log := o.History.log; log != nil {
		chunks[1] = log.rows.sealed
	}
	for _, list := range chunks {
		for _, c := range list {
			if !onlyNew || !c.record.isStored() {
				c.eachBlob(visit)
			}
		}
	}
	for _, r := range o.runs() {
		if !onlyNew || !r.record.isStored() {
			for _, p := range r.pages {
				visit(p.handle)
			}
		}
	}
}

// record is the stored form of a value that stays in memory. It is written once,
// however many checkpoints refer to it.
type record struct {
	mu     sync.Mutex
	handle *blob.Handle
}

// isStored is false while the record is being written.
func (r *record) isStored() bool {
	if !r.mu.TryLock() {
		return false
	}
	defer r.mu.Unlock()
	return r.handle != nil
}

// encoder builds a record, writing the blobs that it refers to on the way.
type encoder struct {
	wire.Writer
	store  *Store
	tables map[*Table]int
	// visit, if it is set, is shown each blob in place of writing it.
	visit func(*blob.Handle) error
	err   error
}

// walkBlobs shows visit every blob that encode refers to, written or not, until it fails.
func walkBlobs(visit func(*blob.Handle) error, encode func(*encoder)) error {
	e := encoder{tables: map[*Table]int{}, visit: visit}
	encode(&e)
	return e.err
}

func (e *encoder) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *encoder) blob(h *blob.Handle) {
	switch {
	case e.err != nil:
	case e.visit != nil:
		e.err = e.visit(h)
	default:
		e.err = h.Write()
	}
	e.Uint(h.ID())
	e.Int(h.Size())
}

func (e *encoder) record(r *record, encode func(*encoder)) {
	r.mu.Lock()
	if handle := r.handle; e.visit != nil {
		r.mu.Unlock()
		if handle != nil {
			e.blob(handle)
		}
		encode(e)
		e.Writer = e.Writer[:0]
		return
	}
	defer r.mu.Unlock()
	if r.handle == nil && e.err == nil {
		inner := encoder{store: e.store}
		if encode(&inner); inner.err == nil {
			r.handle, inner.err = e.store.disk.Put(inner.Writer)
		}
		e.err = inner.err
	}
	if e.err == nil {
		e.Uint(r.handle.ID())
	}
}

func (e *encoder) root(root *Root) {
	e.Uint(root.Version)
	e.Bytes(root.Catalog)
	e.Count(len(root.objects))
	for id, o := range root.Objects() {
		e.Uint(id)
		e.Bytes(o.Definition)
		e.Bytes(o.Progress)
		if e.Bool(o.Table != nil); o.Table != nil {
			e.table(o.Table)
		}
		if e.Bool(o.Derived != nil); o.Derived != nil {
			e.derived(o.Derived)
		}
		e.history(o)
	}
}

func (e *encoder) derived(d *Derived) {
	e.Uint(d.Fingerprint)
	e.Int(d.Clock)
	e.Count(len(d.Inputs))
	// A checkpoint comes here for every step of every history, so the usual case allocates nothing.
	var few [16]uint64
	ids := few[:0]
	for id := range d.Inputs {
		ids = append(ids, id)
	}
	slices.Sort(ids)
	for _, id := range ids {
		e.Uint(id)
		e.table(d.Inputs[id])
	}
	e.Count(len(d.Trees))
	for _, tree := range d.Trees {
		if e.Bool(tree != nil); tree != nil {
			e.tree(tree)
		}
	}
}

// table writes a table's number in the record, followed by the table if it is new there.
func (e *encoder) table(t *Table) {
	if number, seen := e.tables[t]; seen {
		e.Count(number)
		return
	}
	e.Count(len(e.tables))
	e.tables[t] = len(e.tables)
	e.vectors(t.fills)
	e.Int(t.nextID)
	e.Int(t.deleted)
	e.Int(t.forgotten)
	for _, chunks := range [][]chunk{t.sealed, t.tail} {
		e.Count(len(chunks))
		for _, c := range chunks {
			e.chunk(c)
		}
	}
	e.Count(len(t.indexes))
	for _, x := range t.indexes {
		e.Count(len(x.Slots))
		for _, slot := range x.Slots {
			e.Count(slot)
		}
		e.Bool(x.Unique)
		e.Bool(x.pinned)
		e.tree(x.tree)
	}
}

func (e *encoder) vectors(cols []*vector.Vector) {
	if e.visit != nil {
		return
	}
	e.Count(len(cols))
	for _, col := range cols {
		packed.Write(&e.Writer, col)
	}
}

func (e *encoder) chunk(c chunk) {
	e.chunkRows(c.chunkRows)
	if e.Bool(c.dead != nil); c.dead != nil {
		e.record(&c.dead.record, func(e *encoder) {
			positions, err := c.dead.positions.ToBytes()
			e.Bytes(positions)
			e.fail(err)
		})
	}
}

func (e *encoder) chunkRows(c *chunkRows) {
	e.record(&c.record, func(e *encoder) {
		e.Int(c.first)
		e.Int(c.end)
		e.Count(c.count)
		if e.Bool(c.plain != nil); c.plain != nil {
			e.vectors(c.plain.Cols)
			return
		}
		e.Count(len(c.cols))
		for i, col := range c.cols {
			e.blob(col)
			e.Uint(c.ranges[i].low)
			e.Uint(c.ranges[i].high)
		}
		if e.Bool(c.ids != nil); c.ids != nil {
			e.blob(c.ids)
		}
	})
}

func (e *encoder) tree(t *Tree) {
	e.Uint(uint64(t.merge))
	e.Count(len(t.types))
	for _, typ := range t.types {
		packed.WriteType(&e.Writer, typ)
	}
	e.Count(len(t.runs))
	for _, r := range t.runs {
		e.record(&r.record, func(e *encoder) {
			e.Count(len(r.pages))
			for _, p := range r.pages {
				e.blob(p.handle)
				e.key(p.first)
				e.key(p.last)
				e.Count(p.count)
				e.Bool(p.hasZeros)
			}
		})
	}
}

func (e *encoder) key(k keys.Key) {
	e.Uint(k.Head)
	e.Bytes(k.Tail)
}
