package collation

import (
	"unicode"
	"unicode/utf8"
)

// LIKE compares a character at a time: ß is not like ss, though it may equal it. So it works on
// folded text, in which the first of all characters with the same weights stands for each of them.

// longRun is the length above which a run has ideographs or unassigned characters.
const longRun = 1 << 10

type folding struct {
	ascii [utf8.RuneSelf]rune
	// firsts goes by weights.
	firsts map[string]rune
}

func (t *table) newFolding() *folding {
	f := &folding{firsts: map[string]rune{}}
	for _, r := range t.runs {
		for c := r.first; c <= r.last && r.last-r.first <= longRun; c++ {
			key := string(t.appendWeights(nil, c))
			if _, seen := f.firsts[key]; !seen {
				f.firsts[key] = c
			}
		}
	}
	for c := range rune(utf8.RuneSelf) {
		f.ascii[c] = f.first(t, c)
	}
	return f
}

func (t *table) appendWeights(dst []byte, c rune) []byte {
	var weights reader
	weights.pending, weights.rise = t.weigh(c)
	for w := weights.next(); w != 0; w = weights.next() {
		dst = appendWeight(dst, w)
	}
	return dst
}

// isInLongRun reports whether LIKE finds a character equal only to itself.
func (t *table) isInLongRun(c rune) bool {
	r := t.runOf(c)
	return r != nil && r.last-r.first > longRun
}

func (f *folding) first(t *table, c rune) rune {
	var key [32]byte
	if first, found := f.firsts[string(t.appendWeights(key[:0], c))]; found {
		return first
	}
	return c
}

// AppendFolded appends text with the same character for all those that are equal.
func (id ID) AppendFolded(dst []byte, text string) []byte {
	const lastOfPlane = 0xFFFF
	t := definitions[id].table()
	f := t.folding()
	for _, c := range text {
		switch {
		case c < utf8.RuneSelf:
			c = f.ascii[c]
		case id == General && c > lastOfPlane:
			c = unicode.ReplacementChar
		case !t.isInLongRun(c):
			c = f.first(t, c)
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst
}

// AppendFoldedPattern is AppendFolded for a pattern of LIKE, whose escape character is the backslash.
func (id ID) AppendFoldedPattern(dst []byte, pattern string) []byte {
	isEscaped := false
	for i, c := range pattern {
		switch {
		case !isEscaped && (c == '%' || c == '_'):
			dst = append(dst, byte(c))
		case !isEscaped && c == '\\' && i+1 < len(pattern):
			isEscaped = true
		default:
			dst, isEscaped = id.AppendFolded(append(dst, '\\'), string(c)), false
		}
	}
	return dst
}
