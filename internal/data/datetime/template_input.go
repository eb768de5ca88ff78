package datetime

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// scanner reads text by a template. It keeps the first error.
type scanner struct {
	text, rest string
	err        error
	// isExact is set by FX. Without it, spare counts the spaces skipped since the last field that the template did not ask for.
	isExact bool
	spare   int

	// A field that is 0 has not been given.
	century, year, month, day, dayOfYear, week, weekOfMonth, weekday, julian int64
	hour, minute, second, secondOfDay, millis, micros                        int64
	pm, bc, offsetSign, offsetHour, offsetMinute                             int64

	yearDigits, precision           int
	isTwelveHour, isISO, isCalendar bool
}

// Parse reads text as to_timestamp does. The moment is zoned if the template has an offset.
func (t Template) Parse(text string) (Moment, error) {
	s := scanner{text: text, rest: text}
	for i := 0; i < len(t) && s.rest != "" && s.err == nil; i++ {
		p := t[i]
		if p.field != nil && p.name == "FX" {
			s.isExact = true
			continue
		}
		if p.field != nil || i == 0 {
			s.skipSpaces()
		}
		if p.field == nil {
			s.skipLiteral(p)
			continue
		}
		s.scan(p, !p.unpadded && p.ordinal == "" && t[i+1:].startsWithDigit())
		s.spare = 0
		s.skipSpaces()
	}
	m := s.moment()
	return m, s.err
}

func (t Template) startsWithDigit() bool {
	switch {
	case len(t) == 0:
		return false
	case t[0].field == nil:
		return isDigit(firstByte(t[0].text))
	}
	return t[0].number != nil || t[0].name == "Y,YYY" || t[0].name == "TZM"
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *scanner) invalid(format string, args ...any) {
	s.fail(sqlerr.New(sqlerr.InvalidDatetimeFormat, format, args...))
}

func (s *scanner) requireInRange(isInRange bool) {
	if !isInRange {
		s.fail(fieldRangeError(s.text))
	}
}

func (s *scanner) skipSpaces() {
	if !s.isExact {
		rest := skipWhile(s.rest, isSpace)
		s.rest, s.spare = rest, s.spare+len(s.rest)-len(rest)
	}
}

func (s *scanner) skipCharacter() {
	_, size := utf8.DecodeRuneInString(s.rest)
	s.rest = s.rest[size:]
}

// skipLiteral passes over a character for each of the template's. Without FX, a separator
// passes only over a separator, and spare spaces stand in for other characters.
func (s *scanner) skipLiteral(p piece) {
	isGap := func(c byte) bool { return isSpace(c) || isPunctuation(c) }
	for range p.text {
		switch isSeparator := !p.isQuoted && isGap(p.text[0]); {
		case !s.isExact && isSeparator && !isGap(firstByte(s.rest)), !s.isExact && !isSeparator && s.spare > 0:
			s.spare--
		default:
			s.skipCharacter()
		}
	}
}

var (
	isoFields      = strings.Fields("IYYY IYY IY I IW ID IDDD")
	calendarFields = strings.Fields("Y,YYY YYYY YYY YY Y MONTH MON MM RM WW W DDD DD D")
)

// scan reads a field. One that is fixed takes only its own width, since a digit follows directly.
func (s *scanner) scan(p piece, isFixed bool) {
	s.isISO, s.isCalendar = s.isISO || slices.Contains(isoFields, p.name), s.isCalendar || slices.Contains(calendarFields, p.name)
	if s.isISO && s.isCalendar {
		s.invalid("invalid combination of date conventions: %s mixes ISO weeks with the calendar", p.text)
	}
	switch p.name {
	case "MONTH":
		s.set(&s.month, p, 1+s.word(p, monthNames, 0))
	case "MON":
		s.set(&s.month, p, 1+s.word(p, monthNames, 3))
	case "RM":
		s.set(&s.month, p, 12-s.word(p, romanMonthsBackward, 0))
	case "DAY":
		s.set(&s.weekday, p, s.word(p, dayNames, 0))
		s.weekday++
	case "DY":
		s.set(&s.weekday, p, s.word(p, dayNames, 3))
		s.weekday++
	case "AM", "PM":
		s.set(&s.pm, p, s.word(p, []string{"AM", "PM"}, 0))
		s.isTwelveHour = true
	case "A.M.", "P.M.":
		s.set(&s.pm, p, s.word(p, []string{"A.M.", "P.M."}, 0))
		s.isTwelveHour = true
	case "AD", "BC":
		s.set(&s.bc, p, s.word(p, []string{"AD", "BC"}, 0))
	case "A.D.", "B.C.":
		s.set(&s.bc, p, s.word(p, []string{"A.D.", "B.C."}, 0))
	case "TZ", "OF":
		s.fail(sqlerr.WithHint(sqlerr.Unsupported("the pattern %s in to_date or to_timestamp", p.name), "use TZH:TZM"))
	case "TZH":
		s.scanOffsetSign()
		s.scanNumber(&s.offsetHour, p, 2, isFixed)
	case "TZM":
		s.offsetSign = cmp.Or(s.offsetSign, 1)
		s.scanNumber(&s.offsetMinute, p, 2, isFixed)
	default:
		s.scanNumericField(p, isFixed)
		for range p.ordinal {
			s.skipCharacter()
		}
	}
}

