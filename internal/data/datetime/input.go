package datetime

import (
	"math"
	"time"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// ParseDate reads a date. Any time of day or zone after it is checked and dropped.
func ParseDate(text string, book *ZoneBook) (int64, error) {
	r := reader{text: text, typeName: "date", isFirstRevision: book.IsFirstRevision()}
	if r.read(); r.err != nil {
		return r.orInfinity(InfiniteDate)
	}
	return CheckDate(r.days)
}

// ParseTimestamp reads a timestamp. Any zone in it is checked and dropped.
func ParseTimestamp(text string) (int64, error) { return (*ZoneBook)(nil).ParseTimestamp(text) }

// ParseTimestamp reads a timestamp under the book's revision.
func (b *ZoneBook) ParseTimestamp(text string) (int64, error) {
	r := reader{text: text, typeName: "timestamp", isFirstRevision: b.IsFirstRevision()}
	if r.read(); r.err != nil {
		return r.orInfinity(InfiniteTimestamp)
	}
	return At(r.days, r.clock)
}

// ParseInstant reads a timestamp with time zone, which is in zone unless it names its own.
func ParseInstant(text string, zone *time.Location, book *ZoneBook) (int64, error) {
	r := reader{text: text, typeName: "timestamp with time zone", book: book, isFirstRevision: book.IsFirstRevision()}
	if r.read(); r.err != nil {
		return r.orInfinity(InfiniteTimestamp)
	}
	local, err := At(r.days, r.clock)
	if err != nil {
		return 0, err
	}
	if !r.has(zonePart) {
		return FromLocal(local, zone)
	}
	return r.zone.FromLocal(local - r.offset)
}

// NamesZone reports whether text is a timestamp that means the same in every session.
func NamesZone(text string) bool {
	r := reader{text: text}
	r.read()
	return r.err == nil && r.has(zonePart)
}

// HasFixedOffset reports whether text is a timestamp that also means the same whatever the rules of any zone.
func HasFixedOffset(text string) bool {
	r := reader{text: text, book: new(ZoneBook)}
	r.read()
	return r.err == nil && r.has(zonePart) && r.book.Edition() == 0
}

// part is a set of the things that a text can give, each at most once.
type part uint16

const (
	yearPart part = 1 << iota
	monthPart
	dayPart
	dayOfYearPart
	clockPart
	zonePart
	// summerPart is the word DST or an abbreviation for summer time, and changingPart an abbreviation with a history.
	summerPart
	changingPart
	meridiemPart
	eraPart
	weekdayPart
	epochPart

	datePart = yearPart | monthPart | dayPart
)

// reading is what a text says. A zone in it is either named, or an offset from UTC.
type reading struct {
	seen                part
	days, clock, offset int64
	zone                ValueZone
}

// reader collects the parts of a date and time, which may come in many orders. It keeps the first error.
type reader struct {
	text, typeName  string
	book            *ZoneBook
	isFirstRevision bool
	// wantsClock is set for a time of day, which needs no date.
	wantsClock bool

	reading
	err error

	year, month, day, dayOfYear    int64
	hour, minute, second, fraction int64
	// label is the role of the word before, if that says what the next number is.
	label role

	hasMonthName, hasShortYear, isJulian, isBC, isPM, hasDST bool
}

func (r *reader) has(parts part) bool { return r.seen&parts == parts }

func (r *reader) claim(parts part) {
	r.require(r.seen&parts == 0)
	r.seen |= parts
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) require(isWellFormed bool) {
	if !isWellFormed && r.err == nil {
		r.err = sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid input syntax for type %s: %q", r.typeName, r.text)
	}
}

func (r *reader) requireInRange(isInRange bool) {
	if !isInRange && r.err == nil {
		r.err = fieldRangeError(r.text)
	}
}

func fieldRangeError(text string) error {
	return sqlerr.New(sqlerr.DatetimeOverflow, "date/time field value out of range: %q", text)
}

func offsetRangeError(text string) error {
	return sqlerr.New(sqlerr.InvalidTimeZoneOffset, "time zone displacement out of range: %q", text)
}

func (r *reader) read() {
	if r.readISO() || r.isFirstRevision && r.readAsFirstRevision() {
		return
	}
	r.readAnyOrder()
}

func (r *reader) readAnyOrder() {
	var space [mostTokens]token
	tokens, ok := appendTokens(space[:0], r.text)
	r.require(ok)
	for i := 0; i < len(tokens) && r.err == nil; i++ {
		// A time of day has a date only at its start, and only before what shows that more than a clock is meant.
		mayBeDate := !r.wantsClock || i == 0 && len(tokens) > 1 &&
			(tokens[len(tokens)-1].shape == compoundShape || tokens[0].shape == compoundShape && tokens[1].shape == clockShape)
		switch t := tokens[i]; t.shape {
		case compoundShape:
			r.readCompound(t.text, mayBeDate)
		case clockShape:
			r.readClock(t.text)
		case signedShape:
			r.readOffset(t.sign, t.text)
		case numberShape:
			r.readNumber(t.text, mayBeDate)
		case wordShape:
			r.readWord(t, tokens[i+1:])
		}
	}
	r.settleDate()
	r.settleClock()
	r.requireComplete()
}

func (r *reader) settleDate() {
	switch {
	case !r.has(yearPart) || r.isJulian:
	case r.hasShortYear && !r.isBC:
		r.year = nearestYear(r.year)
	default:
		r.requireInRange(r.year > 0 && r.year <= math.MaxInt32)
		if r.isBC {
			r.year = 1 - r.year
		}
	}
	if r.has(dayOfYearPart) {
		r.year, r.month, r.day = civil(Days(r.year, 1, r.dayOfYear))
	}
	r.requireInRange(!r.has(monthPart) || r.month >= 1 && r.month <= 12)
	r.requireInRange(!r.has(dayPart) || r.day >= 1 && r.day <= 31)
	if r.has(datePart) {
		r.requireInRange(validDay(r.year, r.month, r.day))
		r.days = Days(r.year, r.month, r.day)
	}
}

func (r *reader) settleClock() {
	if r.has(meridiemPart) {
		r.requireInRange(r.hour <= 12)
		if r.hour %= 12; r.isPM {
			r.hour += 12
		}
	}
	r.clock = r.sinceMidnight()
	if r.wantsClock {
		r.requireInRange(r.isTimeOfDay())
	}
}

func (r *reader) sinceMidnight() int64 {
	return r.hour*Hour + r.minute*Minute + r.second*Second + r.fraction
}

func (r *reader) isTimeOfDay() bool {
	return r.hour <= 24 && r.minute < 60 && r.second <= 60 && r.sinceMidnight() <= Day
}

func (r *reader) requireComplete() {
	if r.has(epochPart) {
		r.reading = reading{seen: zonePart}
		return
	}
	isByName := r.zone.Location != nil && r.zone.abbreviation == ""
	r.require(!r.hasDST || r.has(zonePart) && !isByName && !r.has(changingPart))
	if !r.wantsClock {
		r.require(r.has(datePart))
		return
	}
	r.require(r.has(clockPart) && (!isByName || r.has(datePart) || hasOneOffset(r.zone.Location)))
}
