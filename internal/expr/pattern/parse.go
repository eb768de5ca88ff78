package pattern

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const (
	largestRegexp   = 1 << 20
	deepestNesting  = 5000
	mostCopies      = 255
	mostLookarounds = 64
)

type options struct {
	ignoreCase, literal, expanded bool
	// stopsAtNewline keeps . and [^x] within a line, and anchorsAtNewline lets ^ and $ match at its ends.
	stopsAtNewline, anchorsAtNewline bool
}

func (o *options) set(flag rune) error {
	switch flag {
	case 'i', 'c':
		o.ignoreCase = flag == 'i'
	case 'x', 't':
		o.expanded = flag == 'x'
	case 'n', 'm', 's', 'p', 'w':
		o.stopsAtNewline, o.anchorsAtNewline = flag != 's' && flag != 'w', flag != 's' && flag != 'p'
	case 'q':
		o.literal = true
	case 'b', 'e':
		return sqlerr.Unsupported("the regular expression option %q", string(flag))
	default:
		return sqlerr.New(sqlerr.InvalidParameterValue, "invalid regular expression option: %q", string(flag))
	}
	return nil
}

// parser reads PostgreSQL's advanced regular expressions. After an error it finds no more text, and so winds up by itself.
type parser struct {
	options
	rest string
	err  error

	// closed tells for each group so far whether it has ended.
	closed        []bool
	lookarounds   []lookaround
	sets          []*characterSet
	literals      map[rune]*node
	hasAssertions bool

	depth        int
	inLookaround bool
}

// lookaround is a constraint on what follows a position or, if behind is set, on what precedes it.
type lookaround struct {
	// search is the constraint's expression, with any text on its far side.
	search          *node
	behind, negated bool
}

func (p *parser) refuse(err error) {
	if p.err == nil {
		p.err = err
	}
	p.rest = ""
}

func (p *parser) fail(reason string) {
	p.refuse(sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", reason))
}

func (p *parser) sees(text string) bool { return strings.HasPrefix(p.rest, text) }

func (p *parser) accept(text string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, text)
	return found
}

func (p *parser) peek() rune {
	c, _ := characterAt(p.rest, 0)
	return c
}

func (p *parser) next() rune {
	c, size := characterAt(p.rest, 0)
	p.rest = p.rest[size:]
	return c
}

func (p *parser) parse(flags string) *node {
	for _, flag := range flags {
		if err := p.set(flag); err != nil {
			p.refuse(err)
		}
	}
	if !p.literal {
		p.readPrefixes()
	} else if p.expanded || p.stopsAtNewline || p.anchorsAtNewline {
		p.fail("the option q excludes the options x, n, m, p and w")
	}
	var root *node
	if p.literal {
		var pieces []*node
		for p.rest != "" {
			pieces = append(pieces, p.plain(p.next()))
		}
		root = sequence(pieces)
	} else if root = p.branches(); p.rest != "" {
		p.fail("parentheses () not balanced")
	}
	isTooLarge := func(look lookaround) bool { return look.search.size >= largestRegexp }
	if root.size >= largestRegexp || slices.ContainsFunc(p.lookarounds, isTooLarge) {
		p.fail("regular expression is too complex")
	}
	return root
}

func (p *parser) readPrefixes() {
	if p.literal = p.accept("***="); p.literal {
		return
	}
	p.accept("***:")
	if first, _ := characterAt(p.rest, 2); !p.sees("(?") || !isAlpha(first) {
		return
	}
	for p.accept("(?"); p.err == nil && !p.accept(")"); {
		if err := p.set(p.next()); sqlerr.CodeOf(err) == sqlerr.InvalidParameterValue {
			p.fail("invalid embedded option")
		} else if err != nil {
			p.refuse(err)
		}
	}
}

