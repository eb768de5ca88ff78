package catalog

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/plan"
)

// Subplan is a part that the plans of several dynamic tables have in common.
type Subplan struct {
	// Tables are those that it scans.
	Tables []uint64
}

// CommonParts maps the nodes of a dynamic table's plan that others have too. It returns nil if there are none.
func (c *Catalog) CommonParts(id uint64) map[*plan.Node]*Subplan { return c.graph().common()[id] }

func (c *Catalog) findCommonParts() map[uint64]map[*plan.Node]*Subplan {
	type meaning struct {
		zone     string
		revision int
	}
	type use struct {
		table uint64
		node  *plan.Node
	}
	originals, uses := map[meaning]*plan.Originals{}, map[*plan.Node][]use{}
	for _, entry := range c.DynamicTables() {
		d := entry.Dynamic
		if !d.Incremental || d.WantsRenewal() {
			continue
		}
		under := meaning{d.Zone, d.Revision}
		if originals[under] == nil {
			originals[under] = &plan.Originals{}
		}
		d.Plan.Walk(func(n *plan.Node) {
			if n.IsWorthReusing() {
				original := originals[under].Of(n)
				uses[original] = append(uses[original], use{entry.ID, n})
			}
		})
	}
	parts := map[uint64]map[*plan.Node]*Subplan{}
	for original, list := range uses {
		if list[0].table == list[len(list)-1].table || !followsFromTables(original) {
			continue
		}
		subplan := &Subplan{Tables: Scanned(original)}
		for _, u := range list {
			if parts[u.table] == nil {
				parts[u.table] = map[*plan.Node]*Subplan{}
			}
			parts[u.table][u.node] = subplan
		}
	}
	return parts
}

// followsFromTables reports whether a subplan's rows are the same in every dynamic table that has seen the same
// versions of its tables. A group keeps the spelling that it first had, and a zone that a row names goes into one table's meaning.
func followsFromTables(root *plan.Node) bool {
	keepsSpelling := func(n *plan.Node) bool {
		return n.Aggregate != nil && slices.ContainsFunc(n.Columns[:len(n.Aggregate.Keys)], func(key plan.Column) bool {
			return !key.Type.HasOneSpelling() && !key.Type.IsCollated()
		})
	}
	return !ReadsClock(root) && !root.Any(keepsSpelling) && !anyPart(root, findsZoneByName)
}
