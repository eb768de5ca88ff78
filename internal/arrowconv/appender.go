package arrowconv

import (
	"math/big"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/internal/decimal"
	"github.com/deltaloom/deltaloom/internal/expr/datetime"
	"github.com/deltaloom/deltaloom/internal/expr/textform"
	"github.com/deltaloom/deltaloom/internal/fit"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

const (
	uuidSize = 16
	// maxScale is beyond any decimal's digits, and bounds the work of rescaling one.
	maxScale = 1000
)

// An appender appends one row of an Arrow array to a vector.
type appender func(row int) error

// newAppender fails if out's type cannot take source's.
func newAppender(source arrow.Array, out *vector.Vector, zone *time.Location) (appender, error) {
	var appendValue appender
	switch source := source.(type) {
	case array.ExtensionArray:
		return newAppender(source.Storage(), out, zone)
	case *array.Null:
		return func(int) error { out.AppendNull(); return nil }, nil
	case *array.Dictionary:
		appendValue = dictionaryAppender(source, out, zone)
	case *array.RunEndEncoded:
		appendRun, err := newAppender(source.Values(), out, zone)
		return func(row int) error { return appendRun(source.GetPhysicalIndex(row)) }, err
	case *array.Map:
	case array.ListLike:
		appendValue = listAppender(source, out, zone)
	default:
		appendValue = scalarAppender(source, out, zone)
	}
	if appendValue == nil {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "type %s cannot take Arrow type %s", out.Type, source.DataType())
	}
	return func(row int) error {
		if source.IsNull(row) {
			out.AppendNull()
			return nil
		}
		return appendValue(row)
	}, nil
}

// The functions below append values that are not null, and return nil if the types do not match.

func dictionaryAppender(source *array.Dictionary, out *vector.Vector, zone *time.Location) appender {
	appendEntry, err := newAppender(source.Dictionary(), out, zone)
	if err != nil {
		return nil
	}
	return func(row int) error {
		index, err := dictionaryIndex(source, row)
		if err != nil {
			return err
		}
		return appendEntry(index)
	}
}

func listAppender(source array.ListLike, out *vector.Vector, zone *time.Location) appender {
	if out.Type.Kind != vector.Array {
		return nil
	}
	elements, values := vector.New(out.Type.Elem.Type(), 0), source.ListValues()
	appendElement, err := newAppender(values, elements, zone)
	if err != nil {
		return nil
	}
	return func(row int) error {
		elements.Words, elements.Nulls, elements.Data = elements.Words[:0], nil, elements.Data[:0]
		start, end := source.ValueOffsets(row)
		if start < 0 || end < start || end > int64(values.Len()) {
			return sqlerr.New(sqlerr.DataException, "malformed Arrow array: list offsets %d to %d", start, end)
		}
		for i := start; i < end; i++ {
			if err := appendElement(int(i)); err != nil {
				return err
			}
		}
		out.AppendElements(elements)
		return nil
	}
}

func scalarAppender(source arrow.Array, out *vector.Vector, zone *time.Location) appender {
	kind := out.Type.Kind
	switch source := source.(type) {
	case *array.Boolean:
		if kind == vector.Bool {
			return func(row int) error {
				var word int64
				if source.Value(row) {
					word = 1
				}
				out.AppendWord(word)
				return nil
			}
		}
	case interface{ Value(int) string }:
		if kind.IsString() || kind == vector.Numeric || kind == vector.UUID || kind == vector.JSONB {
			return func(row int) error { return textform.Parse(out, source.Value(row), zone) }
		}
	case interface{ Value(int) []byte }:
		if kind == vector.Bytea || kind == vector.UUID {
			return func(row int) error { return appendBinary(out, source.Value(row)) }
		}
	}
	switch {
	case fit.IsNumber(kind):
		return numberAppender(source, out)
	case kind == vector.Date:
		return dateAppender(source, out)
	case kind == vector.Timestamp, kind == vector.TimestampTZ:
		return timestampAppender(source, out, zone)
	case kind == vector.Interval:
		return intervalAppender(source, out)
	}
	return nil
}

