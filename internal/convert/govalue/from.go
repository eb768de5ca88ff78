// Package govalue converts between Go values and SQL values, with the habits of
// database/sql. A conversion that would lose an integer's value is an error.
// A nil zone is UTC.
package govalue

import (
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"math/big"
	"net"
	"reflect"
	"strconv"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const (
	uuidSize = 16
	// maxIndirections stops pointers and Valuers that lead back to themselves.
	maxIndirections = 16
)

// FromGo returns value as a vector of one value of type t. A string is read as
// the text form of any type. A time.Time gives a date or a timestamp without time
// zone its own wall-clock reading.
func FromGo(value any, t vector.Type, zone *time.Location) (*vector.Vector, error) {
	// The vector and its word share one allocation.
	single := &struct {
		vector.Vector
		word [1]int64
	}{}
	single.Type, single.Words = t, single.word[:0]
	if err := Append(&single.Vector, value, zone); err != nil {
		return nil, err
	}
	return &single.Vector, nil
}

// Append is FromGo for the next value of v. On failure it appends nothing.
func Append(v *vector.Vector, value any, zone *time.Location) error {
	for range maxIndirections {
		if done, err := appendBasic(v, value, zone); done {
			return err
		}
		simpler, err := simplify(value)
		if err != nil {
			return err
		}
		if complexValue, ok := simpler.(reflect.Value); ok {
			return appendComposite(v, complexValue, zone)
		}
		value = simpler
	}
	return sqlerr.New(sqlerr.DatatypeMismatch, "Go type %T never leads to a value", value)
}

// appendBasic handles the types that need no reflection, and reports whether value has one.
func appendBasic(v *vector.Vector, value any, zone *time.Location) (bool, error) {
	switch value := value.(type) {
	case nil:
		v.AppendNull()
		return true, nil
	case int:
		return true, appendInt(v, int64(value))
	case int32:
		return true, appendInt(v, int64(value))
	case int64:
		return true, appendInt(v, value)
	case uint64:
		if sqltype.IsNumber(v.Type.Kind) {
			return true, sqltype.FromUint(v, value)
		}
		return true, appendSpelled(v, value, strconv.FormatUint(value, 10))
	case float32:
		return true, appendFloat(v, float64(value), 32)
	case float64:
		return true, appendFloat(v, value, 64)
	case bool:
		if v.Type.Kind == vector.Bool {
			return true, sqltype.Parse(v, strconv.FormatBool(value), nil)
		}
		return true, appendSpelled(v, value, strconv.FormatBool(value))
	case string:
		return true, sqltype.Parse(v, value, zone)
	case []byte:
		return true, appendBytes(v, value, zone)
	case time.Time:
		return true, appendTime(v, value)
	case time.Duration:
		if fromDuration := sqltype.Of(v.Type.Kind).Go.FromDuration; fromDuration != nil {
			return true, fromDuration(v, value)
		}
		return true, appendInt(v, int64(value))
	}
	return false, nil
}

// simplify takes one step towards a basic type. It returns a reflect.Value for a
// slice, array, map or struct.
func simplify(value any) (any, error) {
	reflected := reflect.ValueOf(value)
	if reflected.Kind() == reflect.Pointer && reflected.IsNil() {
		return nil, nil
	}
	switch value := value.(type) {
	case driver.Valuer:
		simpler, err := value.Value()
		if err != nil {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "%T.Value: %w", value, err)
		}
		return simpler, nil
	case net.IP:
		if value != nil {
			return value.String(), nil
		}
	case *big.Int:
		return value.String(), nil
	case big.Int:
		return &value, nil
	case *big.Rat:
		digits, exact := value.FloatPrec()
		if !exact {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "%s has no exact decimal form", value)
		}
		return value.FloatString(digits), nil
	case big.Rat:
		return &value, nil
	}
	switch kind := reflected.Kind(); {
	case kind == reflect.Pointer:
		return reflected.Elem().Interface(), nil
	case kind == reflect.Bool:
		return reflected.Bool(), nil
	case kind == reflect.String:
		return reflected.String(), nil
	case kind == reflect.Float32:
		return float32(reflected.Float()), nil
	case kind == reflect.Float64:
		return reflected.Float(), nil
	case reflected.CanInt():
		return reflected.Int(), nil
	case reflected.CanUint():
		return reflected.Uint(), nil
	case (kind == reflect.Slice || kind == reflect.Map) && reflected.IsNil():
		return nil, nil
	case kind == reflect.Slice && reflected.Type().Elem().Kind() == reflect.Uint8:
		return reflected.Bytes(), nil
	}
	return reflected, nil
}