// skipSpace passes over what the expanded syntax ignores.
func (p *parser) skipSpace() {
	for p.expanded {
		p.rest = strings.TrimLeftFunc(p.rest, isSpace)
		if !p.accept("#") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

func (p *parser) skipComments() {
	for p.skipSpace(); p.accept("(?#"); p.skipSpace() {
		_, p.rest, _ = strings.Cut(p.rest, ")")
	}
}

func (p *parser) branches() *node {
	var branches, pieces []*node
	for {
		p.skipComments()
		if p.rest != "" && !p.sees("|") && !p.sees(")") {
			pieces = append(pieces, p.piece())
			continue
		}
		branches, pieces = append(branches, sequence(pieces)), nil
		if !p.accept("|") {
			return choice(branches)
		}
	}
}

func (p *parser) piece() *node {
	if _, _, _, found := p.quantifier(); found {
		p.fail("quantifier operand invalid")
	}
	if n := p.constraint(); n != nil {
		return n
	}
	atom := p.atom()
	p.skipComments()
	if least, most, prefers, found := p.quantifier(); found {
		return repeat(atom, least, most, prefers)
	}
	return atom
}

func (p *parser) quantifier() (least, most int, prefers preference, found bool) {
	isExact := false
	switch {
	case p.accept("*"):
		most = unbounded
	case p.accept("+"):
		least, most = 1, unbounded
	case p.accept("?"):
		most = 1
	case p.acceptBraceBeforeDigit():
		least, most, isExact = p.bounds()
	default:
		return 0, 0, 0, false
	}
	if prefers = longest; p.accept("?") {
		prefers = shortest
	}
	if isExact {
		prefers = 0
	}
	return least, most, prefers, true
}

func (p *parser) acceptBraceBeforeDigit() bool {
	before := p.rest
	if p.accept("{") {
		if p.skipSpace(); isDigit(p.peek()) {
			return true
		}
	}
	p.rest = before
	return false
}

func (p *parser) bounds() (least, most int, isExact bool) {
	least = p.count()
	most, isExact = least, !p.accept(",")
	if !isExact {
		most = p.count()
	}
	switch {
	case p.rest == "":
		p.fail("braces {} not balanced")
	case !p.accept("}") || most != unbounded && least > most:
		p.fail("invalid repetition count(s)")
	case max(least, most) > mostCopies:
		p.fail("invalid repetition count(s): the most is 255")
	}
	return least, most, isExact
}

// count returns unbounded if there are no digits.
func (p *parser) count() int {
	n := unbounded
	for p.skipSpace(); isDigit(p.peek()); p.skipSpace() {
		n = min(10*max(n, 0)+int(p.next()-'0'), mostCopies+1)
	}
	return n
}

var spelledAssertions = []struct {
	spelling string
	assertion
}{
	{"^", textStart}, {"$", textEnd}, {`\A`, textStart}, {`\Z`, textEnd}, {`\y`, wordBoundary}, {`\Y`, noWordBoundary},
	{`\m`, wordStart}, {`\M`, wordEnd}, {"[[:<:]]", wordStart}, {"[[:>:]]", wordEnd},
}

// constraint reads what matches no text and takes no quantifier, or returns nil.
func (p *parser) constraint() *node {
	for _, spelled := range spelledAssertions {
		if !p.accept(spelled.spelling) {
			continue
		}
		p.hasAssertions = true
		switch {
		case p.anchorsAtNewline && spelled.spelling == "^":
			return constraint(lineStart)
		case p.anchorsAtNewline && spelled.spelling == "$":
			return constraint(lineEnd)
		}
		return constraint(spelled.assertion)
	}
	for _, opening := range [...]string{"(?=", "(?!", "(?<=", "(?<!"} {
		if p.accept(opening) {
			return p.lookaround(strings.Contains(opening, "<"), strings.Contains(opening, "!"))
		}
	}
	return nil
}

func (p *parser) lookaround(behind, negated bool) *node {
	outer := p.inLookaround
	p.inLookaround = true
	sub := p.enclosed()
	p.inLookaround = outer
	search := parent(opSequence, 0, sub, anyText)
	if behind {
		search = parent(opSequence, 0, anyText, sub)
	}
	if len(p.lookarounds) == mostLookarounds {
		p.refuse(sqlerr.New(sqlerr.LimitExceeded, "a regular expression has at most %d lookaheads and lookbehinds", mostLookarounds))
	}
	p.lookarounds = append(p.lookarounds, lookaround{search, behind, negated})
	return &node{op: opLookaround, index: len(p.lookarounds) - 1, size: search.size}
}

// enclosed reads up to and including a closing parenthesis.
func (p *parser) enclosed() *node {
	if p.depth++; p.depth > deepestNesting {
		p.fail("regular expression is too complex")
	}
	sub := p.branches()
	if !p.accept(")") {
		p.fail("parentheses () not balanced")
	}
	p.depth--
	return sub
}

func (p *parser) atom() *node {
	switch c := p.next(); c {
	case '(':
		if p.accept("?:") || p.inLookaround {
			return p.enclosed()
		}
		p.closed = append(p.closed, false)
		index := len(p.closed)
		sub := p.enclosed()
		p.closed[index-1] = true
		return group(index, sub)
	case '[':
		return p.anyOf(p.bracket())
	case '.':
		return p.anyOf(p.complement(&characterSet{}))
	case '\\':
		if class := p.classEscape(); class != nil {
			return p.anyOf(&characterSet{classes: []func(rune) bool{class}})
		}
		return p.plain(p.characterEscape(false))
	default:
		return p.plain(c)
	}
}

func (p *parser) complement(set *characterSet) *characterSet {
	if p.stopsAtNewline {
		set.add('\n')
	}
	set.negated = true
	return set
}

func (p *parser) anyOf(set *characterSet) *node {
	p.sets = append(p.sets, set)
	return character(set)
}

func (p *parser) plain(c rune) *node {
	if p.literals[c] == nil {
		set := &characterSet{}
		set.addCharacter(c, p.ignoreCase)
		p.literals[c] = p.anyOf(set)
	}
	return p.literals[c]
}

// characterAt returns the character that starts at an offset and its size, or edge.
func characterAt(text string, at int) (rune, int) {
	if at >= len(text) {
		return edge, 0
	}
	return utf8.DecodeRuneInString(text[at:])
}

// characterBefore returns the character that ends at an offset and its size, or edge.
func characterBefore(text string, at int) (rune, int) {
	if at == 0 {
		return edge, 0
	}
	return utf8.DecodeLastRuneInString(text[:at])
}
