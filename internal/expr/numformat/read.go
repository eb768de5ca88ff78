package numformat

import (
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// reader collects a number from text, about one character for each piece of a template.
type reader struct {
	*Template
	rest string
	// sign is 0 until one is found.
	sign           byte
	before, after  []byte
	isPastThePoint bool
}

// Read returns the number in text.
func (t *Template) Read(text string) (decimal.Decimal, error) {
	if t.has(roman | scientific) {
		return decimal.Decimal{}, sqlerr.Unsupported("RN or EEEE in to_number")
	}
	r := reader{Template: t, rest: text}
	for _, p := range t.pieces {
		r.readPiece(p)
	}
	if !r.hasDigits() {
		return decimal.Decimal{}, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type numeric: %q", text)
	}
	number, err := decimal.Parse(string(r.before) + "." + string(r.after))
	if err == nil {
		number, err = decimal.Constrain(number, t.whole+t.shift+len(r.after), len(r.after))
	}
	if err != nil {
		return number, err
	}
	if r.sign == '-' || r.sign == '<' {
		number = number.Neg()
	}
	if !t.has(shifted) {
		return decimal.Check(number)
	}
	factor, err := decimal.Pow(decimal.FromInt(10), decimal.FromInt(int64(-t.shift)))
	if err != nil {
		return number, err
	}
	return decimal.Fit(decimal.Mul(number, factor))
}

func (r *reader) hasDigits() bool { return len(r.before)+len(r.after) > 0 }

func (r *reader) startsWith(oneOf string) bool {
	return r.rest != "" && strings.IndexByte(oneOf, r.rest[0]) >= 0
}

func (r *reader) acceptSign(oneOf string) bool {
	if !r.startsWith(oneOf) {
		return false
	}
	r.sign, r.rest = r.rest[0], r.rest[1:]
	return true
}

func (r *reader) skipCharacter() {
	_, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
}

// skipOther passes over a character, unless it could be part of the number.
func (r *reader) skipOther() {
	if !r.startsWith("0123456789.,+-") {
		r.skipCharacter()
	}
}

var signsOfPattern = map[string]string{"MI": "-", "PL": "+", "SG": "+-"}

func (r *reader) readPiece(p piece) {
	switch p.pattern {
	case "":
		r.skipCharacter()
	case "9", "0", ".", "D":
		r.readSlot(p.pattern == "9" || p.pattern == "0")
	case ",", "G":
		if !r.has(unpadded) {
			r.rest = strings.TrimPrefix(r.rest, ",")
		}
	case "L":
		r.skipOther()
	case "TH":
		if !r.has(point) {
			r.skipOther()
			r.skipOther()
		}
	case "MI", "PL", "SG":
		if !r.acceptSign(signsOfPattern[p.pattern]) {
			r.skipOther()
		}
	}
}

// readSlot takes one byte, whatever it is, with a space and a sign before it or a sign after it.
func (r *reader) readSlot(isForDigit bool) {
	r.rest = strings.TrimPrefix(r.rest, " ")
	if isForDigit && r.sign == 0 && !r.hasDigits() && !r.acceptSign("+-") && r.has(brackets) {
		r.acceptSign("<")
	}
	if r.rest == "" {
		return
	}
	c := r.rest[0]
	r.rest = r.rest[1:]
	switch isDigit := c-'0' <= 9; {
	case isDigit && !r.isPastThePoint:
		r.before = append(r.before, c)
	case isDigit && len(r.after) < r.decimals:
		r.after = append(r.after, c)
	case c == '.' && r.has(point) && !r.isPastThePoint:
		r.isPastThePoint = true
	default:
		if (c == '+' || c == '-') && r.sign == 0 && r.hasDigits() && r.has(minus|plus) {
			r.sign = c
		}
		return
	}
	if r.sign == 0 && r.hasDigits() && r.has(anchoredSign) {
		r.acceptSign("+-")
	}
}
