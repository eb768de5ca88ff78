package jsonpath

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	symbolToken
	wordToken
	stringToken
	numberToken
	variableToken
)

type token struct {
	kind tokenKind
	text string
}

const (
	space = " \t\n\r\f"
	// special are the characters that end a word.
	special = `?%$.[]{}()|&!=<>@#,*:-+/"` + space
	// mostTokens bounds the depth of a path, and so the stack that it takes.
	mostTokens = 10_000
)

var (
	longSymbols = []string{"&&", "||", "==", "!=", "<>", "<=", ">=", "**"}
	numberStart = regexp.MustCompile(`^((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?`)
	codePoint   = regexp.MustCompile(`^(?:x([[:xdigit:]]{2})|u([[:xdigit:]]{4})|u\{([[:xdigit:]]{1,6})\})`)
)

func syntaxError(format string, args ...any) error {
	return sqlerr.New(sqlerr.SyntaxError, "syntax error in jsonpath: "+format, args...)
}

// tokensOf ends its list with an endToken.
func tokensOf(text string) (tokens []token, err error) {
	for text = strings.TrimLeft(text, space); text != ""; text = strings.TrimLeft(text, space) {
		if comment, isComment := strings.CutPrefix(text, "/*"); isComment {
			if _, text, isComment = strings.Cut(comment, "*/"); !isComment {
				return nil, syntaxError("a comment does not end")
			}
			continue
		}
		var next token
		if next, text, err = cutToken(text); err != nil {
			return nil, err
		}
		if tokens = append(tokens, next); len(tokens) > mostTokens {
			return nil, sqlerr.New(sqlerr.StatementTooComplex, "a jsonpath can have at most %d tokens", mostTokens)
		}
	}
	return append(tokens, token{}), nil
}

func startsWord(text string) bool { return text != "" && strings.IndexByte(special, text[0]) < 0 }

func cutToken(text string) (_ token, rest string, err error) {
	if number := numberStart.FindString(text); number != "" {
		if startsWord(text[len(number):]) {
			return token{}, "", syntaxError("trailing junk after the number %s", number)
		}
		return token{numberToken, number}, text[len(number):], nil
	}
	switch {
	case text[0] == '"':
		return cutName(stringToken, text)
	case startsWord(text):
		return cutName(wordToken, text)
	case text[0] == '$' && (startsWord(text[1:]) || strings.HasPrefix(text, `$"`)):
		return cutName(variableToken, text[1:])
	case len(text) > 1 && slices.Contains(longSymbols, text[:2]):
		return token{symbolToken, strings.Replace(text[:2], "<>", "!=", 1)}, text[2:], nil
	}
	return token{symbolToken, text[:1]}, text[1:], nil
}

// cutName reads a string or a word, either of which can have escapes.
func cutName(kind tokenKind, text string) (_ token, rest string, err error) {
	var name []byte
	rest, isQuoted := strings.CutPrefix(text, `"`)
	for isQuoted && rest != "" && rest[0] != '"' || startsWord(rest) {
		if rest[0] != '\\' {
			name, rest = append(name, rest[0]), rest[1:]
			continue
		}
		var character rune
		if character, rest, err = cutEscape(rest[1:]); err != nil {
			return token{}, "", err
		}
		name = utf8.AppendRune(name, character)
	}
	if isQuoted && rest == "" {
		return token{}, "", syntaxError("a string does not end")
	} else if isQuoted {
		rest = rest[1:]
	}
	return token{kind, string(name)}, rest, nil
}

// cutEscape reads what follows a backslash.
func cutEscape(text string) (character rune, rest string, err error) {
	if text == "" {
		return 0, "", syntaxError("a backslash is at the end")
	}
	if text[0] != 'x' && text[0] != 'u' {
		character, size := utf8.DecodeRuneInString(text)
		if at := strings.IndexRune("bfnrtv", character); at >= 0 {
			character = rune("\b\f\n\r\t\v"[at])
		}
		return character, text[size:], nil
	}
	character, rest = cutCodePoint(text)
	if utf16.IsSurrogate(character) && strings.HasPrefix(rest, `\u`) {
		var low rune
		low, rest = cutCodePoint(rest[1:])
		if pair := utf16.DecodeRune(character, low); pair != utf8.RuneError {
			character = pair
		}
	}
	if character == 0 || !utf8.ValidRune(character) {
		return 0, "", syntaxError("an escape stands for no character")
	}
	return character, rest, nil
}

// cutCodePoint returns 0 if text starts with none.
func cutCodePoint(text string) (character rune, rest string) {
	match := codePoint.FindStringSubmatch(text)
	if match == nil {
		return 0, text
	}
	code, _ := strconv.ParseInt(match[1]+match[2]+match[3], 16, 32)
	return rune(code), text[len(match[0]):]
}
