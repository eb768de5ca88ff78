package sqltype

import (
	"math"
	"math/big"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// This file has what integers, floats and numeric share: each takes a number of any of the three.

// IsNumber reports whether a kind is an integer, a float or numeric.
func IsNumber(kind vector.Kind) bool {
	return kind.IsInteger() || kind.IsFloat() || kind == vector.Numeric
}

// Bits returns the width of an integer or float kind.
func Bits(kind vector.Kind) int {
	switch kind {
	case vector.Int2:
		return 16
	case vector.Int4, vector.Float4:
		return 32
	}
	return 64
}

// FromInt appends value to a vector of any kind of number.
func FromInt(v *vector.Vector, value int64) error {
	switch kind := v.Type.Kind; {
	case kind.IsFloat():
		return FromFloat(v, float64(value))
	case kind == vector.Numeric:
		return FromDecimal(v, decimal.FromInt(value))
	}
	if _, err := CheckInt(value, v.Type.Kind); err != nil {
		return err
	}
	v.AppendWord(value)
	return nil
}

// FromUint appends value to a vector of any kind of number.
func FromUint(v *vector.Vector, value uint64) error {
	switch kind := v.Type.Kind; {
	case value <= math.MaxInt64:
		return FromInt(v, int64(value))
	case kind.IsInteger():
		return outOfRange(value, kind)
	}
	return FromDecimal(v, decimal.FromBig(new(big.Int).SetUint64(value), 0))
}

// FromFloat appends value to a float vector.
func FromFloat(v *vector.Vector, value float64) error {
	if v.Type.Kind == vector.Float4 {
		rounded := float64(float32(value))
		if math.IsInf(rounded, 0) != math.IsInf(value, 0) || rounded == 0 && value != 0 {
			return outOfRange(value, vector.Float4)
		}
		value = rounded
	}
	v.AppendFloat(value)
	return nil
}

// FromDecimal appends value to a numeric or float vector.
func FromDecimal(v *vector.Vector, value decimal.Decimal) error {
	if v.Type.Kind.IsFloat() {
		return FromFloat(v, value.Float64())
	}
	value, err := FitNumeric(value, v.Type)
	if err == nil {
		v.AppendDecimal(value)
	}
	return err
}

func outOfRange(value any, kind vector.Kind) error {
	return sqlerr.New(sqlerr.NumericOutOfRange, "value %v is out of range for type %s", value, kind.Type())
}

func textOutOfRange(kind vector.Kind, text string) error {
	return sqlerr.New(sqlerr.NumericOutOfRange, "value %q is out of range for type %s", text, kind.Type())
}

func importNumber(source arrow.Array, out *vector.Vector, _ *time.Location) Appender {
	switch source := source.(type) {
	case *array.Int8:
		return integerAppender(source.Value, out)
	case *array.Int16:
		return integerAppender(source.Value, out)
	case *array.Int32:
		return integerAppender(source.Value, out)
	case *array.Int64:
		return integerAppender(source.Value, out)
	case *array.Uint8:
		return integerAppender(source.Value, out)
	case *array.Uint16:
		return integerAppender(source.Value, out)
	case *array.Uint32:
		return integerAppender(source.Value, out)
	case *array.Uint64:
		return func(row int) error { return FromUint(out, source.Value(row)) }
	}
	if out.Type.Kind.IsInteger() {
		return nil
	}
	if from, ok := source.DataType().(arrow.DecimalType); ok {
		return decimalAppender(source, int(from.GetScale()), out)
	}
	if !out.Type.Kind.IsFloat() {
		return nil
	}
	switch source := source.(type) {
	case *array.Float16:
		return func(row int) error { return FromFloat(out, float64(source.Value(row).Float32())) }
	case *array.Float32:
		return func(row int) error { return FromFloat(out, float64(source.Value(row))) }
	case *array.Float64:
		return func(row int) error { return FromFloat(out, source.Value(row)) }
	}
	return nil
}

func integerAppender[T smallerThanUint64](value func(int) T, out *vector.Vector) Appender {
	return func(row int) error { return FromInt(out, int64(value(row))) }
}

type smallerThanUint64 interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32
}

func decimalAppender(source arrow.Array, scale int, out *vector.Vector) Appender {
	// maxScale is beyond any decimal's digits, and bounds the work of rescaling one.
	const maxScale = 1000
	var coefficient func(row int) decimal.Decimal
	switch source := source.(type) {
	case *array.Decimal32:
		coefficient = func(row int) decimal.Decimal { return decimal.FromInt(int64(source.Value(row))) }
	case *array.Decimal64:
		coefficient = func(row int) decimal.Decimal { return decimal.FromInt(int64(source.Value(row))) }
	case *array.Decimal128:
		coefficient = func(row int) decimal.Decimal {
			value := source.Value(row)
			if low := int64(value.LowBits()); low>>63 == value.HighBits() {
				return decimal.FromInt(low)
			}
			return decimal.FromBig(value.BigInt(), 0)
		}
	case *array.Decimal256:
		coefficient = func(row int) decimal.Decimal { return decimal.FromBig(source.Value(row).BigInt(), 0) }
	}
	if coefficient == nil || scale < -maxScale || scale > maxScale {
		return nil
	}
	if scale < 0 {
		factor := decimal.FromBig(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(-scale)), nil), 0)
		return func(row int) error { return FromDecimal(out, decimal.Mul(coefficient(row), factor)) }
	}
	return func(row int) error {
		value := coefficient(row)
		value.Scale = scale
		return FromDecimal(out, value)
	}
}
