package keys

import (
	"encoding/binary"

	"github.com/deltaloom/deltaloom/internal/decimal"
	"github.com/deltaloom/deltaloom/internal/expr/jsonb"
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

func appendJSON(dst []byte, value jsonb.Value) []byte {
	if value == "[]" {
		return append(dst, jsonEmptyArray)
	}
	return appendJSONPart(dst, value)
}

// appendJSONPart orders numbers by value, and arrays and objects by size first.
func appendJSONPart(dst []byte, value jsonb.Value) []byte {
	switch value[0] {
	case 'n':
		return append(dst, jsonNull)
	case 'f':
		return append(dst, jsonFalse)
	case 't':
		return append(dst, jsonTrue)
	case '"':
		return appendEscaped(append(dst, jsonString), []byte(value.Text()))
	case '[':
		dst = append(dst, jsonArray)
	case '{':
		dst = append(dst, jsonObject)
	default:
		number, _ := decimal.Parse(string(value)) // a stored number is valid
		return appendDecimal(append(dst, jsonNumber), number)
	}
	dst = binary.BigEndian.AppendUint32(dst, uint32(value.Len()))
	for member := range value.Members() {
		dst = appendJSONPart(appendEscaped(dst, []byte(member.Key)), member.Value)
	}
	return dst
}
