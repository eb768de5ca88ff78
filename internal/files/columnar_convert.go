package files

import (
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/internal/convert/arrowconv"
	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// typeKey names the metadata of a field whose values are the text of another type.
const typeKey = "deltaloom.type"

// TypeNote returns the metadata of a field whose strings are values of that type.
func TypeNote(t vector.Type) arrow.Metadata {
	return arrow.MetadataFrom(map[string]string{typeKey: t.Unconstrained().String()})
}

func typeOfField(field arrow.Field) vector.Type {
	name, _ := field.Metadata.GetValue(typeKey)
	if t, found := sqltype.Spelled(name); found {
		return t
	}
	return typeOf(field.Type)
}

// typeOf returns the type that holds the values of an Arrow type. What has no better is jsonb or text.
func typeOf(from arrow.DataType) vector.Type {
	for _, definition := range sqltype.BuiltIn() {
		if slices.Contains(definition.Arrow.InferredFrom, from.ID()) {
			return definition.Kind.Type()
		}
	}
	switch from := from.(type) {
	case arrow.ExtensionType:
		if kind, found := map[string]vector.Kind{"arrow.uuid": vector.UUID, "arrow.json": vector.JSONB}[from.ExtensionName()]; found {
			return kind.Type()
		}
		return typeOf(from.StorageType())
	case *arrow.DictionaryType:
		return typeOf(from.ValueType)
	case *arrow.RunEndEncodedType:
		return typeOf(from.Encoded())
	case *arrow.TimestampType:
		return sqltype.TimestampKind(from).Type()
	case arrow.DecimalType:
		if precision, scale := from.GetPrecision(), from.GetScale(); precision > 0 && precision <= decimal.MaxPrecision && scale >= 0 && scale <= precision {
			return vector.Type{Kind: vector.Numeric, Precision: precision, Scale: int16(scale)}
		}
		return vector.Numeric.Type()
	case arrow.ListLikeType:
		if element := typeOf(from.Elem()).Kind; element != vector.Array && element != vector.JSONB {
			return vector.ArrayOf(element)
		}
		return vector.JSONB.Type()
	}
	return vector.Text.Type()
}

// convert takes at most one batch of rows, of which the first has that number.
func (c *columnar) convert(record arrow.RecordBatch, first int, columns []Column, columnOf []int) *batches {
	rows := Rows{Batch: &vector.Batch{Cols: make([]*vector.Vector, len(columns)), Len: int(record.NumRows())}}
	faults := map[int]fault{}
	for field, column := range columnOf {
		if column < 0 {
			continue
		}
		source, target := record.Column(field), columns[column]
		if rows.Cols[column] = c.imported(source, target.Type); rows.Cols[column] != nil {
			continue
		}
		out, appendRow := vector.WithCapacity(target.Type, rows.Len), c.byText(source)
		for row := range rows.Len {
			if err := appendRow(out, row); err != nil {
				out.AppendNull()
				faults[row] = fault{line: first + row, column: target.Name, err: err}
			}
		}
		rows.Cols[column] = out
	}
	out := &batches{}
	var kept []int32
	for row := range rows.Len {
		if at, found := faults[row]; found {
			out.faults = append(out.faults, at)
		} else {
			kept, rows.Lines = append(kept, int32(row)), append(rows.Lines, first+row)
		}
	}
	for i, col := range rows.Cols {
		if col != nil && len(faults) > 0 {
			rows.Cols[i] = col.Take(kept)
		}
	}
	rows.Len, out.current = len(kept), rows
	return out
}

// imported returns nil if the type cannot take the array as it is, or one of its values.
func (c *columnar) imported(source arrow.Array, t vector.Type) *vector.Vector {
	record := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Type: source.DataType()}}, nil), []arrow.Array{source}, int64(source.Len()))
	defer record.Release()
	cols, err := arrowconv.Import(record, []string{""}, []vector.Type{t}, c.Zone)
	if err != nil {
		return nil
	}
	return cols[0]
}

// byText converts one value at a time, by way of its text, as loading a CSV file of the same data would.
func (c *columnar) byText(source arrow.Array) func(out *vector.Vector, row int) error {
	own, s := c.imported(source, typeOf(source.DataType())), spelling{mark: '.', order: c.given.order, shortYears: c.given.shortYears}
	isNested := slices.Contains([]vector.Kind{vector.JSONB, vector.Array}, typeOf(source.DataType()).Kind)
	nested := sync.OnceValue(func() func(int) (jsonb.Value, error) { return c.asJSON(source) })
	return func(out *vector.Vector, row int) error {
		switch {
		case source.IsNull(row), own != nil && own.IsNull(row):
			out.AppendNull()
			return nil
		case own != nil && out.Type.Kind.IsJSON() && !own.Type.Kind.IsString():
			value, err := sqltype.JSON(own, row, c.Zone)
			if err != nil {
				return err
			}
			return c.appendJSON(out, value, &s)
		case own != nil && own.Type.Kind == vector.Bytea && out.Type.Kind.IsString(): // Hive and Impala do not mark their strings.
			return s.appendValue(out, string(own.Bytes(row)), c.Zone)
		case own != nil:
			return s.appendValue(out, string(sqltype.AppendText(nil, own, row, c.Zone)), c.Zone)
		case !isNested:
			return s.appendValue(out, source.ValueStr(row), c.Zone)
		}
		value, err := nested()(row)
		if err != nil {
			return err
		}
		return c.appendJSON(out, value, &s)
	}
}
