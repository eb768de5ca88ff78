package datetime

import (
	"strings"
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
	if strings.EqualFold(strings.TrimSpace(text), "allballs") {
		return 0, nil
	}
	// A reader that already has a date takes 0405 and T0405 for times.
	alone := reader{text: text, typeName: "time", numbers: [3]string{"2000", "1", "1"}, count: 3}
	err := alone.readAnyOrder()
	if err == nil && alone.hasClock && (alone.zone.abbreviation != "" || hasOneOffset(alone.zone.Location)) {
		return alone.clock, nil
	}
	dated := reader{text: text, typeName: "time"}
	datedErr := dated.read()
	switch {
	case datedErr == nil && dated.hasClock:
		return dated.clock, nil
	case datedErr != nil && dated.hasDate():
		return 0, datedErr
	case datedErr == nil || err == nil:
		return 0, alone.malformed()
	}
	return 0, err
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
