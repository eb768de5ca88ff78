package sqlparse

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// scanPrefixedQuote scans the quoted forms that begin with a letter, and
// reports whether there was one.
func (l *lexer) scanPrefixedQuote(t *token) bool {
	letter := l.peek(0) | ('a' - 'A')
	switch {
	case l.peek(1) == '\'' && letter == 'e':
		l.offset++
		t.kind, t.text = tokenString, unescapeBackslashes(l.scanString(true), t.place)
	case l.peek(1) == '\'' && letter == 'n':
		l.offset++
		t.kind, t.text = tokenString, l.scanString(false)
	case l.peek(1) == '\'' && (letter == 'b' || letter == 'x'):
		fail(t.place, sqlerr.Unsupported("a bit string literal"))
	case l.peek(1) == '&' && letter == 'u' && l.peek(2) == '\'':
		l.offset += 2
		raw := l.scanString(false)
		t.kind, t.text = tokenString, unescapeUnicode(raw, l.scanUescape(), t.place)
	case l.peek(1) == '&' && letter == 'u' && l.peek(2) == '"':
		l.offset += 2
		raw := l.scanQuotedName()
		t.kind, t.text = tokenQuotedName, truncateName(unescapeUnicode(raw, l.scanUescape(), t.place))
	default:
		return false
	}
	return true
}

// scanString scans a string and those that continue it on later lines.
func (l *lexer) scanString(backslashes bool) string {
	first := l.scanQuoted("string", backslashes)
	if !l.skipToContinuation() {
		return first
	}
	parts := []string{first}
	for more := true; more; more = l.skipToContinuation() {
		parts = append(parts, l.scanQuoted("string", backslashes))
	}
	return strings.Join(parts, "")
}

// skipToContinuation moves to a quote that only white space with a line break
// separates from the string just scanned.
func (l *lexer) skipToContinuation() bool {
	start, lineBreak := l.offset, false
	for {
		switch c := l.peek(0); {
		case isSpace(c):
			lineBreak = lineBreak || c == '\n' || c == '\r'
			l.offset++
		case c == '-' && l.peek(1) == '-':
			l.skipLine()
		case c == '\'' && lineBreak:
			return true
		default:
			l.offset = start
			return false
		}
	}
}

func (l *lexer) scanQuotedName() string {
	name := l.scanQuoted("identifier", false)
	if name == "" {
		failSyntax(l.place, "zero-length delimited identifier")
	}
	return name
}

// scanQuoted returns what stands between the quote at hand and its partner.
// With backslashes set, it is left for unescapeBackslashes to undo doubled quotes.
func (l *lexer) scanQuoted(what string, backslashes bool) string {
	quote, start, doubled := l.text[l.offset:l.offset+1], l.offset+1, false
	for l.offset++; l.offset < len(l.text); l.offset++ {
		switch c := l.text[l.offset]; {
		case c == '\\' && backslashes:
			l.offset++
		case c != quote[0]:
		case l.peek(1) == c:
			doubled = true
			l.offset++
		default:
			body := l.text[start:l.offset]
			l.offset++
			if doubled && !backslashes {
				return strings.ReplaceAll(body, quote+quote, quote)
			}
			return body
		}
	}
	failSyntax(l.place, "unterminated quoted %s", what)
	return ""
}

// scanDollar scans a parameter or a dollar-quoted string.
func (l *lexer) scanDollar(t *token) {
	l.offset++
	if isDigit(l.peek(0)) {
		l.skipWhile(isDigit)
		t.kind, t.text = tokenParam, l.text[t.start+1:l.offset]
		l.refuseJunk(t, "parameter")
		return
	}
	l.skipWhile(isTagPart)
	if l.peek(0) != '$' {
		failSyntax(t.place, `syntax error at or near "$"`)
	}
	l.offset++
	tag := l.text[t.start:l.offset]
	body, _, closed := strings.Cut(l.text[l.offset:], tag)
	if !closed {
		failSyntax(t.place, "unterminated dollar-quoted string")
	}
	l.offset += len(body) + len(tag)
	t.kind, t.text = tokenString, body
}

