package builtin

import (
	"math"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func (c catalog) addTime() {
	c.total("now() timestamptz", func(r *row) error { return r.putWord(r.Now) })
	c.total("statement_timestamp() timestamptz", func(r *row) error { return r.putWord(r.Now + r.SinceNow) })
	c.define("clock_timestamp() timestamptz", Total|Volatile, func(r *row) error { return r.putWord(time.Now().UnixMicro()) })

	c.fallible("+(date, int4) date", keepingInfinity(0, addDays(1)))
	c.fallible("+(int4, date) date", keepingInfinity(1, addDays(1)))
	c.fallible("-(date, int4) date", keepingInfinity(0, addDays(-1)))
	c.define("-(date, date) int4", Total|FailsRarely, func(r *row) error {
		if datetime.IsInfiniteDate(r.word(0)) || datetime.IsInfiniteDate(r.word(1)) {
			return datetime.ErrInfiniteDifference
		}
		return r.putWord(r.word(0) - r.word(1))
	})
	for t, result := range map[string]string{"date": "timestamp", "timestamp": "timestamp", "timestamptz": "timestamptz"} {
		c.fallible(forType(t, "+(T, interval) ")+result, func(r *row) error { return r.shift(0, r.interval(1), nil) })
		c.fallible(forType(t, "+(interval, T) ")+result, func(r *row) error { return r.shift(1, r.interval(0), nil) })
		c.fallible(forType(t, "-(T, interval) ")+result, func(r *row) error {
			span, err := datetime.Negate(r.interval(1))
			return r.shift(0, span, err)
		})
		c.fallible(forType(t, "dateadd(text, int8, T) ")+result, dateAdd)
	}
	for _, t := range []string{"timestamp", "timestamptz"} {
		c.fallible(forType(t, "-(T, T) interval"), func(r *row) error { return r.tryInterval(datetime.Between(r.word(0), r.word(1))) })
		c.fallible(forType(t, "age(T, T) interval"), func(r *row) error {
			return r.tryInterval(datetime.Age(datetime.ToLocal(r.word(0), r.zoneOf(0)), datetime.ToLocal(r.word(1), r.zoneOf(1))))
		})
		c.kernel(forType(t, "date_trunc(text, T) T"), 0, truncateAll)
		c.fallible(forType(t, "date_bin(interval, T, T) T"), func(r *row) error {
			return r.tryWord(datetime.Bin(r.interval(0), r.word(1), r.word(2)))
		})
		c.fallible(forType(t, "datediff(text, T, T) int8"), dateDiff)
	}
	c.fallible("date_trunc(text, timestamptz, text) timestamptz", func(r *row) error {
		zone, err := r.Zones.InValue(r.text(2))
		if err != nil {
			return err
		}
		return truncate(r, zone.Location)
	})
	for _, t := range []string{"date", "timestamp", "timestamptz", "interval"} {
		c.define(forType(t, "extract(text, T) numeric"), FailsRarely, orInfiniteField(func(r *row) error { return r.tryDecimal(extract(r)) }))
		c.fallible(forType(t, "date_part(text, T) float8"), orInfiniteField(func(r *row) error {
			field, err := extract(r)
			return r.tryWord(int64(math.Float64bits(field.Float64())), err)
		}))
		c.total(forType(t, "isfinite(T) bool"), func(r *row) error { return r.putBool(!r.isInfinite(0)) })
	}
	for _, zone := range []string{"text", "interval"} {
		c.fallible(forType(zone, "timezone(T, timestamp) timestamptz"), keepingInfinity(1, atTimeZone))
		c.fallible(forType(zone, "timezone(T, timestamptz) timestamp"), keepingInfinity(1, atTimeZone))
	}
	c.fallible("make_date(int4, int4, int4) date", func(r *row) error { return r.tryWord(datetime.MakeDate(r.word(0), r.word(1), r.word(2))) })
	c.fallible("make_timestamp(int4, int4, int4, int4, int4, float8) timestamp", makeTimestamp)
	c.fallible("make_timestamptz(int4, int4, int4, int4, int4, float8, text?) timestamptz", makeTimestamp)
	c.fallible("to_timestamp(float8) timestamptz", fromUnixSeconds)
	c.addIntervals()
}

func (c catalog) addIntervals() {
	c.fallible("+(interval, interval) interval", func(r *row) error { return r.tryInterval(datetime.AddIntervals(r.interval(0), r.interval(1))) })
	c.fallible("-(interval, interval) interval", func(r *row) error {
		negated, err := datetime.Negate(r.interval(1))
		if err != nil {
			return err
		}
		return r.tryInterval(datetime.AddIntervals(r.interval(0), negated))
	})
	for names, f := range map[string]func(datetime.Interval) (datetime.Interval, error){
		"-": datetime.Negate, "justify_days": datetime.JustifyDays, "justify_hours": datetime.JustifyHours, "justify_interval": datetime.Justify,
	} {
		c.fallible(names+"(interval) interval", func(r *row) error { return r.tryInterval(f(r.interval(0))) })
	}
	multiply := func(span, factor int) rowFunc {
		return func(r *row) error {
			return r.tryInterval(datetime.Scale(r.interval(span), func(x float64) float64 { return x * r.float(factor) }))
		}
	}
	c.fallible("*(interval, float8) interval", multiply(0, 1))
	c.fallible("*(float8, interval) interval", multiply(1, 0))
	c.fallible("/(interval, float8) interval", func(r *row) error {
		if r.float(1) == 0 {
			return decimal.ErrDivisionByZero
		}
		return r.tryInterval(datetime.Scale(r.interval(0), func(x float64) float64 { return x / r.float(1) }))
	})
	c.fallible("date_trunc(text, interval) interval", func(r *row) error {
		unit, err := prepared(r, r.text(0), datetime.ParseSpanUnit)
		if err != nil {
			return err
		}
		return r.tryInterval(datetime.TruncateInterval(unit, r.interval(1)))
	})
	c.fallible("make_interval(int4?, int4?, int4?, int4?, int4?, int4?, float8?) interval", makeInterval)
}

func addDays(sign int64) rowFunc {
	return func(r *row) error { return r.tryWord(datetime.CheckDate(r.word(0) + sign*r.word(1))) }
}

// shift adds span to argument k, unless given an error.
func (r *row) shift(k int, span datetime.Interval, err error) error {
	instant := r.word(k)
	if r.Args[k].Type.Kind == vector.Date && datetime.IsInfiniteDate(instant) {
		return r.putInfinityLike(k)
	} else if r.Args[k].Type.Kind == vector.Date && err == nil {
		instant, err = datetime.Midnight(instant)
	}
	if err != nil {
		return err
	}
	return r.tryWord(datetime.Shift(instant, span, r.zoneOf(k)))
}

func dateAdd(r *row) error {
	unit, err := prepared(r, r.text(0), datetime.ParseSpanUnit)
	if err != nil {
		return err
	}
	span, err := datetime.Span(unit, r.word(1))
	return r.shift(2, span, err)
}

func dateDiff(r *row) error {
	unit, err := prepared(r, r.text(0), datetime.ParseSpanUnit)
	if err != nil {
		return err
	}
	return r.tryWord(datetime.Boundaries(unit, r.word(1), r.word(2), r.zoneOf(1)))
}

func truncateAll(c *Call) (*vector.Vector, error) {
	unit, err := datetime.ParseSpanUnit(c.Args[0].Text(0))
	if err != nil || c.Args[0].Len() > 1 || unit > datetime.DaysUnit || !datetime.IsUTC(c.zoneOf(1)) {
		return eachRow(c, true, func(r *row) error { return truncate(r, r.zoneOf(1)) })
	}
	out := vector.New(c.Type, c.Len)
	datetime.TruncateUTC(unit, out.Words, c.Args[1].Words)
	return withNulls(c, out), nil
}

func truncate(r *row, zone *time.Location) error {
	unit, err := prepared(r, r.text(0), datetime.ParseSpanUnit)
	if err != nil {
		return err
	}
	return r.tryWord(datetime.Truncate(unit, r.word(1), zone))
}

// moment returns timestamp argument k.
func (r *row) moment(k int) datetime.Moment {
	if r.Args[k].Type.Kind == vector.TimestampTZ {
		return datetime.In(r.word(k), r.Zone)
	}
	return datetime.Local(r.word(k))
}

func extract(r *row) (decimal.Decimal, error) {
	unit, err := prepared(r, r.text(0), datetime.ParseUnit)
	switch kind := r.Args[1].Type.Kind; {
	case err != nil:
		return decimal.Decimal{}, err
	case kind == vector.Interval:
		return datetime.ExtractFromInterval(unit, r.interval(1))
	case kind != vector.Date:
		return r.moment(1).Extract(unit)
	case r.Type.Kind == vector.Float8 && unit != datetime.Epoch: // date_part takes a date as its midnight
		return datetime.Moment{Days: r.word(1)}.Extract(unit)
	}
	return datetime.ExtractFromDate(unit, r.word(1))
}

func atTimeZone(r *row) error {
	zone, err := prepared(r, r.text(0), func(name string) (datetime.ValueZone, error) {
		if r.Args[0].Type.Kind != vector.Interval {
			return r.Zones.InValue(name)
		}
		if offset := r.interval(0); offset.Months == 0 && offset.Days == 0 && magnitude(offset.Micros) < uint64(7*datetime.Day) {
			return datetime.ValueZone{Location: time.FixedZone("", int(offset.Micros/datetime.Second))}, nil
		}
		const rule = "interval time zone %q must be under a week, and not include months or days"
		return datetime.ValueZone{}, invalidParameter(rule, r.appendOutput(nil, 0))
	})
	if err != nil {
		return err
	}
	if r.Type.Kind == vector.TimestampTZ {
		return r.tryWord(zone.FromLocal(r.word(1)))
	}
	return r.tryWord(datetime.CheckTimestamp(zone.ToLocal(r.word(1))))
}

// makeClock returns the microseconds since midnight.
func makeClock(hour, minute int64, second float64) (int64, error) {
	clock := hour*datetime.Hour + minute*datetime.Minute + int64(math.RoundToEven(second*1e6))
	inRange := uint64(hour) <= 24 && uint64(minute) < 60 && second >= 0 && second <= 60
	if !inRange || clock > datetime.Day {
		return 0, sqlerr.New(sqlerr.DatetimeOverflow, "time field value out of range: %d:%02d:%02g", hour, minute, second)
	}
	return clock, nil
}

func makeTimestamp(r *row) error {
	days, err := datetime.MakeDate(r.word(0), r.word(1), r.word(2))
	if err != nil {
		return err
	}
	clock, err := makeClock(r.word(3), r.word(4), r.float(5))
	if err != nil {
		return err
	}
	local, err := datetime.At(days, clock)
	if err != nil || r.Type.Kind == vector.Timestamp {
		return r.tryWord(local, err)
	}
	if !r.has(6) {
		return r.tryWord(datetime.FromLocal(local, r.Zone))
	}
	return r.tryWord(r.Zones.FromLocalIn(local, r.text(6)))
}

func fromUnixSeconds(r *row) error {
	if math.IsInf(r.float(0), 0) {
		return r.putInfinityLike(0)
	}
	const millennium = 946684800 // PostgreSQL rounds the distance from here
	micros := math.RoundToEven((r.float(0) - millennium) * 1e6)
	if math.Abs(micros) < math.MaxInt64-2e6*millennium {
		return r.tryWord(datetime.CheckTimestamp(int64(micros) + millennium*datetime.Second))
	}
	return datetime.ErrTimestampRange
}

func makeInterval(r *row) error {
	units := [...]datetime.Unit{
		datetime.Years, datetime.Months, datetime.Weeks, datetime.DaysUnit, datetime.Hours, datetime.Minutes, datetime.Microseconds,
	}
	var total datetime.Interval
	for k, unit := range units[:len(r.Args)] {
		count := r.word(k)
		if unit == datetime.Microseconds {
			micros := math.RoundToEven(r.float(k) * 1e6)
			if count = int64(micros); math.IsNaN(micros) || math.Abs(micros) >= math.MaxInt64 {
				return datetime.ErrIntervalRange
			}
		}
		span, err := datetime.Span(unit, count)
		if err == nil {
			total, err = datetime.AddIntervals(total, span)
		}
		if err != nil {
			return err
		}
	}
	return r.tryInterval(total, nil)
}
