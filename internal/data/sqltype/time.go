package sqltype

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func init() {
	define(Definition{
		Kind: vector.Time, Name: "time", Now: "localtime", Modifiers: secondsPrecision("time"),
		Text: TextForm{
			Append: func(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
				return datetime.AppendClock(dst, v.Words[i])
			},
			Parse: parseTime,
		},
		Binary: BinaryForm{
			Size: 8, Append: appendBinaryWord,
			Parse: func(v *vector.Vector, data []byte) error { return fromClock(v, int64(bigEndian.Uint64(data))) },
		},
		Arrow: ArrowMapping{
			Type: always(arrow.FixedWidthTypes.Time64us), Export: exportWords[int64], Import: importTime,
			InferredFrom: []arrow.Type{arrow.TIME32, arrow.TIME64},
		},
		Go: GoMapping{
			// The day is the one that pgx gives.
			ToTime: func(v *vector.Vector, i int, _ *time.Location) time.Time {
				return time.UnixMicro(epochMicros + v.Words[i]).UTC()
			},
			FromTime: func(v *vector.Vector, value time.Time) error {
				wholeSeconds := datetime.ClockOf(wallSeconds(value) % secondsPerDay * datetime.Second)
				return fromClock(v, wholeSeconds+int64(value.Nanosecond()/1000))
			},
			ToDuration: func(v *vector.Vector, i int) (time.Duration, error) {
				return time.Duration(v.Words[i]) * time.Microsecond, nil
			},
			FromDuration: func(v *vector.Vector, value time.Duration) error { return fromClock(v, value.Microseconds()) },
		},
		Catalog: CatalogRow{OID: 1083, ArrayOID: 1183, Category: 'D', Align: 'd', Storage: 'p', Measures: secondsMeasures},
	})
}

// FitClock holds a time of day to the precision of t.
func FitClock(clock int64, t vector.Type) int64 {
	return FitTimestamp(epochMicros+clock, t) - epochMicros
}

var errTimeRange = sqlerr.New(sqlerr.DatetimeOverflow, "time out of range")

// fromClock appends microseconds since midnight. As in PostgreSQL, 24:00:00 is a time too.
func fromClock(v *vector.Vector, clock int64) error {
	if clock < 0 || clock > datetime.Day {
		return errTimeRange
	}
	v.AppendWord(FitClock(clock, v.Type))
	return nil
}

func parseTime(v *vector.Vector, text string, _ *time.Location, _ *datetime.ZoneBook) error {
	clock, err := datetime.ParseClock(text)
	if err != nil {
		return err
	}
	return fromClock(v, clock)
}

func importTime(source arrow.Array, out *vector.Vector, _ *time.Location) Appender {
	keep := func(value int64, unit arrow.TimeUnit) error {
		clock, _ := toMicros(value, unit) // no unit of Arrow's times can overflow
		return fromClock(out, clock)
	}
	switch source := source.(type) {
	case *array.Time32:
		unit := source.DataType().(*arrow.Time32Type).Unit
		return func(row int) error { return keep(int64(source.Value(row)), unit) }
	case *array.Time64:
		unit := source.DataType().(*arrow.Time64Type).Unit
		return func(row int) error { return keep(int64(source.Value(row)), unit) }
	}
	return nil
}
