package sqldriver

import (
	"database/sql/driver"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
)

type rows struct {
	source  *engine.Rows
	columns []engine.Column
	cells   []cell
	// targets points to cells.
	targets []any
}

// cell is a sql.Scanner, so that it is given only the types of driver.Value.
type cell struct{ value any }

func (c *cell) Scan(value any) error {
	c.value = value
	return nil
}

func newRows(source *engine.Rows, err error) (driver.Rows, error) {
	if err != nil {
		return nil, err
	}
	columns := source.Columns()
	r := &rows{source: source, columns: columns, cells: make([]cell, len(columns)), targets: make([]any, len(columns))}
	for i := range r.cells {
		r.targets[i] = &r.cells[i]
	}
	return r, nil
}

func (r *rows) Close() error { return r.source.Close() }

func (r *rows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, column := range r.columns {
		names[i] = column.Name
	}
	return names
}

func (r *rows) Next(dest []driver.Value) error {
	if !r.source.Next() {
		if err := r.source.Err(); err != nil {
			return err
		}
		return io.EOF
	}
	if err := r.source.Scan(r.targets...); err != nil {
		return err
	}
	for i, c := range r.cells {
		dest[i] = c.value
		// database/sql fills a json.RawMessage only from bytes.
		if text, ok := c.value.(string); ok && r.columns[i].Type == "jsonb" {
			dest[i] = []byte(text)
		}
	}
	return nil
}

// ColumnTypeDatabaseTypeName names a type as other PostgreSQL drivers do.
func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	name, isArray := strings.CutSuffix(r.columns[i].Type, "[]")
	if t, found := sqltype.Spelled(name); found {
		name = sqltype.Of(t.Kind).Name
	}
	if isArray {
		name = "_" + name
	}
	return strings.ToUpper(name)
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	t, _ := sqltype.Spelled(r.columns[i].Type) // any other type arrives as a string, as Unknown does
	return sqltype.Of(t.Kind).Go.ScanType
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	switch r.columns[i].Type {
	case "text", "bytea", "character varying":
		return math.MaxInt64, true
	}
	if r.isArray(i) {
		return 0, false
	}
	_, err := fmt.Sscanf(r.columns[i].Type, "character varying(%d)", &length)
	return length, err == nil
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	_, err := fmt.Sscanf(r.columns[i].Type, "numeric(%d,%d)", &precision, &scale)
	return precision, scale, err == nil && !r.isArray(i)
}

func (r *rows) isArray(i int) bool { return strings.HasSuffix(r.columns[i].Type, "[]") }
