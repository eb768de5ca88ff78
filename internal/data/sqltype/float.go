package sqltype

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

func init() {
	single := float(vector.Float4, "float4", 24, CatalogRow{OID: 700, ArrayOID: 1021, Align: 'i'})
	single.Aliases, single.Rank, single.Go.ScanType = []string{"real"}, 5, reflect.TypeFor[float32]()
	single.Binary = BinaryForm{
		Size: 4,
		Append: func(dst []byte, v *vector.Vector, i int) []byte {
			return bigEndian.AppendUint32(dst, math.Float32bits(float32(v.Float(i))))
		},
		Parse: func(v *vector.Vector, data []byte) error {
			return FromFloat(v, float64(math.Float32frombits(bigEndian.Uint32(data))))
		},
	}
	single.Arrow = ArrowMapping{
		Type: always(arrow.PrimitiveTypes.Float32), Import: importNumber,
		InferredFrom: []arrow.Type{arrow.FLOAT16, arrow.FLOAT32},
		Export:       func(v *vector.Vector, _ arrow.DataType) ([]byte, error) { return convert[float32](v.Floats()), nil },
	}
	define(single)

	double := float(vector.Float8, "float8", 53, CatalogRow{OID: 701, ArrayOID: 1022, Align: 'd', Preferred: true})
	double.Aliases, double.Rank, double.Go.ScanType = []string{"double precision"}, 6, reflect.TypeFor[float64]()
	double.Binary = BinaryForm{
		Size: 8, Append: appendBinaryWord,
		Parse: func(v *vector.Vector, data []byte) error {
			return FromFloat(v, math.Float64frombits(bigEndian.Uint64(data)))
		},
	}
	double.Arrow = ArrowMapping{
		Type: always(arrow.PrimitiveTypes.Float64), Import: importNumber, InferredFrom: []arrow.Type{arrow.FLOAT64},
		Export: exportWords[int64],
	}
	define(double)
}

// float returns what the two float types have in common.
func float(kind vector.Kind, name string, significantBits int, row CatalogRow) Definition {
	width := Bits(kind)
	row.Category, row.Storage, row.FunctionPrefix = 'N', 'p', name
	row.Measures = func(vector.Type) map[string]any {
		return map[string]any{"numeric_precision": significantBits, "numeric_precision_radix": 2}
	}
	return Definition{
		Kind: kind, Name: name, Family: vector.Float8, Catalog: row,
		Text: TextForm{
			Append: func(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
				return appendFloat(dst, v.Float(i), width)
			},
			Parse: parsing(func(text string) (float64, error) { return ParseFloat(text, kind) }, (*vector.Vector).AppendFloat),
			JSON:  floatAsJSON,
		},
		Go: GoMapping{Value: func(v *vector.Vector, i int, _ *time.Location) any { return v.Float(i) }},
	}
}

func floatAsJSON(v *vector.Vector, i int, _ *time.Location) jsonb.Value {
	if math.IsNaN(v.Float(i)) || math.IsInf(v.Float(i), 0) {
		return textAsJSON(v, i, nil)
	}
	number, _ := jsonb.Parse(string(AppendText(nil, v, i, nil))) // a finite float's text is a JSON number
	return number
}

// ParseFloat reads a real or a double precision.
func ParseFloat(text string, kind vector.Kind) (float64, error) {
	trimmed := strings.TrimSpace(text)
	value, err := strconv.ParseFloat(trimmed, Bits(kind))
	if errors.Is(err, strconv.ErrSyntax) || strings.IndexByte(trimmed, '_') >= 0 {
		return 0, malformed(kind, text)
	}
	if err != nil || value == 0 && underflows(trimmed) {
		return 0, textOutOfRange(kind, text)
	}
	return value, nil
}

// underflows reports whether text, which was read as zero, has a digit that is not.
func underflows(text string) bool {
	rest := strings.TrimLeft(text, "+-0.")
	return rest != "" && rest[0]-'1' < 9
}

// appendFloat appends the fewest digits that read back as value.
func appendFloat(dst []byte, value float64, bits int) []byte {
	switch {
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	}
	least, limit := 1e-4, 1e15
	if bits == 32 {
		least, limit = float64(float32(1e-4)), 1e6
	}
	switch size := math.Abs(value); {
	case size >= limit:
		return appendLargeFloat(dst, value, bits)
	case size != 0 && size < least:
		return strconv.AppendFloat(dst, value, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, bits)
}

// appendLargeFloat adds digits while those so far lie exactly halfway to the next
// float. Go accepts such a spelling if it rounds to value, and PostgreSQL does not.
func appendLargeFloat(dst []byte, value float64, bits int) []byte {
	const exactBits = 256
	text := strconv.AppendFloat(nil, value, 'e', -1, bits)
	for decimals := bytes.IndexByte(text, 'e') - bytes.IndexAny(text, "123456789") - 1; ; decimals++ {
		exact, _, _ := big.ParseFloat(string(text), 10, exactBits, big.ToNearestEven)
		halfwayBits := uint(54)
		if bits == 32 {
			halfwayBits = 25
		}
		if exact.MinPrec() != halfwayBits {
			return append(dst, text...)
		}
		text = strconv.AppendFloat(text[:0], value, 'e', max(decimals, 1), bits)
	}
}
