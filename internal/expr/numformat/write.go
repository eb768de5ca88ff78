package numformat

import (
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// writer goes through a template. Each 9, 0 and point is a slot, which takes padding or one character of the number.
type writer struct {
	*Template
	out []byte
	// number has no sign, and sign is 0 for a Roman numeral.
	number string
	sign   byte
	// padding is how many slots precede the number, and slot is the next one.
	padding, slot, slots int
	// lastShown is the position in number after which FM leaves out zeros, or -1.
	lastShown int
	// hidesZero is set if a number such as 0.5 is written as .5.
	hidesZero bool
	// opening goes before the first digit, and closing after the last slot.
	opening, closing string
	afterDigit       bool
	// isCut is set once the template has asked for something that the number lacks. Nothing follows that.
	isCut bool
}

// layOut appends a number, given as positional text, or as a word such as NaN.
func (t *Template) layOut(dst []byte, number string, decimals int) ([]byte, error) {
	w := writer{Template: t, out: dst, sign: '+', lastShown: -1}
	if number[0] == '-' {
		w.sign, number = '-', number[1:]
	}
	places := t.whole + t.shift
	whole, _, _ := strings.Cut(number, ".")
	if len(whole) > places {
		number = strings.Repeat("#", places) + "." + strings.Repeat("#", decimals)
	}
	w.number, w.padding, w.slots = number, max(0, places-len(whole)), places+decimals
	w.hidesZero = t.firstZero < 0 && number[0] == '0' && decimals != 0
	if t.has(point) {
		w.slots++
	}
	if t.has(point) && t.has(unpadded) && strings.Contains(number, ".") {
		w.lastShown = max(len(strings.TrimRight(number, "0"))-1, min(len(number)-1, t.throughLastZero-w.padding))
	}
	w.chooseSigns()
	err := w.writePieces()
	return w.out, err
}

func (t *Template) appendRoman(dst []byte, value float64) []byte {
	w := writer{Template: t, out: dst, number: romanNumeral(value)}
	_ = w.writePieces() // only an ordinal can fail
	return w.out
}

func (w *writer) space() string {
	if w.has(unpadded) {
		return ""
	}
	return " "
}

func (w *writer) signOrSpace(sign byte) string {
	if w.sign == sign {
		return string(sign)
	}
	return w.space()
}

func (w *writer) chooseSigns() {
	switch isAtEnd := w.wholeBeforeSign < 0 || w.wholeBeforeSign == w.whole+w.shift; {
	case w.has(anchoredSign) && isAtEnd:
		w.closing = string(w.sign)
	case w.has(anchoredSign):
		w.opening = string(w.sign)
	case w.has(brackets) && w.sign == '-':
		w.opening, w.closing = "<", ">"
	case w.has(brackets):
		w.opening, w.closing = w.space(), w.space()
	case !w.has(minus):
		w.opening = w.signOrSpace('-')
	}
}

func (w *writer) write(text string) {
	if !w.isCut {
		w.out = append(w.out, text...)
	}
}

func (w *writer) writePieces() error {
	for _, p := range w.pieces {
		switch p.pattern {
		case "":
			w.write(p.text)
		case "9", "0", ".", "D":
			if !w.has(roman) {
				w.writeSlot(p.pattern == "0")
			}
		case ",", "G":
			if w.afterDigit {
				w.write(",")
			} else {
				w.write(w.space())
			}
		case "L":
			w.write(" ")
		case "MI":
			w.write(w.signOrSpace('-'))
		case "PL":
			w.write(w.signOrSpace('+'))
		case "SG":
			w.isCut = w.isCut || w.sign == 0
			w.write(string(w.sign))
		case "RN":
			w.write(strings.Repeat(w.space(), romanWidth-len(w.number)) + inCaseOf(p, w.number))
		case "TH":
			if err := w.writeOrdinal(p); err != nil {
				return err
			}
		}
	}
	return nil
}

// inCaseOf returns text, which is in upper case, in the case in which a pattern was written.
func inCaseOf(p piece, text string) string {
	if p.text == p.pattern {
		return text
	}
	return strings.ToLower(text)
}

func (w *writer) writeSlot(keepsZero bool) {
	at := min(w.slot-w.padding, len(w.number))
	isHiddenZero := w.hidesZero && at <= 0
	isZeroPadded := w.firstZero >= 0 && w.slot >= w.firstZero
	// FM writes 0.0 as "0.", which needs its zero.
	endsAtPoint := w.lastShown >= 0 && w.number[w.lastShown] == '.'
	if (at >= 0 || isZeroPadded) && (!isHiddenZero || endsAtPoint) {
		w.write(w.opening)
		w.opening = ""
	}
	w.afterDigit = false
	switch {
	case at < 0 && isZeroPadded:
		w.write("0")
		w.afterDigit = true
	case w.lastShown >= 0 && at > w.lastShown && !keepsZero:
	case at == 0 && isHiddenZero && endsAtPoint:
		w.write("0")
	case at < 0 || isHiddenZero:
		w.write(w.space())
	case at == len(w.number):
		w.isCut = true
	default:
		w.write(w.number[at : at+1])
		w.afterDigit = w.number[at] != '.'
	}
	if w.slot++; w.slot == w.slots {
		w.write(w.closing)
	}
}

func (w *writer) writeOrdinal(p piece) error {
	if w.has(roman|point) || w.number[0] == '#' || w.sign == '-' {
		return nil
	}
	digits := "0" + w.number
	last, suffix := digits[len(digits)-1]-'0', "TH"
	if last > 9 {
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "%q is not a number", w.number)
	}
	if last >= 1 && last <= 3 && digits[len(digits)-2] != '1' {
		suffix = [...]string{"ST", "ND", "RD"}[last-1]
	}
	w.write(inCaseOf(p, suffix))
	return nil
}
