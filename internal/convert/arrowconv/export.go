package arrowconv

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Schema returns the Arrow schema of columns with those names and types.
func Schema(names []string, types []vector.Type) *arrow.Schema {
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		fields[i] = arrow.Field{Name: name, Type: sqltype.Of(types[i].Kind).Arrow.Type(types[i]), Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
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
	case arrow.STRING, arrow.BINARY:
		offsets, values, err = exportBytes(v, to.ID() == arrow.BINARY || v.Type.Kind.IsString())
	case arrow.LIST:
		values, children, err = exportLists(v, to.(*arrow.ListType).Elem())
	default:
		values, err = sqltype.Of(v.Type.Kind).Arrow.Export(v, to)
	}
	if err != nil {
		return nil, err
	}

	buffers, nulls := []*memory.Buffer{nil}, 0
	if v.Nulls != nil {
		valid := sqltype.Bitmap(v.Len(), func(i int) bool { return !v.Nulls[i] })
		buffers[0], nulls = memory.NewBufferBytes(valid), v.Len()-bitutil.CountSetBits(valid, 0, v.Len())
	}
	if offsets != nil {
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(offsets)))
	}
	buffers = append(buffers, memory.NewBufferBytes(values))
	return array.NewData(to, v.Len(), buffers, children, nulls, 0), nil
}

func exportLists(v *vector.Vector, elem arrow.DataType) (offsetBytes []byte, children []arrow.ArrayData, err error) {
	elements, offsets := vector.New(v.Type.Element(), 0), make([]int32, v.Len()+1)
	for i := range v.Words {
		if vector.HasShape(v.Bytes(i)) {
			err := sqlerr.Unsupported("an array with several dimensions, or not counted from 1, as a list of Arrow")
			return nil, nil, sqltype.RowError{Row: i, Err: sqlerr.WithHint(err, "cast it to text, or use to_jsonb")}
		}
		elements.Append(v.Elements(i))
		offsets[i+1] = int32(elements.Len())
	}
	child, err := exportColumn(elements, elem)
	return arrow.GetBytes(offsets), []arrow.ArrayData{child}, err
}

// exportBytes exports the stored bytes of each value, or else its text.
func exportBytes(v *vector.Vector, asStored bool) (offsets []int32, data []byte, err error) {
	offsets = make([]int32, v.Len()+1)
	for i := range v.Words {
		if asStored {
			data = append(data, v.Bytes(i)...)
		} else {
			data = sqltype.AppendText(data, v, i, nil)
		}
		if len(data) > math.MaxInt32 {
			return nil, nil, vector.ErrTooLarge
		}
		offsets[i+1] = int32(len(data))
	}
	return offsets, data, nil
}
