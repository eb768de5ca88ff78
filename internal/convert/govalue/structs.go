package govalue

import (
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// blockRows is how many structs stay in the processor's cache while one field after another is read.
const blockRows = 256

// Structs converts a slice of structs, or of pointers to them, to a table's columns.
type Structs struct {
	slice     reflect.Value
	row       reflect.Type
	isPointer bool
	names     []string
	types     []vector.Type
	// fields has an entry for each column, which is nil if no field gives it a value.
	fields []*field
	zone   *time.Location
}

// NewStructs matches the fields of a slice's elements with columns. Each field needs one.
func NewStructs(slice any, names []string, types []vector.Type, zone *time.Location) (*Structs, error) {
	s := &Structs{slice: reflect.ValueOf(slice), names: names, types: types, fields: make([]*field, len(names)), zone: zone}
	if s.row, s.isPointer = pointee(s.slice.Type().Elem()); s.row.Kind() != reflect.Struct {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "cannot append %T: the rows must be structs with a field for each column", slice)
	}
	fields, err := fieldsOf(s.row)
	if err != nil {
		return nil, err
	}
	assigned, err := assignFields(s.row, fields, names)
	if err != nil {
		return nil, err
	}
	for i, f := range fields {
		if f.readOnly {
			continue
		}
		column := slices.Index(assigned, i)
		if column < 0 {
			err := sqlerr.New(sqlerr.UndefinedColumn, "the table has no column for field %s of %s", f.goName, s.row)
			if err = sqlerr.Suggest(err, fold(f.name), names); err.Hint == "" {
				err = sqlerr.WithHint(err, "name one with the tag `db:\"column\"`, or leave the field out with `db:\"-\"`")
			}
			return nil, err
		}
		s.fields[column] = &fields[i]
	}
	if len(fields) == 0 {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "cannot append %T: the struct has no exported fields", slice)
	}
	return s, nil
}

// Len returns the number of structs.
func (s *Structs) Len() int { return s.slice.Len() }

// Columns converts the structs [from, to). A column without a field is nil.
func (s *Structs) Columns(from, to int) ([]*vector.Vector, error) {
	cols, readers := make([]*vector.Vector, len(s.names)), make([]reader, len(s.names))
	for i, f := range s.fields {
		if f != nil {
			cols[i] = vector.WithCapacity(s.types[i], to-from)
			readers[i] = s.fieldReader(f, cols[i])
		}
	}
	block := make([]unsafe.Pointer, min(blockRows, to-from))
	for first := from; first < to; first += len(block) {
		block = block[:min(len(block), to-first)]
		if err := s.locate(block, first); err != nil {
			return nil, err
		}
		for i, read := range readers {
			if read == nil {
				continue
			}
			offset := s.fields[i].offset
			if s.fields[i].indirect {
				offset = 0
			}
			for row, start := range block {
				if err := read(unsafe.Add(start, offset)); err != nil {
					return nil, sqlerr.Prefix(err, "column %q, row index %d", s.names[i], first+row)
				}
			}
			if first == from {
				reserveData(cols[i], to-from)
			}
		}
	}
	return cols, nil
}

// locate fills block with the addresses of the structs from first on.
func (s *Structs) locate(block []unsafe.Pointer, first int) error {
	elements, size := s.slice.UnsafePointer(), s.slice.Type().Elem().Size()
	for i := range block {
		block[i] = unsafe.Add(elements, uintptr(first+i)*size)
		if s.isPointer {
			if block[i] = *(*unsafe.Pointer)(block[i]); block[i] == nil {
				return sqlerr.New(sqlerr.NullValueNotAllowed, "row index %d is nil", first+i)
			}
		}
	}
	return nil
}

// fieldReader reads a field at its address or, if the field is indirect, at the struct's.
func (s *Structs) fieldReader(f *field, out *vector.Vector) reader {
	read := newReader(f.goType, out, s.zone)
	if !f.indirect {
		return read
	}
	return func(start unsafe.Pointer) error {
		value, err := reflect.NewAt(s.row, start).Elem().FieldByIndexErr(f.path)
		if err != nil { // an embedded pointer is nil
			out.AppendNull()
			return nil
		}
		return read(value.Addr().UnsafePointer())
	}
}

// reserveData makes room for as many values like those so far, unless that is a lot to risk on a guess.
func reserveData(v *vector.Vector, rows int) {
	const most = 16 << 20
	if remaining := rows - v.Len(); len(v.Data) != 0 && remaining != 0 {
		v.Data = slices.Grow(v.Data, min((len(v.Data)/v.Len()+2)*remaining, most))
	}
}
