package dump

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const (
	// insertBytes is the length at which the next row starts another INSERT.
	insertBytes = 1 << 20
	// longestRow is the size past which the large values of a row are written in pieces, as a statement's length has a limit.
	longestRow = 8 << 20
	// largestValue is the most that the pieces can be joined to, and longestInsert is just under the parser's limit.
	largestValue, longestInsert = 256 << 20, 255 << 20

	piecesTable = `pg_temp."dumped pieces"`
)

var errTooLong = sqlerr.WithHint(sqlerr.New(sqlerr.LimitExceeded, "one of its values is longer than 256 MiB"), "a backup keeps it whole")

// inserter gathers a table's rows into statements.
type inserter struct {
	*dumper
	head   string
	values []byte
	// pieced counts the values that are in piecesTable.
	pieced int
}

func (d *dumper) rows(ctx context.Context, entry *catalog.Entry) error {
	table, w := d.Root.Object(entry.ID).Table, &inserter{dumper: d, head: "INSERT INTO " + nameOf(entry)}
	isGenerated := func(c catalog.Column) bool { return c.Generated != nil }
	if slices.ContainsFunc(entry.Columns, isGenerated) {
		entry = entry.Clone()
		entry.Columns = slices.DeleteFunc(entry.Columns, isGenerated)
		w.head += when(len(entry.Columns) > 0, " ("+nameList(entry.ColumnNames())+")")
	}
	if len(entry.Columns) == 0 {
		d.statement("%s SELECT FROM generate_series(1, %d)", w.head, table.Rows())
		return nil
	}
	if slices.ContainsFunc(entry.Columns, func(c catalog.Column) bool { return c.Sequence != nil }) {
		w.head += " OVERRIDING SYSTEM VALUE"
	}
	err := table.Scan(entry.Slots(), nil, func(b *vector.Batch) error {
		b = b.WithUserTypes(entry.Types())
		for row := range b.Len {
			if err := w.add(b, row); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return w.flush()
}

func (w *inserter) flush() (err error) {
	if len(w.values) > longestInsert {
		return errTooLong
	} else if len(w.values) > 0 {
		_, err = fmt.Fprintf(w.out, "%s VALUES%s;\n", w.head, w.values[1:])
	}
	w.values = w.values[:0]
	return cannotWrite(err)
}

func (w *inserter) add(b *vector.Batch, row int) error {
	size := 0
	for _, col := range b.Cols {
		if col.Type.Kind.IsBytes() {
			size += len(col.Bytes(row))
		}
	}
	if size > longestRow {
		return w.addLong(b, row)
	}
	separator := ",\n  ("
	for _, col := range b.Cols {
		w.values, separator = appendValue(append(w.values, separator...), col, row), ", "
	}
	if w.values = append(w.values, ')'); len(w.values) >= insertBytes {
		return w.flush()
	}
	return nil
}

func appendValue(out []byte, col *vector.Vector, row int) []byte {
	switch {
	case col.IsNull(row):
		return append(out, "NULL"...)
	case col.Type.Kind.IsInteger():
		return expr.AppendText(out, col, row, time.UTC)
	case needsRestoring(col, row):
		return appendRestored(out, col, row)
	}
	return append(out, literal(string(expr.AppendText(nil, col, row, time.UTC)))...)
}

// needsRestoring reports whether input would refuse a value's text.
func needsRestoring(col *vector.Vector, row int) bool {
	if elem := col.Type.Elem; elem != vector.JSONB && !builtin.IsTime(elem) {
		_, isNeeded := builtin.RestoreText(col, row)
		return isNeeded
	}
	elements := col.Elements(row)
	for e := range elements.Len() {
		if needsRestoring(elements, e) {
			return true
		}
	}
	return false
}

func appendRestored(out []byte, col *vector.Vector, row int) []byte {
	if text, isNeeded := builtin.RestoreText(col, row); isNeeded {
		return append(out, restored(literal(text), col.Type)...)
	}
	elements, separator := col.Elements(row), "ARRAY["
	for e := range elements.Len() {
		out, separator = appendValue(append(out, separator...), elements, e), ", "
	}
	return append(out, ']')
}

func restored(text string, t vector.Type) string {
	return fmt.Sprintf("pg_catalog.restore_value(%s, NULL::%s)", text, t.Kind.Type())
}

// addLong writes a row by itself, after the pieces of its large values.
func (w *inserter) addLong(b *vector.Batch, row int) error {
	if err := w.flush(); err != nil {
		return err
	}
	w.statement("CREATE TABLE %s (value int, place int, piece bytea)", piecesTable)
	items := make([]string, len(b.Cols))
	for i, col := range b.Cols {
		var err error
		if items[i], err = w.inPieces(col, row); err != nil {
			return err
		}
	}
	w.values = append(w.values, ",\n  ("+strings.Join(items, ", ")+")"...)
	err := w.flush()
	w.statement("DROP TABLE %s", piecesTable)
	return err
}

// inPieces returns an expression for a value, after it has written the pieces that this joins.
func (w *inserter) inPieces(col *vector.Vector, row int) (string, error) {
	// The values of the widest table that are this short fit in one statement, however they are escaped.
	const shortValue = 16 << 10
	kind := col.Type.Kind
	if !kind.IsBytes() || len(col.Bytes(row)) <= shortValue || kind == vector.Array && needsRestoring(col, row) {
		return string(appendValue(nil, col, row)), nil
	}
	data := col.Bytes(row)
	if kind == vector.Array {
		data = expr.AppendText(nil, col, row, time.UTC)
	}
	if len(data) > largestValue {
		return "", errTooLong
	}
	w.pieced++
	for place := 0; len(data) > 0; place++ {
		end := min(len(data), insertBytes)
		piece := ""
		if kind == vector.Bytea {
			piece = fmt.Sprintf(`'\x%x'`, data[:end])
		} else {
			for end < len(data) && !utf8.RuneStart(data[end]) {
				end++
			}
			piece = "pg_catalog.convert_to(" + literal(string(data[:end])) + ", 'UTF8')"
		}
		w.statement("INSERT INTO %s VALUES (%d, %d, %s)", piecesTable, w.pieced, place, piece)
		data = data[end:]
	}
	joined := fmt.Sprintf("(SELECT string_agg(piece, ''::bytea ORDER BY place) FROM %s WHERE value = %d)", piecesTable, w.pieced)
	if kind == vector.Bytea {
		return joined, nil
	}
	text := "pg_catalog.convert_from(" + joined + ", 'UTF8')"
	if kind == vector.JSONB {
		return restored(text, col.Type), nil
	}
	return text + "::" + catalog.QualifiedType(col.Type), nil
}
