package sqltype

import (
	"cmp"
	"math"
	"reflect"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

func init() {
	define(Definition{
		Kind: vector.JSON, Name: "json", LacksExtremes: true, LacksEquality: true,
		Text: TextForm{
			Append: appendStored,
			Parse: parsing(func(text string) (string, error) {
				return text, cmp.Or(CheckEncoding(text), jsonb.CheckWritten(text))
			}, (*vector.Vector).AppendText),
		},
		Go:      GoMapping{ScanType: reflect.TypeFor[[]byte]()},
		Catalog: CatalogRow{OID: 114, ArrayOID: 199, Category: 'U', Align: 'i', Storage: 'x'},
	})
}

// JSON returns v[i] as to_jsonb does. Only json, which can hold what jsonb cannot, makes it fail.
func JSON(v *vector.Vector, i int, zone *time.Location) (jsonb.Value, error) {
	switch kind := v.Type.Kind; {
	case v.IsNull(i):
		return jsonb.Null, nil
	case kind == vector.JSON:
		return jsonb.Parse(v.Text(i))
	case kind == vector.Array:
		return arrayAsJSON(v.Elements(i), v.Shape(i), zone)
	case kind == vector.Record:
		var members []jsonb.Member
		for _, field := range v.Fields(i) {
			value, err := JSON(field.Shown, 0, zone)
			if err != nil {
				return "", err
			}
			members = append(members, jsonb.Member{Key: field.Name, Value: value})
		}
		return jsonb.Object(members), nil
	}
	return Of(v.Type.Kind).Text.JSON(v, i, zone), nil
}

func arrayAsJSON(elements *vector.Vector, shape vector.Shape, zone *time.Location) (_ jsonb.Value, err error) {
	text := appendNested(nil, shape, elements.Len(), brackets{'[', ']', ", ", ", "}, func(dst []byte, e int) []byte {
		value, failure := JSON(elements, e, zone)
		err = cmp.Or(err, failure)
		return append(dst, value...)
	})
	return jsonb.Value(text), err
}

// AppendJSON appends v[i] as to_json does. separator stands between the outermost elements or fields.
func AppendJSON(dst []byte, v *vector.Vector, i int, zone *time.Location, separator string) []byte {
	switch kind := v.Type.Kind; {
	case v.IsNull(i):
		return append(dst, jsonb.Null...)
	case kind.IsJSON():
		return append(dst, v.Bytes(i)...)
	case kind.IsFloat() && math.Abs(v.Float(i)) <= math.MaxFloat64: // As jsonb, 1e300 would be written out in full.
		return AppendText(dst, v, i, zone)
	case kind == vector.Array:
		elements := v.Elements(i)
		return appendNested(dst, v.Shape(i), elements.Len(), brackets{'[', ']', separator, ","}, func(dst []byte, e int) []byte {
			return AppendJSON(dst, elements, e, zone, ",")
		})
	case kind == vector.Record:
		dst = append(dst, '{')
		for position, field := range v.Fields(i) {
			if position > 0 {
				dst = append(dst, separator...)
			}
			dst = AppendJSON(append(append(dst, jsonb.String(field.Name)...), ':'), field.Shown, 0, zone, ",")
		}
		return append(dst, '}')
	}
	return append(dst, Of(v.Type.Kind).Text.JSON(v, i, zone)...)
}
