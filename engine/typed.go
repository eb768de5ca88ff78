package engine

import (
	"context"
	"iter"
	"reflect"

	"github.com/deltaloom/deltaloom/engine/internal/result"
	"github.com/deltaloom/deltaloom/engine/internal/statement"
	"github.com/deltaloom/deltaloom/internal/convert/govalue"
)

// Query runs a query each time the result is ranged over, and yields its rows as
// Scan does. An error ends the sequence, and nothing is left to close.
func Query[T any](ctx context.Context, in Runner, sql string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		rows, err := run(ctx, in, request{sql: sql, args: args})
		if err != nil {
			rows = &Rows{err: err}
		}
		Scan[T](rows)(yield)
	}
}

// QueryRow is Query for the first row. It returns ErrNoRows if there is none.
func QueryRow[T any](ctx context.Context, in Runner, sql string, args ...any) (row T, err error) {
	for row, err = range Query[T](ctx, in, sql, args...) {
		return row, err
	}
	return row, ErrNoRows
}

// Scan yields the rows that have not been read, and closes them when the loop ends.
//
// T is a struct, or a pointer to one, with a field for each column. A field
// stands for the column that its tag names, as in `db:"user_id"`, or else for the
// one with its own name, ignoring case and underscores. The fields of embedded
// structs count, and those that are unexported or tagged `db:"-"` do not. For a
// result with one column, T can also be anything that Rows.Scan fills.
func Scan[T any](rows *Rows) iter.Seq2[T, error] {
	return scan(rows, 0, func(row T) T { return row })
}

// Collect gathers what Query, Scan or Changes yields, or returns its error. Without rows the slice is empty and not nil.
func Collect[T any](rows iter.Seq2[T, error]) ([]T, error) {
	if rows == nil {
		return nil, errNil("the sequence")
	}
	all := []T{}
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, nil
}

// scan is Scan for all but the last few columns. It yields what convert makes of each row.
func scan[T, U any](rows *Rows, skipped int, convert func(T) U) iter.Seq2[U, error] {
	return func(yield func(U, error) bool) {
		var none U
		if err := rows.Err(); err != nil {
			yield(none, err)
			return
		}
		defer rows.discard()
		names := rows.out.Names[:len(rows.out.Names)-skipped]
		aim, err := govalue.Targets(reflect.TypeFor[T](), names)
		var row, zero T
		targets := make([]any, len(names))
		for err == nil && rows.Next() {
			row = zero
			aim(&row, targets)
			if err = rows.scan(targets); err == nil && !yield(convert(row), nil) {
				return
			}
		}
		if err == nil {
			err = rows.Err()
		}
		if err != nil {
			yield(none, err)
		}
	}
}

// Append inserts a slice of structs, or of pointers to them, in one statement.
//
// Fields are matched with columns as in Scan, and converted as arguments are.
// Each field needs a column, and a column without a field takes its default. So
// does one whose field is tagged as in `db:"id,readonly"`.
func Append[T any](ctx context.Context, in Runner, table string, rows []T) (Result, error) {
	return resultOf(run(ctx, in, call(func(s *statement.Conn, out *result.Output) error {
		return s.AppendStructs(ctx, table, rows, out)
	})))
}

func run(ctx context.Context, in Runner, r request) (*Rows, error) {
	if in == nil {
		return nil, errNil("the database, session or transaction")
	}
	return in.do(ctx, r)
}
