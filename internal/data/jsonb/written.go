package jsonb

import (
	"encoding/json"
	"iter"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Written is a value of type json: valid text as it was written, without space around it. Its
// objects keep their order and their repeated keys, and its strings their escapes. A Value is one too.
type Written string

const space = " \t\n\r"

// CheckWritten fails unless text is JSON.
func CheckWritten(text string) error {
	if json.Valid([]byte(text)) {
		return nil
	}
	cause := json.Unmarshal([]byte(text), new(json.RawMessage))
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json: %v", cause)
}

// AsWritten returns valid text without the space around it.
func AsWritten(text string) Written { return Written(strings.Trim(text, space)) }

// TypeName is as for a Value.
func (w Written) TypeName() string { return Value(w).TypeName() }

// Text returns a string's characters, and any other value as it is written. It fails for an escape that is no character.
func (w Written) Text() (string, error) {
	if w[0] != '"' || !strings.Contains(string(w), `\`) {
		return Value(w).Text(), nil
	}
	p := parser{text: string(w)}
	return p.quoted()
}

// Members yields the keys, as JSON strings, and the values of an object, or "" and the elements of an array.
func (w Written) Members() iter.Seq2[Written, Written] {
	return func(yield func(key, value Written) bool) {
		if Value(w).IsScalar() {
			return
		}
		rest := Value(AsWritten(string(w[1 : len(w)-1])))
		next := func() Written {
			item := first(rest)
			rest = rest[min(len(item)+1, len(rest)):]
			return AsWritten(string(item))
		}
		for rest != "" {
			var key Written
			if Value(w).IsObject() {
				key = next()
			}
			if !yield(key, next()) {
				return
			}
		}
	}
}

// Elements returns the elements of an array, and whether w is one.
func (w Written) Elements() (elements []Written, isArray bool) {
	if !Value(w).IsArray() {
		return nil, false
	}
	for _, element := range w.Members() {
		elements = append(elements, element)
	}
	return elements, true
}

// Field returns an object's last value for a key.
func (w Written) Field(name string) (last Written, found bool) {
	if !Value(w).IsObject() {
		return "", false
	}
	for key, value := range w.Members() {
		if text, err := key.Text(); err == nil && text == name {
			last, found = value, true
		}
	}
	return last, found
}

// Element is as for a Value.
func (w Written) Element(index int) (Written, bool) {
	elements, _ := w.Elements()
	if index < 0 {
		index += len(elements)
	}
	if index < 0 || index >= len(elements) {
		return "", false
	}
	return elements[index], true
}

// Step is as for a Value.
func (w Written) Step(step string) (Written, bool) {
	if index, ok := subscript(step); ok && Value(w).IsArray() {
		return w.Element(index)
	}
	return w.Field(step)
}

// AppendWithoutNulls appends w without spaces, and without the fields of objects that are null.
func (w Written) AppendWithoutNulls(dst []byte) (_ []byte, err error) {
	if w[0] == '"' {
		text, err := w.Text()
		return appendQuoted(dst, text), err
	} else if Value(w).IsScalar() {
		return append(dst, w...), nil
	}
	dst = append(dst, w[0])
	start := len(dst)
	for key, value := range w.Members() {
		if key != "" && value == Written(Null) {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if key != "" {
			if dst, err = key.AppendWithoutNulls(dst); err != nil {
				return nil, err
			}
			dst = append(dst, ':')
		}
		if dst, err = value.AppendWithoutNulls(dst); err != nil {
			return nil, err
		}
	}
	return append(dst, w[len(w)-1]), nil
}
