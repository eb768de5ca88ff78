package sqltype

import (
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

func init() {
	define(Definition{
		Kind: vector.Bool, Name: "bool", Aliases: []string{"boolean"}, LacksExtremes: true,
		Text: TextForm{
			Append: func(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
				return append(dst, "ft"[v.Words[i]&1])
			},
			Cast: func(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
				return strconv.AppendBool(dst, v.Words[i] != 0)
			},
			Parse: parsing(parseBool, (*vector.Vector).AppendWord),
			JSON: func(v *vector.Vector, i int, _ *time.Location) jsonb.Value {
				return jsonb.Value(strconv.FormatBool(v.Words[i] != 0))
			},
		},
		Binary: BinaryForm{
			Size:   1,
			Append: func(dst []byte, v *vector.Vector, i int) []byte { return append(dst, byte(v.Words[i])) },
			Parse: func(v *vector.Vector, data []byte) error {
				v.AppendWord(int64(min(data[0], 1)))
				return nil
			},
		},
		Arrow: ArrowMapping{
			Type: always(arrow.FixedWidthTypes.Boolean), Import: importBool, InferredFrom: []arrow.Type{arrow.BOOL},
			Export: func(v *vector.Vector, _ arrow.DataType) ([]byte, error) {
				return Bitmap(v.Len(), func(i int) bool { return v.Words[i] != 0 }), nil
			},
		},
		Go: GoMapping{
			Value:    func(v *vector.Vector, i int, _ *time.Location) any { return v.Words[i] != 0 },
			ScanType: reflect.TypeFor[bool](),
		},
		Catalog: CatalogRow{
			OID: 16, ArrayOID: 1000, Category: 'B', Align: 'c', Storage: 'p', Preferred: true, FunctionPrefix: "bool",
		},
	})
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

func importBool(source arrow.Array, out *vector.Vector, _ *time.Location) Appender {
	truths, ok := source.(*array.Boolean)
	if !ok {
		return nil
	}
	return func(row int) error {
		var word int64
		if truths.Value(row) {
			word = 1
		}
		out.AppendWord(word)
		return nil
	}
}
