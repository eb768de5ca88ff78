package mysqlrules

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/mysqlvalue"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

// The length of each unit that measures one field.
var (
	unitMonths = map[string]int64{"year": 12, "quarter": 3, "month": 1}
	unitMicros = map[string]int64{
		"week": 7 * datetime.Day, "day": datetime.Day, "hour": datetime.Hour, "minute": datetime.Minute,
		"second": datetime.Second, "microsecond": 1,
	}
)

func unitOf(e *expr.Expr) string {
	unit, isLiteral := literalText(e)
	if !isLiteral {
		refuse("a unit that is not a literal")
	}
	return strings.ToLower(unit)
}

func isDateLiteral(e *expr.Expr) bool {
	spelling, isLiteral := literalText(expr.Fold(dateSpelling(e), nil))
	return isLiteral && !mysqlvalue.ParseDatetime(spelling).HasTime
}

func (r Rules) date(e *expr.Expr) *expr.Expr { return cast(r.convert(e, dateType), dateType) }

func (r Rules) dateField(unit string, e *expr.Expr) *expr.Expr {
	if unit == "year" && isYear(e.Type) {
		return cast(e, int4Type)
	}
	return cast(call("extract", expr.Text(unit), r.datetime(e)), int4Type)
}

func (r Rules) micros(e *expr.Expr) *expr.Expr { return call("mysql_micros", r.time(e)) }

// timeField returns how many whole units a time has beyond the next larger one, or all of them if that is "".
func (r Rules) timeField(unit, larger string, micros *expr.Expr) *expr.Expr {
	if larger != "" {
		micros = call("%", micros, large(unitMicros[larger]))
	}
	return cast(call("/", micros, large(unitMicros[unit])), int4Type)
}

var largerUnits = map[string]string{"hour": "", "minute": "hour", "second": "minute", "microsecond": "second"}

// extract differs from HOUR and its kin for a TIME: it keeps the sign, and counts days apart.
func (r Rules) extract(unit string, e *expr.Expr) *expr.Expr {
	larger, isOfTime := largerUnits[unit]
	switch {
	case unit == "hour":
		return r.timeField(unit, "day", r.micros(e))
	case isOfTime:
		return r.timeField(unit, larger, r.micros(e))
	case unit == "week":
		return call("mysql_week", r.datetime(e), small(0))
	case unit == "year_month":
		return cast(call("mysql_date_format", r.datetime(e), expr.Text("%Y%m")), int4Type)
	case unit == "day", unitMonths[unit] != 0:
		return r.dateField(unit, e)
	}
	return refuse("EXTRACT of %s", strings.ToUpper(unit))
}

// interval is INTERVAL amount unit. Only seconds keep a fraction.
func (r Rules) interval(amount *expr.Expr, unit string) *expr.Expr {
	step := datetime.Interval{Months: int32(unitMonths[unit]), Days: int32(unitMicros[unit] / datetime.Day), Micros: unitMicros[unit] % datetime.Day}
	if step == (datetime.Interval{}) {
		return call("mysql_interval", text(amount), expr.Text(unit))
	}
	if unit != "second" {
		amount = r.integer(amount)
	}
	steps := vector.New(intervalType, 0)
	steps.AppendInterval(step)
	return call("*", expr.Const(steps), r.float(amount))
}

// addInterval gives a date, a time or a datetime, as the first argument is.
func (r Rules) addInterval(e, amount *expr.Expr, unit string, subtracts bool) *expr.Expr {
	span := r.interval(amount, unit)
	if subtracts {
		span = call("-", span)
	}
	digits := 0
	if strings.HasSuffix(unit, "microsecond") {
		digits = mysqlvalue.SecondDigits
	} else if unit == "second" && amount.Op != expr.OpParam {
		digits = secondDigits(amount)
	}
	c, countsMonths := classOf(e), unitMonths[unit] != 0 || unit == "year_month"
	if c == duration && !countsMonths {
		sum := call("mysql_time_of_micros", call("+", r.micros(e), r.micros(span)))
		return r.asTime(sum, max(digits, secondDigits(e)))
	}
	sum, keepsDate := call("mysql_date_add", r.datetime(e), span), countsMonths || unitMicros[unit] >= datetime.Day
	_, isFixed := mysqlvalue.Digits(e.Type)
	switch {
	case keepsDate && (c == day || c != open && c != moment && isDateLiteral(e)):
		return cast(sum, dateType)
	case c.hasDate() && isFixed:
		return cast(sum, withDigits(vector.Timestamp, max(digits, secondDigits(e))))
	case keepsDate && c != open && c != moment && e.Op != expr.OpConst:
		// Each row says whether it has a time.
		withTime := cast(sum, withDigits(vector.Timestamp, secondDigits(e)))
		return text(choose(call("mysql_has_time", dateSpelling(r.Repeat(e))), text(withTime), text(cast(r.Repeat(sum), dateType))))
	case c != open && c != moment:
		return cast(sum, withDigits(vector.Timestamp, max(digits, secondDigits(e))))
	}
	return sum
}

// between counts whole units from one moment to another.
func (r Rules) between(unit string, from, to *expr.Expr) *expr.Expr {
	from, to = r.datetime(from), r.datetime(to)
	if months := unitMonths[unit]; months != 0 {
		return call("/", call("mysql_months_between", from, to), large(months))
	}
	if unitMicros[unit] == 0 {
		refuse("TIMESTAMPDIFF in %s", strings.ToUpper(unit))
	}
	return call("/", r.micros(call("-", to, from)), large(unitMicros[unit]))
}

