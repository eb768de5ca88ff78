package builtin

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/mysqlvalue"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func init() { ownFunctions = append(ownFunctions, catalog.addMySQLTime) }

func (c catalog) addMySQLTime() {
	c.total("mysql_micros(interval) int8", func(r *row) error { return r.putWord(mysqlvalue.Micros(r.interval(0))) })
	c.total("mysql_time_of_micros(int8) interval", func(r *row) error { return r.putTime(r.word(0)) })
	c.total("mysql_cut_fraction(timestamp, int4) timestamp", keepingInfinity(0, func(r *row) error {
		return r.putWord(datetime.FloorDiv(r.word(0), r.lastDigit(1)) * r.lastDigit(1))
	}))
	c.total("mysql_cut_fraction(interval, int4) interval", func(r *row) error {
		return r.putTime(mysqlvalue.Micros(r.interval(0)) / r.lastDigit(1) * r.lastDigit(1))
	})
	c.total("mysql_date_add(timestamp, interval) timestamp", func(r *row) error {
		sum, err := datetime.Shift(r.word(0), r.interval(1), nil)
		if err != nil || sum < mysqlvalue.FirstDatetime || sum > mysqlvalue.LastDatetime {
			return r.putNull()
		}
		return r.putWord(sum)
	})
	c.fallible("mysql_interval(text, text) interval", compoundInterval)
	c.total("mysql_months_between(timestamp, timestamp) int8", monthsBetween)
	c.total("mysql_week(timestamp, int4) int4", func(r *row) error {
		_, week := mysqlvalue.Week(r.utc(0), r.int(1))
		return r.putInt(week)
	})
	c.total("mysql_yearweek(timestamp, int4) int4", func(r *row) error {
		year, week := mysqlvalue.Week(r.utc(0), r.int(1)|mysqlvalue.WeeksOfOwnYear)
		return r.putInt(year*100 + week)
	})
	c.total("mysql_date_format(timestamp, text) text", func(r *row) error {
		if r.text(1) == "" {
			return r.putNull()
		}
		return r.putAppended(mysqlvalue.AppendFormatted(r.out.Data, r.word(0), r.text(1)))
	})
	c.fallible("mysql_time_format(interval, text) text", func(r *row) error {
		switch {
		case r.text(1) == "":
			return r.putNull()
		case mysqlvalue.FormatsDate(r.text(1)):
			return sqlerr.Unsupported("a part of a date in TIME_FORMAT")
		}
		return r.putAppended(mysqlvalue.AppendFormattedTime(r.out.Data, mysqlvalue.Micros(r.interval(0)), r.text(1)))
	})
	c.fallible("mysql_str_to_date(text, text, bool) timestamp", scanDate)
}

// utc returns a timestamp's fields.
func (r *row) utc(k int) time.Time { return time.UnixMicro(r.word(k)).UTC() }

// lastDigit returns the microseconds that the last of so many digits of a second stands for.
func (r *row) lastDigit(k int) int64 {
	return decimal.Pow10(mysqlvalue.SecondDigits - min(max(r.int(k), 0), mysqlvalue.SecondDigits))
}

// monthsBetween counts whole months.
func monthsBetween(r *row) error {
	from, to, sign := r.utc(0), r.utc(1), 1
	if to.Before(from) {
		from, to, sign = to, from, -1
	}
	intoMonth := func(t time.Time) int64 { return int64(t.Day())*datetime.Day + datetime.ClockOf(t.UnixMicro()) }
	months := (to.Year()-from.Year())*12 + int(to.Month()-from.Month())
	if intoMonth(to) < intoMonth(from) {
		months--
	}
	return r.putInt(sign * months)
}

// scanDate fails, in place of giving NULL, if its third argument is true.
func scanDate(r *row) error {
	if _, _, err := mysqlvalue.ScannedParts(r.text(1)); err != nil {
		return err
	}
	switch micros, verdict := mysqlvalue.Scan(r.text(0), r.text(1)); {
	case verdict != mysqlvalue.Exact && r.word(2) != 0:
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, "incorrect datetime value: %.60q for STR_TO_DATE", r.text(0))
	case verdict > mysqlvalue.Truncated:
		return r.putNull()
	default:
		return r.putWord(micros)
	}
}

var (
	intervalFields = []string{"year", "month", "day", "hour", "minute", "second", "microsecond"}
	fieldMicros    = []float64{0, 0, 86400e6, 3600e6, 60e6, 1e6, 1}
)

// compoundInterval reads a value such as '1:30' in a unit such as hour_minute. Fields that it lacks are the first.
func compoundInterval(r *row) error {
	largest, smallest, _ := strings.Cut(r.text(1), "_")
	first, last := slices.Index(intervalFields, largest), slices.Index(intervalFields, smallest)
	if first < 0 || last <= first {
		return sqlerr.Unsupported("the interval unit %s", strings.ToUpper(r.text(1)))
	}
	numbers, isNegative := mysqlvalue.Numbers(r.text(0))
	if len(numbers) > last-first+1 {
		return r.putNull()
	}
	var months, micros float64
	for i, digits := range numbers {
		field := last - len(numbers) + 1 + i
		if intervalFields[field] == "microsecond" {
			digits = (digits + "000000")[:mysqlvalue.SecondDigits]
		}
		value, _ := strconv.ParseFloat(digits, 64)
		if micros += value * fieldMicros[field]; fieldMicros[field] == 0 {
			months = months*12 + value
		}
	}
	if !(months <= math.MaxInt32 && micros <= 1<<53) {
		return datetime.ErrIntervalRange
	}
	if isNegative {
		months, micros = -months, -micros
	}
	return r.tryInterval(datetime.Interval{Months: int32(months), Micros: int64(micros)}, nil)
}
