// Package mysqlvalue reads and writes values as MySQL does. Where MySQL and MariaDB differ, it follows MariaDB.
package mysqlvalue

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Verdict says how well a text spells a value.
type Verdict uint8

// The verdicts. A query takes a Truncated value, and a write fails for it.
const (
	Exact Verdict = iota
	// Truncated is a value that something follows, or that was out of range.
	Truncated
	// Zero is a date whose month or day is 0.
	Zero
	Invalid
)

// SecondDigits is the most digits that a fraction of a second has.
const SecondDigits = 6

// Digits returns how many digits of a second a type's values are written with, if that is fixed.
func Digits(t vector.Type) (digits int, isFixed bool) {
	return max(int(t.Precision)-1, 0), t.Precision != 0 || t.Kind == vector.Date
}

// AppendText appends v[i], which is not NULL. Binary data is its bytes.
func AppendText(dst []byte, v *vector.Vector, i int, zone *time.Location) []byte {
	switch word := v.Words[i]; v.Type.Kind {
	case vector.Bytea:
		return append(dst, v.Bytes(i)...)
	case vector.Bool:
		return strconv.AppendInt(dst, word, 10)
	case vector.Float4, vector.Float8:
		return appendFloat(dst, v.Float(i), v.Type)
	case vector.Date:
		return time.Unix(word*(datetime.Day/datetime.Second), 0).UTC().AppendFormat(dst, time.DateOnly)
	case vector.Timestamp:
		return appendDatetime(dst, word, v.Type)
	case vector.TimestampTZ:
		return appendDatetime(dst, datetime.ToLocal(word, zone), v.Type)
	case vector.Time:
		return appendTime(dst, word, v.Type)
	case vector.Interval:
		if span := v.Interval(i); span.Months == 0 {
			return appendTime(dst, Micros(span), v.Type)
		}
	case vector.Int2:
		if v.Type.IsMySQL() {
			return fmt.Appendf(dst, "%04d", word)
		}
	}
	return sqltype.AppendText(dst, v, i, zone)
}

// Micros returns an interval as a TIME.
func Micros(span datetime.Interval) int64 {
	const most = math.MaxInt64 / 2
	days := int64(span.Months)*30 + int64(span.Days)
	return min(max(days, -most/datetime.Day), most/datetime.Day)*datetime.Day + min(max(span.Micros, -most), most)
}

func appendDatetime(dst []byte, micros int64, t vector.Type) []byte {
	moment := time.UnixMicro(micros).UTC()
	return appendFraction(moment.AppendFormat(dst, time.DateTime), int64(moment.Nanosecond()/1000), t)
}

func appendTime(dst []byte, micros int64, t vector.Type) []byte {
	if micros < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	seconds := micros / datetime.Second
	return appendFraction(fmt.Appendf(dst, "%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), micros%datetime.Second, t)
}

func appendFraction(dst []byte, micros int64, t vector.Type) []byte {
	digits, isFixed := Digits(t)
	if !isFixed && micros != 0 {
		digits = SecondDigits
	}
	if digits == 0 {
		return dst
	}
	return fmt.Appendf(dst, ".%0*d", digits, micros/decimal.Pow10(SecondDigits-digits))
}

func appendFloat(dst []byte, value float64, t vector.Type) []byte {
	const realDigits, plainDigits = 6, 15
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return strconv.AppendFloat(dst, value, 'g', -1, 64)
	case value == 0:
		value = 0 // and not -0
	case t.Kind == vector.Float4:
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', realDigits-1, 64), 64)
	}
	if t.IsMySQL() {
		return appendFixed(dst, value, t.MySQLModifier())
	}
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(nil, value, 'e', -1, 64), []byte("e"))
	exponent, _ := strconv.Atoi(string(power))
	_, fraction, _ := bytes.Cut(mantissa, []byte("."))
	if exponent < -plainDigits || exponent >= plainDigits && len(fraction) <= exponent {
		return fmt.Appendf(dst, "%se%d", mantissa, exponent)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, 64)
}

// appendFixed fills up with zeros, and not with the digits of the binary fraction.
func appendFixed(dst []byte, value float64, decimals int) []byte {
	shortest := strconv.AppendFloat(nil, value, 'f', -1, 64)
	_, fraction, hasPoint := bytes.Cut(shortest, []byte("."))
	if len(fraction) > decimals {
		return strconv.AppendFloat(dst, value, 'f', decimals, 64)
	}
	if dst = append(dst, shortest...); !hasPoint && decimals > 0 {
		dst = append(dst, '.')
	}
	return append(dst, bytes.Repeat([]byte("0"), decimals-len(fraction))...)
}
