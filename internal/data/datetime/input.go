package datetime

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// ParseDate reads a date. Any time of day or zone after it is checked and dropped.
func ParseDate(text string) (int64, error) {
	r := reader{text: text, typeName: "date"}
	if err := r.read(); err != nil {
		return 0, err
	}
	return CheckDate(r.days)
}

// ParseTimestamp reads a timestamp. Any zone in it is checked and dropped.
func ParseTimestamp(text string) (int64, error) {
	r := reader{text: text, typeName: "timestamp"}
	if err := r.read(); err != nil {
		return 0, err
	}
	return At(r.days, r.clock)
}

// ParseInstant reads a timestamp with time zone, which is in zone unless it names its own.
func ParseInstant(text string, zone *time.Location, book *ZoneBook) (int64, error) {
	r := reader{text: text, typeName: "timestamp with time zone", zone: ValueZone{Location: zone}, book: book}
	if err := r.read(); err != nil {
		return 0, err
	}
	local, err := At(r.days, r.clock)
	if err != nil {
		return 0, err
	}
	return r.zone.FromLocal(local - r.offset)
}

// NamesZone reports whether text is a timestamp that means the same in every session.
func NamesZone(text string) bool {
	r := reader{text: text}
	return r.read() == nil && r.hasZone
}

// reader collects the fields of a date and time, which may come in many orders.
type reader struct {
	text, rest, typeName string

	// numbers are the numeric parts of the date, as written.
	numbers    [3]string
	count      int
	namedMonth int64
	meridiem   string
	bc         bool

	hasClock, hasZone   bool
	days, clock, offset int64
	zone                ValueZone
	book                *ZoneBook
}

func (r *reader) malformed() error {
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid input syntax for type %s: %q", r.typeName, r.text)
}

func fieldRangeError(text string) error {
	return sqlerr.New(sqlerr.DatetimeOverflow, "date/time field value out of range: %q", text)
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|' ')-'a' < 26 }
func isSpace(c byte) bool  { return c == ' ' || c-'\t' <= '\r'-'\t' }

