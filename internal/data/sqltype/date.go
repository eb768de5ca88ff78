package sqltype

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

const (
	// PostgreSQL counts from 2000, and a vector from 1970.
	epochDays     = 10957
	secondsPerDay = datetime.Day / datetime.Second
)

func init() {
	define(Definition{
		Kind: vector.Date, Name: "date", Now: "current_date", Family: vector.TimestampTZ, Rank: 1,
		Text: TextForm{
			Append: func(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
				return datetime.AppendDate(dst, v.Words[i])
			},
			Parse: parsingWithBook(datetime.ParseDate, (*vector.Vector).AppendWord),
		},
		Binary: BinaryForm{
			Size: 4,
			Append: func(dst []byte, v *vector.Vector, i int) []byte {
				return bigEndian.AppendUint32(dst, uint32(sinceMillennium(v, i, epochDays)))
			},
			Parse: parseBinaryDate,
		},
		Arrow: ArrowMapping{
			Type: always(arrow.FixedWidthTypes.Date32), Export: exportWords[int32], Import: importDate,
			InferredFrom: []arrow.Type{arrow.DATE32, arrow.DATE64},
		},
		Go: asGoTime(dateToTime, func(v *vector.Vector, value time.Time) error {
			return fromDays(v, datetime.FloorDiv(wallSeconds(value), secondsPerDay))
		}),
		Catalog: CatalogRow{
			OID: 1082, ArrayOID: 1182, Category: 'D', Align: 'i', Storage: 'p',
			Measures: func(vector.Type) map[string]any { return map[string]any{"datetime_precision": 0} },
		},
	})
}

func dateToTime(v *vector.Vector, i int, _ *time.Location) time.Time {
	return time.Unix(v.Words[i]*secondsPerDay, 0).UTC()
}

func parseBinaryDate(v *vector.Vector, data []byte) error {
	days := int32(bigEndian.Uint32(data))
	if keepInfinity(v, int64(days)) {
		return nil
	}
	return fromDays(v, int64(days)+epochDays)
}

// fromDays appends days since 1970 to a date vector.
func fromDays(v *vector.Vector, days int64) error {
	days, err := datetime.CheckDate(days)
	if err == nil {
		v.AppendWord(days)
	}
	return err
}

func importDate(source arrow.Array, out *vector.Vector, _ *time.Location) Appender {
	const millisPerDay = datetime.Day / 1000
	switch source := source.(type) {
	case *array.Date32:
		return func(row int) error {
			days := int64(source.Value(row))
			if datetime.IsInfiniteDate(days) {
				out.AppendWord(days)
				return nil
			}
			return fromDays(out, days)
		}
	case *array.Date64:
		return func(row int) error { return fromDays(out, datetime.FloorDiv(int64(source.Value(row)), millisPerDay)) }
	}
	return nil
}
