package datetime

import "strings"

// The first revision of the functions took dates and intervals that PostgreSQL refuses, and read a few
// otherwise. What keeps that revision reads text here first. Text that it refused cannot have been
// stored, so that goes on to today's readers, which also word the errors.

// looseReader takes the parts of a date and time in any order, without cutting the text into tokens.
type looseReader struct {
	reading
	book       *ZoneBook
	text, rest string

	numbers    []string
	namedMonth int64
	meridiem   string
	bc         bool
}

func (r *reader) readAsFirstRevision() bool {
	loose := looseReader{book: r.book, text: r.text, rest: r.text}
	ok := loose.read()
	if ok {
		r.reading = loose.reading
	}
	return ok
}

func (r *looseReader) digits() (digits string) {
	digits, r.rest = cutWhile(r.rest, isDigit)
	return digits
}

func (r *looseReader) accept(text string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, text)
	return found
}

func (r *looseReader) claim(p part) bool {
	isNew := r.seen&p == 0
	r.seen |= p
	return isNew
}

func (r *looseReader) hasDate() bool {
	return len(r.numbers) == 3 || len(r.numbers) == 2 && r.namedMonth != 0
}

func (r *looseReader) read() bool {
	for r.rest != "" {
		ok := false
		switch c := r.rest[0]; {
		case isDigit(c):
			ok = r.readNumber()
		case isLetter(c):
			ok = r.readWord()
		case c == '+', c == '-' && (r.hasDate() || r.seen&clockPart != 0 || r.rest == r.text):
			ok = r.readOffset()
		case isSpace(c), c == ',', isDateSeparator(c) && !r.hasDate():
			r.rest, ok = r.rest[1:], true
		}
		if !ok {
			return false
		}
	}
	if r.meridiem != "" {
		if r.clock >= 13*Hour {
			return false
		}
		if r.clock %= 12 * Hour; r.meridiem == "pm" {
			r.clock += 12 * Hour
		}
	}
	return r.hasDate() && r.settleDate()
}

func (r *looseReader) readNumber() bool {
	digits := r.digits()
	switch n := len(digits); {
	case r.accept(":"):
		minute, second := r.digits(), ""
		if r.accept(":") {
			second = r.digits()
		} else if strings.HasPrefix(r.rest, ".") {
			return r.readClock("", digits, minute)
		}
		return r.readClock(digits, minute, second)
	case r.hasDate():
		return (n == 4 || n == 6) && r.readClock(digits[:2], digits[2:4], digits[4:])
	case len(r.numbers) > 0 || r.namedMonth != 0 || n < 6 || strings.HasPrefix(r.rest, "-"):
		r.numbers = append(r.numbers, digits)
	case n == 6:
		r.numbers = []string{digits[2:4], digits[4:], digits[:2]}
	default:
		r.numbers = []string{digits[:n-4], digits[n-4 : n-2], digits[n-2:]}
	}
	return true
}

func (r *looseReader) readClock(hour, minute, second string) bool {
	h, m, s := number(hour), number(minute), number(second)
	r.clock = h*Hour + m*Minute + s*Second
	if r.accept(".") {
		r.clock += fractionOf(r.digits())
	}
	return r.claim(clockPart) && h <= 24 && m <= 59 && s <= 60 && r.clock <= Day
}

func (r *looseReader) readOffset() bool {
	west := r.rest[0] == '-'
	r.rest = skipWhile(r.rest[1:], isSpace)
	hour, minute, second := r.digits(), "", ""
	if r.accept(":") {
		if minute = r.digits(); r.accept(":") {
			second = r.digits()
		}
	} else if n := len(hour); n > 2 {
		hour, minute = hour[:n-2], hour[n-2:]
	}
	h, m, s := number(hour), number(minute), number(second)
	if r.offset = h*Hour + m*Minute + s*Second; west {
		r.offset = -r.offset
	}
	return hour != "" && r.claim(zonePart) && h <= 15 && m <= 59 && s <= 59
}

func (r *looseReader) readWord() bool {
	word, rest := cutWhile(r.rest, isLetter)
	word = strings.ToLower(word)
	switch k := keywords[word]; {
	case k.role == fillerWord, k.role == weekdayWord, k.role == clockWord && r.hasDate() && isDigit(firstByte(rest)):
	case k.role == meridiemWord:
		r.meridiem = word
	case k.role == eraWord:
		r.bc = word == "bc"
	case k.role == epochWord:
		r.numbers, r.zone, r.seen = []string{"1970", "1", "1"}, ValueZone{}, r.seen|zonePart
	case word == "sept", k.role == monthWord && r.namedMonth == 0 && len(r.numbers) < 3:
		r.namedMonth = k.month
	default:
		var err error
		word, r.rest = cutWhile(r.rest, func(c byte) bool { return !isSpace(c) })
		r.zone, err = r.book.InValue(word)
		return err == nil && r.claim(zonePart)
	}
	r.rest = rest
	return true
}

func (r *looseReader) settleDate() bool {
	yearText, month, day := r.numbers[0], r.namedMonth, number(r.numbers[1])
	switch yearFirst := len(yearText) > 2; {
	case month != 0 && yearFirst:
	case month != 0:
		yearText, day = r.numbers[1], number(r.numbers[0])
	case yearFirst:
		month, day = number(r.numbers[1]), number(r.numbers[2])
	default:
		yearText, month = r.numbers[2], number(r.numbers[0])
	}
	year := number(yearText)
	switch {
	case len(yearText) <= 2 && !r.bc:
		year = nearestYear(year)
	case year == 0:
		return false
	case r.bc:
		year = 1 - year
	}
	r.days = Days(year, month, day)
	return validDay(year, month, day)
}
