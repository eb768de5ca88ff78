// Package textform converts values to and from PostgreSQL's text forms, and
// holds them to their types' lengths and precisions. A nil zone is UTC.
package textform

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/decimal"
	"github.com/deltaloom/deltaloom/internal/expr/datetime"
	"github.com/deltaloom/deltaloom/internal/expr/jsonb"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// Append appends the output form of v[i], which is nothing for NULL.
func Append(dst []byte, v *vector.Vector, i int, zone *time.Location) []byte {
	if v.IsNull(i) {
		return dst
	}
	switch word := v.Words[i]; v.Type.Kind {
	case vector.Bool:
		return append(dst, "ft"[word&1])
	case vector.Int2, vector.Int4, vector.Int8:
		return strconv.AppendInt(dst, word, 10)
	case vector.Float4:
		return appendFloat(dst, v.Float(i), 32)
	case vector.Float8:
		return appendFloat(dst, v.Float(i), 64)
	case vector.Numeric:
		return v.Decimal(i).Append(dst)
	case vector.Bytea:
		return hex.AppendEncode(append(dst, `\x`...), v.Bytes(i))
	case vector.Date:
		return datetime.AppendDate(dst, word)
	case vector.Timestamp:
		return datetime.AppendTimestamp(dst, word)
	case vector.TimestampTZ:
		return datetime.AppendInstant(dst, word, zone)
	case vector.Interval:
		return datetime.AppendInterval(dst, v.Interval(i))
	case vector.UUID:
		return appendUUID(dst, v.Bytes(i))
	case vector.Array:
		return appendArray(dst, v.Elements(i), zone)
	}
	return append(dst, v.Bytes(i)...)
}

// Parse appends to v the value that text spells. On failure it appends nothing.
func Parse(v *vector.Vector, text string, zone *time.Location) error {
	return ParseWith(v, text, zone, nil)
}

// ParseWith is Parse that finds in book any zone that the text names.
func ParseWith(v *vector.Vector, text string, zone *time.Location, book *datetime.ZoneBook) error {
	switch kind := v.Type.Kind; kind {
	case vector.Bool:
		return read(text, parseBool, v.AppendWord)
	case vector.Int2, vector.Int4, vector.Int8:
		return read(text, func(text string) (int64, error) { return parseInt(text, kind) }, v.AppendWord)
	case vector.Float4, vector.Float8:
		return read(text, func(text string) (float64, error) { return ParseFloat(text, kind) }, v.AppendFloat)
	case vector.Numeric:
		return read(text, func(text string) (decimal.Decimal, error) { return parseNumeric(text, v.Type) }, v.AppendDecimal)
	case vector.Bytea:
		return read(text, parseBytea, v.AppendBytes)
	case vector.Date:
		return read(text, datetime.ParseDate, v.AppendWord)
	case vector.Timestamp, vector.TimestampTZ:
		return read(text, func(text string) (int64, error) { return parseTimestamp(text, v.Type, zone, book) }, v.AppendWord)
	case vector.Interval:
		return read(text, datetime.ParseInterval, v.AppendInterval)
	case vector.UUID:
		return read(text, parseUUID, v.AppendBytes)
	}
	if err := CheckEncoding(text); err != nil {
		return err
	}
	switch v.Type.Kind {
	case vector.JSONB:
		return read(text, jsonb.Parse, func(value jsonb.Value) { v.AppendText(string(value)) })
	case vector.Array:
		return read(text, func(text string) (*vector.Vector, error) { return parseArray(text, v.Type.Elem, zone, book) }, v.AppendElements)
	}
	return read(text, func(text string) (string, error) { return FitString(text, v.Type, false) }, v.AppendText)
}

func read[T any](text string, parse func(string) (T, error), keep func(T)) error {
	value, err := parse(text)
	if err == nil {
		keep(value)
	}
	return err
}

func malformed(kind vector.Kind, text string) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type %s: %q", kind.Type(), text)
}

// CheckEncoding fails unless text is UTF-8 without a zero byte.
func CheckEncoding(text string) error {
	if !utf8.ValidString(text) || strings.IndexByte(text, 0) >= 0 {
		return sqlerr.New(sqlerr.InvalidEncoding, `invalid byte sequence for encoding "UTF8"`)
	}
	return nil
}

