package pattern

import (
	"sync"
	"unicode/utf8"
)

// Regexp is a compiled regular expression. It is safe for concurrent use.
type Regexp struct {
	root *node
	// endSearch and startSearch are root with any text before it, and with any text after it.
	endSearch, startSearch *node
	lookarounds            []lookaround
	groups                 int
	prefix                 string

	isAnchored, hasAssertions bool
	// classes gives the same number to the ASCII characters that nothing in the expression tells apart. The edge comes first.
	classes    [1 + utf8.RuneSelf]uint8
	classCount int

	matchers sync.Pool
}

// CompileRegexp compiles one of PostgreSQL's regular expressions, with its flags other
// than g. Back-references are refused, since they can take exponential time.
func CompileRegexp(pattern, flags string) (*Regexp, error) {
	p := parser{rest: pattern, literals: map[rune]*node{}}
	root := p.parse(flags)
	if p.err != nil {
		return nil, p.err
	}
	prefix, _ := root.appendPrefix(nil)
	r := &Regexp{
		root: root, endSearch: parent(opSequence, 0, anyText, root), startSearch: parent(opSequence, 0, root, anyText),
		lookarounds: p.lookarounds, groups: len(p.closed), prefix: string(prefix),
		isAnchored: root.isAnchored(), hasAssertions: p.hasAssertions,
	}
	r.splitClasses(func(rune) bool { return true })
	if p.hasAssertions {
		r.splitClasses(isWord)
		r.splitClasses(func(c rune) bool { return c == '\n' })
	}
	for _, set := range p.sets {
		r.splitClasses(set.has)
	}
	r.matchers.New = func() any {
		return &matcher{Regexp: r, forward: map[*node]*automaton{}, backward: map[*node]*automaton{}}
	}
	return r, nil
}

// splitClasses parts the characters that pass a test from those that do not.
func (r *Regexp) splitClasses(test func(rune) bool) {
	var renumbered [len(r.classes)][2]uint8
	r.classCount = 1
	for c := range rune(utf8.RuneSelf) {
		class := &renumbered[r.classes[c-edge]][0]
		if test(c) {
			class = &renumbered[r.classes[c-edge]][1]
		}
		if *class == 0 {
			*class = uint8(r.classCount)
			r.classCount++
		}
		r.classes[c-edge] = *class
	}
}
