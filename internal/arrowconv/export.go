package arrowconv

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/deltaloom/deltaloom/internal/decimal"
	"github.com/deltaloom/deltaloom/internal/expr/textform"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// Schema returns the Arrow schema of columns with those names and types.
func Schema(names []string, types []vector.Type) *arrow.Schema {
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		fields[i] = arrow.Field{Name: name, Type: arrowType(types[i]), Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}

func arrowType(t vector.Type) arrow.DataType {
	switch t.Kind {
	case vector.Bool:
		return arrow.FixedWidthTypes.Boolean
	case vector.Int2:
		return arrow.PrimitiveTypes.Int16
	case vector.Int4:
		return arrow.PrimitiveTypes.Int32
	case vector.Int8:
		return arrow.PrimitiveTypes.Int64
	case vector.Float4:
		return arrow.PrimitiveTypes.Float32
	case vector.Float8:
		return arrow.PrimitiveTypes.Float64
	case vector.Numeric:
		if t.Precision > 0 && t.Precision <= decimal.MaxDigits && t.Scale >= 0 && int32(t.Scale) <= t.Precision {
			return &arrow.Decimal128Type{Precision: t.Precision, Scale: int32(t.Scale)}
		}
	case vector.Bytea:
		return arrow.BinaryTypes.Binary
	case vector.Date:
		return arrow.FixedWidthTypes.Date32
	case vector.Timestamp:
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case vector.TimestampTZ:
		return arrow.FixedWidthTypes.Timestamp_us
	case vector.Interval:
		return arrow.FixedWidthTypes.MonthDayNanoInterval
	case vector.UUID:
		return &arrow.FixedSizeBinaryType{ByteWidth: uuidSize}
	case vector.Array:
		return arrow.ListOf(arrowType(t.Elem.Type()))
	}
	return arrow.BinaryTypes.String
}

// Export returns b's columns as a record batch. The schema is what Schema gave
// for their types. Weights are left out.
func Export(schema *arrow.Schema, b *vector.Batch) (arrow.RecordBatch, error) {
	columns := make([]arrow.Array, len(b.Cols))
	for i, col := range b.Cols {
		field := schema.Field(i)
		data, err := exportColumn(col, field.Type)
		if err != nil {
			return nil, inColumn(field.Name, err)
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatch(schema, columns, int64(b.Len)), nil
}

// exportColumn allocates from Go's heap, so nothing depends on reference counts.
func exportColumn(v *vector.Vector, to arrow.DataType) (arrow.ArrayData, error) {
	var (
		values   []byte
		offsets  []int32
		children []arrow.ArrayData
		err      error
	)
	switch to.ID() {
	case arrow.BOOL:
		values = bitmap(v.Len(), func(i int) bool { return v.Words[i] != 0 })
	case arrow.INT16:
		values = convert[int16](v.Words)
	case arrow.INT32, arrow.DATE32:
		values = convert[int32](v.Words)
	case arrow.INT64, arrow.TIMESTAMP, arrow.FLOAT64:
		values = convert[int64](v.Words)
	case arrow.FLOAT32:
		values = convert[float32](v.Floats())
	case arrow.DECIMAL128:
		values = exportDecimals(v, int(to.(*arrow.Decimal128Type).Scale))
	case arrow.INTERVAL_MONTH_DAY_NANO:
		values, err = exportIntervals(v)
	case arrow.FIXED_SIZE_BINARY:
		values = make([]byte, uuidSize*v.Len())
		for i := range v.Words {
			copy(values[uuidSize*i:], v.Bytes(i))
		}
	case arrow.LIST:
		values, children, err = exportLists(v, to.(*arrow.ListType).Elem())
	default:
		offsets, values, err = exportBytes(v)
	}
	if err != nil {
		return nil, err
	}

	buffers, nulls := []*memory.Buffer{nil}, 0
	if v.Nulls != nil {
		valid := bitmap(v.Len(), func(i int) bool { return !v.Nulls[i] })
		buffers[0], nulls = memory.NewBufferBytes(valid), v.Len()-bitutil.CountSetBits(valid, 0, v.Len())
	}
	if offsets != nil {
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(offsets)))
	}
	buffers = append(buffers, memory.NewBufferBytes(values))
	return array.NewData(to, v.Len(), buffers, children, nulls, 0), nil
}

func bitmap(n int, isSet func(int) bool) []byte {
	bits := make([]byte, bitutil.BytesForBits(int64(n)))
	for i := range n {
		if isSet(i) {
			bitutil.SetBit(bits, i)
		}
	}
	return bits
}

func convert[To int16 | int32 | int64 | float32, From int64 | float64](values []From) []byte {
	out := make([]To, len(values))
	for i, value := range values {
		out[i] = To(value)
	}
	return arrow.GetBytes(out)
}

func exportDecimals(v *vector.Vector, scale int) []byte {
	out := make([]decimal128.Num, v.Len())
	for i := range out {
		value := v.Decimal(i)
		if value.Scale != scale {
			value = decimal.Round(value, scale)
		}
		if value.Large == nil {
			out[i] = decimal128.FromI64(value.Small)
		} else {
			out[i] = decimal128.FromBigInt(value.Large)
		}
	}
	return arrow.GetBytes(out)
}

func exportIntervals(v *vector.Vector) ([]byte, error) {
	out := make([]arrow.MonthDayNanoInterval, v.Len())
	for i := range out {
		value := v.Interval(i)
		nanos := value.Micros * 1000
		if nanos/1000 != value.Micros {
			return nil, rowError{i, sqlerr.New(sqlerr.IntervalOverflow, "the interval's hours do not fit Arrow's nanoseconds")}
		}
		out[i] = arrow.MonthDayNanoInterval{Months: value.Months, Days: value.Days, Nanoseconds: nanos}
	}
	return arrow.GetBytes(out), nil
}

func exportLists(v *vector.Vector, elem arrow.DataType) (offsetBytes []byte, children []arrow.ArrayData, err error) {
	elements, offsets := vector.New(v.Type.Elem.Type(), 0), make([]int32, v.Len()+1)
	for i := range v.Words {
		elements.Append(v.Elements(i))
		offsets[i+1] = int32(elements.Len())
	}
	child, err := exportColumn(elements, elem)
	return arrow.GetBytes(offsets), []arrow.ArrayData{child}, err
}

func exportBytes(v *vector.Vector) (offsets []int32, data []byte, err error) {
	offsets = make([]int32, v.Len()+1)
	for i := range v.Words {
		if v.Type.Kind == vector.Numeric {
			data = textform.Append(data, v, i, nil)
		} else {
			data = append(data, v.Bytes(i)...)
		}
		if len(data) > math.MaxInt32 {
			return nil, nil, vector.ErrTooLarge
		}
		offsets[i+1] = int32(len(data))
	}
	return offsets, data, nil
}
