package catalog

import (
	"maps"
	"slices"

	"github.com/deltaloom/deltaloom/state"
)

// graph is what follows from the way in which entries depend on each other.
type graph struct {
	entries, dynamic []*Entry
	// groups maps a dynamic table to one of those that it is connected with.
	groups map[uint64]uint64
}

func (c *Catalog) buildGraph() *graph {
	g := &graph{entries: slices.SortedFunc(maps.Values(c.entries), byID), groups: map[uint64]uint64{}}
	for _, entry := range g.entries {
		if entry.Dynamic != nil {
			g.dynamic = append(g.dynamic, entry)
			g.groups[entry.ID] = entry.ID
		}
	}
	for _, entry := range g.dynamic {
		for _, input := range entry.Dynamic.Inputs {
			if _, isDynamic := g.groups[input]; isDynamic {
				g.groups[g.group(entry.ID)] = g.group(input)
			}
		}
	}
	for _, entry := range g.dynamic {
		g.groups[entry.ID] = g.group(entry.ID)
	}
	return g
}

func (g *graph) group(id uint64) uint64 {
	for g.groups[id] != id {
		id = g.groups[id]
	}
	return id
}

// DynamicTables lists the dynamic tables in order of creation. Callers must not change the list.
func (c *Catalog) DynamicTables() []*Entry { return c.graph().dynamic }

// Group returns a number that is the same for dynamic tables of which one reads the other.
func (c *Catalog) Group(id uint64) uint64 { return c.graph().groups[id] }

// Dependants lists the views and dynamic tables whose queries name a relation.
func (c *Catalog) Dependants(id uint64) []*Entry {
	return slices.DeleteFunc(slices.Clone(c.Entries()), func(e *Entry) bool {
		return !slices.ContainsFunc(e.Bindings, func(b Binding) bool { return b.ID == id })
	})
}

// Readers lists the dynamic tables that name a relation, themselves or through views.
func (c *Catalog) Readers(id uint64) []*Entry {
	var readers []*Entry
	for _, dependant := range c.Dependants(id) {
		if dependant.Kind == View {
			readers = append(readers, c.Readers(dependant.ID)...)
		} else {
			readers = append(readers, dependant)
		}
	}
	slices.SortFunc(readers, byID)
	return slices.Compact(readers)
}

// Reaches reports whether a query with these bindings depends on a relation at any depth.
func (c *Catalog) Reaches(bindings []Binding, id uint64) bool {
	seen := map[uint64]bool{}
	for pending := slices.Clone(bindings); len(pending) > 0; pending = pending[1:] {
		if next := pending[0].ID; !seen[next] {
			seen[next] = true
			pending = append(pending, c.Entry(next).Bindings...)
		}
	}
	return seen[id]
}

// Needs returns the indexes that each relation must have. A dynamic table is
// listed, perhaps with none, exactly if its result must be stored as a table.
func (c *Catalog) Needs() map[uint64][]state.IndexSpec {
	needs := map[uint64][]state.IndexSpec{}
	for _, entry := range c.Entries() {
		if entry.Kind == Table || entry.Changes.Time != 0 {
			needs[entry.ID] = nil
		}
		for _, index := range entry.Indexes {
			needs[entry.ID] = append(needs[entry.ID], state.IndexSpec{Slots: index.Slots, Unique: index.Unique})
		}
	}
	for _, entry := range c.DynamicTables() {
		for _, input := range entry.Dynamic.Inputs {
			needs[input] = append(needs[input], entry.Dynamic.Indexes[input]...)
		}
	}
	return needs
}