func appendBinary(out *vector.Vector, value []byte) error {
	if out.Type.Kind == vector.UUID && len(value) != uuidSize {
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "a uuid has %d bytes, not %d", uuidSize, len(value))
	}
	out.AppendBytes(value)
	return nil
}

func numberAppender(source arrow.Array, out *vector.Vector) appender {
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
		return func(row int) error { return fit.Uint(out, source.Value(row)) }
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
		return func(row int) error { return fit.Float(out, float64(source.Value(row).Float32())) }
	case *array.Float32:
		return func(row int) error { return fit.Float(out, float64(source.Value(row))) }
	case *array.Float64:
		return func(row int) error { return fit.Float(out, source.Value(row)) }
	}
	return nil
}

func integerAppender[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](value func(int) T, out *vector.Vector) appender {
	return func(row int) error { return fit.Int(out, int64(value(row))) }
}

func decimalAppender(source arrow.Array, scale int, out *vector.Vector) appender {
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
		return func(row int) error { return fit.Decimal(out, decimal.Mul(coefficient(row), factor)) }
	}
	return func(row int) error {
		value := coefficient(row)
		value.Scale = scale
		return fit.Decimal(out, value)
	}
}

func dateAppender(source arrow.Array, out *vector.Vector) appender {
	const millisPerDay = datetime.Day / 1000
	switch source := source.(type) {
	case *array.Date32:
		return func(row int) error { return fit.Date(out, int64(source.Value(row))) }
	case *array.Date64:
		return func(row int) error { return fit.Date(out, datetime.FloorDiv(int64(source.Value(row)), millisPerDay)) }
	}
	return nil
}

// timestampKind follows Arrow, where a timestamp without a zone is wall-clock time.
func timestampKind(t *arrow.TimestampType) vector.Kind {
	if t.TimeZone == "" {
		return vector.Timestamp
	}
	return vector.TimestampTZ
}

func timestampAppender(source arrow.Array, out *vector.Vector, zone *time.Location) appender {
	stamps, ok := source.(*array.Timestamp)
	if !ok {
		return nil
	}
	from := source.DataType().(*arrow.TimestampType)
	return func(row int) error {
		micros, ok := toMicros(int64(stamps.Value(row)), from.Unit)
		if !ok {
			return datetime.ErrTimestampRange
		}
		micros, err := datetime.CheckTimestamp(micros)
		switch {
		case err != nil, timestampKind(from) == out.Type.Kind:
		case out.Type.Kind == vector.Timestamp:
			micros = datetime.ToLocal(micros, zone)
		default:
			micros, err = datetime.FromLocal(micros, zone)
		}
		if err != nil {
			return err
		}
		return fit.Timestamp(out, micros)
	}
}

// toMicros rounds nanoseconds down, and reports false on overflow.
func toMicros(value int64, unit arrow.TimeUnit) (int64, bool) {
	if unit == arrow.Nanosecond {
		return datetime.FloorDiv(value, 1000), true
	}
	factor := unit.Multiplier().Microseconds()
	return value * factor, value*factor/factor == value
}

func intervalAppender(source arrow.Array, out *vector.Vector) appender {
	keep := func(months, days int32, clock int64, unit arrow.TimeUnit) error {
		micros, ok := toMicros(clock, unit)
		if !ok {
			return datetime.ErrIntervalRange
		}
		out.AppendInterval(vector.IntervalValue{Months: months, Days: days, Micros: micros})
		return nil
	}
	switch source := source.(type) {
	case *array.Duration:
		unit := source.DataType().(*arrow.DurationType).Unit
		return func(row int) error { return keep(0, 0, int64(source.Value(row)), unit) }
	case *array.MonthInterval:
		return func(row int) error { return keep(int32(source.Value(row)), 0, 0, arrow.Second) }
	case *array.DayTimeInterval:
		return func(row int) error {
			value := source.Value(row)
			return keep(0, value.Days, int64(value.Milliseconds), arrow.Millisecond)
		}
	case *array.MonthDayNanoInterval:
		return func(row int) error {
			value := source.Value(row)
			return keep(value.Months, value.Days, value.Nanoseconds, arrow.Nanosecond)
		}
	}
	return nil
}
