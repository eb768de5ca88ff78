package state

import "slices"

// A grouped result is read from its operators' state, which only the plan that wrote it understands. Before
// that plan goes, the states in the history can be turned into tables, so that their changes stay readable.

// mostRetold bounds the rows of those tables.
const mostRetold = 8 * recentCost

// Retelling has the rows of some states as tables.
type Retelling []retold

type retold struct {
	trees []*Tree
	table *Table
}

func (r Retelling) tableOf(c Contents) *Table {
	for _, known := range r {
		if slices.Equal(known.trees, c.Trees) {
			return known.table
		}
	}
	return nil
}

// Retell makes tables of the object's state and of the latest in its history.
// It stops at one that fails, which could not have been read from the history either.
func (o *Object) Retell(fingerprint uint64, materialize func(*Derived) (*Table, error)) (r Retelling) {
	states, rows := []Contents{o.Contents()}, int64(0)
	for _, step := range slices.Backward(o.History.recent) {
		states = append(states, step.After, step.Before)
	}
	for _, c := range states {
		if c.Trees == nil || c.Fingerprint != fingerprint || r.tableOf(c) != nil {
			continue
		}
		if rows+c.entries() > mostRetold {
			break
		}
		table, err := materialize(&Derived{Trees: c.Trees, Fingerprint: fingerprint})
		if err != nil {
			break
		}
		r, rows = append(r, retold{c.Trees, table.withoutIndexes()}), rows+table.Rows()
	}
	return r
}

// Carrying returns a history that takes a retelling to the commit, where the published history continues.
func (h History) Carrying(r Retelling) History {
	h.retelling = r
	return h
}

// RetoldBy returns the history with the tables that another carries in place of their states.
func (h History) RetoldBy(carrier History) History {
	if carrier.retelling == nil {
		return h
	}
	h.recent = slices.Clone(h.recent)
	for i := range h.recent {
		for _, contents := range []*Contents{&h.recent[i].Before, &h.recent[i].After} {
			if table := carrier.retelling.tableOf(*contents); table != nil {
				*contents = Contents{Table: table}
			}
		}
	}
	return h
}
