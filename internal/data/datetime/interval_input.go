package datetime

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// ParseInterval reads an interval in PostgreSQL's, SQL's or ISO 8601's style.
func ParseInterval(text string, book *ZoneBook) (Interval, error) {
	var r intervalReader
	switch {
	case book.IsFirstRevision() && r.readAsFirstRevision(text):
	case len(text) > 1 && text[0] == 'P':
		r.readISO(text[1:])
	default:
		r.readWords(text)
	}
	switch r.fault {
	case sqlerr.InvalidDatetimeFormat:
		return Interval{}, sqlerr.New(r.fault, "invalid input syntax for type interval: %q", text)
	case sqlerr.IntervalOverflow:
		return Interval{}, sqlerr.New(r.fault, "interval field value out of range: %q", text)
	case sqlerr.DatetimeOverflow:
		return Interval{}, ErrIntervalRange
	}
	return r.total, nil
}

type intervalReader struct {
	total Interval
	// seen has a bit for each unit so far, none of which may come twice.
	seen uint32
	// fault is the code of the first error.
	fault string
}

func (r *intervalReader) check(holds bool, fault string) {
	if !holds && r.fault == "" {
		r.fault = fault
	}
}

func (r *intervalReader) require(isWellFormed bool) {
	r.check(isWellFormed, sqlerr.InvalidDatetimeFormat)
}

func (r *intervalReader) requireInRange(isInRange bool) { r.check(isInRange, sqlerr.IntervalOverflow) }

func (r *intervalReader) claim(units ...Unit) {
	for _, unit := range units {
		r.require(r.seen&(1<<unit) == 0)
		r.seen |= 1 << unit
	}
}

func (r *intervalReader) addWhole(unit Unit, count int64) {
	span, err := Span(unit, count)
	if err == nil {
		r.total, err = AddIntervals(r.total, span)
	}
	// PostgreSQL reads years apart from months, and reports their sum under another code.
	r.check(err == nil || unit != Years || count != int64(int32(count)), sqlerr.DatetimeOverflow)
	r.requireInRange(err == nil)
}

// addFraction spills a fraction of a unit into smaller ones.
func (r *intervalReader) addFraction(unit Unit, fraction float64) {
	one := unitSpans[unit]
	if unit >= Years {
		r.addWhole(Months, int64(math.RoundToEven(fraction*float64(one.Months))))
		return
	}
	days, dayFraction := math.Modf(fraction * float64(daysPerMonth*one.Months+one.Days))
	r.addWhole(DaysUnit, int64(days))
	micros, tail := math.Modf(dayFraction*float64(Day) + fraction*float64(one.Micros))
	r.addWhole(Microseconds, int64(micros)+int64(math.RoundToEven(tail)))
}

func (r *intervalReader) integer(sign int64, digits string) int64 {
	value, err := strconv.ParseInt(either(sign < 0, "0", "-0")+digits, 10, 64)
	r.requireInRange(err == nil)
	return value
}

// noUnit is what a number has that is followed by a word which is no span of time.
const noUnit = Epoch

// readWords goes from right to left, since a number's unit follows it.
func (r *intervalReader) readWords(text string) {
	var space [mostTokens]token
	tokens, ok := appendTokens(space[:0], text)
	r.require(ok)
	unit, isAgo := Seconds, false
	for i := len(tokens) - 1; i >= 0 && r.fault == ""; i-- {
		t, sign := tokens[i], int64(1)
		if t.sign == '-' {
			sign = -1
		}
		switch {
		case t.shape == wordShape && t.text == "ago":
			r.require(t.sign == 0)
			unit, isAgo = noUnit, true
		case t.shape == wordShape:
			unit, ok = unitsByName[t.text]
			r.require(ok && t.sign == 0 && unit <= Millennia && t.text != "date")
		case t.shape == clockShape || t.shape == signedShape && isClock(t.text):
			r.readClock(sign, t.text)
			unit = DaysUnit
		default:
			unit = r.readQuantity(sign, t.text, unit)
		}
	}
	r.require(r.seen != 0)
	if isAgo {
		r.negate()
	}
}

func (r *intervalReader) negate() {
	var err error
	r.total, err = Negate(r.total)
	r.requireInRange(err == nil)
}

