package sqlparse

import (
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// maxNameBytes is where PostgreSQL cuts names, and its limit for operators.
const maxNameBytes = 63

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenWord
	tokenQuotedName
	tokenString
	tokenInteger
	tokenDecimal
	tokenParam
	tokenOperator
	tokenPunctuation
)

type token struct {
	kind        tokenKind
	restriction restriction
	text        string // with case folded and quotes resolved
	hint        string // of a hint comment just before the token
	place       Place
	start, end  int // byte offsets
}

// key is the text by which the grammar matches keywords and symbols. It is
// empty for any other token.
func (t *token) key() string {
	if t.kind == tokenWord || t.kind == tokenOperator || t.kind == tokenPunctuation {
		return t.text
	}
	return ""
}

// lexer cuts text into tokens on demand.
type lexer struct {
	text   string
	offset int
	// place is the position of the byte at placed. It only moves forward.
	place  Place
	placed int
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f' }
func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isWordStart(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '_' || c >= utf8.RuneSelf
}
func isTagPart(c byte) bool      { return isWordStart(c) || isDigit(c) }
func isWordPart(c byte) bool     { return isTagPart(c) || c == '$' }
func isOperatorPart(c byte) bool { return strings.IndexByte("+-*/<>=~!@#%^&|`?", c) >= 0 }

// checkEncoding refuses invalid UTF-8 and zero bytes, so that a zero from peek
// always means the end.
func (l *lexer) checkEncoding() {
	if isValidText(l.text) {
		return
	}
	for offset, r := range l.text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(l.text[offset:], string(utf8.RuneError)) {
			fail(l.placeOf(offset), sqlerr.New(sqlerr.InvalidEncoding,
				`invalid byte sequence for encoding "UTF8": 0x%02x`, l.text[offset]))
		}
	}
}

func isValidText(text string) bool {
	return utf8.ValidString(text) && strings.IndexByte(text, 0) < 0
}

func (l *lexer) placeOf(offset int) Place {
	for ; l.placed < offset; l.placed++ {
		if c := l.text[l.placed]; c == '\n' {
			l.place = Place{Line: l.place.Line + 1, Column: 1}
		} else if utf8.RuneStart(c) {
			l.place.Column++
		}
	}
	return l.place
}

func (l *lexer) peek(distance int) byte {
	if l.offset+distance < len(l.text) {
		return l.text[l.offset+distance]
	}
	return 0
}

func (l *lexer) hasPrefix(prefix string) bool { return strings.HasPrefix(l.text[l.offset:], prefix) }

func (l *lexer) skipWhile(match func(byte) bool) {
	for l.offset < len(l.text) && match(l.text[l.offset]) {
		l.offset++
	}
}

// scan reads the next token into t.
func (l *lexer) scan(t *token) {
	hint := l.skipSpace()
	*t = token{hint: hint, start: l.offset, place: l.placeOf(l.offset)}
	switch c := l.peek(0); {
	case c == 0:
	case c == ',' || c == '(' || c == ')':
		l.scanPunctuation(t)
	case isDigit(c), c == '.' && isDigit(l.peek(1)):
		l.scanNumber(t)
	case c == '\'':
		t.kind, t.text = tokenString, l.scanString(false)
	case c == '"':
		t.kind, t.text = tokenQuotedName, truncateName(l.scanQuotedName())
	case c == '$':
		l.scanDollar(t)
	case isWordStart(c):
		if !l.scanPrefixedQuote(t) {
			l.scanWord(t)
		}
	case isOperatorPart(c):
		l.scanOperator(t)
	default:
		l.scanPunctuation(t)
	}
	t.end = l.offset
}

