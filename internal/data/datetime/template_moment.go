package datetime

import "cmp"

// What a scanner has read is put together here. A field that names more narrowly overrides one that names more widely.

// nearestYear completes a short year to the one closest to 2020.
func nearestYear(year int64) int64 {
	switch {
	case year >= 70 && year < 100:
		return 1900 + year
	case year < 520:
		return 2000 + year
	}
	return 1000 + year
}

// clock comes before date, so that a wrong hour is the error that is reported.
func (s *scanner) clock() int64 {
	s.hour, s.minute, s.second = cmp.Or(s.hour, s.secondOfDay/3600), cmp.Or(s.minute, s.secondOfDay/60%60), cmp.Or(s.second, s.secondOfDay%60)
	if s.isTwelveHour {
		if s.hour < 1 || s.hour > 12 {
			s.invalid("hour %d is invalid for the 12-hour clock", s.hour)
		}
		s.hour = s.hour%12 + 12*s.pm
	}
	s.micros += 1000 * s.millis
	return s.hour*Hour + s.minute*Minute + s.second*Second + s.micros
}

// countedYear returns the year, where 0 is 1 BC and is also the default.
func (s *scanner) countedYear() int64 {
	sign := 1 - 2*s.bc
	century, inCentury := sign*s.century, s.year%100
	switch {
	case s.year != 0 && (century == 0 || s.yearDigits > 2):
		if year := sign * s.year; year > 0 {
			return year
		}
		return sign*s.year + 1
	case century == 0:
		return 0
	case century < 0 && inCentury == 0:
		return 100*century + 1
	case century < 0:
		return 100*(century+1) - inCentury + 1
	case s.year == 0:
		return 100*(century-1) + 1
	}
	return 100*(century-1) + cmp.Or(inCentury, 100)
}

func firstISOMonday(year int64) int64 { return mondayOf(Days(year, 1, 4)) }

func (s *scanner) date() int64 {
	year, month, day, hasYear := s.countedYear(), int64(0), int64(0), s.year != 0 || s.century != 0
	setDate := func(days int64) {
		year, month, day = civil(days)
		hasYear = true
	}
	if s.julian != 0 {
		setDate(firstDay + s.julian)
	}
	if s.week != 0 && s.isISO {
		sinceMonday := s.weekday - 2
		if s.weekday == 0 {
			sinceMonday = 0
		} else if s.weekday < 2 {
			sinceMonday = 6
		}
		setDate(firstISOMonday(year) + 7*(s.week-1) + sinceMonday)
	} else if s.week != 0 {
		s.dayOfYear = 7*(s.week-1) + 1
	}
	if s.weekOfMonth != 0 {
		s.day = 7*(s.weekOfMonth-1) + 1
	}
	month, day = cmp.Or(s.month, month), cmp.Or(s.day, day)
	if s.dayOfYear != 0 && (month <= 1 || day <= 1) {
		if year == 0 && s.bc == 0 {
			s.invalid("cannot calculate day of year without year information")
		}
		if s.isISO {
			setDate(firstISOMonday(year) + s.dayOfYear - 1)
		} else {
			month, day = s.withDayOfYear(year, month, day)
		}
	}
	month, day = cmp.Or(month, 1), cmp.Or(day, 1)
	s.requireInRange(month >= 1 && month <= 12 && day >= 1 && day <= 31 && (!hasYear || validDay(year, month, day)))
	return Days(year, month, day)
}

// withDayOfYear fills in a month and a day that are not past the first.
func (s *scanner) withDayOfYear(year, month, day int64) (int64, int64) {
	days := Days(year, 1, s.dayOfYear)
	_, itsMonth, itsDay := civil(days)
	if s.dayOfYear < 0 {
		itsMonth, itsDay = 1, s.dayOfYear
	} else if next := Days(year+1, 1, 1); days >= next {
		itsMonth, itsDay = 13, days-next+1
	}
	if month <= 1 {
		month = itsMonth
	}
	if day <= 1 {
		day = itsDay
	}
	return month, day
}

func (s *scanner) moment() Moment {
	m := Moment{Clock: s.clock(), Days: s.date(), Zoned: s.offsetSign != 0, Offset: s.offsetSign * (3600*s.offsetHour + 60*s.offsetMinute)}
	isBelow := func(value, limit int64) bool { return value >= 0 && value < limit }
	s.requireInRange(isBelow(s.hour, 24) && isBelow(s.minute, 60) && isBelow(s.second, 60) && isBelow(s.micros, Second))
	if !isBelow(s.offsetHour, 16) || !isBelow(s.offsetMinute, 60) {
		s.fail(offsetRangeError(s.text))
	}
	if s.precision != 0 {
		// The rounding goes away from the year 2000, so the clock is taken on a day on the same side of that.
		day := millennium
		if m.Days < millennium/Day {
			day -= Day
		}
		m.Clock = RoundTimestamp(day+m.Clock, s.precision) - day
	}
	return m
}
