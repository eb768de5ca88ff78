package flink

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

// The job's time zone is UTC. Timestamps are taken apart as text, because Flink's
// own functions count milliseconds, and round toward 1970.

var timeRules = map[string]rule{
	"+(date, int)":  template("TIMESTAMPADD(DAY, $2, $1)"),
	"+(int, date)":  template("TIMESTAMPADD(DAY, $1, $2)"),
	"-(date, int)":  template("TIMESTAMPADD(DAY, - $2, $1)"),
	"-(date, date)": template("TIMESTAMPDIFF(DAY, $2, $1)"),
	"+(date, interval); +(timestamp, interval); +(timestamptz, interval)": addInterval(1),
	"-(date, interval); -(timestamp, interval); -(timestamptz, interval)": addInterval(-1),

	"date_trunc(text, timestamp); date_trunc(text, timestamptz)":                      inUTC(truncate),
	"extract(text, date); extract(text, timestamp); extract(text, timestamptz)":       inUTC(extract),
	"date_part(text, date); date_part(text, timestamp); date_part(text, timestamptz)": inUTC(extract),
	"timezone(text, timestamp); timezone(text, timestamptz)": func(c call) value {
		if zone, ok := c.constantArg(0); !ok || !strings.EqualFold(zone.Text(0), "UTC") {
			return c.refuse("for a zone other than UTC")
		}
		return c.args[1].as(c.resultType())
	},
}

// inUTC guards a rule whose result, for a timestamptz, depends on the dynamic table's time zone.
func inUTC(translate rule) rule {
	return func(c call) value {
		isInstant := func(e *expr.Expr) bool { return e.Type.Kind == vector.TimestampTZ }
		if isInstant(c.e) || slices.ContainsFunc(c.e.Args, isInstant) {
			if zone, err := datetime.LoadZone(c.relation.Zone); err != nil || !datetime.IsUTC(zone) {
				return c.refuse("in the time zone " + c.relation.Zone)
			}
		}
		return translate(c)
	}
}

// textOf returns part of "2024-01-31 23:59:59.000000", counting from 1.
func textOf(moment value, from, length int) string {
	if moment.kind == vector.Date {
		moment = moment.as(timestampType)
	}
	return fmt.Sprintf("SUBSTRING(CAST(%s AS STRING), %d, %d)", moment.sql, from, length)
}

func dateOf(moment value) value {
	if moment.kind == vector.Date {
		return moment
	}
	return dateType.cast(textOf(moment, 1, 10))
}

func addInterval(sign int64) rule {
	shift := func(c call) value {
		span := c.e.Args[1].Value.Interval(0)
		moment := c.args[0].as(timestampType)
		if span.Months != 0 {
			moment = timestampType.cast(fmt.Sprintf("CAST(TIMESTAMPADD(MONTH, %d, %s) AS STRING) || %s",
				sign*int64(span.Months), dateOf(c.args[0]).sql, textOf(moment, 11, 16)))
		}
		if span.Days != 0 {
			moment.sql = fmt.Sprintf("TIMESTAMPADD(DAY, %d, %s)", sign*int64(span.Days), moment.sql)
		}
		if span.Micros != 0 {
			moment.sql = fmt.Sprintf("TIMESTAMPADD(SECOND, %d, %s)", sign*span.Micros/datetime.Second, moment.sql)
		}
		return moment.as(c.resultType())
	}
	return func(c call) value {
		v, ok := c.constantArg(1)
		if !ok {
			return c.refuse("unless the interval is a constant")
		}
		switch span := v.Interval(0); {
		case span.Micros%datetime.Second != 0 || max(span.Micros, -span.Micros)/datetime.Second > math.MaxInt32:
			return c.refuse("with a fraction of a second, or 68 years of seconds")
		case span.Months != 0 || span.Days != 0:
			return inUTC(shift)(c)
		}
		return shift(c)
	}
}

// unit returns the constant first argument, in its usual spelling.
func (c call) unit() string {
	if name, ok := c.constantArg(0); ok {
		if unit, err := datetime.ParseUnit(name.Text(0)); err == nil {
			return unit.String()
		}
		return name.Text(0)
	}
	return "a unit that is not a constant"
}

// daysSinceMonday is for a date. DAYOFWEEK counts from 1 on Sunday.
const daysSinceMonday = "CAST(MOD(DAYOFWEEK($1) + 5, 7) AS INT)"

func truncate(c call) value {
	const start = "0001-01-01 00:00:00"
	kept := map[string]int{"year": 4, "month": 7, "day": 10, "hour": 13, "minute": 16, "second": 19}
	switch unit, moment := c.unit(), c.args[1]; {
	case kept[unit] != 0:
		return c.resultType().cast(textOf(moment, 1, kept[unit]) + " || " + quoteText(start[kept[unit]:]))
	case unit == "quarter":
		year := dateType.cast(textOf(moment, 1, 4) + " || '-01-01'")
		return c.resultType().cast(fill("TIMESTAMPADD(MONTH, CAST(3 * QUARTER($1) - 3 AS INT), $2)", dateOf(moment), year))
	case unit == "week":
		return c.resultType().cast(fill("TIMESTAMPADD(DAY, - "+daysSinceMonday+", $1)", dateOf(moment)))
	default:
		return c.refuse("for " + unit)
	}
}

// fields computes each from a date, an hour, a minute and seconds.
var fields = map[string]string{
	"year": "YEAR($1)", "quarter": "QUARTER($1)", "month": "MONTH($1)", "day": "DAYOFMONTH($1)", "doy": "DAYOFYEAR($1)",
	"dow": "DAYOFWEEK($1) - 1", "isodow": daysSinceMonday + " + 1", "hour": "$2", "minute": "$3", "second": "$4",
	"epoch": "CAST(TIMESTAMPDIFF(DAY, DATE '1970-01-01', $1) AS BIGINT) * 86400 + $2 * 3600 + $3 * 60 + $4",
}

func extract(c call) value {
	unit, moment := c.unit(), c.args[1]
	formula, ok := fields[unit]
	if !ok {
		return c.refuse("for " + unit)
	}
	d := decimalType(4, 0, false)
	if unit == "epoch" || unit == "second" {
		if d = decimalType(12, 6, false); moment.kind == vector.Date {
			d = decimalType(12, 0, false)
		}
	}
	seconds := decimalType(2, 6, false).parse(textOf(moment, 18, 9))
	field := d.cast(fill(formula, dateOf(moment), intType.cast(textOf(moment, 12, 2)), intType.cast(textOf(moment, 15, 2)), seconds))
	if c.e.Type.Kind.IsFloat() {
		return doubleType.cast(fill(nearestFloat, field))
	}
	return field
}
