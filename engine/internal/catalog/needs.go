package catalog

import (
	"slices"

	"github.com/deltaloom/deltaloom/state"
)

// Needs returns the indexes that a relation must have, and whether its rows must be stored as a table.
func (c *Catalog) Needs(id uint64) (indexes []state.IndexSpec, stored bool) {
	entry := c.Entry(id)
	if entry == nil || entry.Kind == View || entry.Kind != Table && !c.IsStored(id) {
		return nil, false
	}
	for _, index := range entry.Indexes {
		if len(index.Slots) > 0 {
			indexes = append(indexes, state.IndexSpec{Slots: index.Slots, Unique: index.Unique})
		}
	}
	for _, partition := range c.Partitions(entry) {
		for _, index := range partition.Indexes {
			if len(index.Slots) > 0 && !index.Unique {
				indexes = append(indexes, state.IndexSpec{Slots: index.Slots})
			}
		}
	}
	for _, reader := range c.DynamicTables() {
		for _, index := range reader.Dynamic.Indexes[id] {
			if !slices.ContainsFunc(indexes, index.Equal) {
				indexes = append(indexes, index)
			}
		}
	}
	return indexes, true
}

// NeedsChangedSince lists, in order, the relations whose Needs may differ from an earlier catalog's.
func (c *Catalog) NeedsChangedSince(earlier *Catalog) (ids []uint64) {
	note := func(entry *Entry) {
		if ids = append(ids, entry.ID); entry.Dynamic != nil {
			ids = append(ids, entry.Dynamic.Inputs...)
		} else if entry.Partition != nil {
			ids = append(ids, entry.Partition.Parent)
		}
	}
	for was, now := earlier.entries, c.entries; len(was)+len(now) > 0; {
		switch {
		case len(was) > 0 && len(now) > 0 && was[0] == now[0]:
			was, now = was[1:], now[1:]
		case len(now) == 0 || len(was) > 0 && was[0].id <= now[0].id:
			note(was[0].entry)
			was = was[1:]
		default:
			note(now[0].entry)
			now = now[1:]
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
