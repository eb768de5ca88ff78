package datetime

import (
	"time"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
)

// A clock is a time of day: the microseconds since midnight, from 0 to Day.

// ClockOf returns the time of day that some microseconds after a midnight come to.
func ClockOf(micros int64) int64 { return floorMod(micros, Day) }

// AppendClock appends a time of day.
func AppendClock(dst []byte, clock int64) []byte { return appendClock(dst, uint64(clock)) }

// ParseClock reads a time of day. Any date before it or zone after it is checked and dropped.
func ParseClock(text string) (int64, error) {
	r := reader{text: text, typeName: "time", wantsClock: true}
	r.readAnyOrder()
	return r.clock, r.err
}

// hasOneOffset reports whether a zone means something without a date.
func hasOneOffset(zone *time.Location) bool {
	const beforeStandardTime = -100 * 365 * Day
	offset := offsetAt(beforeStandardTime, zone)
	return offset == offsetAt(millennium, zone) && offset == offsetAt(millennium+182*Day, zone)
}

// ExtractFromClock returns one field of a time of day.
func ExtractFromClock(unit Unit, clock int64) (decimal.Decimal, error) {
	if unit > Hours && unit != Epoch {
		return decimal.Decimal{}, unit.Unsupported("time without time zone")
	}
	return Moment{Clock: clock}.Extract(unit)
}
