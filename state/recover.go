package state

import (
	"math"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state/internal/blob"
	"github.com/deltaloom/deltaloom/state/internal/packed"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// recover loads the checkpoint's outline, without its columns or pages, and replays the log.
func (s *Store) recover() (*Root, error) {
	if err := s.checkFormat(); err != nil {
		return nil, err
	}
	commits, loaded, err := s.load()
	if err != nil {
		return nil, err
	}
	if err := s.disk.SweepOrphans(func(id uint64) bool { return loaded[id] != nil || s.hasLostRuns }); err != nil {
		return nil, err
	}
	return s.replay(commits)
}

// load sets s.durable, and returns the log and the value of each blob that the two refer to.
func (s *Store) load() (commits []loggedCommit, loaded map[uint64]any, err error) {
	defer blameData(&err)
	stored, err := s.disk.Get(blob.Key(kindRoot, 0))
	if err != nil {
		return nil, nil, err
	}
	s.durable, loaded = &Root{}, map[uint64]any{}
	if stored != nil {
		d := decoder{Reader: wire.NewReader(stored), store: s, loaded: loaded}
		if s.durable = d.root(); d.Err() != nil {
			return nil, nil, d.Err()
		}
	}
	commits, err = s.readLog(loaded)
	return commits, loaded, err
}

// decoder reverses encoder.
type decoder struct {
	*wire.Reader
	store *Store
	// loaded holds the one value for each blob id, which restores the sharing between versions.
	loaded map[uint64]any
	tables []*Table
}

// shared returns the value for a blob id, calling create the first time.
func shared[T any](d *decoder, id uint64, create func() *T) *T {
	if d.Err() != nil {
		return new(T)
	}
	if d.loaded[id] == nil {
		d.loaded[id] = create()
	}
	value, ok := d.loaded[id].(*T)
	if !ok {
		d.Fail(wire.ErrCorrupt)
		return new(T)
	}
	return value
}

func readRecord[T any](d *decoder, decode func(*decoder, *T) *record) *T {
	id := d.Uint()
	return shared(d, id, func() *T {
		value, handle := new(T), d.store.disk.Stored(id, 0, nil)
		encoded, err := handle.Bytes()
		inner := decoder{Reader: wire.NewReader(encoded), store: d.store, loaded: d.loaded}
		inner.Fail(err)
		decode(&inner, value).handle = handle
		if r, ok := any(value).(*run); ok && sqlerr.CodeOf(err) == sqlerr.DataCorrupted {
			// Indexes and operator state can be rebuilt, so the database must open.
			r.standInForDamage()
			d.store.hasLostRuns = true
			return value
		}
		d.Fail(inner.Err())
		return value
	})
}

func readList[T any](d *decoder, read func() T) []T {
	list := make([]T, d.Count())
	for i := range list {
		list[i] = read()
	}
	return list
}

func (d *decoder) blob(decode blob.Decoder) *blob.Handle {
	id, size := d.Uint(), d.Int()
	return shared(d, id, func() *blob.Handle { return d.store.disk.Stored(id, size, decode) })
}

func (d *decoder) root() *Root {
	root := &Root{Version: d.Uint(), Catalog: d.Bytes()}
	root.objects = readList(d, func() rootEntry {
		id, o := d.Uint(), &Object{Definition: d.Bytes(), Progress: d.Bytes()}
		if d.Bool() {
			o.Table = d.table()
		}
		if d.Bool() {
			o.Derived = d.derived()
		}
		o.History = d.history()
		return rootEntry{id, o}
	})
	return root
}

func (d *decoder) derived() *Derived {
	derived := &Derived{Fingerprint: d.Uint(), Clock: d.Int(), Inputs: map[uint64]*Table{}}
	for range d.Count() {
		id := d.Uint()
		derived.Inputs[id] = d.table()
	}
	derived.Trees = readList(d, func() *Tree {
		if !d.Bool() {
			return nil
		}
		return d.tree()
	})
	return derived
}

func (d *decoder) table() *Table {
	if number := d.AtMost(len(d.tables)); number < len(d.tables) {
		return d.tables[number]
	}
	t := d.store.NewTable(nil)
	d.tables = append(d.tables, t)
	if t.fills = d.vectors(1); d.Err() != nil {
		return t
	}
	t.types = (&vector.Batch{Cols: t.fills}).Types()
	t.nextID, t.deleted, t.forgotten = d.Int(), d.Int(), d.Int()
	t.sealed, t.tail = readList(d, d.chunk), readList(d, d.chunk)
	t.indexes = readList(d, func() index {
		slots := readList(d, func() int { return d.AtMost(len(t.types)) })
		return index{IndexSpec{slots, d.Bool()}, d.Bool(), d.tree()}
	})
	if d.Err() == nil && !t.isWellFormed() {
		d.Fail(wire.ErrCorrupt)
	}
	return t
}

func (d *decoder) chunk() chunk {
	c := chunk{chunkRows: d.chunkRows()}
	if d.Bool() {
		c.dead = readRecord(d, func(d *decoder, dead *deadRows) *record {
			positions := roaring.New()
			if positions.UnmarshalBinary(d.Bytes()) != nil || positions.Validate() != nil || positions.IsEmpty() {
				d.Fail(wire.ErrCorrupt)
			} else {
				dead.set(positions)
			}
			return &dead.record
		})
	}
	return c
}

func (d *decoder) chunkRows() *chunkRows {
	return readRecord(d, func(d *decoder, c *chunkRows) *record {
		c.first, c.end, c.count = d.Int(), d.Int(), d.AtMost(largestChunk)
		if d.Bool() {
			c.plain = &vector.Batch{Cols: d.vectors(c.count), Len: c.count}
			return &c.record
		}
		for range d.Count() {
			c.cols = append(c.cols, d.blob(decodeColumn))
			c.ranges = append(c.ranges, headRange{d.Uint(), d.Uint()})
		}
		if d.Bool() {
			c.ids = d.blob(decodeColumn)
		}
		return &c.record
	})
}

func (d *decoder) tree() *Tree {
	t := &Tree{store: d.store, merge: Merge(d.AtMost(int(Keep)))}
	t.types = readList(d, func() vector.Type { return packed.ReadType(d.Reader) })
	t.runs = readList(d, d.run)
	return t
}

func (d *decoder) run() *run {
	return readRecord(d, func(d *decoder, r *run) *record {
		r.pages = readList(d, func() *page {
			p := &page{handle: d.blob(decodePage), first: d.key(), last: d.key(), count: d.AtMost(math.MaxInt32), hasZeros: d.Bool()}
			r.count += int64(p.count)
			return p
		})
		if len(r.pages) == 0 {
			d.Fail(wire.ErrCorrupt)
		}
		return &r.record
	})
}

func (d *decoder) key() keys.Key { return keys.Key{Head: d.Uint(), Tail: d.Bytes()} }
