package catalog

import (
	"maps"
	"slices"

	"github.com/deltaloom/deltaloom/state"
)

// graph is what follows from the way in which entries depend on each other.
type graph struct {
	entries, dynamic          []*Entry
	retaining, dimensionJoins []*Entry
	upstream                  map[uint64][]*Entry
	// stored is set for the relations whose rows others need as a table.
	stored map[uint64]bool
}

func (c *Catalog) buildGraph() *graph {
	g := &graph{entries: slices.SortedFunc(maps.Values(c.entries), byID), upstream: map[uint64][]*Entry{}, stored: map[uint64]bool{}}
	for _, entry := range g.entries {
		g.stored[entry.ID] = g.stored[entry.ID] || len(entry.Indexes) != 0 || entry.Changes.Time != 0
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
			g.stored[input] = true
		}
		g.findUpstream(c, entry)
	}
	return g
}

func (g *graph) findUpstream(c *Catalog, entry *Entry) []*Entry {
	if entry == nil || entry.Dynamic == nil || entry.Dynamic.Options.Paused {
		return nil
	}
	if g.upstream[entry.ID] == nil {
		tables := []*Entry{entry}
		for _, input := range entry.Dynamic.Inputs {
			tables = append(tables, g.findUpstream(c, c.entries[input])...)
		}
		slices.SortFunc(tables, byID)
		g.upstream[entry.ID] = slices.Clip(slices.Compact(tables))
	}
	return g.upstream[entry.ID]
}

// DynamicTables lists the dynamic tables in order of creation. Callers must not change the list.
func (c *Catalog) DynamicTables() []*Entry { return c.graph().dynamic }

// Retaining lists the tables that have a retention. Callers must not change the list.
func (c *Catalog) Retaining() []*Entry { return c.graph().retaining }

// DimensionJoins lists the dynamic tables that have a dimension join. Callers must not change the list.
func (c *Catalog) DimensionJoins() []*Entry { return c.graph().dimensionJoins }

// IsStored reports whether a reader, an index or a change_retention needs a dynamic table's result as a table.
func (c *Catalog) IsStored(id uint64) bool { return c.graph().stored[id] }

// Upstream lists what an automatic refresh of some tables may refresh, those included. Callers must not change the list.
func (c *Catalog) Upstream(tables []*Entry) []*Entry {
	upstream := c.graph().upstream
	if len(tables) == 1 {
		return upstream[tables[0].ID]
	}
	var all []*Entry
	for _, entry := range tables {
		all = append(all, upstream[entry.ID]...)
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
