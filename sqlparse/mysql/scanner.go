package mysql

import (
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse/internal/scriptio"
)

type tokenKind uint8

const (
	symbolToken tokenKind = iota // one byte
	wordToken                    // a keyword, name or number, up to any dot
	stringToken
	quotedNameToken
	hintToken
)

type token struct {
	kind   tokenKind
	spaced bool   // white space or a comment comes before it
	text   string // as written, with any quotes
	pos    sqlerr.Pos
}

// is reports whether the token is one of the keywords or symbols.
func (t token) is(keys ...string) bool {
	for _, key := range keys {
		if strings.EqualFold(t.text, key) {
			return true
		}
	}
	return false
}

// value returns a string or a name without quotes and escapes.
func (t token) value() string {
	if t.kind != stringToken && t.kind != quotedNameToken {
		return t.text
	}
	var value strings.Builder
	for i := 1; i < len(t.text)-1; i++ {
		c := t.text[i]
		if c == t.text[0] {
			i++
		} else if c == '\\' && t.kind == stringToken {
			i++
			c = t.text[i]
			if at := strings.IndexByte("0bnrtZ", c); at >= 0 {
				c = "\x00\b\n\r\t\x1a"[at]
			} else if c == '%' || c == '_' {
				value.WriteByte('\\') // LIKE has yet to see it
			}
		}
		value.WriteByte(c)
	}
	return value.String()
}

// tokens is a statement or a part of one.
type tokens []token

// at returns a token, or an empty one past the end.
func (ts tokens) at(i int) token {
	if i < len(ts) {
		return ts[i]
	}
	return token{}
}

// startWith reports whether the tokens begin with one of the phrases.
func (ts tokens) startWith(phrases ...string) bool {
	for _, phrase := range phrases {
		i, matches := 0, true
		for key := range strings.SplitSeq(phrase, " ") {
			matches = matches && ts.at(i).is(key)
			i++
		}
		if matches {
			return true
		}
	}
	return false
}

// cut splits the tokens around the first key that is outside parentheses.
func (ts tokens) cut(key string) (before, after tokens, found bool) {
	depth := 0
	for i, t := range ts {
		switch {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case depth == 0 && t.is(key):
			return ts[:i], ts[i+1:], true
		}
	}
	return ts, nil, false
}

// scanner cuts text into statements of tokens. It drops comments, and opens up
// the executable ones.
type scanner struct {
	text string
	pos  sqlerr.Pos // of text's first byte
}

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }
func isQuote(c byte) bool { return c == '\'' || c == '"' || c == '`' }
func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isWordPart(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || isDigit(c) || c == '_' || c == '$' || c >= utf8.RuneSelf
}

func (s *scanner) done() bool { return s.text == "" }

func (s *scanner) take(length int) string {
	taken := s.text[:length]
	s.text = s.text[length:]
	for i := range len(taken) {
		if c := taken[i]; c == '\n' {
			s.pos = sqlerr.Pos{Line: s.pos.Line + 1, Column: 1}
		} else if utf8.RuneStart(c) {
			s.pos.Column++
		}
	}
	return taken
}

func (s *scanner) span(match func(byte) bool) int {
	length := 0
	for length < len(s.text) && match(s.text[length]) {
		length++
	}
	return length
}

func (s *scanner) failSyntax(message string) {
	fail(sqlerr.At(sqlerr.New(sqlerr.SyntaxError, "%s", message), s.pos))
}

// statement scans through the next semicolon.
func (s *scanner) statement() tokens {
	all := s.appendTokens(nil)
	if !s.done() {
		s.take(1)
	}
	return all
}

func (s *scanner) appendTokens(all tokens) tokens {
	for spaced := true; !s.done() && s.text[0] != ';'; {
		if len(all) > scriptio.MaxTokens {
			fail(scriptio.ErrTooManyTokens)
		}
		next := token{spaced: spaced, pos: s.pos}
		spaced = true
		switch c := s.text[0]; {
		case isSpace(c):
			s.take(1)
			continue
		case c == '#', strings.HasPrefix(s.text, "--") && (len(s.text) == 2 || s.text[2] <= ' '):
			s.take(s.span(func(c byte) bool { return c != '\n' }))
			continue
		case strings.HasPrefix(s.text, "/*"):
			all = s.appendComment(all)
			continue
		case c == 0:
			fail(sqlerr.At(sqlerr.New(sqlerr.InvalidEncoding, "a zero byte outside a string"), s.pos))
		case c == '`':
			next.kind, next.text = quotedNameToken, s.take(s.quotedLength())
		case isQuote(c):
			next.kind, next.text = stringToken, s.take(s.quotedLength())
		case isWordPart(c):
			next.kind, next.text = wordToken, s.take(s.span(isWordPart))
		default:
			next.text = s.take(1)
		}
		all, spaced = append(all, next), false
	}
	return all
}

func (s *scanner) quotedLength() int {
	quote := s.text[0]
	for i := 1; i < len(s.text); i++ {
		switch c := s.text[i]; {
		case c == '\\' && quote != '`', c == quote && i+1 < len(s.text) && s.text[i+1] == quote:
			i++
		case c == quote:
			return i + 1
		}
	}
	s.failSyntax("unterminated quoted string or identifier")
	return 0
}

func (s *scanner) appendComment(all tokens) tokens {
	// Dumps address their reader with a version that no server will ever have.
	const clientOnlyVersion = "999999"
	body, _, closed := strings.Cut(s.text[2:], "*/")
	if !closed {
		s.failSyntax("unterminated /* comment")
	}
	inner := scanner{text: s.text[:2+len(body)], pos: s.pos}
	comment := token{kind: hintToken, spaced: true, pos: s.pos}
	comment.text = s.take(len(body) + 4)
	if strings.HasPrefix(body, "+") && len(all) > 0 && all[len(all)-1].is("select") {
		return append(all, comment)
	}
	if !strings.HasPrefix(body, "!") && !strings.HasPrefix(body, "M!") {
		return all
	}
	inner.take(strings.IndexByte(inner.text, '!') + 1)
	if digits := inner.span(isDigit); digits >= 5 && inner.take(digits) == clientOnlyVersion {
		return all
	}
	if all = inner.appendTokens(all); !inner.done() {
		inner.failSyntax("a semicolon inside an executable comment")
	}
	return all
}
