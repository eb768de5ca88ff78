// Package arrowconv converts between Arrow record batches and the engine's
// columns. Both directions copy, so neither side keeps the other's memory.
//
// A column takes any Arrow type of its own family, in any width, unit or
// layout, and refuses the others. Arrow has no form for an unconstrained numeric
// or for jsonb, so those travel as text.
package arrowconv

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Import returns rec's columns in the order of names, converted to types. An
// entry is nil if rec has no column of that name. Zone, or UTC if it is nil,
// converts between timestamps with and without a time zone.
func Import(rec arrow.RecordBatch, names []string, types []vector.Type, zone *time.Location) ([]*vector.Vector, error) {
	if rec == nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the Arrow record batch is nil")
	}
	return ImportRange(rec, 0, int(rec.NumRows()), names, types, zone)
}

// ImportRange is Import for the rows [from, to).
func ImportRange(rec arrow.RecordBatch, from, to int, names []string, types []vector.Type, zone *time.Location) (cols []*vector.Vector, err error) {
	// Arrow's accessors panic on damaged buffers and released arrays.
	var name string
	defer func() {
		if cause := recover(); cause != nil {
			cols, err = nil, malformed(name, cause)
		}
	}()

	if to < from {
		return nil, malformed("", "its number of rows is negative")
	}
	if len(rec.Columns()) != rec.Schema().NumFields() {
		return nil, malformed("", "its columns do not match its schema; was it released?")
	}
	cols = make([]*vector.Vector, len(names))
	for i, source := range rec.Columns() {
		name = rec.ColumnName(i)
		target := i
		if i >= len(names) || names[i] != name {
			target = position(names, name)
		}
		if target < 0 {
			return nil, sqlerr.Suggest(sqlerr.New(sqlerr.UndefinedColumn, "the table has no column %q, which the Arrow record batch has", name), name, names)
		}
		if cols[target] != nil {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "column %q occurs more than once in the Arrow record batch", name)
		}
		if cols[target], err = importColumn(source, from, to, types[target], zone); err != nil {
			if atRow, ok := errors.AsType[sqltype.RowError](err); ok {
				err = sqltype.RowError{Row: from + atRow.Row, Err: atRow.Err}
			}
			return nil, inColumn(name, err)
		}
	}
	return cols, nil
}

// position finds a name as it is spelt, or else as SQL would read it without quotes. It is -1 if neither is there.
func position(names []string, name string) int {
	if at := slices.Index(names, name); at >= 0 {
		return at
	}
	return slices.Index(names, strings.ToLower(name))
}

func importColumn(source arrow.Array, from, to int, t vector.Type, zone *time.Location) (*vector.Vector, error) {
	rows := to - from
	if source.Len() < to {
		return nil, sqlerr.New(sqlerr.DataException, "malformed Arrow array: it has %d values, fewer than the batch has rows", source.Len())
	}
	if source.Len() != rows {
		source = array.NewSlice(source, int64(from), int64(to))
		defer source.Release()
	}
	if rows == 0 {
		out := vector.New(t, 0)
		_, err := newAppender(source, out, zone)
		return out, err
	}
	if out := copyInBulk(source, t); out != nil {
		return out, nil
	}
	if dictionary, ok := source.(*array.Dictionary); ok {
		return importDictionary(dictionary, t, zone)
	}
	out := vector.WithCapacity(t, rows)
	if texts, ok := source.(*array.String); ok && t.Kind.IsBytes() {
		// The canonical form of JSON has a few more spaces.
		out = vector.WithRoom(t, rows, len(texts.ValueBytes())*5/4)
	}
	appendRow, err := newAppender(source, out, zone)
	if err != nil {
		return nil, err
	}
	for row := range rows {
		if err := appendRow(row); err != nil {
			return nil, sqltype.RowError{Row: row, Err: err}
		}
	}
	return out, nil
}

// importDictionary converts each entry that is in use once, and lets rows share it.
func importDictionary(source *array.Dictionary, t vector.Type, zone *time.Location) (*vector.Vector, error) {
	entries, size := vector.New(t, 0), source.Dictionary().Len()
	appendEntry, err := newAppender(source.Dictionary(), entries, zone)
	if err != nil {
		return nil, err
	}
	// known holds each converted entry's position plus one. It is left out when
	// clearing it would cost more than converting every row.
	var known []int32
	if size <= 16*source.Len() {
		known = make([]int32, size)
	}
	positions := make([]int32, source.Len())
	for row := range positions {
		if source.IsNull(row) {
			positions[row] = -1
			continue
		}
		index, err := dictionaryIndex(source, row)
		if err != nil {
			return nil, sqltype.RowError{Row: row, Err: err}
		}
		if known != nil && known[index] != 0 {
			positions[row] = known[index] - 1
			continue
		}
		positions[row] = int32(entries.Len())
		if err := appendEntry(index); err != nil {
			return nil, sqltype.RowError{Row: row, Err: err}
		}
		if known != nil {
			known[index] = int32(entries.Len())
		}
	}
	return entries.Take(positions), nil
}

func dictionaryIndex(source *array.Dictionary, row int) (int, error) {
	index, size := source.GetValueIndex(row), source.Dictionary().Len()
	if index < 0 || index >= size {
		return 0, sqlerr.New(sqlerr.DataException, "index %d is outside a dictionary of %d entries", index, size)
	}
	return index, nil
}

// inColumn adds the column, and the row if there is one, to an error's message.
func inColumn(name string, err error) error {
	atRow, hasRow := errors.AsType[sqltype.RowError](err)
	if hasRow {
		err = atRow.Err
	}
	if sqlerr.CodeOf(err) == "" {
		err = sqlerr.New(sqlerr.DataException, "%w", err)
	}
	if hasRow {
		return sqlerr.Prefix(err, "column %q, row index %d", name, atRow.Row)
	}
	return sqlerr.Prefix(err, "column %q", name)
}

func malformed(column string, cause any) error {
	if err, ok := cause.(error); ok && errors.Is(err, vector.ErrTooLarge) {
		return inColumn(column, err)
	}
	if column == "" {
		return sqlerr.New(sqlerr.DataException, "malformed Arrow record batch: %v", cause)
	}
	return sqlerr.New(sqlerr.DataException, "column %q: malformed Arrow array: %v", column, cause)
}
