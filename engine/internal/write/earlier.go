package write

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// skippingGone wraps the function that takes the plan's rows, so that it is not given the id of a row which the table has lost.
func (e *execution) skippingGone(apply func(*vector.Batch) error) func(*vector.Batch) error {
	position := 0
	switch e.node.(type) {
	case *sqlparse.Insert:
		return apply
	case *sqlparse.Merge:
		position = 1
	}
	return func(b *vector.Batch) error {
		ids, isLive := b.Cols[position], make([]bool, b.Len)
		err := e.table.object.Table.Fetch(ids.Words, nil, func(_ *vector.Batch, rows []int32) error {
			for _, row := range rows {
				isLive[row] = true
			}
			return nil
		})
		if err != nil {
			return err
		}
		return apply(b.Keep(slices.DeleteFunc(vector.Sequence(b.Len), func(row int32) bool { return !isLive[row] && !ids.IsNull(int(row)) })))
	}
}
