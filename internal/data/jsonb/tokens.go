package jsonb

import (
	"iter"
	"strings"
)

// Tokens yields each bracket and scalar of v in order. One that starts a member of an object comes with
// its key, as a JSON string, and any other with "". Unlike Members applied at each level, it reads every
// byte once and does not recurse, however deep v is.
func (v Value) Tokens() iter.Seq2[Value, Value] {
	return func(yield func(key, token Value) bool) {
		var key Value
		for rest := v; rest != ""; {
			token := rest[:tokenLength(rest)]
			rest = rest[len(token):]
			if strings.HasPrefix(string(rest), ":") {
				key, rest = token, rest[separator:]
				continue
			}
			if !yield(key, token) {
				return
			}
			key, rest = "", Value(strings.TrimPrefix(string(rest), ", "))
		}
	}
}

func tokenLength(text Value) (n int) {
	switch text[0] {
	case '[', ']', '{', '}':
		return 1
	case '"':
		for n = 1; text[n] != '"'; n++ {
			if text[n] == '\\' {
				n++
			}
		}
		return n + 1
	}
	for n < len(text) && text[n] != ',' && text[n] != ']' && text[n] != '}' {
		n++
	}
	return n
}

// IsEnd reports whether a token closes an object or an array.
func (v Value) IsEnd() bool { return v[0] == ']' || v[0] == '}' }

// IsTooDeep reports whether Parse refuses v, which functions can nest deeper than input may be.
func (v Value) IsTooDeep() bool {
	if len(v) <= 2*maxDepth {
		return false
	}
	depth := 0
	for _, token := range v.Tokens() {
		switch {
		case token.IsEnd():
			depth--
		case depth > maxDepth:
			return true
		case !token.IsScalar():
			depth++
		}
	}
	return false
}

// StripNulls removes, at every depth, the fields of objects that are null.
func (v Value) StripNulls() Value {
	text, isFirst := make([]byte, 0, len(v)), true
	for key, token := range v.Tokens() {
		if key != "" && token == Null {
			continue
		}
		if !isFirst && !token.IsEnd() {
			text = append(text, ", "...)
		}
		text, isFirst = appendToken(text, key, token), !token.IsScalar()
	}
	return Value(text)
}

// AppendIndented appends v with a line for each member. It stops early once dst is longer than limit.
func (v Value) AppendIndented(dst []byte, limit int) []byte {
	depth, isFirst := 0, true
	for key, token := range v.Tokens() {
		if len(dst) > limit {
			break
		}
		if token.IsEnd() {
			depth--
		} else if !isFirst {
			dst = append(dst, ',')
		}
		if depth > 0 || token.IsEnd() {
			dst = append(dst, '\n')
		}
		for range depth {
			dst = append(dst, "    "...)
		}
		dst, isFirst = appendToken(dst, key, token), !token.IsScalar()
		if isFirst {
			depth++
		}
	}
	return dst
}

func appendToken(dst []byte, key, token Value) []byte {
	if key != "" {
		dst = append(append(dst, key...), ": "...)
	}
	return append(dst, token...)
}
