package sqldriver

import (
	"database/sql/driver"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/engine"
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

// columnType is a type as other PostgreSQL drivers name it, and the Go type of its values.
type columnType struct {
	name   string
	goType reflect.Type
}

// columnTypes leaves out the types that have one name and arrive as strings.
var columnTypes = map[string]columnType{
	"boolean":                     {"BOOL", reflect.TypeFor[bool]()},
	"smallint":                    {"INT2", reflect.TypeFor[int16]()},
	"integer":                     {"INT4", reflect.TypeFor[int32]()},
	"bigint":                      {"INT8", reflect.TypeFor[int64]()},
	"real":                        {"FLOAT4", reflect.TypeFor[float32]()},
	"double precision":            {"FLOAT8", reflect.TypeFor[float64]()},
	"character varying":           {"VARCHAR", reflect.TypeFor[string]()},
	"bytea":                       {"BYTEA", reflect.TypeFor[[]byte]()},
	"jsonb":                       {"JSONB", reflect.TypeFor[[]byte]()},
	"date":                        {"DATE", reflect.TypeFor[time.Time]()},
	"timestamp without time zone": {"TIMESTAMP", reflect.TypeFor[time.Time]()},
	"timestamp with time zone":    {"TIMESTAMPTZ", reflect.TypeFor[time.Time]()},
}

func lookUpType(spelled string) columnType {
	if element, isArray := strings.CutSuffix(spelled, "[]"); isArray {
		return columnType{"_" + lookUpType(element).name, reflect.TypeFor[string]()}
	}
	if before, modifiers, found := strings.Cut(spelled, "("); found {
		_, after, _ := strings.Cut(modifiers, ")")
		spelled = before + after
	}
	if known, ok := columnTypes[spelled]; ok {
		return known
	}
	return columnType{strings.ToUpper(spelled), reflect.TypeFor[string]()}
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string { return lookUpType(r.columns[i].Type).name }
func (r *rows) ColumnTypeScanType(i int) reflect.Type   { return lookUpType(r.columns[i].Type).goType }

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	switch r.columns[i].Type {
	case "text", "bytea", "character varying":
		return math.MaxInt64, true
	}
	_, err := fmt.Sscanf(r.columns[i].Type, "character varying(%d)", &length)
	return length, err == nil
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	_, err := fmt.Sscanf(r.columns[i].Type, "numeric(%d,%d)", &precision, &scale)
	return precision, scale, err == nil
}
