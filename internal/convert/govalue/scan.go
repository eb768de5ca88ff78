package govalue

import (
	"database/sql"
	"encoding"
	"encoding/json"
	"net"
	"net/netip"
	"reflect"
	"strconv"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/network"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
)

// ToGo returns v[i] as nil, bool, int64, float64, []byte, time.Time, or []any
// for an array. Every other type gives its text form as a string. The result
// shares no memory with v.
func ToGo(v *vector.Vector, i int, zone *time.Location) any {
	switch toValue := sqltype.Of(v.Type.Kind).Go.Value; {
	case v.IsNull(i):
		return nil
	case toValue != nil:
		return toValue(v, i, zone)
	case v.Type.Kind == vector.Array:
		elements := sqltype.Parts(v, i)
		values := make([]any, elements.Len())
		for e := range values {
			values[e] = ToGo(elements, e, zone)
		}
		return values
	}
	return toText(v, i, zone)
}

// toText spells booleans as database/sql does, and leaves bytes as they are.
func toText(v *vector.Vector, i int, zone *time.Location) string {
	switch kind := v.Type.Kind; {
	case kind.IsTextual(), kind == vector.Bytea:
		return string(v.Bytes(i))
	case kind == vector.Bool:
		return strconv.FormatBool(v.Words[i] != 0)
	}
	return string(sqltype.AppendText(nil, v, i, zone))
}

// Scan stores v[i] in what dest points to. Only a pointer, slice, map, interface
// or sql.Scanner can take NULL.
func Scan(dest any, v *vector.Vector, i int, zone *time.Location) error {
	if !v.IsNull(i) && scanDirectly(dest, v, i, zone) {
		return nil
	}
	pointer := reflect.ValueOf(dest)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return sqlerr.New(sqlerr.InvalidParameterValue, "cannot scan into %T: the destination must be a pointer that is not nil", dest)
	}
	scanner, ok := dest.(sql.Scanner)
	if !ok {
		return scanValue(pointer.Elem(), v, i, zone)
	}
	var value any
	if v.Type.Kind == vector.Array && !v.IsNull(i) {
		value = toText(v, i, zone) // Scanners know only driver.Value's types.
	} else {
		value = ToGo(v, i, zone)
	}
	if err := scanner.Scan(value); err != nil {
		return sqlerr.New(sqlerr.DatatypeMismatch, "cannot scan %s into %T: %w", v.Type, dest, err)
	}
	return nil
}

// scanDirectly handles the usual destinations without reflection, and reports whether it did.
func scanDirectly(dest any, v *vector.Vector, i int, zone *time.Location) bool {
	kind, word := v.Type.Kind, v.Words[i]
	switch dest := dest.(type) {
	case *int64:
		return kind.IsInteger() && store(dest, word)
	case *int:
		return kind.IsInteger() && int64(int(word)) == word && store(dest, int(word))
	case *int32:
		return kind.IsInteger() && int64(int32(word)) == word && store(dest, int32(word))
	case *float64:
		return kind.IsFloat() && store(dest, v.Float(i))
	case *bool:
		return kind == vector.Bool && store(dest, word != 0)
	case *string:
		return store(dest, toText(v, i, zone))
	case *time.Time:
		toTime := sqltype.Of(kind).Go.ToTime
		return toTime != nil && !sqltype.IsInfinite(v, i) && store(dest, toTime(v, i, zone))
	case *any:
		return store(dest, ToGo(v, i, zone))
	}
	return false
}

func store[T any](dest *T, value T) bool {
	if dest != nil {
		*dest = value
	}
	return dest != nil
}

