package datetime

import (
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Unit is a field of a timestamp or interval, under its usual name.
type Unit uint8

// The units. Those up to Millennia are spans of time, in increasing order.
const (
	Microseconds Unit = iota
	Milliseconds
	Seconds
	Minutes
	Hours
	DaysUnit
	Weeks
	Months
	Quarters
	Years
	Decades
	Centuries
	Millennia
	Epoch
	DayOfWeek
	ISODayOfWeek
	DayOfYear
	ISOYear
	Julian
	ZoneSeconds
	ZoneHour
	ZoneMinute
)

var unitSpellings = [...]string{
	Microseconds: "microseconds microsecond us usec usecs usecond useconds",
	Milliseconds: "milliseconds millisecond ms msec msecs msecond mseconds",
	Seconds:      "second seconds s sec secs",
	Minutes:      "minute minutes m min mins",
	Hours:        "hour hours h hr hrs",
	DaysUnit:     "day days d date",
	Weeks:        "week weeks w",
	Months:       "month months mon mons",
	Quarters:     "quarter qtr",
	Years:        "year years y yr yrs",
	Decades:      "decade decades dec decs",
	Centuries:    "century centuries c cent",
	Millennia:    "millennium millennia mil mils",
	Epoch:        "epoch",
	DayOfWeek:    "dow",
	ISODayOfWeek: "isodow",
	DayOfYear:    "doy",
	ISOYear:      "isoyear",
	Julian:       "julian j",
	ZoneSeconds:  "timezone",
	ZoneHour:     "timezone_hour",
	ZoneMinute:   "timezone_minute",
}

var unitsByName = func() map[string]Unit {
	units := map[string]Unit{}
	for unit, spellings := range unitSpellings {
		for name := range strings.FieldsSeq(spellings) {
			units[name] = Unit(unit)
		}
	}
	return units
}()

// unitSpans is the length of each unit that is a span of time.
var unitSpans = [...]Interval{
	Microseconds: {Micros: 1}, Milliseconds: {Micros: 1000}, Seconds: {Micros: Second},
	Minutes: {Micros: Minute}, Hours: {Micros: Hour}, DaysUnit: {Days: 1}, Weeks: {Days: 7},
	Months: {Months: 1}, Quarters: {Months: 3}, Years: {Months: 12},
	Decades: {Months: 120}, Centuries: {Months: 1200}, Millennia: {Months: 12000},
}

// ParseUnit returns the unit with a name, in any case.
func ParseUnit(name string) (Unit, error) {
	if unit, ok := unitsByName[strings.ToLower(name)]; ok {
		return unit, nil
	}
	known := make([]string, len(unitSpellings))
	for unit := range known {
		known[unit] = Unit(unit).String()
	}
	return 0, sqlerr.Suggest(sqlerr.New(sqlerr.InvalidParameterValue, "unit %q not recognized", name), name, known)
}

// ParseSpanUnit is ParseUnit for the units that are spans of time.
func ParseSpanUnit(name string) (Unit, error) {
	unit, err := ParseUnit(name)
	switch {
	case unit >= ZoneSeconds:
		return 0, sqlerr.Unsupported("the unit %q as a span of time", name)
	case unit > Millennia:
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "unit %q not recognized as a span of time", name)
	}
	return unit, err
}

func (u Unit) String() string {
	name, _, _ := strings.Cut(unitSpellings[u], " ")
	return name
}

// Unsupported is the error for a unit that a type does not have.
func (u Unit) Unsupported(typeName string) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "unit %q not supported for type %s", u.String(), typeName)
}
