package record

import (
	"bytes"
	"encoding/json"
	"errors"
)

// Parse returns a stored record under no schema, as maps, slices, strings, booleans and json.Numbers.
// It goes by tokens because json.Unmarshal stops at 10,000 levels, which a long expression has.
func Parse(encoded []byte) (map[string]any, error) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	value, err := parseValue(decoder)
	if err != nil {
		return nil, err
	}
	fields, isObject := value.(map[string]any)
	if !isObject || decoder.InputOffset() != int64(len(encoded)) {
		return nil, errors.New("it is not one JSON object")
	}
	return fields, nil
}

func parseValue(decoder *json.Decoder) (value any, err error) {
	value, err = decoder.Token()
	switch value {
	case json.Delim('{'):
		value, err = parseFields(decoder)
	case json.Delim('['):
		value, err = parseItems(decoder)
	default:
		return value, err
	}
	if err == nil {
		_, err = decoder.Token() // the closing bracket
	}
	return value, err
}

func parseFields(decoder *json.Decoder) (map[string]any, error) {
	fields := map[string]any{}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		if fields[name.(string)], err = parseValue(decoder); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func parseItems(decoder *json.Decoder) ([]any, error) {
	items := []any{}
	for decoder.More() {
		item, err := parseValue(decoder)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}
