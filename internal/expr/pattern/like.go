// Package pattern matches text against LIKE patterns, SIMILAR TO patterns and
// regular expressions, and knows the letters and their cases.
package pattern

import (
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/support/effort"
)

// anyCharacter stands for _ in a compiled pattern. No UTF-8 text has this byte.
const anyCharacter = 0xFF

// Like is a compiled LIKE pattern: the segments between its % signs.
type Like struct {
	segments  []string
	hasBlanks bool
	fold      func(string) string
	// isUnfinished is set if the pattern ends in its escape character. The segments then match the texts that get that far.
	isUnfinished bool
}

// CompileLike compiles a pattern whose escape character is the backslash.
// Unless fold is nil, both the pattern and the text go through it first.
func CompileLike(pattern string, fold func(string) string) *Like {
	like := &Like{fold: fold}
	if fold != nil {
		pattern = fold(pattern)
	}
	var segment []byte
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; c {
		case '%':
			like.segments, segment = append(like.segments, string(segment)), segment[:0]
		case '_':
			like.hasBlanks, segment = true, append(segment, anyCharacter)
		case '\\':
			if i++; i == len(pattern) {
				like.segments = append(like.segments, string(segment))
				return like.unfinished()
			}
			segment = append(segment, pattern[i])
		default:
			segment = append(segment, c)
		}
	}
	like.segments = append(like.segments, string(segment))
	return like
}

// unfinished makes l match the texts for which PostgreSQL comes upon the final escape character.
// That takes one more character of text, unless only wildcards have followed a % and one of them is _.
func (l *Like) unfinished() *Like {
	blank, last, hasSpare := string([]byte{anyCharacter}), len(l.segments)-1, false
	for i := last; i > 0 && strings.ReplaceAll(l.segments[i], blank, "") == ""; i-- {
		hasSpare = hasSpare || l.segments[i] != ""
	}
	if !hasSpare {
		l.segments[last] += blank
	}
	l.segments, l.hasBlanks, l.isUnfinished = append(l.segments, ""), true, true
	return l
}

// CanFail reports whether some text is an error to match.
func (l *Like) CanFail() bool { return l.isUnfinished }

// Match reports whether all of text matches.
func (l *Like) Match(text string, meter *effort.Meter) (bool, error) {
	found, err := l.match(text, meter)
	if found && l.isUnfinished {
		return false, sqlerr.New(sqlerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
	}
	return found, err
}

// match takes the first place for each segment. That leaves the most room for the rest, so it never goes back.
func (l *Like) match(text string, meter *effort.Meter) (bool, error) {
	if l.fold != nil {
		text = l.fold(text)
	}
	text, ok := l.cutPrefix(text, l.segments[0])
	last := len(l.segments) - 1
	if !ok || last == 0 {
		return ok && text == "", nil
	}
	for _, segment := range l.segments[1:last] {
		var err error
		if !l.hasBlanks {
			_, text, ok = strings.Cut(text, segment)
		} else {
			text, ok, err = l.cutThrough(text, segment, meter)
		}
		if !ok {
			return false, err
		}
	}
	suffix := l.segments[last]
	if !l.hasBlanks {
		return strings.HasSuffix(text, suffix), nil
	}
	start := len(text)
	for range utf8.RuneCountInString(suffix) {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	_, ok = l.cutPrefix(text[start:], suffix)
	return ok, nil
}

func (l *Like) cutPrefix(text, segment string) (rest string, ok bool) {
	if !l.hasBlanks {
		return strings.CutPrefix(text, segment)
	}
	for i := range len(segment) {
		size := 1
		if text == "" || segment[i] != anyCharacter && segment[i] != text[0] {
			return "", false
		}
		if segment[i] == anyCharacter {
			_, size = utf8.DecodeRuneInString(text)
		}
		text = text[size:]
	}
	return text, true
}

// cutThrough returns what follows the first match of a segment that may have blanks.
func (l *Like) cutThrough(text, segment string, meter *effort.Meter) (rest string, ok bool, err error) {
	if segment == "" {
		return text, true, nil
	}
	for start := range text {
		if segment[0] != anyCharacter && segment[0] != text[start] {
			continue
		}
		if rest, ok = l.cutPrefix(text[start:], segment); ok {
			return rest, true, nil
		} else if err := meter.Spend(len(segment)); err != nil {
			return "", false, err
		}
	}
	return "", false, nil
}

func checkEscape(escape string) error {
	if utf8.RuneCountInString(escape) > 1 {
		return sqlerr.New(sqlerr.InvalidEscapeSequence, "invalid escape string: it must be empty or one character")
	}
	return nil
}

// LikeEscape rewrites a pattern with another escape character, or none, to use the backslash.
func LikeEscape(pattern, escape string) (string, error) {
	var out strings.Builder
	escaped := false
	for _, c := range pattern {
		switch {
		case !escaped && string(c) == escape:
			out.WriteByte('\\')
			escaped = true
			continue
		case !escaped && c == '\\':
			out.WriteByte('\\')
		}
		out.WriteRune(c)
		escaped = false
	}
	return out.String(), checkEscape(escape)
}
