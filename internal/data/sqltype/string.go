package sqltype

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func init() {
	form := TextForm{Append: appendStored, Parse: parseString}
	define(Definition{
		Kind: vector.Text, Name: "text", Text: form,
		Catalog: CatalogRow{
			OID: 25, ArrayOID: 1009, Category: 'S', Align: 'i', Storage: 'x', Preferred: true,
			FunctionPrefix: "text", Measures: stringMeasures,
		},
	})
	length := Modifiers{
		Apply:  withLength,
		Pack:   func(t vector.Type) int32 { return t.Precision + typmodHeader },
		Unpack: func(typmod int32) []int { return []int{int(typmod - typmodHeader)} },
	}
	define(Definition{
		Kind: vector.Char, Name: "bpchar", Family: vector.Text, Modifiers: length,
		Text: TextForm{Append: appendStored, Cast: appendUnpadded, Parse: parseString},
		Catalog: CatalogRow{
			OID: 1042, ArrayOID: 1014, Category: 'S', Align: 'i', Storage: 'x',
			FunctionPrefix: "bpchar", Measures: stringMeasures,
		},
	})
	// An extension has no fixed OID. This one is below those of users' objects, and above PostgreSQL's own.
	define(Definition{
		Kind: vector.Citext, Name: "citext", Aliases: []string{"public.citext"}, Family: vector.Text, Rank: -1, Text: form,
		Catalog: CatalogRow{OID: 15800, ArrayOID: 15801, Category: 'S', Align: 'i', Storage: 'x', FunctionPrefix: "citext"},
	})
	define(Definition{
		Kind: vector.Varchar, Name: "varchar", Family: vector.Text, Text: form, Modifiers: length,
		Catalog: CatalogRow{
			OID: 1043, ArrayOID: 1015, Category: 'S', Align: 'i', Storage: 'x',
			FunctionPrefix: "varchar", Measures: stringMeasures,
		},
	})
	// A literal is its text until something gives it a type.
	define(Definition{Kind: vector.Unknown, Text: form})
}

func appendUnpadded(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
	return append(dst, strings.TrimRight(v.Text(i), " ")...)
}

func withLength(kind vector.Kind, modifiers []int) (vector.Type, error) {
	const longest = 10 << 20
	if modifiers[0] < 1 || modifiers[0] > longest {
		return invalidModifier("length for type %s must be between 1 and %d", kind.Type(), longest)
	}
	return vector.Type{Kind: kind, Precision: int32(modifiers[0])}, nil
}

func stringMeasures(t vector.Type) map[string]any {
	const longestText, longestCharacter = 1 << 30, 4
	if t.Precision == 0 {
		return map[string]any{"character_octet_length": longestText}
	}
	return map[string]any{"character_maximum_length": t.Precision, "character_octet_length": t.Precision * longestCharacter}
}

func parseString(v *vector.Vector, text string, _ *time.Location, _ *datetime.ZoneBook) error {
	if err := CheckEncoding(text); err != nil {
		return err
	}
	text, err := FitString(text, v.Type, false)
	if err == nil {
		v.AppendText(text)
	}
	return err
}

// FitString holds text to the length of t. What is over is cut off if it is only
// spaces or if truncate is set, and is an error otherwise. A char is filled up with spaces.
func FitString(text string, t vector.Type, truncate bool) (string, error) {
	if t.IsMySQL() {
		text = strings.TrimRight(text, " ")
	}
	left := int(t.Precision)
	if t.Kind == vector.Char {
		text += strings.Repeat(" ", max(left-utf8.RuneCountInString(text), 0))
	}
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
		return FitString(text[:end], t, truncate)
	}
	return text, nil
}
