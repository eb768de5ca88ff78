package sqltype

import (
	"bytes"
	"encoding/hex"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const uuidSize = 16

func init() {
	define(Definition{
		Kind: vector.UUID, Name: "uuid", LacksExtremes: true,
		Text: TextForm{
			Append: func(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte { return appendUUID(dst, v.Bytes(i)) },
			Parse:  parsing(parseUUID, (*vector.Vector).AppendBytes),
		},
		Binary: storedAsBinary(uuidSize),
		Arrow: ArrowMapping{
			Type: always(&arrow.FixedSizeBinaryType{ByteWidth: uuidSize}), Export: exportUUIDs, Import: importUUID,
			TextInParquet: true,
		},
		Go:      GoMapping{TakesBytes: func(value []byte) bool { return len(value) == uuidSize }},
		Catalog: CatalogRow{OID: 2950, ArrayOID: 2951, Category: 'U', Align: 'c', Storage: 'p'},
	})
}

func appendUUID(dst, id []byte) []byte {
	for i := range id {
		if i == 4 || i == 6 || i == 8 || i == 10 {
			dst = append(dst, '-')
		}
		dst = hex.AppendEncode(dst, id[i:i+1])
	}
	return dst
}

// parseUUID allows braces, and a hyphen after any group of four digits.
func parseUUID(text string) ([]byte, error) {
	rest, id := []byte(text), make([]byte, uuidSize)
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		rest = rest[1 : len(rest)-1]
	}
	for i := 0; i < len(id); i += 2 {
		if i > 0 {
			rest = bytes.TrimPrefix(rest, []byte("-"))
		}
		if n, _ := hex.Decode(id[i:], rest[:min(4, len(rest))]); n != 2 {
			return nil, malformed(vector.UUID, text)
		}
		rest = rest[4:]
	}
	if len(rest) > 0 {
		return nil, malformed(vector.UUID, text)
	}
	return id, nil
}

func exportUUIDs(v *vector.Vector, _ arrow.DataType) ([]byte, error) {
	values := make([]byte, uuidSize*v.Len())
	for i := range v.Words {
		copy(values[uuidSize*i:], v.Bytes(i))
	}
	return values, nil
}

func importUUID(source arrow.Array, out *vector.Vector, _ *time.Location) Appender {
	if appendText := importText(source, out, nil); appendText != nil {
		return appendText
	}
	return importBinary(source, func(value []byte) error {
		if len(value) != uuidSize {
			return sqlerr.New(sqlerr.InvalidTextRepresentation, "a uuid has %d bytes, not %d", uuidSize, len(value))
		}
		out.AppendBytes(value)
		return nil
	})
}
