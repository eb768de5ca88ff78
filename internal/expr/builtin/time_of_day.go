package builtin

import (
	"math"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

func init() {
	ownFunctions = append(ownFunctions, catalog.addTimeOfDay)

	toTime := func(from vector.Kind, clock func(r *row) int64) {
		convert := func(r *row) error {
			if r.isInfinite(0) {
				return r.putNull()
			}
			return r.putWord(sqltype.FitClock(clock(r), r.Type))
		}
		declareCast(from, vector.Time, CastRule{IsImplicit: from == vector.Time, Traits: Total, Kernel: rowCast(convert)})
	}
	toTime(vector.Time, func(r *row) int64 { return r.word(0) })
	toTime(vector.Timestamp, func(r *row) int64 { return r.moment(0).Clock })
	toTime(vector.TimestampTZ, func(r *row) int64 { return r.moment(0).Clock })
	toTime(vector.Interval, func(r *row) int64 { return datetime.ClockOf(r.interval(0).Micros) })
	declareCast(vector.Time, vector.Interval, CastRule{IsImplicit: true, Traits: Total, Kernel: rowCast(func(r *row) error {
		return r.tryInterval(datetime.Interval{Micros: r.word(0)}, nil)
	})})
}

func (c catalog) addTimeOfDay() {
	c.total("+(time, interval) time", shiftClock(0, 1, 1))
	c.total("+(interval, time) time", shiftClock(1, 0, 1))
	c.total("-(time, interval) time", shiftClock(0, 1, -1))
	c.total("-(time, time) interval", func(r *row) error {
		return r.tryInterval(datetime.Interval{Micros: r.word(0) - r.word(1)}, nil)
	})
	c.fallible("+(date, time) timestamp", keepingInfinity(0, atClock(0, 1)))
	c.fallible("+(time, date) timestamp", keepingInfinity(1, atClock(1, 0)))
	c.fallible("make_time(int4, int4, float8) time", func(r *row) error {
		return r.tryWord(makeClock(r.word(0), r.word(1), r.float(2)))
	})
	c.fallible("extract(text, time) numeric", func(r *row) error { return r.tryDecimal(extractFromClock(r)) })
	c.fallible("date_part(text, time) float8", func(r *row) error {
		field, err := extractFromClock(r)
		return r.tryWord(int64(math.Float64bits(field.Float64())), err)
	})
}

func atClock(date, clock int) rowFunc {
	return func(r *row) error { return r.tryWord(datetime.At(r.word(date), r.word(clock))) }
}

// shiftClock goes round the clock, so an interval's days and months change nothing.
func shiftClock(clock, span int, sign int64) rowFunc {
	return func(r *row) error {
		return r.putWord(datetime.ClockOf(r.word(clock) + sign*(r.interval(span).Micros%datetime.Day)))
	}
}

func extractFromClock(r *row) (decimal.Decimal, error) {
	unit, err := prepared(r, r.text(0), datetime.ParseUnit)
	if err != nil {
		return decimal.Decimal{}, err
	}
	return datetime.ExtractFromClock(unit, r.word(1))
}
