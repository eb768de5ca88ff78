package arrowconv

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// copyInBulk converts the common layouts without a call per value. It returns nil
// for the others and for any doubtful value, which the appenders then explain.
func copyInBulk(source arrow.Array, t vector.Type) *vector.Vector {
	switch source := source.(type) {
	case *array.Int16:
		return copyIntegers(source, source.Int16Values(), t, 16)
	case *array.Int32:
		return copyIntegers(source, source.Int32Values(), t, 32)
	case *array.Int64:
		if t.Kind == vector.Int8 {
			return withNulls(source, vector.FromWords(t, slices.Clone(source.Int64Values())...))
		}
		return copyIntegers(source, source.Int64Values(), t, 64)
	case *array.Float64:
		if t.Kind == vector.Float8 {
			out := vector.New(t, source.Len())
			copy(out.Floats(), source.Float64Values())
			return withNulls(source, out)
		}
	case *array.Date32:
		if t.Kind == vector.Date {
			return checkExtremes(widen(source, source.Date32Values(), t), datetime.CheckDate)
		}
	case *array.Timestamp:
		from := source.DataType().(*arrow.TimestampType)
		if from.Unit == arrow.Microsecond && t == sqltype.TimestampKind(from).Type() {
			return checkExtremes(widen(source, source.TimestampValues(), t), datetime.CheckTimestamp)
		}
	case array.ExtensionArray:
		return copyInBulk(source.Storage(), t)
	case *array.FixedSizeBinary:
		return copyUUIDs(source, t)
	case *array.Decimal128:
		return copyDecimals(source, t)
	case *array.String:
		return copyStrings(source, source.ValueOffsets(), source.ValueBytes(), t)
	case *array.LargeString:
		return copyStrings(source, source.ValueOffsets(), source.ValueBytes(), t)
	}
	return nil
}

func copyIntegers[T int16 | int32 | int64](source arrow.Array, values []T, t vector.Type, bits int) *vector.Vector {
	if !t.Kind.IsInteger() {
		return nil
	}
	out := widen(source, values, t)
	if bits <= sqltype.Bits(t.Kind) {
		return out
	}
	return checkExtremes(out, func(value int64) (int64, error) { return sqltype.CheckInt(value, t.Kind) })
}

func widen[T ~int16 | ~int32 | ~int64](source arrow.Array, values []T, t vector.Type) *vector.Vector {
	words := make([]int64, len(values))
	for i, value := range values {
		words[i] = int64(value)
	}
	return withNulls(source, vector.FromWords(t, words...))
}

// checkExtremes returns v if its least and greatest words pass check, and otherwise nil.
func checkExtremes(v *vector.Vector, check func(int64) (int64, error)) *vector.Vector {
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, word := range v.Words {
		least, greatest = min(least, word), max(greatest, word)
	}
	if _, err := check(least); err != nil {
		return nil
	}
	if _, err := check(greatest); err != nil {
		return nil
	}
	return v
}

func copyStrings[T int32 | int64](source arrow.Array, offsets []T, data []byte, t vector.Type) *vector.Vector {
	if !t.Kind.IsString() || len(data) > vector.MaxDataSize || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil
	}
	longest := len(data)
	if t.Precision != 0 {
		longest = int(t.Precision)
	}
	out := vector.New(t, source.Len())
	for i := range out.Words {
		start, length := int(offsets[i]-offsets[0]), int(offsets[i+1]-offsets[i])
		if length == 0 {
			continue
		}
		// Valid text that is cut only between characters leaves valid pieces.
		if length < 0 || length > longest || start+length > len(data) || !utf8.RuneStart(data[start]) {
			return nil
		}
		out.Words[i] = vector.Ref(start, length)
	}
	out.Data = bytes.Clone(data)
	return withNulls(source, out)
}

func copyUUIDs(source *array.FixedSizeBinary, t vector.Type) *vector.Vector {
	const size = 16
	if t.Kind != vector.UUID || source.DataType().(*arrow.FixedSizeBinaryType).ByteWidth != size || source.NullN() == source.Len() {
		return nil
	}
	out := vector.New(t, source.Len())
	for i := range out.Words {
		out.Words[i] = vector.Ref(size*i, size)
	}
	values := source.Data().Buffers()[1].Bytes()
	out.Data = bytes.Clone(values[size*source.Data().Offset() : size*(source.Data().Offset()+source.Len()) : len(values)])
	return withNulls(source, out)
}

// copyDecimals takes values that have the type's scale, and so few digits that a word holds them.
func copyDecimals(source *array.Decimal128, t vector.Type) *vector.Vector {
	const wordDigits = 16
	scale, digits := source.DataType().(*arrow.Decimal128Type).Scale, int32(wordDigits)
	if t.Precision != 0 {
		digits = min(digits, t.Precision)
	}
	if t.Kind != vector.Numeric || scale < 0 || scale > wordDigits || t.Precision != 0 && scale != int32(t.Scale) {
		return nil
	}
	out, limit := vector.New(t, source.Len()), int64(math.Pow10(int(digits)))
	for i, value := range source.Values() {
		low := int64(value.LowBits())
		if low>>63 != value.HighBits() || low <= -limit || low >= limit {
			return nil
		}
		out.Words[i], _ = vector.PackNumeric(low, int(scale))
	}
	return withNulls(source, out)
}

// withNulls makes NULL the values of out that are null in source.
func withNulls(source arrow.Array, out *vector.Vector) *vector.Vector {
	valid, offset := source.NullBitmapBytes(), source.Data().Offset()
	if len(valid) == 0 || bitutil.CountSetBits(valid, offset, out.Len()) == out.Len() {
		return out
	}
	out.Nulls = make([]bool, out.Len())
	for i := range out.Nulls {
		if bitutil.BitIsNotSet(valid, offset+i) {
			out.Nulls[i], out.Words[i] = true, 0
		}
	}
	return out
}
