package sqltype

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const whiteSpace = " \t\n\r\v\f"

// Packages arrowconv and govalue take arrays apart, and convert the elements by their own definition.
func init() {
	define(Definition{
		Kind: vector.Array, Name: "array",
		Text:   TextForm{Append: appendArray, Parse: parseArray},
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

func appendArray(dst []byte, v *vector.Vector, row int, zone *time.Location) []byte {
	elements, shape := v.Elements(row), v.Shape(row)
	if slices.ContainsFunc(shape, func(d vector.Dimension) bool { return d.Lower != 1 }) {
		dst = append(AppendBounds(dst, shape), '=')
	}
	var text []byte
	return appendNested(dst, shape, elements.Len(), brackets{'{', '}', ",", ","}, func(dst []byte, i int) []byte {
		text = AppendText(text[:0], elements, i, zone)
		switch {
		case elements.IsNull(i):
			return append(dst, "NULL"...)
		case len(text) == 0 || bytes.ContainsAny(text, `{},"\`+whiteSpace) || bytes.EqualFold(text, []byte("null")):
			return appendQuotedElement(dst, text)
		}
		return append(dst, text...)
	})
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
	p := arrayParser{
		text: text, rest: text, elements: vector.New(v.Type.Element(), 0), zone: zone, book: book,
	}
	bounds, err := p.bounds()
	if err == nil {
		err = p.list(0)
	}
	if err != nil {
		return err
	}
	sameLength := func(d vector.Dimension, length int) bool { return d.Length == length }
	lengths := p.lengths[:p.depth]
	if p.skipSpace() != "" || bounds != nil && !slices.EqualFunc(bounds, lengths, sameLength) {
		return p.malformed()
	}
	for axis := len(bounds); axis < p.depth && p.depth > 1; axis++ {
		bounds = append(bounds, vector.Dimension{Lower: 1, Length: lengths[axis]})
	}
	v.AppendArray(bounds, p.elements)
	return nil
}

type arrayParser struct {
	text, rest string
	elements   *vector.Vector
	zone       *time.Location
	book       *datetime.ZoneBook
	// lengths has that of the first list at each level, and depth is the level of the elements, once one is met.
	lengths [vector.MaxDimensions]int
	depth   int
}

func (p *arrayParser) malformed() error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed array literal: %q", p.text)
}

func (p *arrayParser) skipSpace() string {
	p.rest = strings.TrimLeft(p.rest, whiteSpace)
	return p.rest
}

func (p *arrayParser) accept(symbol string) (found bool) {
	p.rest, found = strings.CutPrefix(p.skipSpace(), symbol)
	return found
}

// bounds reads what may come before the braces, as in [0:2]={1,2,3}.
func (p *arrayParser) bounds() (shape vector.Shape, err error) {
	for p.accept("[") {
		var written string
		written, p.rest, _ = strings.Cut(p.rest, "]")
		first, last, hasLower := strings.Cut(written, ":")
		if !hasLower {
			first, last = "1", first
		}
		lower, lowerErr := strconv.ParseInt(first, 10, 32)
		upper, upperErr := strconv.ParseInt(last, 10, 32)
		switch {
		case lowerErr != nil || upperErr != nil:
			return nil, p.malformed()
		case upper < lower:
			return nil, sqlerr.New(sqlerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
		}
		shape = append(shape, vector.Dimension{Lower: int(lower), Length: int(upper - lower + 1)})
	}
	if shape != nil && !p.accept("=") {
		return nil, p.malformed()
	}
	return shape, CheckShape(shape)
}

func (p *arrayParser) list(level int) error {
	if level == vector.MaxDimensions {
		return errTooManyDimensions
	} else if !p.accept("{") {
		return p.malformed()
	}
	length := 0
	for ; !p.accept("}"); length++ {
		if length > 0 && !p.accept(",") {
			return p.malformed()
		} else if err := p.item(level + 1); err != nil {
			return err
		}
	}
	p.lengths[level] = cmp.Or(p.lengths[level], length)
	if p.lengths[level] != length || length == 0 && level > 0 {
		return p.malformed()
	}
	return nil
}

func (p *arrayParser) item(level int) error {
	if strings.HasPrefix(p.skipSpace(), "{") && p.depth != level {
		return p.list(level)
	}
	element, literal, rest, ok := cutElement(p.rest)
	p.rest, p.depth = rest, cmp.Or(p.depth, level)
	switch {
	case !ok || p.depth != level || level < vector.MaxDimensions && p.lengths[level] != 0:
		return p.malformed()
	case !literal && strings.EqualFold(element, "null"):
		p.elements.AppendNull()
		return nil
	}
	return Of(p.elements.Type.Kind).Text.Parse(p.elements, element, p.zone, p.book)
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
