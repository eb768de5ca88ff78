package mysqlrules

import (
	"github.com/deltaloom/deltaloom/internal/expr"
)

func addDates() {
	for name, unit := range map[string]string{
		"year": "year", "quarter": "quarter", "month": "month", "day": "day", "dayofyear": "doy", "weekofyear": "week",
	} {
		functions[name] = unary(func(r Rules, e *expr.Expr) *expr.Expr { return r.dateField(unit, e) })
	}
	for unit, larger := range largerUnits {
		functions[unit] = unary(func(r Rules, e *expr.Expr) *expr.Expr { return r.timeField(unit, larger, call("abs", r.micros(e))) })
	}
	for name, format := range map[string]string{"dayname": "%W", "monthname": "%M"} {
		functions[name] = unary(func(r Rules, e *expr.Expr) *expr.Expr { return r.dateFormat(e, expr.Literal(format)) })
	}
	for _, name := range []string{"week", "yearweek"} {
		functions[name] = function{1, 2, func(r Rules, args arguments) *expr.Expr { return r.week("mysql_"+name, args) }}
	}
	for name, subtracts := range map[string]bool{"date_add": false, "date_sub": true} {
		functions[name] = function{3, 3, func(r Rules, args arguments) *expr.Expr {
			return r.addInterval(args[0], args[1], unitOf(args[2]), subtracts)
		}}
	}
	for name, build := range map[string]func(Rules, *expr.Expr) *expr.Expr{
		"date": Rules.date, "last_day": Rules.lastDay, "to_days": Rules.dayNumber,
		"sec_to_time": Rules.timeOfSeconds, "time_to_sec": Rules.secondsOfTime,
		"time":      func(r Rules, e *expr.Expr) *expr.Expr { return r.asTime(e, secondDigits(e)) },
		"timestamp": func(r Rules, e *expr.Expr) *expr.Expr { return r.asDatetime(e, secondDigits(e)) },
		"dayofweek": func(r Rules, e *expr.Expr) *expr.Expr { return call("+", r.dateField("dow", e), small(1)) },
		"weekday":   func(r Rules, e *expr.Expr) *expr.Expr { return call("-", r.dateField("isodow", e), small(1)) },
	} {
		functions[name] = unary(build)
	}
	for name, build := range map[string]func(r Rules, a, b *expr.Expr) *expr.Expr{
		"date_format": Rules.dateFormat, "time_format": Rules.timeFormat, "str_to_date": Rules.scanDate, "timediff": Rules.timeDifference,
		"datediff":    func(r Rules, a, b *expr.Expr) *expr.Expr { return call("-", r.date(a), r.date(b)) },
		"extract":     func(r Rules, unit, e *expr.Expr) *expr.Expr { return r.extract(unitOf(unit), e) },
		"interval_of": func(r Rules, amount, unit *expr.Expr) *expr.Expr { return r.interval(amount, unitOf(unit)) },
	} {
		functions[name] = dyadic(build)
	}
	functions["between_zones"] = function{3, 3, Rules.betweenZones}
	functions["timestampdiff"] = function{3, 3, func(r Rules, args arguments) *expr.Expr { return r.between(unitOf(args[0]), args[1], args[2]) }}
	functions["from_unixtime"] = function{1, 2, func(r Rules, args arguments) *expr.Expr {
		if len(args) == 1 {
			return r.fromUnixTime(args[0])
		}
		return r.dateFormat(r.fromUnixTime(args[0]), args[1])
	}}
	addClock()
}

func addClock() {
	for inUTC, names := range map[bool][3]string{false: {"now", "current_date", "curtime"}, true: {"utc_timestamp", "utc_date", "utc_time"}} {
		functions[names[0]] = function{0, 1, func(r Rules, args arguments) *expr.Expr { return r.clock(inUTC, args) }}
		functions[names[1]] = function{0, 0, func(r Rules, _ arguments) *expr.Expr { return cast(localNow(inUTC), dateType) }}
		functions[names[2]] = function{0, 1, func(r Rules, args arguments) *expr.Expr { return r.use("time", r.clock(inUTC, args)) }}
	}
	functions["unix_timestamp"] = function{0, 1, func(r Rules, args arguments) *expr.Expr {
		if len(args) == 0 {
			return seconds(call("extract", expr.Text("epoch"), call("now")), 0)
		}
		return r.unixTime(args[0])
	}}
}