// timeDifference is TIMEDIFF, which is NULL for a datetime and a time.
func (r Rules) timeDifference(a, b *expr.Expr) *expr.Expr {
	hasDate := func(e *expr.Expr) bool {
		spelling, isLiteral := literalText(e)
		if c := classOf(e); !isLiteral && c < duration {
			refuse("TIMEDIFF of anything but dates, times and literals")
		}
		moment := mysqlvalue.ParseDatetime(spelling)
		return classOf(e).hasDate() || moment.HasTime && moment.Verdict <= mysqlvalue.Truncated
	}
	digits := max(secondDigits(a), secondDigits(b))
	switch {
	case hasDate(a) != hasDate(b):
		return expr.Null(intervalType)
	case hasDate(a):
		return r.asTime(call("-", r.datetime(a), r.datetime(b)), digits)
	}
	return r.asTime(call("-", r.time(a), r.time(b)), digits)
}

func (r Rules) dateFormat(e, format *expr.Expr) *expr.Expr {
	if spelling, isLiteral := literalText(format); classOf(e) == duration && isLiteral && !mysqlvalue.FormatsDate(spelling) {
		return r.timeFormat(e, format)
	}
	return collated(call("mysql_date_format", r.datetime(e), text(format)), DefaultCollation)
}

func (r Rules) timeFormat(e, format *expr.Expr) *expr.Expr {
	return collated(call("mysql_time_format", r.time(e), text(format)), DefaultCollation)
}

func (r Rules) scanDate(e, format *expr.Expr) *expr.Expr {
	spelling, isLiteral := literalText(format)
	if !isLiteral {
		refuse("STR_TO_DATE with a format that is not a literal")
	}
	hasTime, hasFraction, err := mysqlvalue.ScannedParts(spelling)
	scanned := must(call("mysql_str_to_date", text(e), text(format), expr.Bool(r.Strict)), err)
	switch {
	case hasFraction:
		return cast(scanned, withDigits(vector.Timestamp, mysqlvalue.SecondDigits))
	case hasTime:
		return cast(scanned, withDigits(vector.Timestamp, 0))
	}
	return cast(scanned, dateType)
}

// seconds returns a count of seconds with some digits.
func seconds(count *expr.Expr, digits int) *expr.Expr {
	if digits == 0 {
		return cast(call("trunc", count), int8Type)
	}
	return shown(count, digits)
}

// unlessNegative is NULL for a negative number.
func (r Rules) unlessNegative(e *expr.Expr) *expr.Expr {
	return choose(call(">=", e, small(0)), r.Repeat(e))
}

func (r Rules) unixTime(e *expr.Expr) *expr.Expr {
	instant := e
	if e.Type.Kind != vector.TimestampTZ {
		instant = cast(r.datetime(e), vector.TimestampTZ.Type())
	}
	return seconds(r.unlessNegative(call("extract", expr.Text("epoch"), instant)), secondDigits(e))
}

func (r Rules) fromUnixTime(e *expr.Expr) *expr.Expr {
	return r.asDatetime(call("to_timestamp", r.unlessNegative(r.float(e))), secondDigits(e))
}

// betweenZones is CONVERT_TZ, with the zones as PostgreSQL writes them.
func (r Rules) betweenZones(args []*expr.Expr) *expr.Expr {
	return r.asDatetime(call("timezone", args[2], call("timezone", args[1], r.datetime(args[0]))), secondDigits(args[0]))
}

func localNow(inUTC bool) *expr.Expr {
	if inUTC {
		return call("timezone", expr.Text("UTC"), call("now"))
	}
	return call("now")
}

// clock returns the time in the session's zone or in UTC, with the digits that args ask for.
func (r Rules) clock(inUTC bool, args []*expr.Expr) *expr.Expr {
	digits := 0
	if len(args) > 0 {
		var isConstant bool
		if digits, isConstant = constantInt(r.count(args[0])); !isConstant || digits < 0 || digits > mysqlvalue.SecondDigits {
			refuse("a precision other than 0 to %d", mysqlvalue.SecondDigits)
		}
	}
	return r.asDatetime(localNow(inUTC), digits)
}

func (r Rules) week(name string, args []*expr.Expr) *expr.Expr {
	return call(name, r.datetime(args[0]), r.count(slices.Concat(args[1:], []*expr.Expr{small(0)})[0]))
}

func (r Rules) lastDay(e *expr.Expr) *expr.Expr {
	month := call("date_trunc", expr.Text("month"), r.datetime(e))
	return cast(call("+", month, cast(expr.Literal("1 month -1 day"), intervalType)), dateType)
}

// dayNumber counts from the year 0.
func (r Rules) dayNumber(e *expr.Expr) *expr.Expr {
	const daysBefore1970 = 719528
	return call("-", r.date(e), expr.Const(vector.FromWords(dateType, -daysBefore1970)))
}

func (r Rules) timeOfSeconds(e *expr.Expr) *expr.Expr {
	micros := cast(call("trunc", call("*", r.decimal(e), large(datetime.Second))), int8Type)
	return r.asTime(call("mysql_time_of_micros", micros), secondDigits(e))
}

func (r Rules) secondsOfTime(e *expr.Expr) *expr.Expr {
	return seconds(call("*", r.micros(e), must(expr.Number("0.000001"))), secondDigits(e))
}
