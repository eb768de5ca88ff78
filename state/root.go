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
	// blocks is in id order. Changing an object copies its block, and comparing roots skips those that they share.
	blocks []*rootBlock
}

const blockObjects = 16

// rootBlock holds the objects with ids from first on, and at least one.
type rootBlock struct {
	first   uint64
	objects [blockObjects]*Object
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
	// Fingerprint identifies the plan that Trees belongs to, and is 0 if no state is kept.
	Fingerprint uint64
	// Clock is the time that the result reflects.
	Clock int64
	// Meaning may be nil.
	Meaning *Meaning
}

// Meaning is opaque: what a dynamic table's result depends on besides its plan and its
// inputs. It seldom changes, and is written once however many versions share it.
type Meaning struct {
	Bytes  []byte
	record record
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
	return slices.BinarySearchFunc(r.blocks, id-id%blockObjects, func(b *rootBlock, first uint64) int { return cmp.Compare(b.first, first) })
}

// Object returns the object with the given id, or nil.
func (r *Root) Object(id uint64) *Object {
	if at, found := r.find(id); found {
		return r.blocks[at].objects[id%blockObjects]
	}
	return nil
}

// With returns a copy of the root with an object set, or removed if o is nil.
func (r *Root) With(id uint64, o *Object) *Root {
	next, block := *r, &rootBlock{first: id - id%blockObjects}
	next.blocks = slices.Clone(r.blocks)
	at, found := r.find(id)
	if found {
		*block, next.blocks[at] = *r.blocks[at], block
	} else {
		next.blocks = slices.Insert(next.blocks, at, block)
	}
	if block.objects[id%blockObjects] = o; o == nil && block.objects == [blockObjects]*Object{} {
		next.blocks = slices.Delete(next.blocks, at, at+1)
	}
	return &next
}

// Objects yields the objects in id order.
func (r *Root) Objects() iter.Seq2[uint64, *Object] {
	return func(yield func(uint64, *Object) bool) {
		for _, block := range r.blocks {
			for i, o := range &block.objects {
				if o != nil && !yield(block.first+uint64(i), o) {
					return
				}
			}
		}
	}
}

// Differences yields, in order, the ids for which two roots do not have the same object.
func (r *Root) Differences(other *Root) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for ours, theirs := r.blocks, other.blocks; len(ours)+len(theirs) > 0; {
			a, b := &noObjects, &noObjects
			switch {
			case len(theirs) == 0 || len(ours) > 0 && ours[0].first < theirs[0].first:
				a, ours = ours[0], ours[1:]
			case len(ours) == 0 || theirs[0].first < ours[0].first:
				b, theirs = theirs[0], theirs[1:]
			default:
				a, b, ours, theirs = ours[0], theirs[0], ours[1:], theirs[1:]
			}
			for i := 0; a != b && i < blockObjects; i++ {
				if a.objects[i] != b.objects[i] && !yield(max(a.first, b.first)+uint64(i)) {
					return
				}
			}
		}
	}
}

// noObjects stands for a block that a root lacks.
var noObjects rootBlock
