package pattern

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const (
	invalidEscape = `invalid escape \ sequence`
	invalidRange  = "invalid character range"
)

var (
	classEscapes = map[rune]func(rune) bool{
		'd': isDigit, 's': isSpace, 'w': isWord,
		'D': func(c rune) bool { return !isDigit(c) },
		'S': func(c rune) bool { return !isSpace(c) },
		'W': func(c rune) bool { return !isWord(c) },
	}
	controlEscapes = map[rune]rune{'a': '\a', 'b': '\b', 'B': '\\', 'e': '\x1b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}
)

// classEscape reads the letter of an escape such as \d, or returns nil.
func (p *parser) classEscape() func(rune) bool {
	class := classEscapes[p.peek()]
	if class != nil {
		p.next()
	}
	return class
}

// characterEscape reads what follows a backslash.
func (p *parser) characterEscape(inBracket bool) rune {
	const controlBits, longestNumber = 0x1f, 255
	if isDigit(p.peek()) {
		return p.numberEscape(inBracket)
	}
	switch c := p.next(); {
	case controlEscapes[c] != 0:
		return controlEscapes[c]
	case c == 'c' && p.rest != "":
		return p.next() & controlBits
	case c == 'u':
		return p.code(16, 4, 4)
	case c == 'U':
		return p.code(16, 8, 8)
	case c == 'x':
		return p.code(16, 1, longestNumber)
	case c == edge || c < utf8.RuneSelf && isAlpha(c):
		p.fail(invalidEscape)
		return 0
	default:
		return c
	}
}

// code reads the number of a character. As in PostgreSQL, only its last 32 bits count.
func (p *parser) code(base, fewest, most int) rune {
	var value uint32
	count := 0
	for ; count < most && isHexDigit(p.peek()); count++ {
		digit := strings.IndexRune("0123456789abcdef", p.peek()|' ')
		if digit >= base {
			break
		}
		value, p.rest = value*uint32(base)+uint32(digit), p.rest[1:]
	}
	if count < fewest || value >= math.MaxInt32 {
		p.fail(invalidEscape)
		return 0
	}
	return rune(value)
}

// numberEscape reads an octal code. One digit, or the number of a group, is a back-reference instead.
func (p *parser) numberEscape(inBracket bool) rune {
	from := p.rest
	digits := len(from) - len(strings.TrimLeftFunc(from, isDigit))
	number := int(p.code(10, 1, min(digits, 9)))
	switch {
	case from[0] == '0' || digits > 1 && number > len(p.closed):
		p.rest = from
		if c := p.code(8, 1, 3); c <= math.MaxUint8 {
			return c
		}
		p.rest = from
		return p.code(8, 1, 2)
	case inBracket:
		p.fail(invalidEscape)
	case number > len(p.closed) || !p.closed[number-1] || p.inLookaround:
		p.fail("invalid backreference number")
	default:
		p.refuse(sqlerr.Unsupported("a back-reference in a regular expression"))
	}
	return 0
}

// bracket reads what follows a [.
func (p *parser) bracket() *characterSet {
	set, negated := &characterSet{}, p.accept("^")
	for isFirst := true; p.err == nil && (isFirst || !p.accept("]")); isFirst = false {
		if !isFirst && p.seesRange() {
			p.fail(invalidRange + ": a - must come first, last or after a backslash")
		}
		p.bracketItem(set)
	}
	if negated {
		return p.complement(set)
	}
	return set
}

func (p *parser) seesRange() bool { return p.sees("-") && !p.sees("-]") }

func (p *parser) bracketItem(set *characterSet) {
	if class := p.bracketClass(); class != nil {
		set.classes = append(set.classes, class)
		return
	}
	if p.accept("[=") {
		set.addCharacter(p.element("=]"), p.ignoreCase)
		return
	}
	first := p.bracketCharacter()
	if !p.seesRange() {
		set.addCharacter(first, p.ignoreCase)
		return
	}
	p.next()
	if p.bracketClass() != nil || p.sees("[=") {
		p.fail(invalidRange)
	}
	last := p.bracketCharacter()
	if last < first {
		p.fail(invalidRange)
	}
	set.addRange(first, last, p.ignoreCase)
}

// bracketClass reads a class such as [:alpha:] or \d, or returns nil.
func (p *parser) bracketClass() func(rune) bool {
	if letter, _ := characterAt(p.rest, 1); p.sees(`\`) && classEscapes[letter] != nil {
		p.next()
		return p.classEscape()
	}
	if !p.accept("[:") {
		return nil
	}
	name := p.bracketName(":]")
	if p.ignoreCase && (name == "lower" || name == "upper") {
		name = "alpha"
	}
	if namedClasses[name] == nil {
		p.fail("invalid character class")
	}
	return namedClasses[name]
}

func (p *parser) bracketCharacter() rune {
	switch {
	case p.rest == "":
		p.fail("brackets [] not balanced")
	case p.accept("[."):
		return p.element(".]")
	case p.accept(`\`):
		return p.characterEscape(true)
	}
	return p.next()
}

func (p *parser) bracketName(closing string) string {
	name, rest, found := strings.Cut(p.rest, closing)
	if p.rest = rest; !found {
		p.fail("brackets [] not balanced")
	}
	return name
}

// element reads the character in [.x.] or [=x=].
func (p *parser) element(closing string) rune {
	name := p.bracketName(closing)
	c, size := characterAt(name, 0)
	if name == "" {
		p.fail("invalid collating element")
	} else if size < len(name) {
		p.refuse(sqlerr.Unsupported("the named character %q in a regular expression", name))
	}
	return c
}
