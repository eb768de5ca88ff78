package write

import (
	"slices"

	"github.com/deltaloom/deltaloom/sqlparse"
)

// noteAssignments works out which slots the statement's updates may change.
func (s *Statement) noteAssignments() {
	positions := s.Assigned
	if s.OnConflict != nil {
		positions = s.OnConflict.Assigned
	}
	for _, position := range positions {
		s.assignedSlots = append(s.assignedSlots, s.Entry.Columns[position].Slot)
	}
	for _, column := range s.Entry.Columns {
		if slices.ContainsFunc(s.assignedSlots, column.Generated.Reads) {
			s.assignedSlots = append(s.assignedSlots, column.Slot)
		}
	}
	if merge, ok := s.node.(*sqlparse.Merge); ok {
		s.deletes = slices.ContainsFunc(merge.Whens, func(when sqlparse.MergeWhen) bool { return when.Action == sqlparse.MergeDelete })
	}
}

// noteUpdates tells the finished table which slots were assigned, for the sake of views that read others.
func (t *Table) noteUpdates() {
	s, earlier := t.statement, t.object.Table
	if s == nil || s.assignedSlots == nil {
		return
	}
	if inserted, deleted := t.stored.ChangedSince(earlier); deleted > 0 {
		t.stored = t.stored.Updated(earlier, s.assignedSlots, inserted == deleted && !s.deletes)
	}
}
