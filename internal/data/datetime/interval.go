package datetime

import (
	"cmp"
	"math"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Interval is a span of time in months, days and microseconds.
type Interval = vector.IntervalValue

// daysPerMonth is what a month counts as wherever it must be split or compared.
const daysPerMonth = 30

func makeInterval(months, days, micros int64) (Interval, error) {
	if months != int64(int32(months)) || days != int64(int32(days)) {
		return Interval{}, ErrIntervalRange
	}
	return Interval{Months: int32(months), Days: int32(days), Micros: micros}, nil
}

func add(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (a^sum)&(b^sum) >= 0
}

func multiply(a, b int64) (int64, bool) {
	product := decimal.Mul(decimal.FromInt(a), decimal.FromInt(b))
	return product.Small, product.Large == nil
}

// AddIntervals returns a + b.
func AddIntervals(a, b Interval) (Interval, error) {
	micros, ok := add(a.Micros, b.Micros)
	if !ok {
		return Interval{}, ErrIntervalRange
	}
	return makeInterval(int64(a.Months)+int64(b.Months), int64(a.Days)+int64(b.Days), micros)
}

// Negate returns -span.
func Negate(span Interval) (Interval, error) {
	if span.Micros == math.MinInt64 {
		return Interval{}, ErrIntervalRange
	}
	return makeInterval(-int64(span.Months), -int64(span.Days), -span.Micros)
}

// Span returns count of a unit that is a span of time.
func Span(unit Unit, count int64) (Interval, error) {
	one := unitSpans[unit]
	micros, ok := multiply(count, one.Micros)
	if !ok || one.Micros == 0 && count != int64(int32(count)) {
		return Interval{}, ErrIntervalRange
	}
	return makeInterval(count*int64(one.Months), count*int64(one.Days), micros)
}

// Scale applies a multiplication or division to each part of span. Fractions of
// months become days, and fractions of days become time.
func Scale(span Interval, apply func(float64) float64) (Interval, error) {
	const secondsPerDay = 86400
	toMicrosecond := func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 }
	months, days := apply(float64(span.Months)), apply(float64(span.Days))
	if !(math.Abs(months) <= math.MaxInt32+1 && math.Abs(days) <= math.MaxInt32+1) {
		return Interval{}, ErrIntervalRange
	}
	spilledDays := toMicrosecond((months - math.Trunc(months)) * daysPerMonth)
	seconds := toMicrosecond((days - math.Trunc(days) + spilledDays - math.Trunc(spilledDays)) * secondsPerDay)
	carried := math.Trunc(seconds / secondsPerDay)
	micros := math.RoundToEven(float64(apply(float64(span.Micros))) + float64((seconds-carried*secondsPerDay)*1e6))
	if !(micros >= math.MinInt64 && micros < math.MaxInt64) {
		return Interval{}, ErrIntervalRange
	}
	return makeInterval(int64(months), int64(days)+int64(carried)+int64(spilledDays), int64(micros))
}

// carry moves whole units from low to high, and leaves the two with one sign.
func carry(high, low, unit int64) (int64, int64) {
	high, low = high+low/unit, low%unit
	switch {
	case high > 0 && low < 0:
		return high - 1, low + unit
	case high < 0 && low > 0:
		return high + 1, low - unit
	}
	return high, low
}

// JustifyHours turns each 24 hours into a day.
func JustifyHours(span Interval) (Interval, error) {
	days, micros := carry(int64(span.Days), span.Micros, Day)
	return makeInterval(int64(span.Months), days, micros)
}

// JustifyDays turns each 30 days into a month.
func JustifyDays(span Interval) (Interval, error) {
	months, days := carry(int64(span.Months), int64(span.Days), daysPerMonth)
	return makeInterval(months, days, span.Micros)
}

// Justify does both, and leaves all parts with one sign.
func Justify(span Interval) (Interval, error) {
	days, micros := carry(int64(span.Months)*daysPerMonth+int64(span.Days), span.Micros, Day)
	return makeInterval(days/daysPerMonth, days%daysPerMonth, micros)
}

// Between returns a - b in days and time.
func Between(a, b int64) (Interval, error) {
	if IsInfinite(a) || IsInfinite(b) {
		return Interval{}, ErrInfiniteDifference
	}
	micros, ok := add(a, -b)
	if !ok {
		return Interval{}, ErrIntervalRange
	}
	return JustifyHours(Interval{Micros: micros})
}

// Age returns a - b, two local times, in months, days and time.
func Age(a, b int64) (Interval, error) {
	if IsInfinite(a) || IsInfinite(b) {
		return Interval{}, ErrInfiniteDifference
	}
	sign := int64(1)
	if a < b {
		a, b, sign = b, a, -1
	}
	toYear, toMonth, toDay := civil(DateOf(a))
	year, month, day := civil(DateOf(b))
	months, days, micros := 12*(toYear-year)+toMonth-month, toDay-day, floorMod(a, Day)-floorMod(b, Day)
	if micros < 0 {
		days, micros = days-1, micros+Day
	}
	if days < 0 {
		months, days = months-1, days+daysInMonth(year, month)
	}
	return makeInterval(sign*months, sign*days, sign*micros)
}

// Shift adds span to an instant. Months and days move the local date in zone, so
// they keep the time of day across a change of offset.
func Shift(instant int64, span Interval, zone *time.Location) (int64, error) {
	if IsInfinite(instant) {
		return instant, nil
	}
	var err error
	if span.Months != 0 {
		instant, err = moveDate(instant, zone, func(days int64) int64 {
			year, month, day := civil(days)
			months := 12*year + month - 1 + int64(span.Months)
			year, month = FloorDiv(months, 12), floorMod(months, 12)+1
			return Days(year, month, min(day, daysInMonth(year, month)))
		})
	}
	if span.Days != 0 && err == nil {
		instant, err = moveDate(instant, zone, func(days int64) int64 { return days + int64(span.Days) })
	}
	instant, ok := add(instant, span.Micros)
	if err != nil || !ok {
		return 0, ErrTimestampRange
	}
	return CheckTimestamp(instant)
}

func moveDate(instant int64, zone *time.Location, move func(days int64) int64) (int64, error) {
	local := ToLocal(instant, zone)
	local, err := At(move(DateOf(local)), floorMod(local, Day))
	if err != nil {
		return 0, err
	}
	return FromLocal(local, zone)
}

// Sign compares span with zero, and returns -1, 0 or 1.
func Sign(span Interval) int {
	days, micros := carry(int64(span.Months)*daysPerMonth+int64(span.Days), span.Micros, Day)
	return cmp.Compare(cmp.Or(days, micros), 0)
}
