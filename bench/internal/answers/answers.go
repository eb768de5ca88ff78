// Package answers reads a query's rows as text from Deltaloom and from DuckDB, and compares them.
package answers

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/engine"
)

// Compare fails unless two queries have the same rows, in any order. It returns how many those are.
func Compare(ctx context.Context, duck *sql.DB, duckQuery string, loom *engine.DB, loomQuery string) (rows int, err error) {
	want, err := ofDuckDB(ctx, duck, "SELECT coalesce(COLUMNS(*)::varchar, 'NULL') FROM ("+duckQuery+")")
	if err != nil {
		return 0, err
	}
	got, err := OfDeltaloom(ctx, loom, loomQuery)
	if err != nil {
		return 0, err
	}
	return len(got), sameRows(want, got)
}

func ofDuckDB(ctx context.Context, duck *sql.DB, query string) (all [][]string, err error) {
	var rows *sql.Rows
	if rows, err = duck.QueryContext(ctx, query); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		row, into := make([]string, len(names)), make([]any, len(names))
		for i := range row {
			into[i] = &row[i]
		}
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// OfDeltaloom returns a query's rows as text.
func OfDeltaloom(ctx context.Context, loom *engine.DB, query string) (all [][]string, err error) {
	rows, err := loom.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		row := make([]string, len(rows.Columns()))
		for i := range row {
			text, isNull := rows.Text(i)
			if row[i] = text; isNull {
				row[i] = "NULL"
			}
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// DuckDB divides and averages decimals in floating point.
const tolerance = 1e-13

func compareValues(a, b string) int {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	switch {
	case errX != nil || errY != nil:
		return strings.Compare(a, b)
	case math.Abs(x-y) <= tolerance*max(math.Abs(x), math.Abs(y)):
		return 0
	}
	return cmp.Compare(x, y)
}

// sameRows compares two results in any order, and names the first difference.
func sameRows(want, got [][]string) error {
	if len(want) != len(got) {
		return fmt.Errorf("got %d rows where DuckDB has %d", len(got), len(want))
	}
	compareRows := func(a, b []string) int { return slices.CompareFunc(a, b, compareValues) }
	slices.SortFunc(want, compareRows)
	slices.SortFunc(got, compareRows)
	for i := range want {
		if compareRows(want[i], got[i]) != 0 {
			return fmt.Errorf("got the row %q where DuckDB has %q", got[i], want[i])
		}
	}
	return nil
}
