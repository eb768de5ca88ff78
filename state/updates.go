package state

import "slices"

// updates remembers which slots a table's latest updates assigned, so that a reader
// of other slots can pass over them. It is not stored: without it that reader does more work.
type updates struct {
	// All the changes counted in (from, until] are updates that recent lists.
	from, until int64
	// recent has each set of slots once, oldest first.
	recent []assignment
}

type assignment struct {
	slots []int
	// at is the table's count of changes after the last update of these slots.
	at int64
}

const mostAssignments = 8

func (t *Table) changeCount() int64 { return t.nextID + t.deleted }

// Updated returns t with a note that some of its changes since earlier, or all of
// them, replaced rows with ones that differ at most in slots.
func (t *Table) Updated(earlier *Table, slots []int, all bool) *Table {
	next := *t
	u := &updates{from: earlier.changeCount(), until: t.changeCount()}
	if old := earlier.updates; old != nil {
		if old.until == u.from {
			u.from = old.from
		}
		u.recent = append(make([]assignment, 0, len(old.recent)+1), old.recent...)
		u.recent = slices.DeleteFunc(u.recent, func(a assignment) bool { return slices.Equal(a.slots, slots) })
	}
	if len(u.recent) == mostAssignments {
		u.from, u.recent = max(u.from, u.recent[0].at), u.recent[1:]
	}
	if !all {
		u.from = u.until
	}
	u.recent, next.updates = append(u.recent, assignment{slots, u.until}), u
	return &next
}

// Spared reports whether some of the changes since an earlier version, and whether
// all of them, are known to be updates that left the given slots alone.
func (t *Table) Spared(earlier *Table, slots []int) (some, all bool) {
	u, since := t.updates, earlier.changeCount()
	if u == nil || u.until <= since || slices.Contains(slots, RowID) {
		return false, false
	}
	all = u.from <= since && u.until == t.changeCount()
	for _, a := range u.recent {
		if a.at > since {
			touched := slices.ContainsFunc(a.slots, func(slot int) bool { return slices.Contains(slots, slot) })
			some, all = some || !touched, all && !touched
		}
	}
	return some, all
}
