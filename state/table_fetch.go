package state

import "github.com/deltaloom/deltaloom/internal/data/vector"

// Fetch passes on the given slots of the rows with some ids, in id order, each with the position of its id.
func (t *Table) Fetch(ids []int64, slots []int, emit func(*vector.Batch, []int32) error) error {
	return t.fetch(ids, vector.Sequence(len(ids)), slots, emit)
}
