package changes

import (
	"context"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators"
)

// Source returns the changes after a version, up to another, as rows that end in a weight and a version.
func (f *Feed) Source(ctx context.Context, since, until uint64) (operators.Source, error) {
	bigint := vector.Int8.Type()
	stream := func(slots []int, emit func(*vector.Batch) error) error {
		return f.Since(ctx, since, func(version uint64, rows *vector.Batch) error {
			if version > until {
				return nil
			}
			weights, versions := vector.FromWords(bigint, rows.Weights...), vector.FromWords(bigint, int64(version)).Repeat(0, rows.Len)
			return emit(vector.NewBatch(append(slices.Clip(rows.Cols), weights, versions)...).Select(slots))
		})
	}
	return operators.Source{Stream: stream}, f.Check(since)
}
