package textform

import (
	"bytes"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/expr/datetime"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

const whiteSpace = " \t\n\r\v\f"

// ErrDimensions refuses an array of arrays.
var ErrDimensions = sqlerr.Unsupported("an array of more than one dimension")

func appendArray(dst []byte, elements *vector.Vector, zone *time.Location) []byte {
	dst = append(dst, '{')
	var text []byte
	for i := range elements.Len() {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch text = Append(text[:0], elements, i, zone); {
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

func parseArray(text string, elem vector.Kind, zone *time.Location, book *datetime.ZoneBook) (*vector.Vector, error) {
	bad := func() error { return sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed array literal: %q", text) }
	rest := strings.Trim(text, whiteSpace)
	if strings.HasPrefix(rest, "[") && strings.Contains(rest, "]={") {
		return nil, sqlerr.Unsupported("an array with explicit bounds")
	}
	if !strings.HasPrefix(rest, "{") || !strings.HasSuffix(rest, "}") {
		return nil, bad()
	}
	elements := vector.New(elem.Type(), 0)
	if rest = strings.TrimLeft(rest[1:], whiteSpace); rest == "}" {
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
		} else if err := ParseWith(elements, element, zone, book); err != nil {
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
			if value = append(value, c); strings.IndexByte(whiteSpace, c) < 0 {
				kept = len(value)
			}
		}
	}
	return "", false, "", false
}