func scanValue(dest reflect.Value, v *vector.Vector, i int, zone *time.Location) error {
	if v.IsNull(i) {
		switch dest.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
			dest.SetZero()
			return nil
		}
		err := sqlerr.New(sqlerr.NullValueNotAllowed, "cannot scan NULL into %s", dest.Type())
		return sqlerr.WithHint(err, "use *%[1]s or sql.Null[%[1]s]", dest.Type())
	}
	mapping := &sqltype.Of(v.Type.Kind).Go
	switch kind := dest.Kind(); {
	case kind == reflect.Pointer && dest.Type().Elem().Kind() != reflect.Pointer:
		target := reflect.New(dest.Type().Elem())
		if err := Scan(target.Interface(), v, i, zone); err != nil {
			return err
		}
		dest.Set(target)
	case kind == reflect.Interface && dest.NumMethod() == 0:
		dest.Set(reflect.ValueOf(ToGo(v, i, zone)))
	case dest.Type() == reflect.TypeFor[net.IP]() && v.Type.Kind == vector.Inet:
		dest.SetBytes(network.Stored(v.Bytes(i)).Addr().AsSlice())
	case kind == reflect.String:
		dest.SetString(toText(v, i, zone))
	case kind == reflect.Slice && dest.Type().Elem().Kind() == reflect.Uint8:
		dest.SetBytes([]byte(toText(v, i, zone)))
	case kind == reflect.Slice && v.Type.Kind == vector.Array:
		return scanElements(dest, sqltype.Parts(v, i), zone)
	case kind == reflect.Struct && sqltype.IsInfinite(v, i):
		err := sqlerr.New(sqlerr.DatetimeOverflow, "cannot scan %s into %s", toText(v, i, zone), dest.Type())
		return sqlerr.WithHint(err, "scan it into a string, or select nullif(x, 'infinity')")
	case kind == reflect.Array && v.Type.Kind == vector.UUID && dest.Len() == uuidSize && dest.Type().Elem().Kind() == reflect.Uint8:
		copy(dest.Bytes(), v.Bytes(i))
	case mapping.ToTime != nil && kind == reflect.Struct && timeType.ConvertibleTo(dest.Type()):
		dest.Set(reflect.ValueOf(mapping.ToTime(v, i, zone)).Convert(dest.Type()))
	case mapping.ToDuration != nil && dest.Type() == durationType:
		duration, err := mapping.ToDuration(v, i)
		if err != nil {
			return err
		}
		dest.SetInt(int64(duration))
	case v.Type.Kind.IsJSON():
		if err := json.Unmarshal(v.Bytes(i), dest.Addr().Interface()); err != nil {
			return sqlerr.New(sqlerr.DatatypeMismatch, "cannot scan %s into %s: %w", v.Type, dest.Type(), err)
		}
	case kind == reflect.Struct:
		return scanText(dest, v, i, zone)
	default:
		return scanNumber(dest, v, i, zone)
	}
	return nil
}

// scanText fills a struct that can read text, such as a big.Rat.
func scanText(dest reflect.Value, v *vector.Vector, i int, zone *time.Location) error {
	unmarshaler, ok := dest.Addr().Interface().(encoding.TextUnmarshaler)
	if !ok || dest.Type() == timeType {
		return cannotScan(v.Type, dest)
	}
	text := toText(v, i, zone)
	if dest.Type() == reflect.TypeFor[netip.Prefix]() { // It needs the length that a single host is written without.
		text = string(sqltype.Of(v.Type.Kind).Text.Cast(nil, v, i, zone))
	}
	if err := unmarshaler.UnmarshalText([]byte(text)); err != nil {
		return sqlerr.New(sqlerr.DatatypeMismatch, "cannot scan %s into %s: %w", v.Type, dest.Type(), err)
	}
	return nil
}

func scanElements(dest reflect.Value, elements *vector.Vector, zone *time.Location) error {
	values := reflect.MakeSlice(dest.Type(), elements.Len(), elements.Len())
	for e := range elements.Len() {
		if err := Scan(values.Index(e).Addr().Interface(), elements, e, zone); err != nil {
			return err
		}
	}
	dest.Set(values)
	return nil
}

// scanNumber fills a Go number or bool by way of the value's text, as database/sql does.
func scanNumber(dest reflect.Value, v *vector.Vector, i int, zone *time.Location) error {
	var text string
	switch kind := v.Type.Kind; {
	case kind == vector.Numeric:
		text = decimal.Trim(v.Decimal(i)).String()
	case kind.IsFloat():
		text = strconv.FormatFloat(v.Float(i), 'f', -1, 64)
	case kind.IsInteger(), kind.IsTextual(), kind == vector.Bool && dest.Kind() == reflect.Bool:
		text = toText(v, i, zone)
	default:
		return cannotScan(v.Type, dest)
	}
	var err error
	switch {
	case dest.CanInt():
		err = assign(dest.SetInt)(strconv.ParseInt(text, 10, dest.Type().Bits()))
	case dest.CanUint():
		err = assign(dest.SetUint)(strconv.ParseUint(text, 10, dest.Type().Bits()))
	case dest.CanFloat():
		err = assign(dest.SetFloat)(strconv.ParseFloat(text, dest.Type().Bits()))
	case dest.Kind() == reflect.Bool:
		err = assign(dest.SetBool)(strconv.ParseBool(text))
	default:
		return cannotScan(v.Type, dest)
	}
	if err != nil {
		return sqlerr.New(sqlerr.NumericOutOfRange, "cannot scan %q into %s, which cannot hold it", text, dest.Type())
	}
	return nil
}

// assign returns a function that passes a parser's result to set unless the parser failed.
func assign[T any](set func(T)) func(T, error) error {
	return func(value T, err error) error {
		if err == nil {
			set(value)
		}
		return err
	}
}

func cannotScan(t vector.Type, dest reflect.Value) error {
	return sqlerr.New(sqlerr.DatatypeMismatch, "cannot scan %s into %s", t, dest.Type())
}