// FitString holds text to the length of t. What is over is cut off if it is only
// spaces or if truncate is set, and is an error otherwise.
func FitString(text string, t vector.Type, truncate bool) (string, error) {
	left := int(t.Precision)
	if left == 0 || len(text) <= left {
		return text, nil
	}
	for end := range text {
		if left--; left >= 0 {
			continue
		}
		if !truncate && strings.TrimRight(text[end:], " ") != "" {
			return "", sqlerr.New(sqlerr.StringTooLong, "value too long for type %s", t)
		}
		return text[:end], nil
	}
	return text, nil
}

// FitNumeric holds d to the precision and scale of t.
func FitNumeric(d decimal.Decimal, t vector.Type) (decimal.Decimal, error) {
	if t.Precision == 0 {
		return decimal.Check(d)
	}
	return decimal.Constrain(d, int(t.Precision), int(t.Scale))
}

// FitTimestamp holds a timestamp to the precision of t.
func FitTimestamp(micros int64, t vector.Type) int64 {
	if t.Precision == 0 {
		return micros
	}
	return datetime.RoundTimestamp(micros, int(t.Precision-1))
}

func parseNumeric(text string, t vector.Type) (decimal.Decimal, error) {
	d, err := decimal.Parse(text)
	if err != nil {
		return d, err
	}
	return FitNumeric(d, t)
}

func parseTimestamp(text string, t vector.Type, zone *time.Location, book *datetime.ZoneBook) (micros int64, err error) {
	if t.Kind == vector.Timestamp {
		micros, err = datetime.ParseTimestamp(text)
	} else {
		micros, err = datetime.ParseInstant(text, zone, book)
	}
	return FitTimestamp(micros, t), err
}

func parseBool(text string) (int64, error) {
	switch word := strings.ToLower(strings.TrimSpace(text)); {
	case word == "":
	case strings.HasPrefix("true", word), strings.HasPrefix("yes", word), word == "on", word == "1":
		return 1, nil
	case strings.HasPrefix("false", word), strings.HasPrefix("no", word), word == "of", word == "off", word == "0":
		return 0, nil
	}
	return 0, malformed(vector.Bool, text)
}

func parseBytea(text string) ([]byte, error) {
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		return DecodeHex(digits)
	}
	return DecodeEscapes(text)
}

// DecodeHex reads pairs of hexadecimal digits, which may have white space between them.
func DecodeHex(text string) ([]byte, error) {
	var data []byte
	for digits := range strings.FieldsSeq(text) {
		var err error
		if data, err = hex.AppendDecode(data, []byte(digits)); err != nil {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid hexadecimal data: %q", digits)
		}
	}
	return data, nil
}

// DecodeEscapes reads bytes in which a backslash precedes another, or three octal digits.
func DecodeEscapes(text string) ([]byte, error) {
	var data []byte
	for rest := text; ; {
		plain, escape, found := strings.Cut(rest, `\`)
		if data = append(data, plain...); !found {
			return data, nil
		}
		if strings.HasPrefix(escape, `\`) {
			data, rest = append(data, '\\'), escape[1:]
			continue
		}
		code, err := strconv.ParseUint(escape[:min(3, len(escape))], 8, 8)
		if err != nil || len(escape) < 3 {
			return nil, malformed(vector.Bytea, text)
		}
		data, rest = append(data, byte(code)), escape[3:]
	}
}

func appendUUID(dst, id []byte) []byte {
	for i := range id {
		if i == 4 || i == 6 || i == 8 || i == 10 {
			dst = append(dst, '-')
		}
		dst = hex.AppendEncode(dst, id[i:i+1])
	}
	return dst
}

// parseUUID allows braces, and a hyphen after any group of four digits.
func parseUUID(text string) ([]byte, error) {
	rest, id := []byte(text), make([]byte, 16)
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		rest = rest[1 : len(rest)-1]
	}
	for i := 0; i < len(id); i += 2 {
		if i > 0 {
			rest = bytes.TrimPrefix(rest, []byte("-"))
		}
		if n, _ := hex.Decode(id[i:], rest[:min(4, len(rest))]); n != 2 {
			return nil, malformed(vector.UUID, text)
		}
		rest = rest[4:]
	}
	if len(rest) > 0 {
		return nil, malformed(vector.UUID, text)
	}
	return id, nil
}
