package mysql

import (
	"slices"
	"strconv"
	"strings"
	"time"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/deltaloom/deltaloom/sqlparse"
)

// simpleUnits are those that measure one field, largest first.
var simpleUnits = []string{"year", "quarter", "month", "week", "day", "hour", "minute", "second", "microsecond"}

// dateFunction lowers the date functions that no template can, or returns "".
func (l *lowering) dateFunction(name string, args []vt.Expr) string {
	switch {
	case (name == "date_add" || name == "date_sub") && len(args) == 2:
		interval, ok := args[1].(*vt.IntervalExpr)
		if !ok {
			interval = &vt.IntervalExpr{Expr: args[1], Unit: "day"}
		}
		return l.addInterval(args[0], map[string]string{"date_add": "+", "date_sub": "-"}[name], interval)
	case name == "date_format" && len(args) == 2:
		return "to_char(" + l.value(args[0]) + "::timestamp, " + datePattern(args[1]) + ")"
	case name == "from_unixtime" && len(args) == 2:
		return "to_char(" + l.scalar(name, args[:1]) + ", " + datePattern(args[1]) + ")"
	case name == "convert_tz" && len(args) == 3:
		return l.expand("(#0::timestamp AT TIME ZONE #1 AT TIME ZONE #2)", l.value(args[0]), zoneOf(args[1]), zoneOf(args[2]))
	case (name == "now" || name == "utc_timestamp") && len(args) == 1:
		// vitess fills in a precision of 0.
		if precision, _ := constant(args[0], vt.IntVal); precision == "0" {
			return l.scalar(name, nil)
		}
	}
	return ""
}

func zoneOf(e vt.Expr) string {
	zone, ok := constant(e, vt.StrVal)
	refuseIf(!ok, "a time zone that is not a string literal")
	return timeZone(zone)
}

func (l *lowering) interval(e *vt.IntervalExpr) string {
	unit := strings.ToLower(e.Unit)
	refuseIf(!slices.Contains(simpleUnits, unit), "the interval unit "+strings.ToUpper(unit))
	step := "interval '1 " + unit + "'"
	if unit == "quarter" {
		step = "interval '3 month'"
	}
	// Only seconds keep a fraction.
	return "(" + l.value(e.Expr) + when(unit != "second", "::int8") + "::float8 * " + step + ")"
}

func (l *lowering) addInterval(moment vt.Expr, sign string, interval *vt.IntervalExpr) string {
	sum := "(" + l.value(moment) + "::timestamp " + sign + " " + l.interval(interval) + ")"
	wholeDays := slices.Index(simpleUnits, strings.ToLower(interval.Unit)) <= slices.Index(simpleUnits, "day")
	return sum + when(wholeDays && isDate(moment), "::date")
}

// isDate reports whether the form of e shows it to be a date without a time.
func isDate(e vt.Expr) bool {
	switch e := unparenthesized(e).(type) {
	case *vt.SQLVal:
		_, err := time.Parse(time.DateOnly, string(e.Val))
		return err == nil
	case *vt.ConvertExpr:
		return strings.EqualFold(e.Type.Type, "date")
	case *vt.FuncExpr:
		return slices.Contains([]string{"date", "curdate", "current_date", "utc_date", "last_day"}, e.Name.Lowered())
	}
	return false
}

var (
	unitMonths = map[string]int{"year": 12, "quarter": 3, "month": 1}
	unitLength = map[string]time.Duration{
		"week": 7 * 24 * time.Hour, "day": 24 * time.Hour, "hour": time.Hour, "minute": time.Minute,
		"second": time.Second, "microsecond": time.Microsecond,
	}
)

// timestampDiff counts whole units from the first moment to the second.
func (l *lowering) timestampDiff(e *vt.TimestampFuncExpr) string {
	unit := strings.ToLower(e.Unit)
	from, to := l.value(e.Expr1)+"::timestamp", l.value(e.Expr2)+"::timestamp"
	if months, ok := unitMonths[unit]; ok {
		return l.expand("((extract(year FROM age(#1, #0)) * 12 + extract(month FROM age(#1, #0)))::int8 / #2)",
			from, to, strconv.Itoa(months))
	}
	length, ok := unitLength[unit]
	refuseIf(!ok, "TIMESTAMPDIFF in "+e.Unit)
	return l.expand("((extract(epoch FROM #1 - #0) * 1000000)::int8 / #2)",
		from, to, strconv.FormatInt(length.Microseconds(), 10))
}

// dateSpecifiers maps the letters of DATE_FORMAT to patterns of to_char. Those
// that count weeks or weekdays in a way that it cannot map to "".
var dateSpecifiers = map[rune]string{
	'a': "Dy", 'b': "Mon", 'c': "FMMM", 'D': "FMDDth", 'd': "DD", 'e': "FMDD", 'f': "US", 'H': "HH24",
	'h': "HH12", 'I': "HH12", 'i': "MI", 'j': "DDD", 'k': "FMHH24", 'l': "FMHH12", 'M': "FMMonth", 'm': "MM",
	'p': "AM", 'r': "HH12:MI:SS AM", 'S': "SS", 's': "SS", 'T': "HH24:MI:SS", 'v': "IW", 'W': "FMDay",
	'x': "IYYY", 'Y': "YYYY", 'y': "YY", 'U': "", 'u': "", 'V': "", 'w': "", 'X': "",
}

// datePattern translates a format of DATE_FORMAT. Quotes go between all
// specifiers, so that neighbours cannot read as a longer pattern.
func datePattern(e vt.Expr) string {
	format, ok := constant(e, vt.StrVal)
	refuseIf(!ok, "a date format that is not a string literal")
	var pattern strings.Builder
	afterPercent := false
	for _, r := range format {
		specifier, isSpecifier := dateSpecifiers[r]
		switch {
		case r == '%' && !afterPercent:
			afterPercent = true
			continue
		case afterPercent && isSpecifier:
			refuseIf(specifier == "", "the date format specifier %"+string(r))
			pattern.WriteString(`"` + specifier + `"`)
		case r == '"' || r == '\\':
			pattern.WriteString(`\` + string(r))
		default:
			pattern.WriteRune(r)
		}
		afterPercent = false
	}
	return sqlparse.QuoteString(`"` + pattern.String() + when(afterPercent, "%") + `"`)
}
