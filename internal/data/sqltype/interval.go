package sqltype

import (
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func init() {
	define(Definition{
		Kind: vector.Interval, Name: "interval", Modifiers: Modifiers{Apply: intervalWith},
		Text: TextForm{
			Append: func(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
				return datetime.AppendInterval(dst, v.Interval(i))
			},
			Parse: parsingWithBook(datetime.ParseInterval, (*vector.Vector).AppendInterval),
		},
		Binary: BinaryForm{Size: 16, Append: appendBinaryInterval, Parse: parseBinaryInterval},
		Arrow: ArrowMapping{
			Type: always(arrow.FixedWidthTypes.MonthDayNanoInterval), Export: exportIntervals, Import: importInterval,
			InferredFrom: []arrow.Type{
				arrow.DURATION, arrow.INTERVAL_MONTHS, arrow.INTERVAL_DAY_TIME, arrow.INTERVAL_MONTH_DAY_NANO,
			},
			TextInParquet: true,
		},
		Go: GoMapping{
			ToDuration: intervalToDuration,
			FromDuration: func(v *vector.Vector, value time.Duration) error {
				v.AppendInterval(vector.IntervalValue{Micros: value.Microseconds()})
				return nil
			},
		},
		Catalog: CatalogRow{
			OID: 1186, ArrayOID: 1187, Category: 'T', Align: 'd', Storage: 'p', Preferred: true, Measures: secondsMeasures,
		},
	})
}

func intervalWith(kind vector.Kind, modifiers []int) (vector.Type, error) {
	if modifiers[0] < secondDigits {
		return vector.Type{}, sqlerr.Unsupported("an interval precision below %d", secondDigits)
	}
	return kind.Type(), nil
}

func appendBinaryInterval(dst []byte, v *vector.Vector, i int) []byte {
	span := v.Interval(i)
	dst = bigEndian.AppendUint64(dst, uint64(span.Micros))
	dst = bigEndian.AppendUint32(dst, uint32(span.Days))
	return bigEndian.AppendUint32(dst, uint32(span.Months))
}

func parseBinaryInterval(v *vector.Vector, data []byte) error {
	v.AppendInterval(vector.IntervalValue{
		Micros: int64(bigEndian.Uint64(data)),
		Days:   int32(bigEndian.Uint32(data[8:])), Months: int32(bigEndian.Uint32(data[12:])),
	})
	return nil
}

// intervalToDuration counts a day as 24 hours. A month has no such usual length.
func intervalToDuration(v *vector.Vector, i int) (time.Duration, error) {
	const most = math.MaxInt64 / 1000
	span := v.Interval(i)
	days := int64(span.Days)
	micros := days*datetime.Day + span.Micros
	if span.Months != 0 || max(days, -days) > most/datetime.Day || micros > most || micros < -most {
		return 0, sqlerr.New(sqlerr.IntervalOverflow,
			"cannot scan interval %q into time.Duration", datetime.AppendInterval(nil, span))
	}
	return time.Duration(micros) * time.Microsecond, nil
}

func exportIntervals(v *vector.Vector, _ arrow.DataType) ([]byte, error) {
	out := make([]arrow.MonthDayNanoInterval, v.Len())
	for i := range out {
		value := v.Interval(i)
		nanos := value.Micros * 1000
		if nanos/1000 != value.Micros {
			return nil, RowError{i, sqlerr.New(sqlerr.IntervalOverflow, "the interval's hours do not fit Arrow's nanoseconds")}
		}
		out[i] = arrow.MonthDayNanoInterval{Months: value.Months, Days: value.Days, Nanoseconds: nanos}
	}
	return arrow.GetBytes(out), nil
}

func importInterval(source arrow.Array, out *vector.Vector, _ *time.Location) Appender {
	keep := func(months, days int32, clock int64, unit arrow.TimeUnit) error {
		micros, ok := toMicros(clock, unit)
		if !ok {
			return datetime.ErrIntervalRange
		}
		out.AppendInterval(vector.IntervalValue{Months: months, Days: days, Micros: micros})
		return nil
	}
	switch source := source.(type) {
	case *array.Duration:
		unit := source.DataType().(*arrow.DurationType).Unit
		return func(row int) error { return keep(0, 0, int64(source.Value(row)), unit) }
	case *array.MonthInterval:
		return func(row int) error { return keep(int32(source.Value(row)), 0, 0, arrow.Second) }
	case *array.DayTimeInterval:
		return func(row int) error {
			value := source.Value(row)
			return keep(0, value.Days, int64(value.Milliseconds), arrow.Millisecond)
		}
	case *array.MonthDayNanoInterval:
		return func(row int) error {
			value := source.Value(row)
			return keep(value.Months, value.Days, value.Nanoseconds, arrow.Nanosecond)
		}
	}
	return nil
}
