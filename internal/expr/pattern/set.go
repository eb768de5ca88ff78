package pattern

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// characterSet is what one character of text may be.
type characterSet struct {
	ranges  [][2]rune
	classes []func(rune) bool
	negated bool
}

func (s *characterSet) has(c rune) bool {
	isListed := slices.ContainsFunc(s.ranges, func(r [2]rune) bool { return r[0] <= c && c <= r[1] }) ||
		slices.ContainsFunc(s.classes, func(class func(rune) bool) bool { return class(c) })
	return isListed != s.negated
}

// only returns the set's character, if it was given just one.
func (s *characterSet) only() (rune, bool) {
	if s.negated || len(s.classes) > 0 || len(s.ranges) != 1 {
		return 0, false
	}
	return s.ranges[0][0], s.ranges[0][0] == s.ranges[0][1]
}

func (s *characterSet) add(c rune) {
	if last := len(s.ranges) - 1; last >= 0 && s.ranges[last][0] <= c && c <= s.ranges[last][1]+1 {
		s.ranges[last][1] = max(s.ranges[last][1], c)
		return
	}
	s.ranges = append(s.ranges, [2]rune{c, c})
}

func (s *characterSet) addCharacter(c rune, ignoreCase bool) {
	if ignoreCase {
		s.add(unicode.ToUpper(c))
		c = unicode.ToLower(c)
	}
	s.add(c)
}

func (s *characterSet) addRange(first, last rune, ignoreCase bool) {
	s.ranges = append(s.ranges, [2]rune{first, last})
	if !ignoreCase {
		return
	}
	for _, cased := range unicode.CaseRanges {
		for c := max(first, rune(cased.Lo)); c <= min(last, rune(cased.Hi)); c++ {
			for _, other := range [...]rune{unicode.ToLower(c), unicode.ToUpper(c)} {
				if other < first || other > last {
					s.add(other)
				}
			}
		}
	}
}

var namedClasses = map[string]func(rune) bool{
	"alnum": isAlnum, "alpha": isAlpha, "digit": isDigit, "word": isWord, "space": isSpace,
	"graph": isGraphic, "print": isPrintable, "cntrl": unicode.IsControl, "xdigit": isHexDigit,
	"ascii": func(c rune) bool { return c < utf8.RuneSelf },
	"blank": func(c rune) bool { return c == ' ' || c == '\t' },
	"punct": func(c rune) bool { return isGraphic(c) && !isAlnum(c) },
	"lower": func(c rune) bool {
		return unicode.ToUpper(c) != c || unicode.In(c, unicode.Ll, unicode.Other_Lowercase)
	},
	"upper": func(c rune) bool {
		return unicode.ToLower(c) != c || unicode.In(c, unicode.Lu, unicode.Other_Uppercase)
	},
}

func isWord(c rune) bool { return c == '_' || isAlnum(c) }

func isHexDigit(c rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, c) }

// isSpace leaves out the spaces at which a line may not break.
func isSpace(c rune) bool {
	return c >= '\t' && c <= '\r' || unicode.Is(unicode.Z, c) && c != '\u00a0' && c != '\u2007' && c != '\u202f'
}

func isPrintable(c rune) bool { return unicode.IsGraphic(c) || unicode.In(c, unicode.Cf, unicode.Co) }

func isGraphic(c rune) bool { return isPrintable(c) && !isSpace(c) }

// neighbour is all that an assertion asks of what is on one side of a position.
type neighbour uint8

const (
	otherCharacter neighbour = iota
	wordCharacter
	newline
	noCharacter
	neighbourKinds
)

// edge stands for the character before the text, and for the one after it.
const edge rune = -1

func neighbourOf(c rune) neighbour {
	switch {
	case c == edge:
		return noCharacter
	case c == '\n':
		return newline
	case isWord(c):
		return wordCharacter
	}
	return otherCharacter
}

type assertion uint8

const (
	textStart assertion = iota
	textEnd
	lineStart
	lineEnd
	wordStart
	wordEnd
	wordBoundary
	noWordBoundary
)

func (a assertion) holds(before, after neighbour) bool {
	switch a {
	case textStart, lineStart:
		return before == noCharacter || a == lineStart && before == newline
	case textEnd, lineEnd:
		return after == noCharacter || a == lineEnd && after == newline
	case wordStart:
		return before != wordCharacter && after == wordCharacter
	case wordEnd:
		return before == wordCharacter && after != wordCharacter
	}
	isBoundary := (before == wordCharacter) != (after == wordCharacter)
	return isBoundary == (a == wordBoundary)
}
