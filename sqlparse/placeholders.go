package sqlparse

import (
	"strconv"
	"strings"
)

// NumberPlaceholders turns the question marks outside strings, names and comments
// into $1, $2 and so on. It leaves alone a text that has numbered parameters, in
// which they are operators, and one that cannot be read.
func NumberPlaceholders(text string) (numbered string) {
	if !strings.Contains(text, "?") {
		return text
	}
	defer func() {
		if cause := recover(); cause != nil {
			if _, isSyntaxError := cause.(bailout); !isSyntaxError {
				panic(cause)
			}
			numbered = text
		}
	}()
	var out strings.Builder
	var t token
	l, copied, count := lexer{text: text}, 0, 0
	for l.scan(&t); t.kind != tokenEnd; l.scan(&t) {
		if t.kind == tokenParam {
			return text
		}
		at := strings.IndexByte(text[t.start:l.offset], '?')
		if t.kind != tokenOperator || at < 0 {
			continue
		}
		at += t.start
		out.WriteString(text[copied:at])
		if at > 0 && isWordPart(text[at-1]) {
			out.WriteByte(' ')
		}
		count++
		out.WriteString("$" + strconv.Itoa(count))
		if l.offset, copied = at+1, at+1; isWordPart(l.peek(0)) {
			out.WriteByte(' ')
		}
	}
	return out.String() + text[copied:]
}
