package write

import (
	"errors"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/files"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Copy runs COPY FROM into the listed columns, or into all. The condition, which
// may be nil, reads the table's columns. loaded is told of each batch.
func (t *Table) Copy(file *files.File, listed []sqlparse.Ident, condition *expr.Expr, loaded func(files.Rows)) error {
	positions, err := t.entry.Copied(listed)
	if err != nil {
		return err
	}
	var filter *expr.Compiled
	if condition != nil {
		if filter, err = expr.Compile(condition, t.env.Functions); err != nil {
			return err
		}
	}
	target := files.Target{Listed: listed != nil}
	for _, column := range vector.Pick(t.entry.Columns, positions) {
		target.Columns = append(target.Columns, files.Column{Name: column.Name, Type: column.Type, HasDefault: column.Fallback() != nil || column.Sequence != nil})
	}
	return file.Read(target, func(read files.Rows) error {
		defer loaded(read)
		cols := make([]*vector.Vector, len(t.entry.Columns))
		for i, position := range positions {
			cols[position] = read.Cols[i]
		}
		rows, err := t.complete(cols, read.Len)
		if err != nil {
			return err
		}
		if filter == nil {
			return t.insertOrReject(file, rows, read.Lines)
		}
		kept, err := filter.Select(t.env, rows)
		if err != nil {
			return err
		}
		return t.insertOrReject(file, rows.Keep(kept), vector.Pick(read.Lines, kept))
	})
}

// insertOrReject hands the rows that break NOT NULL or a CHECK back to the file.
func (t *Table) insertOrReject(file *files.File, rows *vector.Batch, lines []int) error {
	for {
		err := t.Insert(rows)
		bad, found := errors.AsType[violation](err)
		if !found {
			t.Affected += int64(rows.Len)
			return err
		}
		if err := t.insertOrReject(file, rows.Slice(0, bad.row), lines[:bad.row]); err != nil {
			return err
		}
		if err := file.Reject(lines[bad.row], bad.error); err != nil {
			return err
		}
		rows, lines = rows.Slice(bad.row+1, rows.Len), lines[bad.row+1:]
	}
}
