package sqltype

import (
	"bytes"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const whiteSpace = " \t\n\r\v\f"

// ErrDimensions refuses an array of arrays.
var ErrDimensions = sqlerr.Unsupported("an array of more than one dimension")

// Packages arrowconv and govalue take arrays apart, and convert the elements by their own definition.
func init() {
	define(Definition{
		Kind: vector.Array, Name: "array",
		Text:   TextForm{Append: appendArray, Parse: parseArray, JSON: arrayAsJSON},
		Binary: BinaryForm{Append: appendBinaryArray, Parse: parseBinaryArray},
		Arrow: ArrowMapping{
			Type: arrayInArrow, Import: func(arrow.Array, *vector.Vector, *time.Location) Appender { return nil },
		},
		Catalog: CatalogRow{Category: 'A'},
	})
}

func arrayInArrow(t vector.Type) arrow.DataType {
	return arrow.ListOf(Of(t.Elem).Arrow.Type(t.Element()))
}

func arrayAsJSON(v *vector.Vector, i int, zone *time.Location) jsonb.Value {
	elements := v.Elements(i)
	members := make([]jsonb.Member, elements.Len())
	for e := range members {
		members[e].Value = JSON(elements, e, zone)
	}
	return jsonb.Array(members)
}

func appendArray(dst []byte, v *vector.Vector, row int, zone *time.Location) []byte {
	elements := v.Elements(row)
	dst = append(dst, '{')
	var text []byte
	for i := range elements.Len() {
		if i > 0 {
			dst = append(dst, ',')
		}
		text = AppendText(text[:0], elements, i, zone)
		switch {
		case elements.IsNull(i):
			dst = append(dst, "NULL"...)
		case len(text) == 0 || bytes.ContainsAny(text, `{},"\`+whiteSpace) || bytes.EqualFold(text, []byte("null")):
			dst = appendQuotedElement(dst, text)
		default:
			dst = append(dst, text...)
		}
	}
	return append(dst, '}')
}

func appendQuotedElement(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}

func parseArray(v *vector.Vector, text string, zone *time.Location, book *datetime.ZoneBook) error {
	if err := CheckEncoding(text); err != nil {
		return err
	}
	elements, err := parseElements(text, v.Type.Element(), zone, book)
	if err == nil {
		v.AppendElements(elements)
	}
	return err
}

func parseElements(text string, elem vector.Type, zone *time.Location, book *datetime.ZoneBook) (*vector.Vector, error) {
	bad := func() error { return sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed array literal: %q", text) }
	rest := strings.Trim(text, whiteSpace)
	if strings.HasPrefix(rest, "[") && strings.Contains(rest, "]={") {
		return nil, sqlerr.Unsupported("an array with explicit bounds")
	}
	if !strings.HasPrefix(rest, "{") || !strings.HasSuffix(rest, "}") {
		return nil, bad()
	}
	elements, parse := vector.New(elem, 0), Of(elem.Kind).Text.Parse
	rest = strings.TrimLeft(rest[1:], whiteSpace)
	if rest == "}" {
		return elements, nil
	}
	if strings.HasPrefix(rest, "{") {
		return nil, ErrDimensions
	}
	for {
		element, literal, after, ok := cutElement(strings.TrimLeft(rest, whiteSpace))
		if !ok || after != "}" && after[0] != ',' {
			return nil, bad()
		}
		if !literal && strings.EqualFold(element, "null") {
			elements.AppendNull()
		} else if err := parse(elements, element, zone, book); err != nil {
			return nil, err
		}
		if after == "}" {
			return elements, nil
		}
		rest = after[1:]
	}
}

// cutElement reads up to the comma or brace after an element. literal is set if
// it had quotes or escapes, and so cannot be NULL.
func cutElement(text string) (element string, literal bool, rest string, ok bool) {
	var value []byte
	text, quoted := strings.CutPrefix(text, `"`)
	kept := 0 // the length of value without unescaped space at its end
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			value = append(value, text[i])
			literal, kept = true, len(value)
		case quoted && c == '"':
			rest = strings.TrimLeft(text[i+1:], whiteSpace)
			return string(value), true, rest, rest != ""
		case !quoted && strings.IndexByte(`{},"`, c) >= 0:
			return string(value[:kept]), literal, text[i:], kept > 0
		default:
			value = append(value, c)
			if strings.IndexByte(whiteSpace, c) < 0 {
				kept = len(value)
			}
		}
	}
	return "", false, "", false
}
