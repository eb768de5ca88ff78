// Package revision1 is package numformat as the first revision of the functions had it, for the dynamic tables that keep that meaning.
package revision1

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Template is a compiled format.
type Template struct {
	pieces []piece
	// Decimals is the number of digits after the point.
	Decimals int
	// places is the number of digits before the point.
	places int
	// Digits from firstZero to lastZero are written even where they are padding.
	firstZero, lastZero int
	hasPoint, unpadded  bool
	// signBefore and signAfter hold what is written next to the digits of a
	// negative number, and of a positive one.
	signBefore, signAfter [2]string
}

// piece is a pattern in upper case, or has no pattern and stands for its text.
type piece struct{ pattern, text string }

var patterns = []string{"EEEE", "FM", "MI", "PL", "PR", "RN", "SG", "TH", "9", "0", ".", ",", "D", "G", "L", "S", "V"}

func split(format string) (pieces []piece) {
	for format != "" {
		i := slices.IndexFunc(patterns, func(pattern string) bool {
			return strings.HasPrefix(format, pattern) || strings.HasPrefix(format, strings.ToLower(pattern))
		})
		next := piece{text: format[:1]}
		if i >= 0 {
			next = piece{patterns[i], format[:len(patterns[i])]}
		}
		if format = format[len(next.text):]; next.text == `"` {
			next.text, format, _ = strings.Cut(format, `"`)
		}
		pieces = append(pieces, next)
	}
	return pieces
}

// Compile reads a format.
func Compile(format string) (*Template, error) {
	t := &Template{pieces: split(format), firstZero: len(format), lastZero: -1}
	signs, digitsBeforeSign := map[string]bool{}, 0
	for _, p := range t.pieces {
		switch digit := t.places + t.Decimals; p.pattern {
		case "0", "9":
			if p.pattern == "0" {
				t.firstZero, t.lastZero = min(t.firstZero, digit), digit
			}
			if t.hasPoint {
				t.Decimals++
			} else {
				t.places++
			}
		case ".", "D":
			if t.hasPoint {
				return nil, sqlerr.New(sqlerr.SyntaxError, "multiple decimal points in the format %q", format)
			}
			t.hasPoint = true
		case "FM":
			t.unpadded = true
		case "S", "MI", "PL", "SG", "PR":
			signs[p.pattern], digitsBeforeSign = true, digit
		case "EEEE", "RN", "V":
			return nil, sqlerr.Unsupported("the pattern %s in to_char", p.pattern)
		}
	}
	if (signs["S"] || signs["PR"]) && len(signs) > 1 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "S and PR cannot be used with another sign in the format %q", format)
	}
	switch {
	case signs["S"] && digitsBeforeSign >= t.places:
		t.signAfter = [2]string{"-", "+"}
	case signs["S"]:
		t.signBefore = [2]string{"-", "+"}
	case signs["PR"]:
		t.signBefore, t.signAfter = [2]string{"<", t.blank()}, [2]string{">", t.blank()}
	case signs["PL"] && !signs["MI"] && !signs["SG"], len(signs) == 0:
		t.signBefore = [2]string{"-", t.blank()}
	}
	return t, nil
}

func (t *Template) blank() string {
	if t.unpadded {
		return ""
	}
	return " "
}

// Append appends a number, given as positional text with at most Decimals after the point.
func (t *Template) Append(dst []byte, number string) []byte {
	number, negative := strings.CutPrefix(number, "-")
	whole, fraction, _ := strings.Cut(number, ".")
	sign := 1
	if negative {
		sign = 0
	}
	overflows := len(whole) > t.places
	if overflows {
		whole, fraction = strings.Repeat("#", t.places), strings.Repeat("#", len(fraction))
	}
	if t.unpadded {
		fraction = fraction[:max(len(strings.TrimRight(fraction, "0")), min(t.lastZero+1-t.places, len(fraction)))]
	}
	if whole == "0" && fraction != "" {
		whole = ""
	}
	digits := strings.Repeat("0", t.places-len(whole)) + whole + fraction
	first := min(t.firstZero, t.places-len(whole))

	digit, started := 0, false
	write := func(text string) {
		if !started {
			dst, started = append(dst, t.signBefore[sign]...), true
		}
		dst = append(dst, text...)
	}
	for _, p := range t.pieces {
		switch p.pattern {
		case "0", "9":
			if digit < first {
				dst = append(dst, t.blank()...)
			} else if digit < len(digits) {
				write(digits[digit : digit+1])
			}
			if digit++; digit == t.places+t.Decimals {
				dst = append(dst, t.signAfter[sign]...)
			}
		case ".", "D":
			if overflows || strings.Contains(number, ".") {
				write(".")
			}
		case ",", "G":
			if started {
				dst = append(dst, ',')
			} else {
				dst = append(dst, t.blank()...)
			}
		case "MI":
			dst = append(dst, [...]string{"-", t.blank()}[sign]...)
		case "PL":
			dst = append(dst, [...]string{t.blank(), "+"}[sign]...)
		case "SG":
			dst = append(dst, "-+"[sign])
		case "L":
			dst = append(dst, ' ')
		case "TH":
			if !negative && !t.hasPoint && !overflows {
				dst = append(dst, ordinalSuffix(whole, p.text == "TH")...)
			}
		case "":
			dst = append(dst, p.text...)
		}
	}
	return dst
}

func ordinalSuffix(digits string, upper bool) string {
	digits = "00" + digits
	suffix := "th"
	if last := digits[len(digits)-1] - '1'; last < 3 && digits[len(digits)-2] != '1' {
		suffix = [...]string{"st", "nd", "rd"}[last]
	}
	if upper {
		return strings.ToUpper(suffix)
	}
	return suffix
}