// readQuantity reads a number of units, or years and months as in 1-6. It returns the unit of a bare number before it.
func (r *intervalReader) readQuantity(sign int64, text string, unit Unit) Unit {
	whole, rest := cutWhile(text, isDigit)
	count := r.integer(sign, whole)
	if after, isPair := strings.CutPrefix(rest, "-"); isPair {
		months, rest := cutNumber(after)
		r.requireInRange(months < 12 && count == int64(int32(count)))
		r.require(rest == "")
		r.addWhole(Months, 12*count+sign*months)
		r.claim(Months)
		return Months
	}
	fraction, err := strconv.ParseFloat("0"+rest, 64)
	r.require(err == nil && (rest == "" || rest[0] == '.') && unit != noUnit && unit != Quarters)
	if r.fault != "" {
		return unit
	}
	r.addWhole(unit, count)
	r.addFraction(unit, float64(sign)*fraction)
	r.claim(unit)
	if unit == Seconds && fraction != 0 {
		r.claim(Milliseconds, Microseconds)
	}
	if unit == Hours {
		return DaysUnit
	}
	return unit
}

func isClock(text string) bool {
	c, isWellFormed := cutClock(text)
	return isWellFormed && c.isInRange()
}

func (r *intervalReader) readClock(sign int64, text string) {
	c, isWellFormed := cutClock(text)
	r.require(isWellFormed)
	r.requireInRange(c.isInRange())
	r.addWhole(Hours, r.integer(sign, c.hour))
	r.addWhole(Microseconds, sign*(c.minute*Minute+c.second*Second+c.fraction))
	r.claim(Hours, Minutes, Seconds, Milliseconds, Microseconds)
}

// isoHalf describes the date or the time of an ISO 8601 interval, which is written like 1Y2M3D, 0001-02-03 or 00010203.
type isoHalf struct {
	designators map[byte]Unit
	places      [3]Unit
	separator   string
	runLength   int
}

var (
	isoDate = isoHalf{map[byte]Unit{'Y': Years, 'M': Months, 'W': Weeks, 'D': DaysUnit}, [3]Unit{Years, Months, DaysUnit}, "-", 8}
	isoTime = isoHalf{map[byte]Unit{'H': Hours, 'M': Minutes, 'S': Seconds}, [3]Unit{Hours, Minutes, Seconds}, ":", 6}

	isoNumber = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`)
)

func (r *intervalReader) readISO(text string) {
	half := isoDate
	for text := range strings.SplitSeq(text, "T") {
		if text != "" && strings.ContainsAny(text, "YMWDHS") {
			r.readDesignated(half, text)
		} else if text != "" {
			r.readPlaces(half, text)
		}
		half = isoTime
	}
}

func (r *intervalReader) cutISONumber(text string) (whole int64, fraction float64, rest string) {
	const largestExact = 1e15
	written := isoNumber.FindString(text)
	value, err := strconv.ParseFloat(written, 64)
	r.require(err == nil)
	r.requireInRange(math.Abs(value) <= largestExact)
	value, fraction = math.Modf(value)
	return int64(value), fraction, text[len(written):]
}

func (r *intervalReader) readDesignated(half isoHalf, text string) {
	for text != "" && r.fault == "" {
		whole, fraction, rest := r.cutISONumber(text)
		unit, ok := half.designators[firstByte(rest)]
		r.require(ok)
		r.addWhole(unit, whole)
		r.addFraction(unit, fraction)
		text = rest[min(1, len(rest)):]
	}
}

func (r *intervalReader) readPlaces(half isoHalf, text string) {
	digits, _ := cutWhile(strings.TrimPrefix(text, "-"), isDigit)
	if whole, fraction, rest := r.cutISONumber(text); rest == "" && len(digits) == half.runLength {
		for i, count := range [...]int64{whole / 10000, whole / 100 % 100, whole % 100} {
			r.addWhole(half.places[i], count)
		}
		r.addFraction(half.places[2], fraction)
		return
	}
	for _, unit := range half.places {
		whole, fraction, rest := r.cutISONumber(text)
		r.addWhole(unit, whole)
		r.addFraction(unit, fraction)
		if rest == "" {
			return
		}
		var hasSeparator bool
		text, hasSeparator = strings.CutPrefix(rest, half.separator)
		r.require(hasSeparator)
	}
	r.require(false)
}
