package parquet

import (
	"encoding/binary"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
)

// leaf is the type of a stored column that Arrow's reader gives as plain bytes or integers.
type leaf struct {
	to arrow.DataType
	// values converts the buffer of values. It is nil if their bytes are right already.
	values func(stored []byte) []byte
}

// leaves has such columns by their position in the file.
type leaves map[int]leaf

// wideSize is that of both an INT96 and an INTERVAL.
const wideSize = 12

func leavesOf(stored *schema.Schema, described *pqarrow.SchemaManifest, int96 map[int]bool) leaves {
	found := leaves{}
	for i := range stored.NumColumns() {
		switch stored.Column(i).LogicalType().(type) {
		case schema.IntervalLogicalType:
			found[i] = leaf{arrow.FixedWidthTypes.MonthDayNanoInterval, convertWide(interval)}
		case schema.JSONLogicalType, schema.EnumLogicalType:
			found[i] = leaf{to: arrow.BinaryTypes.String}
		}
		if int96[i] {
			found[i] = leaf{arrow.FixedWidthTypes.Timestamp_us, convertWide(int96Micros)}
		} else if field := described.ColIndexToField[i]; field != nil && field.Field.Type.ID() == arrow.DURATION {
			found[i] = leaf{to: field.Field.Type}
		}
	}
	return found
}

func convertWide[T arrow.FixedWidthType](convert func(value []byte) T) func([]byte) []byte {
	return func(stored []byte) []byte {
		values := make([]T, len(stored)/wideSize)
		for i := range values {
			values[i] = convert(stored[i*wideSize:])
		}
		return arrow.GetBytes(values)
	}
}

// int96Micros reads nanoseconds and a Julian day. Both are signed and the sum may wrap,
// which undoes the overflow with which Spark writes its latest years.
func int96Micros(value []byte) int64 {
	const unixEpoch, microsPerDay = 2_440_588, int64(24 * time.Hour / time.Microsecond)
	nanos, day := int64(binary.LittleEndian.Uint64(value)), int32(binary.LittleEndian.Uint32(value[8:]))
	return (int64(day)-unixEpoch)*microsPerDay + datetime.FloorDiv(nanos, 1000)
}

// interval reads months, days and milliseconds, which have no sign.
func interval(value []byte) arrow.MonthDayNanoInterval {
	months, days, millis := binary.LittleEndian.Uint32(value), binary.LittleEndian.Uint32(value[4:]), binary.LittleEndian.Uint32(value[8:])
	return arrow.MonthDayNanoInterval{Months: int32(months), Days: int32(days), Nanoseconds: int64(millis) * int64(time.Millisecond)}
}

// converted returns a field with the types of its leaves put in.
func (l leaves) converted(field pqarrow.SchemaField) arrow.Field {
	out := *field.Field
	children := make([]arrow.Field, len(field.Children))
	for i, child := range field.Children {
		children[i] = l.converted(child)
	}
	switch out.Type.(type) {
	case *arrow.StructType:
		out.Type = arrow.StructOf(children...)
	case *arrow.ListType:
		out.Type = arrow.ListOfField(children[0])
	case *arrow.MapType:
		entry := children[0].Type.(*arrow.StructType)
		out.Type = arrow.MapOfFields(entry.Field(0), entry.Field(1))
	default:
		if leaf, found := l[field.ColIndex]; found {
			out.Type = leaf.to
		}
	}
	return out
}

// convert returns a field's data in the type that converted gave it.
func (l leaves) convert(data arrow.ArrayData, field pqarrow.SchemaField, to arrow.DataType) arrow.ArrayData {
	if arrow.TypeEqual(data.DataType(), to) {
		return data
	}
	buffers, children := data.Buffers(), make([]arrow.ArrayData, len(field.Children))
	for i, child := range field.Children {
		children[i] = l.convert(data.Children()[i], child, to.(arrow.NestedType).Fields()[i].Type)
	}
	if values := l[field.ColIndex].values; values != nil && buffers[1] != nil {
		buffers = []*memory.Buffer{buffers[0], memory.NewBufferBytes(values(buffers[1].Bytes()))}
	}
	return array.NewData(to, data.Len(), buffers, children, data.NullN(), data.Offset())
}
