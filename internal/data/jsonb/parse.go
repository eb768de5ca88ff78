package jsonb

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const (
	// maxDepth bounds the nesting of input, and so the stack that parsing takes.
	maxDepth = 1000
	// maxRecursion bounds the stack of the functions that follow a value which was built deeper.
	maxRecursion = 100_000
	// maxGrowth bounds the bytes that writing exponents out in full may add.
	maxGrowth = 64 << 20

	// A backslash and a letter stand for the character at the same place in escaped.
	escapeLetters = `"\bfnrt/`
	escaped       = "\"\\\b\f\n\r\t/"

	untranslatableCharacter = "22P05"
)

// Parse checks JSON text and returns its canonical form.
func Parse(text string) (Value, error) {
	if value, ok := rewrite(text); ok {
		return value, nil
	}
	return parseTree(text)
}

func parseTree(text string) (Value, error) {
	p := parser{text: text}
	value, err := p.value(0)
	if p.skipSpace(); err == nil && p.at < len(text) {
		err = p.expected("the end")
	}
	if err != nil {
		return "", err
	}
	return value.canonical(len(text)), nil
}

// ParseObject checks the text of an object and returns its members as they were written, repeats included.
func ParseObject(text string) ([]Member, error) {
	p := parser{text: text}
	if !p.accept("{") {
		return nil, p.expected("an object")
	}
	fields, err := p.members("}", 0)
	if p.skipSpace(); err == nil && p.at < len(text) {
		return nil, p.expected("the end")
	}
	members := make([]Member, len(fields))
	for i, field := range fields {
		members[i] = Member{field.Key, field.canonical(0)}
	}
	return members, err
}

// node is a member as it was written. Its Value is a scalar, or else just the opening bracket. The text
// of a container is put together only at the end, so that its bytes are not copied once for each level.
type node struct {
	Member
	members []node
}

func (n *node) canonical(expectedLength int) Value {
	if n.Value.IsScalar() {
		return n.Value
	}
	return Value(n.appendTo(make([]byte, 0, expectedLength+expectedLength/4)))
}

func (n *node) appendTo(text []byte) []byte {
	text = append(text, n.Value...)
	if n.Value.IsScalar() {
		return text
	}
	start, closer, isObject := len(text), byte(']'), n.Value.IsObject()
	if isObject {
		closer = '}'
		slices.SortStableFunc(n.members, func(a, b node) int { return compareKeys(a.Key, b.Key) })
	}
	for i := range n.members {
		member := &n.members[i]
		if isObject && i+1 < len(n.members) && n.members[i+1].Key == member.Key {
			continue
		}
		if len(text) > start {
			text = append(text, ", "...)
		}
		if isObject {
			text = append(appendQuoted(text, member.Key), ": "...)
		}
		text = member.appendTo(text)
	}
	return append(text, closer)
}

func errTooDeep(limit int) error {
	return sqlerr.New(sqlerr.StatementTooComplex, "JSON is nested more than %d deep", limit)
}

type parser struct {
	text       string
	at, growth int
}

func (p *parser) expected(what string) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json: expected %s at byte %d", what, p.at+1)
}

func (p *parser) skipSpace() {
	for p.acceptAny(" \t\n\r") {
	}
}

func (p *parser) acceptAny(characters string) bool {
	if p.at < len(p.text) && strings.IndexByte(characters, p.text[p.at]) >= 0 {
		p.at++
		return true
	}
	return false
}

func (p *parser) accept(token string) bool {
	if p.skipSpace(); !strings.HasPrefix(p.text[p.at:], token) {
		return false
	}
	p.at += len(token)
	return true
}

func (p *parser) value(depth int) (n node, err error) {
	switch {
	case depth > maxDepth:
		err = errTooDeep(maxDepth)
	case p.accept("{"):
		n.Value = "{"
		n.members, err = p.members("}", depth)
	case p.accept("["):
		n.Value = "["
		n.members, err = p.members("]", depth)
	default:
		n.Value, err = p.scalar()
	}
	return n, err
}

func (p *parser) scalar() (Value, error) {
	if strings.HasPrefix(p.text[p.at:], `"`) {
		text, err := p.quoted()
		return String(text), err
	}
	for _, word := range [...]string{"true", "false", "null"} {
		if p.accept(word) {
			return Value(word), nil
		}
	}
	return p.number()
}

func (p *parser) members(closer string, depth int) (members []node, err error) {
	for !p.accept(closer) {
		if len(members) > 0 && !p.accept(",") {
			return nil, p.expected(`"," or "` + closer + `"`)
		}
		var key string
		if closer == "}" {
			if key, err = p.quoted(); err != nil {
				return nil, err
			}
			if !p.accept(":") {
				return nil, p.expected(`":"`)
			}
		}
		member, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		member.Key = key
		members = append(members, member)
	}
	return members, nil
}

func (p *parser) digits() bool {
	start := p.at
	for p.acceptAny("0123456789") {
	}
	return p.at > start
}

func (p *parser) number() (Value, error) {
	start := p.at
	p.acceptAny("-")
	ok := p.acceptAny("0") || p.digits()
	if ok && p.acceptAny(".") {
		ok = p.digits()
	}
	if ok && p.acceptAny("eE") {
		p.acceptAny("+-")
		ok = p.digits()
	}
	if !ok {
		return "", p.expected("a value")
	}
	number, err := decimal.Parse(p.text[start:p.at])
	if err == nil {
		number, err = decimal.Check(number)
	}
	text := number.String()
	if p.growth += len(text) - (p.at - start); p.growth > maxGrowth {
		return "", sqlerr.New(sqlerr.LimitExceeded, "the numbers in a JSON value are too long to write out")
	}
	return Value(text), err
}

func (p *parser) quoted() (string, error) {
	if !p.accept(`"`) {
		return "", p.expected("a string")
	}
	var unescaped []byte
	for start := p.at; p.at < len(p.text) && p.text[p.at] >= ' '; {
		c := p.text[p.at]
		if p.at++; c != '"' && c != '\\' {
			continue
		}
		run := p.text[start : p.at-1]
		if c == '"' {
			return string(unescaped) + run, nil
		}
		character, err := p.escape()
		if err != nil {
			return "", err
		}
		unescaped, start = utf8.AppendRune(append(unescaped, run...), character), p.at
	}
	return "", p.expected("the end of the string")
}

func (p *parser) escape() (rune, error) {
	if p.acceptAny(escapeLetters) {
		return rune(escaped[strings.IndexByte(escapeLetters, p.text[p.at-1])]), nil
	}
	character, ok := p.codeUnit("u")
	if ok && utf16.IsSurrogate(character) {
		low, _ := p.codeUnit(`\u`)
		character = utf16.DecodeRune(character, low)
		ok = character != utf8.RuneError
	}
	if !ok {
		return 0, p.expected("a valid escape")
	}
	if character == 0 {
		return 0, sqlerr.New(untranslatableCharacter, `unsupported Unicode escape sequence: \u0000 cannot be converted to text`)
	}
	return character, nil
}

func (p *parser) codeUnit(prefix string) (rune, bool) {
	rest, ok := strings.CutPrefix(p.text[p.at:], prefix)
	if !ok || len(rest) < 4 {
		return 0, false
	}
	p.at += len(prefix) + 4
	unit, err := strconv.ParseUint(rest[:4], 16, 16)
	return rune(unit), err == nil
}
