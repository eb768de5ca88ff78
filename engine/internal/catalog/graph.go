package catalog

import (
	"slices"
	"sync"
)

// graph is what follows from the way in which entries depend on each other.
type graph struct {
	entries, dynamic          []*Entry
	retaining, dimensionJoins []*Entry
	// stored has, in the order of entries, whether others need a relation's rows as a table.
	stored []bool
	// upstream maps an entry to its []*Entry, once that has been asked for.
	upstream sync.Map
}

func (c *Catalog) buildGraph() *graph {
	n := len(c.entries)
	g := &graph{entries: make([]*Entry, n), dynamic: make([]*Entry, 0, n), stored: make([]bool, n)}
	for i := range c.entries {
		entry := c.entries[i].entry
		g.entries[i], g.stored[i] = entry, g.stored[i] || len(entry.Indexes) != 0 || entry.Changes.Time != 0
		if entry.Retention != 0 {
			g.retaining = append(g.retaining, entry)
		}
		if entry.Dynamic == nil {
			continue
		}
		if g.dynamic = append(g.dynamic, entry); len(entry.Dynamic.Dimensions) != 0 {
			g.dimensionJoins = append(g.dimensionJoins, entry)
		}
		for _, input := range entry.Dynamic.Inputs {
			if at, found := c.position(input); found {
				g.stored[at] = true
			}
		}
	}
	g.dynamic = slices.Clip(g.dynamic)
	return g
}

func (c *Catalog) upstreamOf(id uint64) []*Entry {
	entry := c.Entry(id)
	if entry == nil || entry.Dynamic == nil || entry.Dynamic.Options.Paused {
		return nil
	}
	if known, found := c.graph().upstream.Load(entry); found {
		return known.([]*Entry)
	}
	tables := []*Entry{entry}
	for _, input := range entry.Dynamic.Inputs {
		tables = append(tables, c.upstreamOf(input)...)
	}
	slices.SortFunc(tables, byID)
	tables = slices.Clip(slices.Compact(tables))
	c.graph().upstream.Store(entry, tables)
	return tables
}

// DynamicTables lists the dynamic tables in order of creation. Callers must not change the list.
func (c *Catalog) DynamicTables() []*Entry { return c.graph().dynamic }

// Retaining lists the tables that have a retention. Callers must not change the list.
func (c *Catalog) Retaining() []*Entry { return c.graph().retaining }

// DimensionJoins lists the dynamic tables that have a dimension join. Callers must not change the list.
func (c *Catalog) DimensionJoins() []*Entry { return c.graph().dimensionJoins }

// IsStored reports whether a reader, an index or a change_retention needs a dynamic table's result as a table.
func (c *Catalog) IsStored(id uint64) bool {
	at, found := c.position(id)
	return found && c.graph().stored[at]
}

// Upstream lists what an automatic refresh of some tables may refresh, those included. Callers must not change the list.
func (c *Catalog) Upstream(tables []*Entry) []*Entry {
	if len(tables) == 1 {
		return c.upstreamOf(tables[0].ID)
	}
	var all []*Entry
	for _, entry := range tables {
		all = append(all, c.upstreamOf(entry.ID)...)
	}
	slices.SortFunc(all, byID)
	return slices.Compact(all)
}

// TablesBehind lists the base tables among some relations and among those that they read, at any depth.
func (c *Catalog) TablesBehind(ids []uint64) (tables []uint64) {
	for _, id := range ids {
		if dynamic := c.Entry(id).Dynamic; dynamic != nil {
			tables = append(tables, c.TablesBehind(dynamic.Inputs)...)
		} else {
			tables = append(tables, id)
		}
	}
	return tables
}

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
