// Package datetime is PostgreSQL's calendar: dates, timestamps, intervals and
// time zones, with their arithmetic and text forms.
//
// A date is days and a timestamp is microseconds since 1970-01-01, in the
// proleptic Gregorian calendar. A nil zone is UTC. Both can be infinite.
package datetime

import "github.com/deltaloom/deltaloom/internal/sqlerr"

// Spans of time in microseconds.
const (
	Second int64 = 1_000_000
	Minute       = 60 * Second
	Hour         = 60 * Minute
	Day          = 24 * Hour
)

const (
	// firstDay is 24 November 4714 BC, Julian day 0.
	firstDay = -2440588
	// lastDay is 31 December 5874897.
	lastDay = 2145042905
	// endTimestampDay is 1 January 294247, the last new year that 64 bits of microseconds reach.
	endTimestampDay = 106751982
	// millennium is 1 January 2000, from which PostgreSQL counts.
	millennium = 10957 * Day
)

// The errors for results outside a type's range.
var (
	ErrDateRange      = sqlerr.New(sqlerr.DatetimeOverflow, "date out of range")
	ErrTimestampRange = sqlerr.New(sqlerr.DatetimeOverflow, "timestamp out of range")
	ErrIntervalRange  = sqlerr.New(sqlerr.DatetimeOverflow, "interval out of range")
)

// CheckDate returns days if that is a valid date.
func CheckDate(days int64) (int64, error) {
	if days < firstDay || days > lastDay {
		return 0, ErrDateRange
	}
	return days, nil
}

// CheckTimestamp returns micros if that is a valid timestamp.
func CheckTimestamp(micros int64) (int64, error) {
	if micros < firstDay*Day || micros >= endTimestampDay*Day {
		return 0, ErrTimestampRange
	}
	return micros, nil
}

// Midnight returns the timestamp at which a date begins.
func Midnight(days int64) (int64, error) {
	if days < firstDay || days >= endTimestampDay {
		return 0, ErrTimestampRange
	}
	return days * Day, nil
}

// FloorDiv divides by a positive number, rounding down.
func FloorDiv(a, b int64) int64 { return a/b + (a%b)>>63 }

func floorMod(a, b int64) int64 { return a - FloorDiv(a, b)*b }

// DateOf returns the date of a timestamp.
func DateOf(micros int64) int64 { return FloorDiv(micros, Day) }

// The calendar repeats every era of 400 years. Counting years from 1 March puts
// the leap day last, and makes month lengths follow 153 days per 5 months.
const (
	daysPerEra   = 146097
	marchToEpoch = 719468
)

// Days returns the date of a year (0 is 1 BC), month and day.
func Days(year, month, day int64) int64 {
	if month <= 2 {
		year, month = year-1, month+12
	}
	era, y := FloorDiv(year, 400), floorMod(year, 400)
	return era*daysPerEra + 365*y + y/4 - y/100 + (153*(month-3)+2)/5 + day - 1 - marchToEpoch
}

// civil reverses Days.
func civil(days int64) (year, month, day int64) {
	era := FloorDiv(days+marchToEpoch, daysPerEra)
	d := uint32(days + marchToEpoch - era*daysPerEra)
	y := (d - d/1460 + d/36524 - d/146096) / 365
	d -= 365*y + y/4 - y/100
	m := (5*d + 2) / 153
	year, month, day = 400*era+int64(y), int64(m)+3, int64(d-(153*m+2)/5)+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

func daysInMonth(year, month int64) int64 {
	if month == 12 {
		return 31
	}
	return Days(year, month+1, 1) - Days(year, month, 1)
}

func validDay(year, month, day int64) bool {
	return month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= daysInMonth(year, month))
}

// weekday counts from 0 for Sunday.
func weekday(days int64) int64 { return floorMod(days+4, 7) }

func mondayOf(days int64) int64 { return days - floorMod(days+3, 7) }

// isoWeek uses the rule that a week belongs to the year of its Thursday.
func isoWeek(days int64) (year, week int64) {
	thursday := mondayOf(days) + 3
	year, _, _ = civil(thursday)
	return year, (thursday-Days(year, 1, 1))/7 + 1
}

// signedYear skips year 0, so that 1 BC is -1.
func signedYear(year int64) int64 {
	if year <= 0 {
		return year - 1
	}
	return year
}

// MakeDate returns the date of a year (-1 is 1 BC), month and day.
func MakeDate(year, month, day int64) (int64, error) {
	counted := year
	if year < 0 {
		counted++
	}
	if year == 0 || !validDay(counted, month, day) {
		return 0, sqlerr.New(sqlerr.DatetimeOverflow, "date field value out of range: %d-%02d-%02d", year, month, day)
	}
	return CheckDate(Days(counted, month, day))
}

// At returns the timestamp of a date and a time of day.
func At(days, clock int64) (int64, error) {
	midnight, err := Midnight(days)
	if err != nil {
		return 0, err
	}
	return CheckTimestamp(midnight + clock)
}

// RoundTimestamp keeps that many digits of a second.
func RoundTimestamp(micros int64, digits int) int64 {
	if IsInfinite(micros) {
		return micros
	}
	unit := Second
	for range digits {
		unit /= 10
	}
	if micros < millennium {
		return millennium - (millennium-micros+unit/2)/unit*unit
	}
	return (micros + unit/2) / unit * unit
}

var (
	monthNames = []string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
	dayNames = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
)
