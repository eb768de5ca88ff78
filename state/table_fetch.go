package state

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Fetch passes on the given slots of the rows with some ids, in id order, each with the position of its id.
func (t *Table) Fetch(ids []int64, slots []int, emit func(*vector.Batch, []int32) error) error {
	return t.fetch(ids, vector.Sequence(len(ids)), slots, emit)
}

// IsLocatedBy reports whether the table finds the rows to retract by some slots alone.
func (t *Table) IsLocatedBy(slots []int) bool {
	return len(slots) > 0 && len(t.indexes) > 0 && t.indexes[0].pinned && slices.Equal(t.indexes[0].Slots, slots)
}
