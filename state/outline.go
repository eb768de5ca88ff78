package state

import (
	"github.com/deltaloom/deltaloom/state/internal/blob"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// outline holds the records of one root's objects and of the tables that they share.
// Unlike chunks and runs, those are changed by copying, so they cannot carry their own record.
type outline struct {
	// objects is in id order.
	objects []*objectRecord
	tables  map[*Table]*blob.Handle
}

type objectRecord struct {
	id     uint64
	object *Object
	handle *blob.Handle
	tables []*Table
}

// writeOutline writes the records that earlier lacks, and returns the root's own, which refers to them.
func (s *Store) writeOutline(root *Root, earlier outline) ([]byte, outline, error) {
	next := outline{objects: make([]*objectRecord, 0, len(earlier.objects)+1), tables: map[*Table]*blob.Handle{}}
	known := earlier.objects
	for id, o := range root.Objects() {
		for len(known) > 0 && known[0].id < id {
			known = known[1:]
		}
		if len(known) > 0 && known[0].id == id && known[0].object == o {
			for _, t := range known[0].tables {
				next.tables[t] = earlier.tables[t]
			}
			next.objects = append(next.objects, known[0])
			continue
		}
		stored := &objectRecord{id: id, object: o}
		if err := next.write(s, stored, earlier); err != nil {
			return nil, outline{}, err
		}
		next.objects = append(next.objects, stored)
	}
	const usualBytes = 5
	w := make(wire.Writer, 0, len(root.Catalog)+usualBytes*(len(next.objects)+3))
	w.Uint(root.Version)
	w.Bytes(root.Catalog)
	w.Count(len(next.objects))
	for _, stored := range next.objects {
		w.Uint(stored.id)
		w.Uint(stored.handle.ID())
	}
	return w, next, nil
}

// write stores an object's record, and those of its tables that neither outline has.
func (o outline) write(s *Store, stored *objectRecord, earlier outline) (err error) {
	stored.handle, err = s.put(func(e *encoder) {
		e.tables = map[*Table]int{}
		e.object(stored.object, func(t *Table) {
			if o.tables[t] == nil {
				o.tables[t] = earlier.tables[t]
			}
			if o.tables[t] == nil && e.err == nil {
				o.tables[t], e.err = s.put(func(e *encoder) { e.table(t) })
			}
			if e.err == nil {
				e.Uint(o.tables[t].ID())
				stored.tables = append(stored.tables, t)
			}
		})
	})
	return err
}

// walk shows visit every blob of the outline's root, some more than once, until it fails.
func (o outline) walk(visit func(*blob.Handle) error) error {
	return walkBlobs(visit, func(e *encoder) {
		for t, handle := range o.tables {
			e.blob(handle)
			e.table(t)
		}
		for _, stored := range o.objects {
			e.blob(stored.handle)
			e.object(stored.object, func(*Table) {})
		}
	})
}
