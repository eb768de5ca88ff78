package pgvalue

import (
	"encoding/binary"
	"math"

	"github.com/deltaloom/deltaloom/internal/expr/datetime"
	"github.com/deltaloom/deltaloom/internal/expr/textform"
	"github.com/deltaloom/deltaloom/internal/fit"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

const (
	// PostgreSQL counts from 2000, and a vector from 1970.
	epochDays   = 10957
	epochMicros = epochDays * datetime.Day

	jsonbVersion = 1
	// nullLength stands in place of the length of a NULL.
	nullLength = math.MaxUint32
)

var order = binary.BigEndian

// Append appends the binary form of v[i], which is not NULL.
func Append(dst []byte, v *vector.Vector, i int) []byte {
	switch word := v.Words[i]; v.Type.Kind {
	case vector.Bool:
		return append(dst, byte(word))
	case vector.Int2:
		return order.AppendUint16(dst, uint16(word))
	case vector.Int4:
		return order.AppendUint32(dst, uint32(word))
	case vector.Int8, vector.Float8:
		return order.AppendUint64(dst, uint64(word))
	case vector.Float4:
		return order.AppendUint32(dst, math.Float32bits(float32(v.Float(i))))
	case vector.Numeric:
		return appendNumeric(dst, v.Decimal(i))
	case vector.Date:
		return order.AppendUint32(dst, uint32(word-epochDays))
	case vector.Timestamp, vector.TimestampTZ:
		return order.AppendUint64(dst, uint64(word-epochMicros))
	case vector.Interval:
		span := v.Interval(i)
		return order.AppendUint32(order.AppendUint32(order.AppendUint64(dst, uint64(span.Micros)), uint32(span.Days)), uint32(span.Months))
	case vector.JSONB:
		return textform.Append(append(dst, jsonbVersion), v, i, nil)
	case vector.Array:
		return appendArray(dst, v.Elements(i))
	}
	return append(dst, v.Bytes(i)...)
}

// AppendField appends the length of v[i], or -1 for NULL, and then its binary form.
func AppendField(dst []byte, v *vector.Vector, i int) []byte {
	start := len(dst)
	if dst = order.AppendUint32(dst, nullLength); !v.IsNull(i) {
		dst = Append(dst, v, i)
		order.PutUint32(dst[start:], uint32(len(dst)-start-4))
	}
	return dst
}

// Parse appends to v the value whose binary form is data. On failure it appends nothing.
func Parse(v *vector.Vector, data []byte) error {
	if size := Size(v.Type); size != variable && int(size) != len(data) {
		return malformed(v.Type)
	}
	switch v.Type.Kind {
	case vector.Bool:
		v.AppendWord(int64(min(data[0], 1)))
	case vector.Int2:
		v.AppendWord(int64(int16(order.Uint16(data))))
	case vector.Int4:
		v.AppendWord(int64(int32(order.Uint32(data))))
	case vector.Int8:
		v.AppendWord(int64(order.Uint64(data)))
	case vector.Float4:
		return fit.Float(v, float64(math.Float32frombits(order.Uint32(data))))
	case vector.Float8:
		return fit.Float(v, math.Float64frombits(order.Uint64(data)))
	case vector.Numeric:
		return parseNumeric(v, data)
	case vector.Date:
		return parseDate(v, int32(order.Uint32(data)))
	case vector.Timestamp, vector.TimestampTZ:
		return parseTimestamp(v, int64(order.Uint64(data)))
	case vector.Interval:
		v.AppendInterval(vector.IntervalValue{Micros: int64(order.Uint64(data)), Days: int32(order.Uint32(data[8:])), Months: int32(order.Uint32(data[12:]))})
	case vector.Bytea, vector.UUID:
		v.AppendBytes(data)
	case vector.JSONB:
		if len(data) == 0 || data[0] != jsonbVersion {
			return malformed(v.Type)
		}
		return textform.Parse(v, string(data[1:]), nil)
	case vector.Array:
		return parseArray(v, data)
	default:
		return textform.Parse(v, string(data), nil)
	}
	return nil
}

func parseDate(v *vector.Vector, days int32) error {
	if days == math.MaxInt32 || days == math.MinInt32 {
		return sqlerr.Unsupported("an infinite date")
	}
	return fit.Date(v, int64(days)+epochDays)
}

func parseTimestamp(v *vector.Vector, micros int64) error {
	switch {
	case micros == math.MaxInt64 || micros == math.MinInt64:
		return sqlerr.Unsupported("an infinite timestamp")
	case micros > math.MaxInt64-epochMicros:
		return datetime.ErrTimestampRange
	}
	return fit.Timestamp(v, micros+epochMicros)
}

func malformed(t vector.Type) error {
	return sqlerr.New("22P03", "incorrect binary data format for type %s", t)
}
