package datetime

import (
	"math"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// ParseInterval reads an interval in PostgreSQL's, SQL's or ISO 8601's style.
func ParseInterval(text string) (Interval, error) {
	var r intervalReader
	if rest, ok := strings.CutPrefix(text, "P"); ok {
		r.readISO(rest)
	} else {
		r.readWords(strings.ToLower(text))
	}
	switch {
	case r.malformed || r.seen == 0:
		return Interval{}, sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid input syntax for type interval: %q", text)
	case r.tooManyMonths:
		return Interval{}, ErrIntervalRange
	case r.overflowed:
		return Interval{}, sqlerr.New(sqlerr.IntervalOverflow, "interval field value out of range: %q", text)
	}
	return r.total, nil
}

type intervalReader struct {
	total Interval
	// seen has a bit for each unit so far, none of which may come twice.
	seen                                 uint32
	malformed, overflowed, tooManyMonths bool
}

func (r *intervalReader) claim(units ...Unit) {
	for _, unit := range units {
		r.malformed = r.malformed || r.seen&(1<<unit) != 0
		r.seen |= 1 << unit
	}
}

func (r *intervalReader) addWhole(unit Unit, count int64) {
	span, err := Span(unit, count)
	if err == nil {
		r.total, err = AddIntervals(r.total, span)
	}
	r.overflowed = r.overflowed || err != nil
	// PostgreSQL reads years apart from months, and reports their sum under another code.
	r.tooManyMonths = r.tooManyMonths || err != nil && unit == Years && count == int64(int32(count))
}

// add adds a signed decimal number of units. A fraction spills into smaller ones.
func (r *intervalReader) add(unit Unit, quantity string) {
	r.claim(unit)
	negative := strings.HasPrefix(quantity, "-")
	whole, rest := cutWhile(strings.TrimLeft(quantity, "+-"), isDigit)
	fraction, err := strconv.ParseFloat("0"+rest, 64)
	if err != nil || rest != "" && rest[0] != '.' || whole+rest == "" {
		r.malformed = true
		return
	}
	if whole = "0" + whole; negative {
		whole, fraction = "-"+whole, -fraction
	}
	count, err := strconv.ParseInt(whole, 10, 64)
	r.overflowed = r.overflowed || err != nil
	r.addWhole(unit, count)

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

func isQuantity(c byte) bool { return isDigit(c) || c == '.' }

// intervalTokens splits text into words and signed numbers, clocks or year-month pairs.
func intervalTokens(text string) (tokens []string, ok bool) {
	for text != "" {
		var token, sign string
		if c := text[0]; c == '+' || c == '-' {
			sign = text[:1]
			_, text = cutWhile(text[1:], isSpace)
		}
		switch {
		case text != "" && isQuantity(text[0]):
			token, text = cutWhile(text, func(c byte) bool { return isQuantity(c) || c == ':' || c == '-' })
			tokens = append(tokens, sign+token)
		case sign != "":
			return nil, false
		case isLetter(text[0]):
			token, text = cutWhile(text, isLetter)
			tokens = append(tokens, token)
		case isSpace(text[0]) || text[0] == '@' || text[0] == ',':
			text = text[1:]
		default:
			return nil, false
		}
	}
	return tokens, true
}

// readWords goes from right to left, since a number's unit follows it.
func (r *intervalReader) readWords(text string) {
	tokens, ok := intervalTokens(text)
	r.malformed = !ok
	unit, ago := Seconds, false
	for i := len(tokens) - 1; i >= 0 && !r.malformed; i-- {
		token := tokens[i]
		unsigned := strings.TrimLeft(token, "+-")
		sign := token[:len(token)-len(unsigned)]
		switch {
		case token == "ago":
			ago = true
		case isLetter(token[0]):
			unit, ok = unitsByName[token]
			r.malformed = !ok || unit > Millennia || unit == Quarters || token == "date"
		case strings.Contains(token, ":"):
			r.readClock(sign, unsigned)
			unit = DaysUnit
		case strings.Contains(unsigned, "-"):
			years, months, _ := strings.Cut(unsigned, "-")
			r.overflowed = r.overflowed || number(months) > 11
			r.add(Years, sign+years)
			r.add(Months, sign+months)
			unit = Months
		default:
			if r.add(unit, token); unit == Hours {
				unit = DaysUnit
			}
		}
	}
	if ago {
		var err error
		r.total, err = Negate(r.total)
		r.overflowed = r.overflowed || err != nil
	}
}

func (r *intervalReader) readClock(sign, clock string) {
	parts := strings.Split(clock, ":")
	if len(parts) == 2 && strings.Contains(parts[1], ".") {
		parts = []string{"0", parts[0], parts[1]}
	} else if len(parts) == 2 {
		parts = append(parts, "0")
	}
	if len(parts) != 3 || strings.Contains(parts[0]+parts[1], ".") {
		r.malformed = true
		return
	}
	seconds, _, _ := strings.Cut(parts[2], ".")
	r.overflowed = r.overflowed || number(parts[1]) > 59 || number(seconds) > 60
	for i, unit := range [...]Unit{Hours, Minutes, Seconds} {
		r.add(unit, sign+"0"+parts[i])
	}
	r.claim(Milliseconds, Microseconds)
}

func (r *intervalReader) readISO(text string) {
	date, clock, _ := strings.Cut(text, "T")
	r.readDesignated(date, "YMWD", Years, Months, Weeks, DaysUnit)
	r.readDesignated(clock, "HMS", Hours, Minutes, Seconds)
}

func (r *intervalReader) readDesignated(text, letters string, units ...Unit) {
	for text != "" && !r.malformed {
		quantity, rest := cutWhile(text, func(c byte) bool { return isQuantity(c) || c == '-' })
		if rest == "" || !strings.Contains(letters, rest[:1]) {
			r.malformed = true
			return
		}
		r.add(units[strings.IndexByte(letters, rest[0])], quantity)
		text = rest[1:]
	}
}
