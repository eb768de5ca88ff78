package sqltype

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

func init() {
	smallint := integer[int16](vector.Int2, arrow.PrimitiveTypes.Int16, CatalogRow{OID: 21, ArrayOID: 1005, Align: 's'})
	smallint.Aliases, smallint.Rank = []string{"smallint"}, 1
	smallint.Arrow.InferredFrom = []arrow.Type{arrow.INT8, arrow.UINT8, arrow.INT16}
	smallint.Binary.Append = func(dst []byte, v *vector.Vector, i int) []byte {
		return bigEndian.AppendUint16(dst, uint16(v.Words[i]))
	}
	define(smallint)

	plain := integer[int32](vector.Int4, arrow.PrimitiveTypes.Int32, CatalogRow{OID: 23, ArrayOID: 1007, Align: 'i'})
	plain.Aliases, plain.Rank = []string{"int", "integer"}, 2
	plain.Arrow.InferredFrom = []arrow.Type{arrow.UINT16, arrow.INT32}
	plain.Binary.Append = func(dst []byte, v *vector.Vector, i int) []byte {
		return bigEndian.AppendUint32(dst, uint32(v.Words[i]))
	}
	define(plain)

	bigint := integer[int64](vector.Int8, arrow.PrimitiveTypes.Int64, CatalogRow{OID: 20, ArrayOID: 1016, Align: 'd'})
	bigint.Aliases, bigint.Rank = []string{"bigint"}, 3
	bigint.Arrow.InferredFrom = []arrow.Type{arrow.UINT32, arrow.INT64}
	bigint.Binary.Append = appendBinaryWord
	define(bigint)
}

// integer returns what the integer types have in common.
func integer[T int16 | int32 | int64](kind vector.Kind, inArrow arrow.DataType, row CatalogRow) Definition {
	size := Bits(kind) / 8
	name := "int" + strconv.Itoa(size)
	row.Category, row.Storage, row.FunctionPrefix = 'N', 'p', name
	row.Measures = func(vector.Type) map[string]any {
		return map[string]any{"numeric_precision": Bits(kind), "numeric_precision_radix": 2, "numeric_scale": 0}
	}
	return Definition{
		Kind: kind, Name: name, Family: vector.Float8, Catalog: row,
		Text:   TextForm{Append: appendInteger, Parse: parseInteger, JSON: textIsJSON},
		Binary: BinaryForm{Size: int16(size), Parse: parseBinaryInteger},
		Arrow:  ArrowMapping{Type: always(inArrow), Export: exportWords[T], Import: importNumber},
		Go: GoMapping{
			Value:    func(v *vector.Vector, i int, _ *time.Location) any { return v.Words[i] },
			ScanType: reflect.TypeFor[T](),
		},
	}
}

func appendInteger(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
	return strconv.AppendInt(dst, v.Words[i], 10)
}

func parseInteger(v *vector.Vector, text string, _ *time.Location, _ *datetime.ZoneBook) error {
	kind := v.Type.Kind
	value, err := strconv.ParseInt(strings.TrimSpace(text), 10, Bits(kind))
	switch {
	case err == nil:
		v.AppendWord(value)
		return nil
	case errors.Is(err, strconv.ErrRange):
		return textOutOfRange(kind, text)
	}
	return malformed(kind, text)
}

func parseBinaryInteger(v *vector.Vector, data []byte) error {
	value := int64(int8(data[0]))
	for _, b := range data[1:] {
		value = value<<8 | int64(b)
	}
	v.AppendWord(value)
	return nil
}

// CheckInt returns value if it is in the range of an integer kind.
func CheckInt(value int64, kind vector.Kind) (int64, error) {
	if spare := 64 - Bits(kind); value<<spare>>spare != value {
		return 0, outOfRange(value, kind)
	}
	return value, nil
}
