package sqltype

import (
	"encoding/hex"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func init() {
	define(Definition{
		Kind: vector.Bytea, Name: "bytea", LacksExtremes: true,
		Text: TextForm{
			Append: func(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
				return hex.AppendEncode(append(dst, `\x`...), v.Bytes(i))
			},
			Parse: parsing(parseBytea, (*vector.Vector).AppendBytes),
		},
		Binary: storedAsBinary(0),
		Arrow: ArrowMapping{
			Type: always(arrow.BinaryTypes.Binary),
			Import: func(source arrow.Array, out *vector.Vector, _ *time.Location) Appender {
				return importBinary(source, func(value []byte) error { return ParseBinary(out, value) })
			},
			InferredFrom: []arrow.Type{arrow.BINARY, arrow.LARGE_BINARY, arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY},
		},
		Go: GoMapping{
			Value:      func(v *vector.Vector, i int, _ *time.Location) any { return append([]byte{}, v.Bytes(i)...) },
			ScanType:   reflect.TypeFor[[]byte](),
			TakesBytes: func([]byte) bool { return true },
		},
		Catalog: CatalogRow{OID: 17, ArrayOID: 1001, Category: 'U', Align: 'i', Storage: 'x', FunctionPrefix: "bytea"},
	})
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
