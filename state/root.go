package state

import (
	"cmp"
	"iter"
	"slices"
)

// Root is one version of a whole database.
type Root struct {
	Version uint64
	// Catalog is opaque, for what belongs to no object.
	Catalog []byte
	objects []rootEntry
}

type rootEntry struct {
	id     uint64
	object *Object
}

// Object is a table, view or dynamic table. To change one, copy it.
type Object struct {
	// Definition is the opaque catalog entry.
	Definition []byte
	// Progress is opaque and small, and may change with every commit.
	Progress []byte
	// Table holds the rows, unless there are none or they are read from Derived.
	Table *Table
	// Derived is set for a dynamic table that has been built.
	Derived *Derived
	// History is set when a value is published, and means nothing before.
	History History
}

// Derived is the state from which a dynamic table's next refresh starts.
type Derived struct {
	// Inputs holds the version of each input that the result reflects.
	Inputs map[uint64]*Table
	// Trees holds the operators' state. An entry may be nil.
	Trees []*Tree
	// Fingerprint identifies the plan and layout that Trees belongs to, and is 0 if no state is kept.
	Fingerprint uint64
	// Clock is the time that the result reflects.
	Clock int64
}

// Size returns the bytes of the operators' own state.
func (d *Derived) Size() (size int64) {
	if d == nil {
		return 0
	}
	for _, tree := range d.Trees {
		if tree != nil {
			size += tree.Size()
		}
	}
	return size
}

func (r *Root) find(id uint64) (int, bool) {
	return slices.BinarySearchFunc(r.objects, id, func(e rootEntry, id uint64) int { return cmp.Compare(e.id, id) })
}

// Object returns the object with the given id, or nil.
func (r *Root) Object(id uint64) *Object {
	if at, found := r.find(id); found {
		return r.objects[at].object
	}
	return nil
}

// With returns a copy of the root with an object set, or removed if o is nil.
func (r *Root) With(id uint64, o *Object) *Root {
	next := *r
	next.objects = slices.Clone(r.objects)
	switch at, found := r.find(id); {
	case found && o == nil:
		next.objects = slices.Delete(next.objects, at, at+1)
	case found:
		next.objects[at].object = o
	case o != nil:
		next.objects = slices.Insert(next.objects, at, rootEntry{id, o})
	}
	return &next
}

// Objects yields the objects in id order.
func (r *Root) Objects() iter.Seq2[uint64, *Object] {
	return func(yield func(uint64, *Object) bool) {
		for _, e := range r.objects {
			if !yield(e.id, e.object) {
				return
			}
		}
	}
}
