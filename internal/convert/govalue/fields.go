package govalue

import (
	"database/sql"
	"database/sql/driver"
	"encoding"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// field is a struct's field that stands for a column.
type field struct {
	// name is the column's, from the tag or else the field's own.
	name     string
	tagged   bool
	readOnly bool
	goName   string
	goType   reflect.Type
	// path leads through embedded structs. offset is valid unless one of those is a pointer.
	path     []int
	offset   uintptr
	indirect bool
}

// matches takes a tag as it is, and a field's own name without regard to case and underscores.
func (f field) matches(column string) bool {
	return f.name == column || !f.tagged && fold(f.name) == fold(column)
}

func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// isRow reports whether a type's fields are columns, unlike those of a time.Time or a sql.NullString.
func isRow(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || t.ConvertibleTo(timeType) {
		return false
	}
	pointer := reflect.PointerTo(t)
	if pointer.Implements(reflect.TypeFor[sql.Scanner]()) || pointer.Implements(reflect.TypeFor[driver.Valuer]()) {
		return false
	}
	for f := range t.Fields() {
		if f.IsExported() || f.Anonymous {
			return true
		}
	}
	return !pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

var knownFields sync.Map // of reflect.Type to []field

func fieldsOf(t reflect.Type) ([]field, error) {
	if known, ok := knownFields.Load(t); ok {
		return known.([]field), nil
	}
	all, err := collectFields(t, field{}, nil)
	if err != nil {
		return nil, err
	}
	// As in Go, a field hides those of its name that are embedded deeper.
	fields := slices.DeleteFunc(slices.Clone(all), func(f field) bool {
		return slices.ContainsFunc(all, func(other field) bool { return other.name == f.name && len(other.path) < len(f.path) })
	})
	knownFields.Store(t, fields)
	return fields, nil
}

func collectFields(t reflect.Type, parent field, enclosing []reflect.Type) (fields []field, err error) {
	enclosing = append(enclosing, t)
	for declared := range t.Fields() {
		tag := declared.Tag.Get("db")
		name, option, _ := strings.Cut(tag, ",")
		f := field{
			name: name, tagged: name != "", readOnly: parent.readOnly || option == "readonly", goName: declared.Name, goType: declared.Type,
			path: slices.Concat(parent.path, declared.Index), offset: parent.offset + declared.Offset, indirect: parent.indirect,
		}
		inner, isPointer := pointee(declared.Type)
		switch {
		case tag == "-":
		case option != "" && option != "readonly":
			err := sqlerr.New(sqlerr.InvalidParameterValue, "field %s of %s has the unknown tag option %q", declared.Name, t, option)
			return nil, sqlerr.WithHint(err, "the only option is readonly")
		case declared.Anonymous && !f.tagged && isRow(inner):
			if isPointer && !declared.IsExported() || slices.Contains(enclosing, inner) {
				return nil, sqlerr.New(sqlerr.InvalidParameterValue, "%s embeds %s, which is unexported or contains itself", t, declared.Type)
			}
			f.indirect = f.indirect || isPointer
			embedded, err := collectFields(inner, f, enclosing)
			if err != nil {
				return nil, err
			}
			fields = append(fields, embedded...)
		case declared.IsExported():
			if !f.tagged {
				f.name = declared.Name
			}
			fields = append(fields, f)
		}
	}
	return fields, nil
}

func pointee(t reflect.Type) (_ reflect.Type, isPointer bool) {
	if t.Kind() == reflect.Pointer {
		return t.Elem(), true
	}
	return t, false
}

// fieldFor returns the position of the field that stands for a column, or -1.
func fieldFor(t reflect.Type, fields []field, column string) (int, error) {
	found := -1
	for i, f := range fields {
		if !f.matches(column) {
			continue
		}
		if found >= 0 {
			return 0, sqlerr.New(sqlerr.AmbiguousColumn, "column %q matches both %s and %s of %s", column, fields[found].goName, f.goName, t)
		}
		found = i
	}
	return found, nil
}

// assignFields gives each column its field, or -1. No field serves two columns.
func assignFields(t reflect.Type, fields []field, columns []string) ([]int, error) {
	assigned := make([]int, len(columns))
	for i, column := range columns {
		at, err := fieldFor(t, fields, column)
		if err != nil {
			return nil, err
		}
		if earlier := slices.Index(assigned[:i], at); at >= 0 && earlier >= 0 {
			return nil, sqlerr.New(sqlerr.AmbiguousColumn, "field %s of %s matches two columns, %q and %q", fields[at].goName, t, columns[earlier], column)
		}
		assigned[i] = at
	}
	return assigned, nil
}
