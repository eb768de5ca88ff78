// Package fit appends numbers and times that come from outside SQL to a vector,
// holding each to the range and modifiers of the vector's type. On failure
// nothing is appended.
package fit

import (
	"math"
	"math/big"

	"github.com/deltaloom/deltaloom/internal/decimal"
	"github.com/deltaloom/deltaloom/internal/expr/datetime"
	"github.com/deltaloom/deltaloom/internal/expr/textform"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// IsNumber reports whether Int and Uint can append to a vector of the kind.
func IsNumber(kind vector.Kind) bool {
	return kind.IsInteger() || kind.IsFloat() || kind == vector.Numeric
}

// CheckInt returns value if it is in the range of an integer kind.
func CheckInt(value int64, kind vector.Kind) (int64, error) {
	if spare := 64 - textform.Bits(kind); value<<spare>>spare != value {
		return 0, outOfRange(value, kind)
	}
	return value, nil
}

// Int appends value to a vector of any kind of number.
func Int(v *vector.Vector, value int64) error {
	switch kind := v.Type.Kind; {
	case kind.IsFloat():
		return Float(v, float64(value))
	case kind == vector.Numeric:
		return Decimal(v, decimal.FromInt(value))
	}
	if _, err := CheckInt(value, v.Type.Kind); err != nil {
		return err
	}
	v.AppendWord(value)
	return nil
}

// Uint appends value to a vector of any kind of number.
func Uint(v *vector.Vector, value uint64) error {
	switch kind := v.Type.Kind; {
	case value <= math.MaxInt64:
		return Int(v, int64(value))
	case kind.IsInteger():
		return outOfRange(value, kind)
	}
	return Decimal(v, decimal.FromBig(new(big.Int).SetUint64(value), 0))
}

// Float appends value to a float vector.
func Float(v *vector.Vector, value float64) error {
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

// Decimal appends value to a numeric or float vector.
func Decimal(v *vector.Vector, value decimal.Decimal) error {
	if v.Type.Kind.IsFloat() {
		return Float(v, value.Float64())
	}
	value, err := textform.FitNumeric(value, v.Type)
	if err == nil {
		v.AppendDecimal(value)
	}
	return err
}

// Date appends days since 1970 to a date vector.
func Date(v *vector.Vector, days int64) error {
	days, err := datetime.CheckDate(days)
	if err == nil {
		v.AppendWord(days)
	}
	return err
}

// Timestamp appends microseconds since 1970 to a vector of either kind of timestamp.
func Timestamp(v *vector.Vector, micros int64) error {
	micros, err := datetime.CheckTimestamp(micros)
	if err == nil {
		v.AppendWord(textform.FitTimestamp(micros, v.Type))
	}
	return err
}

func outOfRange(value any, kind vector.Kind) error {
	return sqlerr.New(sqlerr.NumericOutOfRange, "value %v is out of range for type %s", value, kind.Type())
}
