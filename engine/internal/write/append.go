package write

import (
	"fmt"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Append inserts n rows. A nil column takes its default.
func (t *Table) Append(cols []*vector.Vector, n int) error { return t.AppendAt(cols, n, 0) }

// AppendAt is Append for part of a batch, which starts at its row first.
func (t *Table) AppendAt(cols []*vector.Vector, n, first int) error {
	rows, err := t.complete(cols, n)
	if err != nil {
		return err
	}
	t.Affected += int64(n)
	return locateRow(t.Insert(rows), func(row int) string { return fmt.Sprintf("row %d of the batch", first+row) })
}
