package govalue

import (
	"database/sql/driver"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// A reader appends the Go value at an address to a vector.
type reader func(value unsafe.Pointer) error

// newReader returns a reader that does what Append does, for the usual types without allocating.
func newReader(t reflect.Type, out *vector.Vector, zone *time.Location) reader {
	isValuer := reflect.PointerTo(t).Implements(reflect.TypeFor[driver.Valuer]())
	switch {
	case t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		read := newReader(t.Elem(), out, zone)
		return func(value unsafe.Pointer) error {
			if target := *(*unsafe.Pointer)(value); target != nil {
				return read(target)
			}
			out.AppendNull()
			return nil
		}
	case t.PkgPath() == "database/sql" && strings.HasPrefix(t.Name(), "Null") && t.NumField() == 2:
		read, valid := newReader(t.Field(0).Type, out, zone), t.Field(1).Offset
		return func(value unsafe.Pointer) error {
			if *(*bool)(unsafe.Add(value, valid)) {
				return read(value)
			}
			out.AppendNull()
			return nil
		}
	case isValuer:
		return func(value unsafe.Pointer) error { return Append(out, reflect.NewAt(t, value).Interface(), zone) }
	}
	if read := basicReader(t, out, zone); read != nil {
		return read
	}
	return func(value unsafe.Pointer) error { return Append(out, reflect.NewAt(t, value).Elem().Interface(), zone) }
}

func basicReader(t reflect.Type, out *vector.Vector, zone *time.Location) reader {
	switch from, to := t.Kind(), out.Type.Kind; {
	case t == timeType:
		return func(value unsafe.Pointer) error { return appendTime(out, *(*time.Time)(value)) }
	case from == reflect.String:
		return stringReader(out, zone)
	case t == reflect.TypeFor[[]byte]():
		return func(value unsafe.Pointer) error { return appendBytes(out, *(*[]byte)(value), zone) }
	case from == reflect.Bool && to == vector.Bool:
		return func(value unsafe.Pointer) error {
			out.AppendWord(int64(*(*uint8)(value)))
			return nil
		}
	case from == reflect.Float64 && to == vector.Float8:
		return func(value unsafe.Pointer) error {
			out.AppendFloat(*(*float64)(value))
			return nil
		}
	case from == reflect.Float64:
		return func(value unsafe.Pointer) error { return appendFloat(out, *(*float64)(value), 64) }
	case from == reflect.Float32:
		return func(value unsafe.Pointer) error { return appendFloat(out, float64(*(*float32)(value)), 32) }
	case sqltype.IsNumber(to):
		return integerReader(from, out)
	}
	return nil
}

func stringReader(out *vector.Vector, zone *time.Location) reader {
	holdsAnyText := out.Type.Kind.IsString() && out.Type.Precision == 0
	return func(value unsafe.Pointer) error {
		text := *(*string)(value)
		if !holdsAnyText || !isPlainASCII(text) {
			return sqltype.Parse(out, text, zone)
		}
		out.AppendText(text)
		return nil
	}
}

func isPlainASCII(text string) bool {
	for i := range len(text) {
		if text[i]-1 >= utf8.RuneSelf-1 { // a zero byte wraps around
			return false
		}
	}
	return true
}

func integerReader(from reflect.Kind, out *vector.Vector) reader {
	switch from {
	case reflect.Int:
		return readerOf[int](out)
	case reflect.Int8:
		return readerOf[int8](out)
	case reflect.Int16:
		return readerOf[int16](out)
	case reflect.Int32:
		return readerOf[int32](out)
	case reflect.Int64:
		return readerOf[int64](out)
	case reflect.Uint8:
		return readerOf[uint8](out)
	case reflect.Uint16:
		return readerOf[uint16](out)
	case reflect.Uint32:
		return readerOf[uint32](out)
	case reflect.Uint:
		return func(value unsafe.Pointer) error { return sqltype.FromUint(out, uint64(*(*uint)(value))) }
	case reflect.Uint64:
		return func(value unsafe.Pointer) error { return sqltype.FromUint(out, *(*uint64)(value)) }
	}
	return nil
}

func readerOf[T int | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](out *vector.Vector) reader {
	if out.Type.Kind != vector.Int8 {
		return func(value unsafe.Pointer) error { return sqltype.FromInt(out, int64(*(*T)(value))) }
	}
	return func(value unsafe.Pointer) error {
		out.AppendWord(int64(*(*T)(value)))
		return nil
	}
}
