// Package jsonb is PostgreSQL's jsonb type over its canonical text: keys sorted
// by length and then bytes, no duplicate keys, and one space after each comma
// and colon. A part of a canonical value is itself canonical, so reading a field
// or an element is a scan that builds no tree and copies nothing.
package jsonb

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Value is canonical text. Only Parse and the builders of this package make one.
type Value string

// Null is JSON's null, which is not SQL's.
const Null Value = "null"

// separator is the length of what follows a key or a member.
const separator = len(", ")

// Member is one entry of an object, or with an empty Key, one element of an array.
type Member struct {
	Key   string
	Value Value
}

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return v[0] == '{' }

// IsArray reports whether v is an array.
func (v Value) IsArray() bool { return v[0] == '[' }

// IsScalar reports whether v is neither an object nor an array.
func (v Value) IsScalar() bool { return !v.IsObject() && !v.IsArray() }

// TypeName returns object, array, string, number, boolean or null.
func (v Value) TypeName() string {
	switch v[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// Text returns a string's characters, and any other value as it is written.
func (v Value) Text() string {
	if v[0] != '"' {
		return string(v)
	}
	if !strings.Contains(string(v), `\`) {
		return string(v[1 : len(v)-1])
	}
	p := parser{text: string(v)}
	text, _ := p.quoted() // canonical text is valid
	return text
}

// first returns the value that text begins with.
func first(text Value) Value {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ',', ':':
			if depth == 0 {
				return text[:i]
			}
		}
	}
	return text
}

// Members yields the members of an object or the elements of an array, and nothing for a scalar.
func (v Value) Members() iter.Seq[Member] {
	return func(yield func(Member) bool) {
		if v.IsScalar() {
			return
		}
		for rest := v[1 : len(v)-1]; rest != ""; {
			var member Member
			if v.IsObject() {
				key := first(rest)
				member.Key, rest = key.Text(), rest[len(key)+separator:]
			}
			if member.Value = first(rest); !yield(member) {
				return
			}
			rest = rest[min(len(member.Value)+separator, len(rest)):]
		}
	}
}

// Len returns the number of Members.
func (v Value) Len() int {
	n := 0
	for range v.Members() {
		n++
	}
	return n
}

// Element returns an array's element, counting from 0, or from the end if index is negative.
func (v Value) Element(index int) (Value, bool) {
	if !v.IsArray() {
		return "", false
	}
	if index < 0 {
		index += v.Len()
	}
	for member := range v.Members() {
		if index == 0 {
			return member.Value, true
		}
		index--
	}
	return "", false
}

// String returns text as a JSON string.
func String(text string) Value { return Value(appendQuoted(nil, text)) }

func appendQuoted(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c >= ' ' && c != '"' && c != '\\':
			dst = append(dst, c)
		case strings.IndexByte(escaped, c) >= 0:
			dst = append(dst, '\\', escapeLetters[strings.IndexByte(escaped, c)])
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(dst, '"')
}

// Array returns the array of the members' values.
func Array(members []Member) Value {
	text := []byte{'['}
	for i, member := range members {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = append(text, member.Value...)
	}
	return Value(append(text, ']'))
}

func compareKeys(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b)) }

// Object returns the object of members, which it sorts. The last of equal keys wins.
func Object(members []Member) Value {
	slices.SortStableFunc(members, func(a, b Member) int { return compareKeys(a.Key, b.Key) })
	text := []byte{'{'}
	for i, member := range members {
		if i+1 < len(members) && members[i+1].Key == member.Key {
			continue
		}
		if len(text) > 1 {
			text = append(text, ", "...)
		}
		text = append(append(appendQuoted(text, member.Key), ": "...), member.Value...)
	}
	return Value(append(text, '}'))
}

// with returns an object or array, as v is, of other members.
func (v Value) with(members []Member) Value {
	if v.IsObject() {
		return Object(members)
	}
	return Array(members)
}