func (s *scanner) scanOffsetSign() {
	sign := firstByte(s.rest)
	if sign == '+' || sign == '-' || sign == ' ' {
		s.rest = s.rest[1:]
	} else if s.spare > 0 {
		// It may have been taken for a separator.
		sign = s.text[len(s.text)-len(s.rest)-1]
	}
	if s.offsetSign = 1; sign == '-' {
		s.offsetSign = -1
	}
}

func (s *scanner) scanNumericField(p piece, isFixed bool) {
	switch p.name {
	case "HH", "HH12", "HH24":
		s.scanNumber(&s.hour, p, 2, isFixed)
		s.isTwelveHour = s.isTwelveHour || p.name != "HH24"
	case "MS":
		s.scanFraction(&s.millis, p, 3, isFixed)
	case "US", "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		if p.name != "US" {
			s.precision = p.width
		}
		s.scanFraction(&s.micros, p, 6, isFixed)
	case "YYYY", "IYYY", "YYY", "IYY", "YY", "IY", "Y", "I":
		s.yearDigits = p.width
		if s.scanNumber(&s.year, p, p.width, isFixed) < 4 && p.width < 4 {
			s.year = nearestYear(s.year)
		}
	case "Y,YYY":
		s.scanGroupedYear(p)
	case "IDDD":
		s.scanNumber(&s.dayOfYear, p, 3, isFixed)
	case "ID":
		s.scanNumber(&s.weekday, p, 1, isFixed)
		if s.weekday++; s.weekday > 7 {
			s.weekday = 1
		}
	default:
		s.scanNumber(s.plainField(p.name), p, len(p.name), isFixed)
	}
}

func (s *scanner) plainField(name string) *int64 {
	switch name {
	case "CC":
		return &s.century
	case "MM":
		return &s.month
	case "DD":
		return &s.day
	case "DDD":
		return &s.dayOfYear
	case "D":
		return &s.weekday
	case "WW", "IW":
		return &s.week
	case "W":
		return &s.weekOfMonth
	case "J":
		return &s.julian
	case "MI":
		return &s.minute
	case "SS":
		return &s.second
	case "SSSS", "SSSSS":
		return &s.secondOfDay
	}
	return new(int64) // A quarter does not say which day.
}

func (s *scanner) set(field *int64, p piece, value int64) {
	if *field != 0 && *field != value {
		s.invalid("conflicting values for %q in %q", p.text, s.text)
	}
	*field = value
}

// word returns the position among words, cut to a length unless that is 0, of the one that comes next.
func (s *scanner) word(p piece, words []string, length int) int64 {
	for i, word := range words {
		word = word[:cmp.Or(length, len(word))]
		if len(s.rest) >= len(word) && strings.EqualFold(s.rest[:len(word)], word) {
			s.rest = s.rest[len(word):]
			return int64(i)
		}
	}
	s.invalid("invalid value %q for %q", s.rest, p.text)
	return 0
}

// cutSigned returns all of text as the rest if it starts with no number.
func cutSigned(text string) (value int64, rest string) {
	unsigned, sign := text, firstByte(text)
	if sign == '+' || sign == '-' {
		unsigned = text[1:]
	}
	if value, rest = cutNumber(unsigned); rest == unsigned {
		return 0, text
	}
	if sign == '-' {
		return -value, rest
	}
	return value, rest
}

// scanNumber returns how many bytes it has read.
func (s *scanner) scanNumber(field *int64, p piece, width int, isFixed bool) int {
	start := s.rest
	text := skipWhile(start, isSpace)
	share := text
	if isFixed {
		share = text[:min(width, len(text))]
	}
	value, left := cutSigned(share)
	used := len(share) - len(left)
	switch {
	case isFixed && len(share) < width:
		s.invalid("source string too short for %q: it needs %d characters of %q", p.text, width, text)
	case isFixed && used > 0 && used < width, used == 0 && (!isFixed || text == start):
		s.invalid("invalid value %q for %q", share, p.text)
	}
	s.requireInRange(value == int64(int32(value)))
	s.set(field, p, value)
	s.rest = text[used:]
	return len(start) - len(s.rest)
}

func (s *scanner) scanFraction(field *int64, p piece, digits int, isFixed bool) {
	for range digits - s.scanNumber(field, p, p.width, isFixed) {
		*field *= 10
	}
}

func (s *scanner) scanGroupedYear(p piece) {
	text := skipWhile(s.rest, isSpace)
	thousands, rest := cutSigned(text)
	after, hasComma := strings.CutPrefix(rest, ",")
	after = skipWhile(after, isSpace)
	share := after[:min(3, len(after))]
	units, left := cutSigned(share)
	if rest == text || !hasComma || left == share {
		s.invalid("invalid value %q for %q", text, p.text)
	}
	s.requireInRange(max(thousands, -thousands) < math.MaxInt32/1000)
	s.set(&s.year, p, 1000*thousands+units)
	s.rest, s.yearDigits = after[len(share)-len(left):], 4
}
