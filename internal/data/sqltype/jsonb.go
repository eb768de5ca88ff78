package sqltype

import (
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// jsonbVersion comes before the text in the binary form.
const jsonbVersion = 1

var versionedText = BinaryForm{
	Append: func(dst []byte, v *vector.Vector, i int) []byte {
		return append(append(dst, jsonbVersion), v.Bytes(i)...)
	},
	Parse: parseVersionedText,
}

func init() {
	define(Definition{
		Kind: vector.JSONB, Name: "jsonb", LacksExtremes: true,
		Text: TextForm{
			Append: appendStored, Parse: parseJSONB,
			JSON: func(v *vector.Vector, i int, _ *time.Location) jsonb.Value { return jsonb.Value(v.Text(i)) },
		},
		Binary: versionedText,
		Arrow:  ArrowMapping{InferredFrom: []arrow.Type{arrow.STRUCT, arrow.MAP}},
		// database/sql fills a json.RawMessage only from bytes.
		Go:      GoMapping{ScanType: reflect.TypeFor[[]byte]()},
		Catalog: CatalogRow{OID: 3802, ArrayOID: 3807, Category: 'U', Align: 'i', Storage: 'x'},
	})
}

func parseJSONB(v *vector.Vector, text string, _ *time.Location, _ *datetime.ZoneBook) error {
	if err := CheckEncoding(text); err != nil {
		return err
	}
	value, err := jsonb.Parse(text)
	if err == nil {
		v.AppendText(string(value))
	}
	return err
}

func parseVersionedText(v *vector.Vector, data []byte) error {
	if len(data) == 0 || data[0] != jsonbVersion {
		return malformedBinary(v.Type)
	}
	return Parse(v, string(data[1:]), nil)
}
