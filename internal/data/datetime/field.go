package datetime

import (
	"time"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Moment is a local date and time of day, and the zone that it is in if it has one.
type Moment struct {
	Days, Clock int64
	Zoned       bool
	// Offset is in seconds east of Greenwich.
	Offset   int64
	ZoneName string
}

// Local returns the moment of a timestamp without time zone.
func Local(local int64) Moment { return Moment{Days: DateOf(local), Clock: floorMod(local, Day)} }

// In returns the moment of an instant in zone.
func In(instant int64, zone *time.Location) Moment {
	name, offset := zoneAt(instant, zone)
	m := Local(instant + offset*Second)
	m.Zoned, m.Offset, m.ZoneName = true, offset, name
	return m
}

// clockField returns a unit up to Hours of a time of day or an interval's time.
func clockField(unit Unit, clock int64) decimal.Decimal {
	switch unit {
	case Hours:
		return decimal.FromInt(clock / Hour)
	case Minutes:
		return decimal.FromInt(clock % Hour / Minute)
	}
	return decimal.Decimal{Small: clock % Minute, Scale: 3 * int(unit)}
}

// Extract returns one field of the moment.
func (m Moment) Extract(unit Unit) (decimal.Decimal, error) {
	switch {
	case unit <= Hours:
		return clockField(unit, m.Clock), nil
	case unit == Epoch:
		return decimal.Decimal{Small: m.Days*Day + m.Clock - m.Offset*Second, Scale: 6}, nil
	case unit == Julian:
		fraction, err := decimal.Div(decimal.FromInt(m.Clock), decimal.FromInt(Day))
		return decimal.Add(decimal.FromInt(m.Days-firstDay), fraction), err
	case unit < ZoneSeconds:
		return decimal.FromInt(dateField(unit, m.Days)), nil
	case !m.Zoned:
		return decimal.Decimal{}, unit.Unsupported("timestamp without time zone")
	case unit == ZoneHour:
		return decimal.FromInt(m.Offset / 3600), nil
	case unit == ZoneMinute:
		return decimal.FromInt(m.Offset / 60 % 60), nil
	}
	return decimal.FromInt(m.Offset), nil
}

// ExtractFromDate returns one field of a date.
func ExtractFromDate(unit Unit, days int64) (decimal.Decimal, error) {
	if unit <= Hours || unit >= ZoneSeconds {
		return decimal.Decimal{}, unit.Unsupported("date")
	}
	return decimal.FromInt(dateField(unit, days)), nil
}

func dateField(unit Unit, days int64) int64 {
	year, month, day := civil(days)
	switch unit {
	case DaysUnit:
		return day
	case Weeks:
		_, week := isoWeek(days)
		return week
	case Months:
		return month
	case Quarters:
		return (month + 2) / 3
	case Decades:
		return FloorDiv(year, 10)
	case Centuries:
		return signedYear(FloorDiv(year+99, 100))
	case Millennia:
		return signedYear(FloorDiv(year+999, 1000))
	case Epoch:
		return days * (Day / Second)
	case DayOfWeek:
		return weekday(days)
	case ISODayOfWeek:
		return days - mondayOf(days) + 1
	case DayOfYear:
		return days - Days(year, 1, 1) + 1
	case ISOYear:
		year, _ = isoWeek(days)
	case Julian:
		return days - firstDay
	}
	return signedYear(year)
}

// ExtractFromInterval returns one field of an interval.
func ExtractFromInterval(unit Unit, span Interval) (decimal.Decimal, error) {
	years, months := int64(span.Months/12), int64(span.Months%12)
	switch {
	case unit <= Hours:
		return clockField(unit, span.Micros), nil
	case unit == DaysUnit:
		return decimal.FromInt(int64(span.Days)), nil
	case unit == Months:
		return decimal.FromInt(months), nil
	case unit == Quarters:
		return decimal.FromInt(months/3 + 1), nil
	case unit >= Years && unit <= Millennia:
		return decimal.FromInt(int64(span.Months / unitSpans[unit].Months)), nil
	case unit == Epoch:
		quarterDays := 1461*years + 4*(daysPerMonth*months+int64(span.Days))
		return decimal.Add(decimal.FromInt(quarterDays*21600), decimal.Decimal{Small: span.Micros, Scale: 6}), nil
	}
	return decimal.Decimal{}, unit.Unsupported("interval")
}

// truncateDate returns the first day of the week or longer unit that days is in.
func truncateDate(unit Unit, days int64) int64 {
	switch unit {
	case DaysUnit:
		return days
	case Weeks:
		return mondayOf(days)
	}
	year, month, day := civil(days)
	switch unit {
	case Months:
		return days - day + 1
	case Quarters:
		return Days(year, month-(month-1)%3, 1)
	case Decades:
		year -= floorMod(year, 10)
	case Centuries:
		year -= floorMod(year-1, 100)
	case Millennia:
		year -= floorMod(year-1, 1000)
	}
	return Days(year, 1, 1)
}

// Truncate returns the start, in zone, of the span of time that an instant is in.
func Truncate(unit Unit, instant int64, zone *time.Location) (int64, error) {
	if IsInfinite(instant) {
		return instant, nil
	}
	local := ToLocal(instant, zone)
	if unit <= Hours {
		return instant - floorMod(local, unitSpans[unit].Micros), nil
	}
	return FromLocal(truncateDate(unit, DateOf(local))*Day, zone)
}

// TruncateUTC is Truncate for many instants in UTC, and a unit of a day or less.
func TruncateUTC(unit Unit, out, instants []int64) {
	width := unitSpans[unit].Micros + Day*int64(unitSpans[unit].Days)
	start := int64(0)
	for i, instant := range instants {
		// Neighbouring rows are often in the same span, which saves the division.
		if instant < start || instant >= start+width {
			if IsInfinite(instant) {
				out[i] = instant
				continue
			}
			start = instant - floorMod(instant, width)
		}
		out[i] = start
	}
}

// TruncateInterval drops the parts of span that are smaller than unit.
func TruncateInterval(unit Unit, span Interval) (Interval, error) {
	switch one := unitSpans[unit]; {
	case unit <= Hours:
		span.Micros -= span.Micros % one.Micros
	case unit == DaysUnit:
		span.Micros = 0
	case unit == Weeks:
		return span, unit.Unsupported("interval")
	default:
		span = Interval{Months: span.Months - span.Months%one.Months}
	}
	return span, nil
}

// Boundaries counts the starts of unit, in zone, that lie after from and not
// after to. It is negative if to comes first.
func Boundaries(unit Unit, from, to int64, zone *time.Location) (int64, error) {
	if IsInfinite(from) || IsInfinite(to) {
		return 0, ErrInfiniteDifference
	}
	one := unitSpans[unit]
	var starts [2]int64
	for i, instant := range [...]int64{from, to} {
		local := ToLocal(instant, zone)
		switch {
		case unit <= Hours:
			starts[i] = FloorDiv(instant-floorMod(local, one.Micros), one.Micros)
		case unit <= Weeks:
			starts[i] = FloorDiv(truncateDate(unit, DateOf(local)), int64(one.Days))
		default:
			year, month, _ := civil(truncateDate(unit, DateOf(local)))
			starts[i] = FloorDiv(12*year+month-1, int64(one.Months))
		}
	}
	count, ok := add(starts[1], -starts[0])
	if !ok {
		return 0, ErrIntervalRange
	}
	return count, nil
}

// Bin returns the start of the stride that source is in, counting strides from origin.
func Bin(stride Interval, source, origin int64) (int64, error) {
	if IsInfinite(source) {
		return source, nil
	} else if IsInfinite(origin) {
		return 0, ErrTimestampRange
	}
	if stride.Months != 0 {
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	}
	days, daysFit := multiply(int64(stride.Days), Day)
	width, widthFits := add(days, stride.Micros)
	distance, distanceFits := add(source, -origin)
	if !daysFit || !widthFits || !distanceFits {
		return 0, ErrIntervalRange
	}
	if width <= 0 {
		return 0, sqlerr.New(sqlerr.DatetimeOverflow, "stride must be greater than zero")
	}
	start, ok := add(source, -floorMod(distance, width))
	if !ok {
		return 0, ErrTimestampRange
	}
	return CheckTimestamp(start)
}
