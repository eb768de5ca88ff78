package datetime

import (
	"math"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func (r *reader) readCompound(text string, mayBeDate bool) {
	digits, offset, hasOffset := strings.Cut(text, "-")
	switch {
	case r.label == julianWord && !r.wantsClock:
		r.require(hasOffset && digits != "" && skipWhile(digits, isDigit) == "")
		r.readOffset('-', offset)
		r.readJulianDay(digits + ".0")
	case mayBeDate && (r.wantsClock || r.label == 0 && !r.has(monthPart|dayPart)):
		r.readDate(text)
	case isDigit(text[0]) || r.label != 0 && !r.wantsClock:
		// A clock without colons and its offset, as in 102030-05.
		r.require(hasOffset && !r.has(clockPart) && (r.label == 0 || r.label == clockWord || r.wantsClock))
		r.readOffset('-', offset)
		r.readRun(digits, r.wantsClock)
	default:
		zone, err := r.book.named(text)
		r.fail(err)
		r.claim(zonePart)
		r.zone.Location = zone
	}
	r.label = 0
}

// readDate reads a whole date, whose month may be a name.
func (r *reader) readDate(text string) {
	var space [4]string
	numbers, hasMonthName := space[:0], false
	for text != "" && r.err == nil {
		var run string
		text = skipWhile(text, isPunctuation)
		if run, text = cutWhile(text, isDigit); run != "" {
			numbers = append(numbers, run)
		} else {
			run, text = cutWhile(text, isLetter)
			r.require(keywords[run].role == monthWord)
			r.claim(monthPart)
			r.month, hasMonthName = keywords[run].month, true
		}
		text = text[min(1, len(text)):]
	}
	for _, digits := range numbers {
		r.placeNumber(digits, hasMonthName)
	}
	r.require(r.seen&^(dayOfYearPart|zonePart) == datePart)
}

func (r *reader) readNumber(text string, mayBeDate bool) {
	label := r.label
	r.label = 0
	whole, _, hasPoint := strings.Cut(text, ".")
	switch {
	case label == julianWord:
		r.readJulianDay(text)
	case label == clockWord:
		r.readRun(text, true)
	case label == labelWord:
		r.fail(sqlerr.Unsupported("a letter for a unit before a number, as in the %s %q,", r.typeName, r.text))
	case hasPoint && mayBeDate && r.seen&datePart == 0:
		r.readDate(text)
	case r.wantsClock:
		r.readRun(text, true)
	case hasPoint && len(whole) > 2, len(text) >= 6 && (r.seen&datePart == 0 || !r.has(clockPart)):
		r.readRun(text, false)
	default:
		r.placeNumber(text, r.hasMonthName)
	}
}

func (r *reader) readJulianDay(text string) {
	day, fraction := cutNumber(text)
	r.requireInRange(day <= math.MaxInt32)
	r.claim(datePart)
	r.year, r.month, r.day = civil(firstDay + day)
	r.isJulian = true
	if fraction != "" {
		share, _ := strconv.ParseFloat("0"+fraction, 64)
		clock := int64(share * float64(Day))
		r.claim(clockPart)
		r.hour, r.fraction = clock/Hour, clock%Hour
	}
}

// placeNumber gives a number the next place in the date. A long one at the start is the year, and otherwise the order is month, day, year.
func (r *reader) placeNumber(text string, hasMonthName bool) {
	digits, fraction := cutWhile(text, isDigit)
	value, known, isLong := number(digits), r.seen&datePart, len(text) > 2
	r.requireInRange(value <= math.MaxInt32)
	r.require(digits != "")
	if fraction != "" {
		r.fraction = fractionOf(fraction[1:])
	}
	switch {
	case known == yearPart && len(text) == 3 && value >= 1 && value <= 366:
		r.claim(dayOfYearPart | monthPart | dayPart)
		r.dayOfYear = value
	case known == monthPart|dayPart, isLong && (known == 0 || known == monthPart && hasMonthName):
		r.claim(yearPart)
		r.year, r.hasShortYear = value, !isLong
	case known&monthPart == 0:
		r.claim(monthPart)
		r.month = value
	case known != datePart:
		r.claim(dayPart)
		r.day = value
	default:
		r.readRun(text, true)
	}
}

// readRun reads digits that run together, as in 20240102 and 102030.5.
func (r *reader) readRun(text string, isClock bool) {
	digits, fraction, hasPoint := strings.Cut(text, ".")
	switch n := len(digits); {
	case !isClock && !hasPoint && !r.has(datePart) && n >= 6:
		r.claim(datePart)
		r.year, r.month, r.day, r.hasShortYear = number(digits[:n-4]), number(digits[n-4:n-2]), number(digits[n-2:]), n == 6
	case n == 4 || n == 6:
		r.claim(clockPart)
		r.require(skipWhile(digits, isDigit) == "" && skipWhile(fraction, isDigit) == "")
		r.hour, r.minute, r.second = number(digits[:2]), number(digits[2:4]), number(digits[4:])
		r.fraction = fractionOf(fraction)
	default:
		r.require(false)
	}
}

// clockText is the numbers of a token with colons. Two numbers with a fraction are minutes and seconds.
type clockText struct {
	hour                     string
	minute, second, fraction int64
}

func (c clockText) isInRange() bool { return c.minute < 60 && c.second <= 60 }

func cutClock(text string) (c clockText, isWellFormed bool) {
	c.hour, text = cutWhile(text, isDigit)
	text, isWellFormed = strings.CutPrefix(text, ":")
	c.minute, text = cutNumber(text)
	switch firstByte(text) {
	case ':':
		c.second, text = cutNumber(text[1:])
	case '.':
		c.hour, c.minute, c.second = "0", number(c.hour), c.minute
	}
	if firstByte(text) == '.' {
		var digits string
		digits, text = cutWhile(text[1:], isDigit)
		c.fraction = fractionOf(digits)
	}
	return c, isWellFormed && text == ""
}

func (r *reader) readClock(text string) {
	c, isWellFormed := cutClock(text)
	r.require(isWellFormed && (r.wantsClock || r.label == 0 || r.label == clockWord))
	r.hour, r.minute, r.second, r.fraction, r.label = number(c.hour), c.minute, c.second, c.fraction, 0
	r.requireInRange(c.isInRange() && (r.wantsClock || r.isTimeOfDay()))
	r.claim(clockPart)
}

func (r *reader) readOffset(sign byte, text string) {
	var minute, second int64
	hour, rest := cutNumber(text)
	if firstByte(rest) == ':' {
		if minute, rest = cutNumber(rest[1:]); firstByte(rest) == ':' {
			second, rest = cutNumber(rest[1:])
		}
	} else if rest == "" && len(text) > 2 {
		hour, minute = hour/100, hour%100
	}
	if hour > 15 || minute > 59 || second > 59 {
		r.fail(offsetRangeError(r.text))
	}
	r.require(rest == "")
	r.claim(zonePart)
	if r.offset = hour*Hour + minute*Minute + second*Second; sign == '-' {
		r.offset = -r.offset
	}
}

func (r *reader) readWord(t token, following []token) {
	k := keywords[t.text]
	r.require(t.sign == 0 || t.sign == '-' && t.text == "infinity")
	r.require(!r.wantsClock || k.role != monthWord && k.role != weekdayWord && k.role != epochWord && t.text != "infinity")
	switch k.role {
	case monthWord:
		if r.has(monthPart) && !r.hasMonthName && r.month >= 1 && r.month <= 31 {
			// The number before it was the day after all.
			r.claim(dayPart)
			r.day = r.month
		} else {
			r.claim(monthPart)
		}
		r.month, r.hasMonthName = k.month, true
	case weekdayWord:
		r.claim(weekdayPart)
	case meridiemWord:
		r.claim(meridiemPart)
		r.isPM = t.text == "pm"
	case eraWord:
		r.claim(eraPart)
		r.isBC = t.text == "bc"
	case clockWord:
		r.require((r.wantsClock || r.has(datePart)) && len(following) > 0 && following[0].shape < signedShape)
		r.label = k.role
	case julianWord, labelWord:
		r.label = k.role
	case summerWord:
		r.claim(summerPart)
		r.offset, r.hasDST = r.offset+Hour, true
	case midnightWord:
		r.claim(clockPart | zonePart)
		r.require(!r.has(epochPart))
		r.offset = 0
	case epochWord:
		r.claim(epochPart)
	case unstableWord:
		r.fail(sqlerr.Unsupported("the %s value %q", r.typeName, r.text))
	case fillerWord:
	default:
		r.readZone(t.text)
	}
}

func (r *reader) readZone(name string) {
	zone, err := r.book.InValue(name)
	r.require(err == nil)
	r.claim(zonePart)
	r.zone, r.offset = zone, 0
	if summerAbbreviations[zone.abbreviation] {
		r.claim(summerPart)
	} else if changingAbbreviations[zone.abbreviation] != "" {
		r.claim(changingPart)
	}
}