func cutWhile(text string, test func(byte) bool) (run, rest string) {
	n := 0
	for n < len(text) && test(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// number returns the value of digits, or one too large for any field if there are many.
func number(digits string) int64 {
	var value int64
	for i := range len(digits) {
		value = min(10*value+int64(digits[i]-'0'), 1<<40)
	}
	return value
}

// fractionOf returns the microseconds in the digits after a second's point.
func fractionOf(digits string) int64 {
	if len(digits) > 6 {
		fraction, _ := strconv.ParseFloat("0."+digits, 64)
		return int64(math.RoundToEven(fraction * 1e6))
	}
	micros := number(digits)
	for range 6 - len(digits) {
		micros *= 10
	}
	return micros
}

func (r *reader) digits() (digits string) {
	digits, r.rest = cutWhile(r.rest, isDigit)
	return digits
}

func (r *reader) accept(c byte) bool {
	if r.rest == "" || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *reader) hasDate() bool { return r.count == 3 || r.count == 2 && r.namedMonth != 0 }

func (r *reader) read() error {
	if r.readISO() {
		return nil
	}
	return r.readAnyOrder()
}

func (r *reader) readAnyOrder() error {
	for r.rest = r.text; r.rest != ""; {
		var err error
		switch c := r.rest[0]; {
		case isDigit(c):
			err = r.readNumber()
		case isLetter(c):
			err = r.readWord()
		case c == '+', c == '-' && (r.hasDate() || r.hasClock || len(r.rest) == len(r.text)):
			err = r.readOffset()
		case isSpace(c), c == ',', (c == '-' || c == '/' || c == '.') && !r.hasDate():
			r.rest = r.rest[1:]
		default:
			err = r.malformed()
		}
		if err != nil {
			return err
		}
	}
	if r.meridiem != "" {
		if r.clock >= 13*Hour {
			return fieldRangeError(r.text)
		}
		if r.clock %= 12 * Hour; r.meridiem == "pm" {
			r.clock += 12 * Hour
		}
	}
	return r.settleDate()
}

func (r *reader) readNumber() error {
	digits := r.digits()
	switch {
	case r.accept(':'):
		minute, second := r.digits(), ""
		if r.accept(':') {
			second = r.digits()
		} else if strings.HasPrefix(r.rest, ".") {
			return r.readClock("", digits, minute)
		}
		return r.readClock(digits, minute, second)
	case r.hasDate() && (len(digits) == 4 || len(digits) == 6):
		return r.readClock(digits[:2], digits[2:4], digits[4:])
	case r.hasDate():
		return r.malformed()
	case r.count == 0 && r.namedMonth == 0 && len(digits) >= 6 && !strings.HasPrefix(r.rest, "-"):
		n := len(digits)
		r.numbers, r.count = [3]string{"00" + digits[:n-4], digits[n-4 : n-2], digits[n-2:]}, 3
		if n == 6 {
			r.numbers = [3]string{digits[2:4], digits[4:], digits[:2]}
		}
	default:
		r.numbers[r.count] = digits
		r.count++
	}
	return nil
}

func (r *reader) readClock(hour, minute, second string) error {
	if r.hasClock {
		return r.malformed()
	}
	h, m, s := number(hour), number(minute), number(second)
	r.hasClock, r.clock = true, h*Hour+m*Minute+s*Second
	if r.accept('.') {
		r.clock += fractionOf(r.digits())
	}
	if h > 24 || m > 59 || s > 60 || r.clock > Day {
		return fieldRangeError(r.text)
	}
	return nil
}

func (r *reader) readOffset() error {
	west := r.rest[0] == '-'
	_, r.rest = cutWhile(r.rest[1:], isSpace)
	hour, minute, second := r.digits(), "", ""
	if hour == "" && strings.EqualFold(strings.TrimSpace(r.rest), "infinity") {
		return r.unsupported()
	}
	if hour == "" || r.hasZone {
		return r.malformed()
	}
	if r.accept(':') {
		if minute = r.digits(); r.accept(':') {
			second = r.digits()
		}
	} else if n := len(hour); n > 2 {
		hour, minute = hour[:n-2], hour[n-2:]
	}
	h, m, s := number(hour), number(minute), number(second)
	if h > 15 || m > 59 || s > 59 {
		return sqlerr.New(sqlerr.InvalidTimeZoneOffset, "time zone displacement out of range: %q", r.text)
	}
	r.hasZone, r.zone, r.offset = true, ValueZone{}, h*Hour+m*Minute+s*Second
	if west {
		r.offset = -r.offset
	}
	return nil
}

func (r *reader) unsupported() error {
	return sqlerr.Unsupported("the %s value %q", r.typeName, r.text)
}

// nameIndex finds a month or weekday by its name or its first three letters.
func nameIndex(names []string, word string) int {
	return slices.IndexFunc(names, func(name string) bool {
		return strings.EqualFold(name, word) || strings.EqualFold(name[:3], word)
	})
}

func (r *reader) readWord() error {
	word, rest := cutWhile(r.rest, isLetter)
	switch {
	case (word == "T" || word == "t") && r.hasDate() && rest != "" && isDigit(rest[0]):
	case word == "Z" && rest == "" && !r.hasZone:
		r.hasZone, r.zone = true, ValueZone{}
	default:
		return r.readKeyword(strings.ToLower(word), rest)
	}
	r.rest = rest
	return nil
}

func (r *reader) readKeyword(word, rest string) error {
	switch word {
	case "am", "pm":
		r.meridiem = word
	case "bc", "ad":
		r.bc = word == "bc"
	case "at", "on", "tues", "weds", "thur", "thurs":
	case "sept":
		r.namedMonth = 9
	case "epoch":
		r.numbers, r.count = [3]string{"1970", "1", "1"}, 3
		r.hasZone, r.zone = true, ValueZone{}
	case "infinity", "now", "today", "tomorrow", "yesterday":
		return r.unsupported()
	default:
		if month := nameIndex(monthNames, word); month >= 0 && r.namedMonth == 0 && r.count < 3 {
			r.namedMonth = int64(month) + 1
		} else if nameIndex(dayNames, word) < 0 {
			return r.readZone()
		}
	}
	r.rest = rest
	return nil
}

func (r *reader) readZone() error {
	name, rest := cutWhile(r.rest, func(c byte) bool { return !isSpace(c) })
	zone, err := r.book.InValue(name)
	if err != nil && r.hasDate() && strings.Contains(name, "/") {
		return err
	}
	if err != nil || r.hasZone {
		return r.malformed()
	}
	r.hasZone, r.zone, r.rest = true, zone, rest
	return nil
}

// settleDate decides which number is which. A long first number is the year,
// and otherwise the order is month, day, year.
func (r *reader) settleDate() error {
	if !r.hasDate() {
		return r.malformed()
	}
	yearText, month, day := r.numbers[0], r.namedMonth, int64(0)
	switch yearFirst := len(yearText) > 2; {
	case month != 0 && yearFirst:
		day = number(r.numbers[1])
	case month != 0:
		yearText, day = r.numbers[1], number(r.numbers[0])
	case yearFirst:
		month, day = number(r.numbers[1]), number(r.numbers[2])
	default:
		yearText, month, day = r.numbers[2], number(r.numbers[0]), number(r.numbers[1])
	}
	year := number(yearText)
	switch {
	case len(yearText) <= 2 && !r.bc:
		year = 1970 + (year+30)%100
	case year == 0:
		return fieldRangeError(r.text)
	case r.bc:
		year = 1 - year
	}
	if !validDay(year, month, day) {
		return fieldRangeError(r.text)
	}
	r.days = Days(year, month, day)
	return nil
}
