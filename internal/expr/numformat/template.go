// Package numformat writes and reads numbers by the templates of to_char and to_number, in the C locale.
// It keeps PostgreSQL's oddities, such as where signs go and when output stops short.
package numformat

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Template is a compiled format.
type Template struct {
	pieces []piece
	uses   feature
	// whole and decimals count the digits on each side of the point, and shift the nines after V.
	whole, decimals, shift int
	// firstZero is how many digits precede the first 0 before the point, or -1.
	// throughLastZero is how many there are up to and with the last 0.
	firstZero, throughLastZero int
	// wholeBeforeSign is how many digits precede an S before the point, or -1.
	wholeBeforeSign int
}

// piece is a pattern in upper case, or has no pattern and is one character of text.
type piece struct{ pattern, text string }

type feature uint16

const (
	point feature = 1 << iota
	unpadded
	anchoredSign
	minus
	plus
	brackets
	roman
	shifted
	scientific
	blank

	signs = anchoredSign | minus | plus | brackets
)

type rule struct {
	pattern string
	gives   feature
	// conflicts has what must not come before the pattern.
	conflicts feature
}

// rules has each pattern before those that it starts with.
var rules = []rule{
	{"9", 0, brackets}, {"0", 0, brackets}, {".", point, point | shifted}, {"D", point, point | shifted},
	{",", 0, 0}, {"G", 0, 0}, {"L", 0, 0}, {"TH", 0, 0}, {"FM", unpadded, 0},
	{"MI", minus, anchoredSign | brackets}, {"PL", plus, anchoredSign | brackets}, {"SG", minus | plus, anchoredSign | brackets},
	{"PR", brackets, anchoredSign | minus | plus}, {"SP", 0, 0}, {"S", anchoredSign, signs},
	{"RN", roman, 0}, {"V", shifted, point}, {"EEEE", scientific, signs | unpadded | roman | shifted | blank},
	{"B", 0, 0}, {"C", 0, 0},
}

// Compile reads a format.
func Compile(format string) (*Template, error) {
	t := &Template{firstZero: -1, wholeBeforeSign: -1}
	for rest, isQuoted := format, false; rest != ""; {
		found := slices.IndexFunc(rules, func(r rule) bool {
			return !isQuoted && (strings.HasPrefix(rest, r.pattern) || strings.HasPrefix(rest, strings.ToLower(r.pattern)))
		})
		switch {
		case found >= 0:
			r := rules[found]
			if t.has(r.conflicts | scientific) {
				return nil, sqlerr.New(sqlerr.SyntaxError, "%q cannot follow %q in the number format %q",
					r.pattern, format[:len(format)-len(rest)], format)
			}
			t.count(r.pattern)
			t.uses |= r.gives
			t.pieces, rest = append(t.pieces, piece{r.pattern, rest[:len(r.pattern)]}), rest[len(r.pattern):]
		case rest[0] == '"':
			isQuoted, rest = !isQuoted, rest[1:]
		default:
			if strings.HasPrefix(rest, `\"`) || isQuoted && len(rest) > 1 && rest[0] == '\\' {
				rest = rest[1:]
			}
			_, size := utf8.DecodeRuneInString(rest)
			t.pieces, rest = append(t.pieces, piece{text: rest[:size]}), rest[size:]
		}
	}
	return t, nil
}

func (t *Template) has(oneOf feature) bool { return t.uses&oneOf != 0 }

func (t *Template) count(pattern string) {
	switch isDigit := pattern == "9" || pattern == "0"; {
	case pattern == "9" && t.has(shifted):
		t.shift++
	case isDigit && t.has(point):
		t.decimals++
	case isDigit:
		if pattern == "0" && t.firstZero < 0 {
			t.firstZero = t.whole
		}
		t.whole++
	case pattern == "S" && !t.has(point):
		t.wholeBeforeSign = t.whole
	case pattern == "B" && t.whole+t.decimals == 0:
		t.uses |= blank
	}
	if pattern == "0" {
		t.throughLastZero = t.whole + t.decimals
	}
}

// CanOverflow reports whether a number can be too large to be written, as opposed to being written as #.
func (t *Template) CanOverflow() bool { return t.has(roman | shifted) }
