package catalog

import (
	"slices"
	"sync/atomic"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// ForeignKey is a FOREIGN KEY constraint.
type ForeignKey struct {
	Name  string
	Slots []int
	// The parent goes by names, since a MySQL dump may create it later, or drop it and create it again.
	Schema, Table string
	Columns       []string

	OnDelete, OnUpdate sqlparse.Action
	// SetSlots, unless it is empty, has the part of Slots that ON DELETE sets.
	SetSlots  []int
	MatchFull bool
	// Deferred is INITIALLY DEFERRED, and NotValid says that earlier rows may lack a parent.
	Deferrable, Deferred, NotValid bool
	Comment                        string
}

// Moved returns the key for a table that has its columns in other slots.
func (k ForeignKey) Moved(slotOf func(int) int) ForeignKey {
	k.Slots, k.SetSlots = project(k.Slots, slotOf), project(k.SetSlots, slotOf)
	return k
}

// IsLike reports whether two keys of one table enforce the same.
func (k ForeignKey) IsLike(other ForeignKey) bool {
	return slices.Equal(k.Slots, other.Slots) && slices.Equal(k.SetSlots, other.SetSlots) &&
		k.Schema == other.Schema && k.Table == other.Table && slices.Equal(k.Columns, other.Columns) &&
		k.OnDelete == other.OnDelete && k.OnUpdate == other.OnUpdate && k.MatchFull == other.MatchFull &&
		k.Deferrable == other.Deferrable && k.Deferred == other.Deferred
}

// ForeignKeyNamed returns where a key is in ForeignKeys, or -1.
func (e *Entry) ForeignKeyNamed(name string) int {
	return slices.IndexFunc(e.ForeignKeys, func(key ForeignKey) bool { return key.Name == name })
}

// Reference is a foreign key with the tables that it joins in one catalog.
type Reference struct {
	ForeignKey
	// Child has the key, and Stored the child's rows. They differ for a partition.
	Child, Stored *Entry
	// Parent is nil if there is no table with such columns.
	Parent      *Entry
	ParentSlots []int
	// Scans counts the times that the child was read whole for want of an index.
	Scans atomic.Int32
}

// Links are the foreign keys that a table has, and those that refer to it.
type Links struct{ Parents, Children []*Reference }

// LinksOf returns nil for a table that no foreign key involves.
func (c *Catalog) LinksOf(id uint64) *Links {
	if c.foreignKeys == 0 {
		return nil
	}
	return c.graph().links[id]
}

// References lists all foreign keys. Callers must not change the list.
func (c *Catalog) References() []*Reference {
	if c.foreignKeys == 0 {
		return nil
	}
	return c.graph().references
}

// Reference returns a table's foreign key with a name, or nil.
func (c *Catalog) Reference(child uint64, name string) *Reference {
	references := c.References()
	if at := slices.IndexFunc(references, func(r *Reference) bool { return r.Child.ID == child && r.Name == name }); at >= 0 {
		return references[at]
	}
	return nil
}

func (g *graph) addReferences(c *Catalog, child *Entry) {
	linksOf := func(table *Entry) *Links {
		if g.links[table.ID] == nil {
			g.links[table.ID] = &Links{}
		}
		return g.links[table.ID]
	}
	for _, key := range child.ForeignKeys {
		r := &Reference{ForeignKey: key, Child: child, Stored: c.Storing(child)}
		if r.Stored == nil {
			continue // it is being dropped with its parent
		}
		g.references, linksOf(r.Stored).Parents = append(g.references, r), append(linksOf(r.Stored).Parents, r)
		if r.findParent(c) {
			linksOf(r.Parent).Children = append(linksOf(r.Parent).Children, r)
		}
	}
}

func (r *Reference) findParent(c *Catalog) bool {
	parent := c.Named(r.Schema, r.Table)
	if parent == nil || parent.Kind != Table {
		return false
	}
	positions := project(r.Columns, parent.Position)
	if slices.Contains(positions, -1) {
		return false
	}
	r.Parent, r.ParentSlots = parent, vector.Pick(parent.Slots(), positions)
	return true
}

// TypesOfSlots lists the types of the columns with the given slots.
func (e *Entry) TypesOfSlots(slots []int) []vector.Type {
	return project(slots, func(slot int) vector.Type { return e.Columns[e.PositionOfSlot(slot)].Type })
}

// KeyConversion returns what makes a referring value comparable with a key: nil if it already is,
// and otherwise an expression over the column at position.
func KeyConversion(position int, child, parent vector.Type) (_ *expr.Expr, isComparable bool) {
	bothStrings := child.Kind.IsString() && parent.Kind.IsString()
	switch {
	case child.Kind.IsInteger() && parent.Kind.IsInteger(), child.Unconstrained().Same(parent.Unconstrained()),
		bothStrings && child.Collation() == parent.Collation():
		return nil, true
	case !expr.CanCast(child, parent.Unconstrained(), expr.Implicit):
		return nil, false
	}
	converted, err := expr.Cast(expr.Column(position, child), parent.Unconstrained(), expr.Implicit)
	return converted, err == nil
}

// HasConstraint reports whether a key, a check or a foreign key of the entry has a name.
func (e *Entry) HasConstraint(name string) bool {
	return e.ForeignKeyNamed(name) >= 0 || slices.ContainsFunc(e.Checks, func(check Check) bool { return check.Name == name }) ||
		slices.ContainsFunc(e.Indexes, func(index Index) bool { return index.Constraint && index.Name == name })
}
