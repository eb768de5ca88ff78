package sqltype

import (
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// ErrRecordInput refuses a value of type record that no query has built.
var ErrRecordInput = sqlerr.Unsupported("input of anonymous composite types")

func init() {
	define(Definition{
		Kind: vector.Record, Name: "record", LacksExtremes: true,
		Text: TextForm{
			Append: appendRecord,
			Parse:  func(*vector.Vector, string, *time.Location, *datetime.ZoneBook) error { return ErrRecordInput },
		},
		Binary:  BinaryForm{Append: appendBinaryRecord, Parse: func(*vector.Vector, []byte) error { return ErrRecordInput }},
		Catalog: CatalogRow{OID: 2249, ArrayOID: 2287, Category: 'P', Align: 'd', Storage: 'x'},
	})
}

var doubledQuotes = strings.NewReplacer(`"`, `""`, `\`, `\\`)

func appendRecord(dst []byte, v *vector.Vector, i int, zone *time.Location) []byte {
	dst = append(dst, '(')
	for position, field := range v.Fields(i) {
		if position > 0 {
			dst = append(dst, ',')
		}
		text := string(AppendText(nil, field.Shown, 0, zone))
		if text == "" && !field.Shown.IsNull(0) || strings.ContainsAny(text, `(),"\`+whiteSpace) {
			text = `"` + doubledQuotes.Replace(text) + `"`
		}
		dst = append(dst, text...)
	}
	return append(dst, ')')
}

// appendBinaryRecord appends the number of fields, and the type and value of each.
func appendBinaryRecord(dst []byte, v *vector.Vector, i int) []byte {
	start := len(dst)
	dst = bigEndian.AppendUint32(dst, 0)
	for position, field := range v.Fields(i) {
		dst = AppendField(bigEndian.AppendUint32(dst, OID(field.Shown.Type)), field.Shown, 0)
		bigEndian.PutUint32(dst[start:], uint32(position+1))
	}
	return dst
}
