package state

import (
	"math"
	"slices"
	"sort"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state/internal/blob"
)

// RowID, in a list of slots, asks for each row's id.
const RowID = -1

// Table is one version of a multiset of rows. Each row has an id that is larger
// than all before it and is never reused; an update is a delete and an insert.
// A column's slot is its position, which never changes.
type Table struct {
	store *Store
	types []vector.Type
	// fills holds, for each slot, the value of rows that are older than the column.
	fills []*vector.Vector
	// sealed and then tail hold the rows in id order. The tail is a few small
	// plain chunks, so that a small write copies little.
	sealed, tail []chunk
	nextID       int64
	// deleted counts every row ever deleted.
	deleted int64
	// forgotten counts the rows that Forget removed, which are not among the deleted.
	forgotten int64
	// idLimit hides the rows from that id on.
	idLimit    int64
	indexes    []index
	statistics *statistics
	updates    *updates
}

// NewTable returns an empty table.
func (s *Store) NewTable(types []vector.Type) *Table {
	t := &Table{store: s, types: slices.Clone(types), idLimit: math.MaxInt64, statistics: &statistics{}}
	for _, typ := range types {
		t.fills = append(t.fills, vector.NewNulls(typ, 1))
	}
	return t
}

// Types returns the type of each slot.
func (t *Table) Types() []vector.Type { return t.types }

// Slots returns every slot.
func (t *Table) Slots() []int {
	slots := make([]int, len(t.types))
	for i := range slots {
		slots[i] = i
	}
	return slots
}

// Rows returns the number of rows.
func (t *Table) Rows() int64 { return t.nextID - t.deleted - t.forgotten }

// Size returns the bytes that the rows take, without indexes.
func (t *Table) Size() (size int64) {
	for _, c := range t.sealed {
		c.eachBlob(func(h *blob.Handle) { size += h.Size() })
	}
	for _, c := range t.tail {
		size += c.size()
	}
	return size
}

// SameRows reports whether no row was inserted or deleted between two versions.
func (t *Table) SameRows(other *Table) bool {
	return t.nextID == other.nextID && t.deleted == other.deleted
}

// ChangedSince returns how many rows were inserted and deleted since an earlier version.
func (t *Table) ChangedSince(earlier *Table) (inserted, deleted int64) {
	return t.nextID - earlier.nextID, t.deleted - earlier.deleted
}

// KeptSince returns a table, for Scan and Lookup only, of the rows that an earlier version has too.
func (t *Table) KeptSince(earlier *Table) *Table {
	kept := *t
	kept.idLimit = earlier.nextID
	return &kept
}

// AddColumn returns the table with one more slot, in which existing rows have fill's one value.
func (t *Table) AddColumn(fill *vector.Vector) *Table {
	next := *t
	next.types = append(slices.Clip(t.types), fill.Type)
	next.fills = append(slices.Clip(t.fills), fill)
	return &next
}

// Truncate returns the table with every row deleted.
func (t *Table) Truncate() *Table {
	next := *t
	next.sealed, next.tail, next.deleted = nil, nil, t.nextID-t.forgotten
	next.indexes = slices.Clone(t.indexes)
	for i := range next.indexes {
		next.indexes[i].tree = t.store.newIndexTree()
	}
	return &next
}

func (t *Table) chunkCount() int { return len(t.sealed) + len(t.tail) }

func (t *Table) chunk(i int) *chunk {
	if i < len(t.sealed) {
		return &t.sealed[i]
	}
	return &t.tail[i-len(t.sealed)]
}

// findChunk returns the first chunk that ends above id, or chunkCount.
func (t *Table) findChunk(id int64) int {
	if n := len(t.sealed); n > 0 && id < t.sealed[n-1].end {
		guess := int(max(id, 0) * int64(n) / t.sealed[n-1].end)
		if c := t.sealed[guess]; c.first <= id && id < c.end {
			return guess
		}
	}
	return sort.Search(t.chunkCount(), func(i int) bool { return t.chunk(i).end > id })
}

// locator finds rows by id, fastest when they are near each other.
type locator struct {
	table *Table
	index int
	chunk chunk
	err   error
}

// find reports whether the row is live. If so it is at position in l.chunk.
func (l *locator) find(id int64) (position int, live bool) {
	if l.chunk.chunkRows == nil || id < l.chunk.first || id >= l.chunk.end {
		index := l.table.findChunk(id)
		if index == l.table.chunkCount() {
			return 0, false
		}
		l.index, l.chunk = index, *l.table.chunk(index)
	}
	position, found, err := l.chunk.position(id)
	if err != nil {
		l.err = err
	}
	return position, found && id < l.table.idLimit && !l.chunk.isDead(position)
}

// Store returns the store that the table belongs to.
func (t *Table) Store() *Store { return t.store }
