package mysql

import (
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/deltaloom/deltaloom/sqlparse"
)

// additions has the functions whose second argument is an interval, or a number of days.
var additions = map[string]string{"date_add": "date_add", "adddate": "date_add", "date_sub": "date_sub", "subdate": "date_sub"}

// compoundUnits measure several fields.
var compoundUnits = strings.Fields(`year_month day_hour day_minute day_second day_microsecond hour_minute hour_second
	hour_microsecond minute_second minute_microsecond second_microsecond`)

func unit(name string) string { return sqlparse.QuoteString(strings.ToLower(name)) }

func (l *lowering) addInterval(function string, moment, amount vt.Expr) string {
	interval, ok := amount.(*vt.IntervalExpr)
	if !ok {
		interval = &vt.IntervalExpr{Expr: amount, Unit: "day"}
	}
	return call(function, l.value(moment), l.value(interval.Expr), unit(interval.Unit))
}

func (l *lowering) convertZone(args []vt.Expr) string {
	zoneOf := func(e vt.Expr) string {
		zone, ok := constant(e, vt.StrVal)
		refuseIf(!ok, "a time zone that is not a string literal")
		return timeZone(zone)
	}
	return call("between_zones", l.value(args[0]), zoneOf(args[1]), zoneOf(args[2]))
}
