package write

import (
	"errors"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/state"
)

// complete gives each nil column of n rows its default, and fills in identities.
func (t *Table) complete(cols []*vector.Vector, n int) (*vector.Batch, error) {
	var generated []int
	for i, column := range t.entry.Columns {
		if column.Sequence != nil && (cols[i] == nil || column.Sequence.Kind == planner.AutoIncrement) {
			generated = append(generated, i)
		}
		switch {
		case cols[i] != nil:
			cols[i] = sqltype.WithoutPadding(cols[i], column.Type)
		case column.Fallback() == nil:
			cols[i] = vector.NewNulls(column.Type, n)
		default:
			compiled, err := expr.Compile(column.Fallback(), t.env.Functions)
			if err != nil {
				return nil, err
			}
			if cols[i], err = compiled.Eval(t.env, &vector.Batch{Len: n}); err != nil {
				return nil, err
			}
		}
	}
	return t.generate(&vector.Batch{Cols: cols, Len: n}, generated)
}

// FillLastColumn rewrites every row with a default of its own in a column that
// has just been added, and returns the table's new storage.
func (t *Table) FillLastColumn() (state.Object, error) {
	slots := t.entry.Slots()
	slots[len(slots)-1] = state.RowID
	err := t.stored.Scan(slots, nil, func(b *vector.Batch) error {
		cols, last := slices.Clone(b.Cols), len(slots)-1
		if err := t.remove(cols[last].Words); err != nil {
			return err
		}
		cols[last] = nil
		rows, err := t.complete(cols, b.Len)
		if err != nil {
			return err
		}
		return t.store(rows)
	})
	if err == nil {
		err = t.flush()
	}
	object := *t.object
	object.Table, object.Progress = t.stored, t.entry.SequenceProgress()
	return object, err
}

// locateRow starts the message of a violation with where its row came from.
func locateRow(err error, place func(row int) string) error {
	if v, ok := errors.AsType[violation](err); ok {
		return failure.Within(v.error, "%s", place(v.row))
	}
	return err
}

// requireAll refuses columns of which one is missing.
func (t *Table) requireAll(cols []*vector.Vector) error {
	if at := slices.Index(cols, nil); at >= 0 {
		return sqlerr.New(sqlerr.InvalidParameterValue, "a batch that deletes rows needs every column, and has no %q", t.entry.Columns[at].Name)
	}
	return nil
}