func appendComposite(v *vector.Vector, value reflect.Value, zone *time.Location) error {
	isList := value.Kind() == reflect.Slice || value.Kind() == reflect.Array
	switch kind := v.Type.Kind; {
	case kind.IsJSON():
		text, err := json.Marshal(value.Interface())
		if err != nil {
			return sqlerr.New(sqlerr.InvalidParameterValue, "%w", err)
		}
		return sqltype.Parse(v, string(text), zone)
	case isList && kind == vector.Array:
		return appendList(v, value, zone)
	case isList && value.Type().Elem().Kind() == reflect.Uint8:
		data := make([]byte, value.Len())
		for i := range data {
			data[i] = byte(value.Index(i).Uint())
		}
		return appendBytes(v, data, zone)
	}
	// The method may belong to the pointer.
	pointer := reflect.New(value.Type())
	pointer.Elem().Set(value)
	if marshaler, ok := pointer.Interface().(encoding.TextMarshaler); ok {
		text, err := marshaler.MarshalText()
		if err != nil {
			return sqlerr.New(sqlerr.InvalidParameterValue, "%s.MarshalText: %w", value.Type(), err)
		}
		return sqltype.Parse(v, string(text), zone)
	}
	return mismatch(value.Interface(), v.Type)
}

// appendList takes slices of slices as an array with more dimensions, unless an element of JSON can hold them.
func appendList(v *vector.Vector, list reflect.Value, zone *time.Location) error {
	itemsOf := func(value reflect.Value) []any {
		items := make([]any, value.Len())
		for i := range items {
			items[i] = value.Index(i).Interface()
		}
		return items
	}
	inner := func(item any) ([]any, bool) {
		value := reflect.ValueOf(item)
		_, isValuer := item.(driver.Valuer)
		isList := value.Kind() == reflect.Slice || value.Kind() == reflect.Array
		if !isList || isValuer || v.Type.Elem.IsJSON() || value.Type().Elem().Kind() == reflect.Uint8 {
			return nil, false
		}
		return itemsOf(value), true
	}
	return sqltype.FromNested(v, itemsOf(list), inner, func(elements *vector.Vector, item any) error {
		return Append(elements, item, zone)
	})
}

func appendInt(v *vector.Vector, value int64) error {
	if sqltype.IsNumber(v.Type.Kind) {
		return sqltype.FromInt(v, value)
	}
	return appendSpelled(v, value, strconv.FormatInt(value, 10))
}

func appendFloat(v *vector.Vector, value float64, bits int) error {
	switch kind := v.Type.Kind; {
	case kind.IsFloat():
		return sqltype.FromFloat(v, value)
	case kind.IsInteger():
		return sqltype.Parse(v, strconv.FormatFloat(value, 'f', -1, bits), nil)
	case kind == vector.Numeric:
		return sqltype.Parse(v, strconv.FormatFloat(value, 'g', -1, bits), nil)
	}
	return appendSpelled(v, value, strconv.FormatFloat(value, 'g', -1, bits))
}

// appendSpelled gives the text of a number or boolean to the types that hold text.
func appendSpelled(v *vector.Vector, value any, text string) error {
	if kind := v.Type.Kind; !holdsText(kind) && !kind.IsJSON() {
		return mismatch(value, v.Type)
	}
	return sqltype.Parse(v, text, nil)
}

func holdsText(kind vector.Kind) bool { return kind.IsTextual() || kind == vector.Unknown }

func appendBytes(v *vector.Vector, value []byte, zone *time.Location) error {
	switch takesBytes := sqltype.Of(v.Type.Kind).Go.TakesBytes; {
	case value == nil:
		v.AppendNull()
	case takesBytes != nil && takesBytes(value):
		v.AppendBytes(value)
	default:
		return sqltype.Parse(v, string(value), zone)
	}
	return nil
}

func appendTime(v *vector.Vector, value time.Time) error {
	if fromTime := sqltype.Of(v.Type.Kind).Go.FromTime; fromTime != nil {
		return fromTime(v, value)
	}
	if holdsText(v.Type.Kind) {
		return sqltype.Parse(v, value.Format("2006-01-02 15:04:05.999999Z07:00"), nil)
	}
	return mismatch(value, v.Type)
}

func mismatch(value any, t vector.Type) error {
	return sqlerr.New(sqlerr.DatatypeMismatch, "cannot convert Go type %T to %s", value, t)
}
