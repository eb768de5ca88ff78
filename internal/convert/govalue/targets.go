package govalue

import (
	"reflect"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Targets returns the function that lists, for each column, what Scan is to fill
// in a value of type t. That is a struct, or a pointer to one, with a field for
// each column. For a single column it can also be the type of that column's value.
func Targets(t reflect.Type, columns []string) (func(pointer any, targets []any), error) {
	row, _ := pointee(t)
	if row.Kind() != reflect.Struct || len(columns) == 1 && !isRow(row) {
		if len(columns) != 1 {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch, "%s takes one column, and the result has %d: use a struct", t, len(columns))
		}
		return func(pointer any, targets []any) { targets[0] = pointer }, nil
	}
	fields, err := fieldsOf(row)
	if err != nil {
		return nil, err
	}
	assigned, err := assignFields(row, fields, columns)
	if err != nil {
		return nil, err
	}
	for i, at := range assigned {
		if at < 0 {
			err := sqlerr.New(sqlerr.UndefinedColumn, "%s has no field for column %q", row, columns[i])
			return nil, sqlerr.WithHint(err, "add an exported field of that name or with the tag `db:%q`", columns[i])
		}
	}
	return func(pointer any, targets []any) {
		value := reflect.ValueOf(pointer).Elem()
		for i, at := range assigned {
			targets[i] = reach(value, fields[at].path).Addr().Interface()
		}
	}, nil
}

// reach returns a field, and allocates the structs on the way to it.
func reach(value reflect.Value, path []int) reflect.Value {
	for _, index := range path {
		if value.Kind() == reflect.Pointer {
			if value.IsNil() {
				value.Set(reflect.New(value.Type().Elem()))
			}
			value = value.Elem()
		}
		value = value.Field(index)
	}
	return value
}
