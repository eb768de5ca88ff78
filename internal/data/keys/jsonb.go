package keys

import (
	"cmp"
	"encoding/binary"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
)

// The kinds of JSON value, in PostgreSQL's order.
const (
	jsonEmptyArray = iota + 1 // only as a whole value
	jsonNull
	jsonString
	jsonNumber
	jsonFalse
	jsonTrue
	jsonArray
	jsonObject
)

// appendJSON orders numbers by value, and arrays and objects by size first.
func appendJSON(dst []byte, value jsonb.Value) []byte {
	if value == "[]" {
		return append(dst, jsonEmptyArray)
	}
	// sizes has the place in dst of the size of each container that is open, which its members add to.
	sizes := make([]int, 0, 8)
	for key, token := range value.Tokens() {
		if token.IsEnd() {
			sizes = sizes[:len(sizes)-1]
			continue
		}
		if len(sizes) > 0 {
			size := dst[sizes[len(sizes)-1]:]
			binary.BigEndian.PutUint32(size, binary.BigEndian.Uint32(size)+1)
			dst = appendEscaped(dst, []byte(cmp.Or(key, `""`).Text()))
		}
		if dst = appendJSONToken(dst, token); !token.IsScalar() {
			sizes, dst = append(sizes, len(dst)), append(dst, 0, 0, 0, 0)
		}
	}
	return dst
}

func appendJSONToken(dst []byte, token jsonb.Value) []byte {
	switch token[0] {
	case 'n':
		return append(dst, jsonNull)
	case 'f':
		return append(dst, jsonFalse)
	case 't':
		return append(dst, jsonTrue)
	case '"':
		return appendEscaped(append(dst, jsonString), []byte(token.Text()))
	case '[':
		return append(dst, jsonArray)
	case '{':
		return append(dst, jsonObject)
	}
	number, _ := decimal.Parse(string(token)) // a stored number is valid
	return appendDecimal(append(dst, jsonNumber), number)
}