// skipSpace skips white space and comments, and returns any hint among them.
func (l *lexer) skipSpace() (hint string) {
	const hintStart = "+HINT"
	var hints []string
	for {
		switch c := l.peek(0); {
		case isSpace(c):
			l.offset++
		case c == '-' && l.peek(1) == '-':
			l.skipLine()
		case c == '/' && l.peek(1) == '*':
			body := l.scanComment()
			if len(body) >= len(hintStart) && strings.EqualFold(body[:len(hintStart)], hintStart) {
				hints = append(hints, strings.TrimSpace(body[len(hintStart):]))
			}
		case hints == nil:
			return ""
		default:
			return strings.Join(hints, " ")
		}
	}
}

func (l *lexer) skipLine() {
	l.skipWhile(func(c byte) bool { return c != '\n' && c != '\r' })
}

func (l *lexer) scanComment() (body string) {
	start := l.offset
	l.offset += 2
	for depth := 1; depth > 0; {
		switch {
		case l.offset == len(l.text):
			failSyntax(l.placeOf(start), "unterminated /* comment")
		case l.hasPrefix("/*"):
			depth++
			l.offset += 2
		case l.hasPrefix("*/"):
			depth--
			l.offset += 2
		default:
			l.offset++
		}
	}
	return l.text[start+2 : l.offset-2]
}

func (l *lexer) scanWord(t *token) {
	l.skipWhile(isWordPart)
	t.kind, t.text = tokenWord, foldCase(truncateName(l.text[t.start:l.offset]))
	t.restriction = restrictions[t.text]
}

// foldCase lowers ASCII letters only, as PostgreSQL does in UTF-8.
func foldCase(word string) string {
	var buffer [maxNameBytes]byte
	folded := append(buffer[:0], word...)
	for i, c := range folded {
		if c >= 'A' && c <= 'Z' {
			folded[i] = c - 'A' + 'a'
		}
	}
	if string(folded) == word {
		return word
	}
	return string(folded)
}

func truncateName(name string) string { return truncate(name, maxNameBytes) }

// truncate cuts text to at most limit bytes, between characters.
func truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

func (l *lexer) scanNumber(t *token) {
	t.kind = tokenInteger
	l.skipWhile(isDigit)
	if l.peek(0) == '.' && l.peek(1) != '.' {
		t.kind = tokenDecimal
		l.offset++
		l.skipWhile(isDigit)
	}
	if c := l.peek(0); c == 'e' || c == 'E' {
		digits := 1
		if sign := l.peek(1); sign == '+' || sign == '-' {
			digits++
		}
		if isDigit(l.peek(digits)) {
			t.kind = tokenDecimal
			l.offset += digits
			l.skipWhile(isDigit)
		}
	}
	t.text = l.text[t.start:l.offset]
	l.refuseJunk(t, "numeric literal")
}

func (l *lexer) refuseJunk(t *token, after string) {
	if isWordStart(l.peek(0)) {
		l.skipWhile(isWordPart)
		failSyntax(t.place, "trailing junk after %s at or near %s", after, excerpt(l.text[t.start:l.offset]))
	}
}

func (l *lexer) scanOperator(t *token) {
	for isOperatorPart(l.peek(0)) && !l.hasPrefix("--") && !l.hasPrefix("/*") {
		l.offset++
	}
	text := l.text[t.start:l.offset]
	if len(text) > maxNameBytes {
		failSyntax(t.place, "operator too long at or near %s", excerpt(text))
	}
	// A sign ends an operator only if SQL could not mean two, as it does in a<-1.
	if !strings.ContainsAny(text, "~!@#%^&|`?") {
		text = text[:max(1, len(strings.TrimRight(text, "+-")))]
	}
	l.offset = t.start + len(text)
	t.kind, t.text = tokenOperator, text
	switch text {
	case "!=":
		t.text = "<>"
	case "=>":
		t.kind = tokenPunctuation
	}
}

func (l *lexer) scanPunctuation(t *token) {
	if l.peek(0) == ':' && (l.peek(1) == ':' || l.peek(1) == '=') {
		l.offset++
	}
	l.offset++
	t.kind, t.text = tokenPunctuation, l.text[t.start:l.offset]
}
