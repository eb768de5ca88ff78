package catalog

import (
	"slices"
	"sync"

	"github.com/deltaloom/deltaloom/internal/plan"
)

// graph is what follows from the way in which entries depend on each other.
type graph struct {
	entries, dynamic          []*Entry
	retaining, dimensionJoins []*Entry
	// stored has, in the order of entries, whether others need a relation's rows as a table.
	stored []bool
	// upstream maps an entry to its []*Entry, once that has been asked for.
	upstream sync.Map
	// common has, by dynamic table, the parts of its plan that others have too.
	common     func() map[uint64]map[*plan.Node]*Subplan
	references []*Reference
	// links and partitions go by the id of a table, and so does routers, which has each *Router that has been asked for.
	links      map[uint64]*Links
	partitions map[uint64][]*Entry
	routers    sync.Map
}

func (c *Catalog) buildGraph() *graph {
	n := len(c.entries)
	g := &graph{entries: make([]*Entry, n), dynamic: make([]*Entry, 0, n), stored: make([]bool, n)}
	g.links, g.partitions = map[uint64]*Links{}, map[uint64][]*Entry{}
	for i := range c.entries {
		entry := c.entries[i].entry
		g.entries[i], g.stored[i] = entry, g.stored[i] || len(entry.Indexes) != 0 || entry.Changes.Time != 0
		if entry.Retention != 0 {
			g.retaining = append(g.retaining, entry)
		}
		g.addReferences(c, entry)
		if p := entry.Partition; p != nil {
			g.partitions[p.Parent] = append(g.partitions[p.Parent], entry)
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
	g.dynamic, g.common = slices.Clip(g.dynamic), sync.OnceValue(c.findCommonParts)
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

// reachable lists the relations in ids and those that next leads to from them. It visits each
// once, since the number of paths to a relation can double with each layer.
func (c *Catalog) reachable(ids []uint64, next func(*Entry) []uint64) (found []*Entry) {
	seen := map[uint64]bool{}
	add := func(ids []uint64) {
		for _, id := range ids {
			if !seen[id] {
				seen[id], found = true, append(found, c.Entry(id))
			}
		}
	}
	add(ids)
	for i := 0; i < len(found); i++ {
		add(next(found[i]))
	}
	return found
}

func boundIDs(bindings []Binding) []uint64 {
	ids := make([]uint64, len(bindings))
	for i, binding := range bindings {
		ids[i] = binding.ID
	}
	return ids
}

// TablesBehind lists the base tables among some relations and among those that they read, at any depth.
func (c *Catalog) TablesBehind(ids []uint64) (tables []uint64) {
	if !slices.ContainsFunc(ids, func(id uint64) bool { return c.Entry(id).Dynamic != nil }) {
		return ids // Every commit asks, so the usual case allocates nothing.
	}
	inputs := func(entry *Entry) []uint64 {
		if entry.Dynamic == nil {
			return nil
		}
		return entry.Dynamic.Inputs
	}
	for _, entry := range c.reachable(ids, inputs) {
		if entry.Dynamic == nil {
			tables = append(tables, entry.ID)
		}
	}
	return tables
}

// ThroughViews lists a relation and, if it is a view, those that it names, itself or through other views.
func (c *Catalog) ThroughViews(id uint64) []*Entry {
	return c.reachable([]uint64{id}, func(entry *Entry) []uint64 {
		if entry.Kind != View {
			return nil
		}
		return boundIDs(entry.Bindings)
	})
}

// Dependants lists the views and dynamic tables whose queries name a relation.
func (c *Catalog) Dependants(id uint64) (dependants []*Entry) {
	for i := range c.entries {
		entry := c.entries[i].entry
		if slices.ContainsFunc(entry.Bindings, func(b Binding) bool { return b.ID == id }) {
			dependants = append(dependants, entry)
		}
	}
	return dependants
}

// Readers lists the dynamic tables that name a relation, themselves or through views.
func (c *Catalog) Readers(id uint64) []*Entry {
	dependants := func(id uint64) (ids []uint64) {
		for _, dependant := range c.Dependants(id) {
			ids = append(ids, dependant.ID)
		}
		return ids
	}
	readers := c.reachable(dependants(id), func(entry *Entry) []uint64 {
		if entry.Kind != View {
			return nil
		}
		return dependants(entry.ID)
	})
	slices.SortFunc(readers, byID)
	return slices.DeleteFunc(readers, func(entry *Entry) bool { return entry.Kind == View })
}

// Reaches reports whether a query with these bindings depends on a relation at any depth.
func (c *Catalog) Reaches(bindings []Binding, id uint64) bool {
	read := c.reachable(boundIDs(bindings), func(entry *Entry) []uint64 { return boundIDs(entry.Bindings) })
	return slices.ContainsFunc(read, func(entry *Entry) bool { return entry.ID == id })
}
