package revision1

import (
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/expr/pattern"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/support/effort"
)

// Go's search of a string cannot be interrupted, and takes up to the length of the text times the size
// of the expression, for each match. So it is used only where that bound is small. Past it, matches are
// found one at a time, and a long search is fed by a reader that ends the text once the statement has ended.

// longestBlindSearch is the most steps that may pass with no look at the context. Tests lower it.
var longestBlindSearch = 16 << 20

// Regexp is a compiled regular expression. It is safe for concurrent use.
type Regexp struct {
	re *regexp.Regexp
	// size is about the most steps that one character of text takes.
	size int
	// looksBack is set if a match can depend on the character before it.
	looksBack, matchesEmpty bool
	// afterOne matches any one character and then re, as its first group. It lets a search resume with what came before.
	afterOne func() (*regexp.Regexp, error)
}

func newRegexp(tree *syntax.Regexp, source string) (*Regexp, error) {
	compile := func(source string) (*regexp.Regexp, error) {
		re, err := regexp.Compile(source)
		if err != nil {
			return nil, invalidRegexp(err)
		}
		if !has(tree, isLazy) {
			re.Longest()
		}
		return re, nil
	}
	re, err := compile(source)
	if err != nil {
		return nil, err
	}
	// Each step copies the bounds of the groups, several to a word.
	const groupsPerStep = 16
	return &Regexp{
		re: re, size: sizeOf(tree) * (1 + re.NumSubexp()/groupsPerStep), looksBack: has(tree, isAnchor), matchesEmpty: re.MatchString(""),
		afterOne: sync.OnceValues(func() (*regexp.Regexp, error) { return compile("(?s:.)(" + source + ")") }),
	}, nil
}

func sizeOf(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += sizeOf(sub)
	}
	if tree.Op == syntax.OpRepeat {
		size *= max(tree.Min, tree.Max, 1)
	}
	return size
}

func (r *Regexp) steps(text string) int { return (len(text) + 1) * r.size }

// Match reports whether text has a match.
func (r *Regexp) Match(text string, meter *effort.Meter) (bool, error) {
	if steps := r.steps(text); steps <= longestBlindSearch {
		return r.re.MatchString(text), meter.Spend(steps)
	}
	found := r.re.MatchReader(&meteredReader{text[r.earliest(text):], r.size, meter})
	return found, meter.Check()
}

// earliest returns an offset before which no match starts. A reader cannot skip ahead as a search of a string does.
func (r *Regexp) earliest(text string) int {
	prefix, _ := r.re.LiteralPrefix()
	if r.looksBack {
		return 0
	} else if at := strings.Index(text, prefix); at >= 0 {
		return at
	}
	return len(text)
}

// Find returns the bounds of matches, and of their groups.
func (r *Regexp) Find(text string, search pattern.Search, meter *effort.Meter) ([][]int, error) {
	if search.From > 0 && r.looksBack {
		return nil, sqlerr.Unsupported(`a start position with a regular expression that has ^ or \y`)
	}
	found, err := r.find(text[search.From:], search.Limit, meter)
	for _, bounds := range found {
		shift(bounds, search.From)
	}
	return found, err
}

func shift(bounds []int, by int) []int {
	for i, bound := range bounds {
		if bound >= 0 {
			bounds[i] += by
		}
	}
	return bounds
}

// find counts an empty match directly after another, unlike Go.
func (r *Regexp) find(text string, limit int, meter *effort.Meter) (found [][]int, err error) {
	searches := min(limit, len(text)+1)
	if steps := r.steps(text); steps <= longestBlindSearch/searches {
		found, err = r.re.FindAllStringSubmatchIndex(text, limit), meter.Spend(steps*searches)
	} else {
		found, err = r.findInTurn(text, limit, meter)
	}
	if err != nil || limit == 1 || !r.matchesEmpty || r.looksBack {
		return found, err
	}
	return r.withAdjacentEmpty(text, found, meter)
}

// findInTurn gives what FindAllStringSubmatchIndex does.
func (r *Regexp) findInTurn(text string, limit int, meter *effort.Meter) (found [][]int, _ error) {
	for from, lastEnd := 0, -1; len(found) < limit && from <= len(text); {
		bounds, err := r.findFrom(text, from, meter)
		if bounds == nil || err != nil {
			return found, err
		}
		if bounds[1] > lastEnd {
			found = append(found, bounds)
		}
		lastEnd = bounds[1]
		if bounds[1] > from {
			from = bounds[1]
		} else {
			_, width := utf8.DecodeRuneInString(text[from:])
			from += max(width, 1)
		}
	}
	return found, nil
}

// findFrom returns the first match that starts at an offset or later, or nil.
func (r *Regexp) findFrom(text string, from int, meter *effort.Meter) (bounds []int, err error) {
	re, skipped := r.re, 0
	if r.looksBack && from > 0 {
		if re, err = r.afterOne(); err != nil {
			return nil, err
		}
		_, width := utf8.DecodeLastRuneInString(text[:from])
		from, skipped = from-width, 2
	}
	if r.steps(text[from:]) <= longestBlindSearch {
		bounds = re.FindStringSubmatchIndex(text[from:])
	} else {
		from += r.earliest(text[from:])
		bounds = re.FindReaderSubmatchIndex(&meteredReader{text[from:], r.size, meter})
	}
	if err := meter.Check(); err != nil || bounds == nil {
		return nil, err
	}
	return shift(bounds[skipped:], from), nil
}

func (r *Regexp) withAdjacentEmpty(text string, found [][]int, meter *effort.Meter) (all [][]int, _ error) {
	for i, bounds := range found {
		all = append(all, bounds)
		end := bounds[1]
		if bounds[0] == end || i+1 < len(found) && found[i+1][0] == end {
			continue
		}
		empty, err := r.findFrom(text, end, meter)
		if err != nil {
			return nil, err
		} else if empty != nil && empty[1] == end {
			all = append(all, empty)
		}
	}
	return all, nil
}

// meteredReader gives the characters of a text until the meter stops it. The caller has to check the meter afterwards.
type meteredReader struct {
	rest string
	// steps is the cost of one character.
	steps int
	meter *effort.Meter
}

func (m *meteredReader) ReadRune() (character rune, width int, err error) {
	if m.meter.Spend(m.steps) != nil {
		m.rest = ""
	}
	if m.rest == "" {
		return 0, 0, io.EOF
	}
	character, width = utf8.DecodeRuneInString(m.rest)
	m.rest = m.rest[width:]
	return character, width, nil
}
