package sqltype

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// An Appender appends one row of an Arrow array to a vector.
type Appender func(row int) error

// RowError is a failure that one row of a column caused.
type RowError struct {
	Row int
	Err error
}

func (e RowError) Error() string { return e.Err.Error() }

func always(t arrow.DataType) func(vector.Type) arrow.DataType {
	return func(vector.Type) arrow.DataType { return t }
}

// exportWords exports each word as a T.
func exportWords[T int16 | int32 | int64](v *vector.Vector, _ arrow.DataType) ([]byte, error) {
	return convert[T](v.Words), nil
}

func convert[To int16 | int32 | int64 | float32, From int64 | float64](values []From) []byte {
	out := make([]To, len(values))
	for i, value := range values {
		out[i] = To(value)
	}
	return arrow.GetBytes(out)
}

// Bitmap returns n bits in Arrow's layout.
func Bitmap(n int, isSet func(int) bool) []byte {
	bits := make([]byte, bitutil.BytesForBits(int64(n)))
	for i := range n {
		if isSet(i) {
			bitutil.SetBit(bits, i)
		}
	}
	return bits
}

func importText(source arrow.Array, out *vector.Vector, zone *time.Location) Appender {
	texts, ok := source.(interface{ Value(int) string })
	if !ok {
		return nil
	}
	parse := Of(out.Type.Kind).Text.Parse
	return func(row int) error { return parse(out, texts.Value(row), zone, nil) }
}

// importBinary takes values that are in the type's binary form.
func importBinary(source arrow.Array, keep func(value []byte) error) Appender {
	values, ok := source.(interface{ Value(int) []byte })
	if !ok {
		return nil
	}
	return func(row int) error { return keep(values.Value(row)) }
}

// toMicros rounds nanoseconds down, and reports false on overflow.
func toMicros(value int64, unit arrow.TimeUnit) (int64, bool) {
	if unit == arrow.Nanosecond {
		return datetime.FloorDiv(value, 1000), true
	}
	factor := unit.Multiplier().Microseconds()
	return value * factor, value*factor/factor == value
}
