package sqltype

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// AppendText appends the output form of v[i], which is nothing for NULL.
func AppendText(dst []byte, v *vector.Vector, i int, zone *time.Location) []byte {
	if v.IsNull(i) {
		return dst
	}
	return Of(v.Type.Kind).Text.Append(dst, v, i, zone)
}

// Parse appends to v the value that text spells. Errors keep no reference to text.
func Parse(v *vector.Vector, text string, zone *time.Location) error {
	return Of(v.Type.Kind).Text.Parse(v, text, zone, nil)
}

func textAsJSON(v *vector.Vector, i int, zone *time.Location) jsonb.Value {
	return jsonb.String(string(AppendText(nil, v, i, zone)))
}

// textIsJSON serves the types whose text is already in JSON's syntax.
func textIsJSON(v *vector.Vector, i int, _ *time.Location) jsonb.Value {
	return jsonb.Value(AppendText(nil, v, i, nil))
}

// appendStored serves the types that are stored as their text.
func appendStored(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
	return append(dst, v.Bytes(i)...)
}

// parsing makes a TextForm.Parse of a function that needs only the text, and one that appends its result.
func parsing[T any](parse func(string) (T, error), keep func(*vector.Vector, T)) parser {
	return parsingWithBook(func(text string, _ *datetime.ZoneBook) (T, error) { return parse(text) }, keep)
}

func parsingWithBook[T any](parse func(string, *datetime.ZoneBook) (T, error), keep func(*vector.Vector, T)) parser {
	return func(v *vector.Vector, text string, _ *time.Location, book *datetime.ZoneBook) error {
		value, err := parse(text, book)
		if err == nil {
			keep(v, value)
		}
		return err
	}
}

type parser = func(v *vector.Vector, text string, zone *time.Location, book *datetime.ZoneBook) error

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
