package sqltype

import (
	"cmp"
	"math"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

const epochMicros = epochDays * datetime.Day

func init() {
	local := timestamp(vector.Timestamp, CatalogRow{OID: 1114, ArrayOID: 1115})
	local.Name, local.Now, local.Rank = "timestamp", "localtimestamp", 2
	local.Text = TextForm{
		Append: func(dst []byte, v *vector.Vector, i int, _ *time.Location) []byte {
			return datetime.AppendTimestamp(dst, v.Words[i])
		},
		Parse: func(v *vector.Vector, text string, _ *time.Location, book *datetime.ZoneBook) error {
			micros, err := book.ParseTimestamp(text)
			return keepTimestamp(v, micros, err)
		},
		JSON: timestampAsJSON,
	}
	local.Arrow.Type = always(&arrow.TimestampType{Unit: arrow.Microsecond})
	define(local)

	zoned := timestamp(vector.TimestampTZ, CatalogRow{OID: 1184, ArrayOID: 1185, Preferred: true})
	zoned.Name, zoned.Rank = "timestamptz", 3
	zoned.Text = TextForm{
		Append: func(dst []byte, v *vector.Vector, i int, zone *time.Location) []byte {
			return datetime.AppendInstant(dst, v.Words[i], zone)
		},
		Parse: func(v *vector.Vector, text string, zone *time.Location, book *datetime.ZoneBook) error {
			micros, err := datetime.ParseInstant(text, zone, book)
			return keepTimestamp(v, micros, err)
		},
		JSON: timestampAsJSON,
	}
	zoned.Arrow.Type = always(arrow.FixedWidthTypes.Timestamp_us)
	define(zoned)
}

// timestamp returns what the two timestamp types have in common.
func timestamp(kind vector.Kind, row CatalogRow) Definition {
	row.Category, row.Align, row.Storage, row.Measures = 'D', 'd', 'p', secondsMeasures
	return Definition{
		Kind: kind, Family: vector.TimestampTZ, Modifiers: secondsPrecision("timestamp"), Catalog: row,
		Binary: BinaryForm{
			Size: 8,
			Append: func(dst []byte, v *vector.Vector, i int) []byte {
				return bigEndian.AppendUint64(dst, uint64(sinceMillennium(v, i, epochMicros)))
			},
			Parse: parseBinaryTimestamp,
		},
		Arrow: ArrowMapping{Export: exportWords[int64], Import: importTimestamp},
		Go:    asGoTime(timestampToTime, timestampFromTime),
	}
}

// secondDigits is the most digits that a second has after its point.
const secondDigits = 6

// secondsPrecision is the modifier that limits those digits. A type has it plus one, so that 0 can mean none.
func secondsPrecision(typeName string) Modifiers {
	return Modifiers{
		Apply: func(kind vector.Kind, modifiers []int) (vector.Type, error) {
			if modifiers[0] < 0 {
				return invalidModifier("%s precision must not be negative", typeName)
			}
			return vector.Type{Kind: kind, Precision: int32(min(modifiers[0], secondDigits) + 1)}, nil
		},
		Pack:   func(t vector.Type) int32 { return t.Precision - 1 },
		Unpack: func(typmod int32) []int { return []int{int(typmod)} },
	}
}

func secondsMeasures(t vector.Type) map[string]any {
	return map[string]any{"datetime_precision": cmp.Or(t.Precision, secondDigits+1) - 1}
}

// FitTimestamp holds a timestamp to the precision of t.
func FitTimestamp(micros int64, t vector.Type) int64 {
	if t.Precision == 0 {
		return micros
	}
	return datetime.RoundTimestamp(micros, int(t.Precision-1))
}

// keepTimestamp appends microseconds since 1970, unless given an error.
func keepTimestamp(v *vector.Vector, micros int64, err error) error {
	if err == nil {
		v.AppendWord(FitTimestamp(micros, v.Type))
	}
	return err
}

// fromMicros is keepTimestamp for a value that may be out of range.
func fromMicros(v *vector.Vector, micros int64) error {
	micros, err := datetime.CheckTimestamp(micros)
	return keepTimestamp(v, micros, err)
}

func timestampAsJSON(v *vector.Vector, i int, zone *time.Location) jsonb.Value {
	if IsInfinite(v, i) {
		return textAsJSON(v, i, zone)
	}
	m := datetime.Local(v.Words[i])
	if v.Type.Kind == vector.TimestampTZ {
		m = datetime.In(v.Words[i], zone)
	}
	return jsonb.String(string(datetime.AppendJSON(nil, m)))
}

func parseBinaryTimestamp(v *vector.Vector, data []byte) error {
	micros := int64(bigEndian.Uint64(data))
	switch {
	case keepInfinity(v, micros):
		return nil
	case micros > math.MaxInt64-epochMicros:
		return datetime.ErrTimestampRange
	}
	return fromMicros(v, micros+epochMicros)
}

// TimestampKind follows Arrow, where a timestamp without a zone is wall-clock time.
func TimestampKind(t *arrow.TimestampType) vector.Kind {
	if t.TimeZone == "" {
		return vector.Timestamp
	}
	return vector.TimestampTZ
}

func importTimestamp(source arrow.Array, out *vector.Vector, zone *time.Location) Appender {
	stamps, ok := source.(*array.Timestamp)
	if !ok {
		return nil
	}
	from := source.DataType().(*arrow.TimestampType)
	return func(row int) error {
		count := int64(stamps.Value(row))
		if datetime.IsInfinite(count) {
			return keepTimestamp(out, count, nil)
		}
		micros, ok := toMicros(count, from.Unit)
		if !ok {
			return datetime.ErrTimestampRange
		}
		micros, err := datetime.CheckTimestamp(micros)
		switch {
		case err != nil, TimestampKind(from) == out.Type.Kind:
		case out.Type.Kind == vector.Timestamp:
			micros = datetime.ToLocal(micros, zone)
		default:
			micros, err = datetime.FromLocal(micros, zone)
		}
		if err != nil {
			return err
		}
		return fromMicros(out, micros)
	}
}

// asGoTime is the mapping of a type whose Go value is a time.Time, or its text if it is infinite.
func asGoTime(to func(*vector.Vector, int, *time.Location) time.Time, from func(*vector.Vector, time.Time) error) GoMapping {
	return GoMapping{
		Value: func(v *vector.Vector, i int, zone *time.Location) any {
			if IsInfinite(v, i) {
				return string(AppendText(nil, v, i, zone))
			}
			return to(v, i, zone)
		},
		ScanType: reflect.TypeFor[time.Time](), ToTime: to, FromTime: from,
	}
}

// wallSeconds counts the seconds from 1970 to what a time's own clock shows.
func wallSeconds(value time.Time) int64 {
	_, offset := value.Zone()
	return value.Unix() + int64(offset)
}

func timestampToTime(v *vector.Vector, i int, zone *time.Location) time.Time {
	if v.Type.Kind == vector.TimestampTZ && zone != nil {
		return time.UnixMicro(v.Words[i]).In(zone)
	}
	return time.UnixMicro(v.Words[i]).UTC()
}

func timestampFromTime(v *vector.Vector, value time.Time) error {
	seconds := value.Unix()
	if v.Type.Kind == vector.Timestamp {
		seconds = wallSeconds(value)
	}
	if seconds*datetime.Second/datetime.Second != seconds {
		return datetime.ErrTimestampRange
	}
	return fromMicros(v, seconds*datetime.Second+int64(value.Nanosecond()/1000))
}