// scanUescape returns the escape character of the U& token just scanned.
func (l *lexer) scanUescape() byte {
	end := l.offset
	l.skipSpace()
	wordStart := l.offset
	l.skipWhile(isWordPart)
	if !strings.EqualFold(l.text[wordStart:l.offset], "uescape") {
		l.offset = end
		return '\\'
	}
	l.skipSpace()
	if l.peek(0) != '\'' {
		failSyntax(l.place, "UESCAPE must be followed by a simple string literal")
	}
	escape := l.scanString(false)
	if len(escape) != 1 || isSpace(escape[0]) || strings.ContainsAny(escape, `0123456789abcdefABCDEF+'"`) {
		failSyntax(l.place, "invalid Unicode escape character")
	}
	return escape[0]
}

// unescaper builds the value of a string with escapes.
type unescaper struct {
	rest  string
	value []byte
	place Place
	// highSurrogate waits for the other half of its pair, due at pairAt in value.
	highSurrogate rune
	pairAt        int
}

func (u *unescaper) take() byte {
	c := u.rest[0]
	u.rest = u.rest[1:]
	return c
}

// digits consumes up to limit digits of a base, and returns their value and count.
func (u *unescaper) digits(base, limit int) (value, count int) {
	for ; count < limit && u.rest != ""; count++ {
		digit, err := strconv.ParseUint(u.rest[:1], base, 8)
		if err != nil {
			break
		}
		value, u.rest = value*base+int(digit), u.rest[1:]
	}
	return value, count
}

// codePoint consumes a character given as length hexadecimal digits.
func (u *unescaper) codePoint(length int, codeIfShort string) {
	const firstLowSurrogate = 0xDC00
	value, count := u.digits(16, length)
	if count < length {
		fail(u.place, sqlerr.New(codeIfShort, "invalid Unicode escape: it needs %d hexadecimal digits", length))
	}
	if value <= 0 || value > utf8.MaxRune {
		failSyntax(u.place, "invalid Unicode escape value")
	}
	r := rune(value)
	switch {
	case u.highSurrogate == 0 && utf16.IsSurrogate(r) && r < firstLowSurrogate:
		u.highSurrogate, u.pairAt = r, len(u.value)
		return
	case u.highSurrogate != 0 || utf16.IsSurrogate(r):
		r, u.highSurrogate = utf16.DecodeRune(u.highSurrogate, r), 0
		if r == utf8.RuneError || u.pairAt != len(u.value) {
			failSyntax(u.place, "invalid Unicode surrogate pair")
		}
	}
	u.value = utf8.AppendRune(u.value, r)
}

func (u *unescaper) finish() string {
	if u.highSurrogate != 0 {
		failSyntax(u.place, "invalid Unicode surrogate pair")
	}
	value := string(u.value)
	if !isValidText(value) {
		fail(u.place, sqlerr.New(sqlerr.InvalidEncoding, `invalid byte sequence for encoding "UTF8" in a string's escapes`))
	}
	return value
}

// unescapeBackslashes resolves the body of an E string.
func unescapeBackslashes(body string, place Place) string {
	u := unescaper{rest: body, place: place}
	for u.rest != "" {
		switch c := u.take(); c {
		case '\'':
			u.value = append(u.value, u.take())
		case '\\':
			u.backslashEscape()
		default:
			u.value = append(u.value, c)
		}
	}
	return u.finish()
}

func (u *unescaper) backslashEscape() {
	if value, count := u.digits(8, 3); count > 0 {
		u.value = append(u.value, byte(value))
		return
	}
	switch c := u.take(); c {
	case 'u':
		u.codePoint(4, sqlerr.InvalidEscapeSequence)
	case 'U':
		u.codePoint(8, sqlerr.InvalidEscapeSequence)
	case 'x':
		if value, count := u.digits(16, 2); count > 0 {
			c = byte(value)
		}
		u.value = append(u.value, c)
	default:
		if i := strings.IndexByte("bfnrt", c); i >= 0 {
			c = "\b\f\n\r\t"[i]
		}
		u.value = append(u.value, c)
	}
}

// unescapeUnicode resolves the body of a U& string or name.
func unescapeUnicode(body string, escape byte, place Place) string {
	u := unescaper{rest: body, place: place}
	for u.rest != "" {
		switch c := u.take(); {
		case c != escape:
			u.value = append(u.value, c)
		case u.rest != "" && u.rest[0] == escape:
			u.value = append(u.value, u.take())
		case strings.HasPrefix(u.rest, "+"):
			u.take()
			u.codePoint(6, sqlerr.SyntaxError)
		default:
			u.codePoint(4, sqlerr.SyntaxError)
		}
	}
	return u.finish()
}
