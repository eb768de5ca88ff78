package pattern

import (
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// SimilarToRegexp rewrites a SIMILAR TO pattern as a regular expression.
func SimilarToRegexp(pattern, escape string) (string, error) {
	var open brackets
	return RewriteSimilar(pattern, escape, open.pass)
}

// brackets follows bracket expressions, with the classes inside them.
type brackets struct {
	depth int
	// opening is what the outermost has had so far, while a ] would still be its first member.
	opening string
}

func (b *brackets) pass(c rune, isEscaped bool) (isInside bool) {
	opening := b.opening
	b.opening = ""
	switch {
	case isEscaped:
	case c == '[':
		if b.depth++; b.depth == 1 {
			b.opening = "["
		}
	case c == '^' && opening == "[":
		b.opening = "[^"
	case c == ']' && opening == "" && b.depth > 0:
		b.depth--
	}
	return b.depth > 0
}

// RewriteSimilar is SimilarToRegexp with a rule of its own for whether the text after each character is inside brackets.
func RewriteSimilar(pattern, escape string, pass func(c rune, isEscaped bool) (isInside bool)) (string, error) {
	const invalidUseOfEscape = "2200C"
	var out strings.Builder
	escaped, inClass, quotes := false, false, 0
	for _, c := range pattern {
		piece := string(c)
		switch {
		case escaped && c == '"' && !inClass:
			if quotes++; quotes > 2 {
				return "", sqlerr.New(invalidUseOfEscape, "SQL regular expression may not contain more than two escape-double-quote separators")
			}
			piece = [...]string{"){1,1}?(", "){1,1}(?:"}[quotes-1]
		case escaped:
			piece = `\` + piece
		case piece == escape:
			escaped = true
			continue
		case c == '\\', !inClass && (c == '.' || c == '^' || c == '$'):
			piece = `\` + piece
		case inClass:
		case c == '%':
			piece = ".*"
		case c == '_':
			piece = "."
		case c == '(':
			piece = "(?:"
		}
		out.WriteString(piece)
		escaped, inClass = false, pass(c, escaped)
	}
	return "^(?:" + out.String() + ")$", checkEscape(escape)
}
