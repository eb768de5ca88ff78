package arrowconv

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// newAppender fails if out's type cannot take source's.
func newAppender(source arrow.Array, out *vector.Vector, zone *time.Location) (sqltype.Appender, error) {
	var appendValue sqltype.Appender
	switch source := source.(type) {
	case array.ExtensionArray:
		return newAppender(source.Storage(), out, zone)
	case *array.Null:
		return func(int) error { out.AppendNull(); return nil }, nil
	case *array.Dictionary:
		appendValue = dictionaryAppender(source, out, zone)
	case *array.RunEndEncoded:
		appendRun, err := newAppender(source.Values(), out, zone)
		return func(row int) error { return appendRun(source.GetPhysicalIndex(row)) }, err
	case *array.Map:
	case array.ListLike:
		appendValue = listAppender(source, out, zone)
	default:
		appendValue = sqltype.Of(out.Type.Kind).Arrow.Import(source, out, zone)
	}
	if appendValue == nil {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "type %s cannot take Arrow type %s", out.Type, source.DataType())
	}
	return func(row int) error {
		if source.IsNull(row) {
			out.AppendNull()
			return nil
		}
		return appendValue(row)
	}, nil
}

// The functions below append values that are not null, and return nil if the types do not match.

func dictionaryAppender(source *array.Dictionary, out *vector.Vector, zone *time.Location) sqltype.Appender {
	appendEntry, err := newAppender(source.Dictionary(), out, zone)
	if err != nil {
		return nil
	}
	return func(row int) error {
		index, err := dictionaryIndex(source, row)
		if err != nil {
			return err
		}
		return appendEntry(index)
	}
}

func listAppender(source array.ListLike, out *vector.Vector, zone *time.Location) sqltype.Appender {
	if out.Type.Kind != vector.Array {
		return nil
	}
	elements, values := vector.New(out.Type.Element(), 0), source.ListValues()
	if _, isNested := values.(array.ListLike); isNested {
		elements.Type = out.Type
	}
	appendElement, err := newAppender(values, elements, zone)
	if err != nil {
		return nil
	}
	return func(row int) error {
		elements.Words, elements.Nulls, elements.Data = elements.Words[:0], nil, elements.Data[:0]
		start, end := source.ValueOffsets(row)
		if start < 0 || end < start || end > int64(values.Len()) {
			return sqlerr.New(sqlerr.DataException, "malformed Arrow array: list offsets %d to %d", start, end)
		}
		for i := start; i < end; i++ {
			if err := appendElement(int(i)); err != nil {
				return err
			}
		}
		if elements.Type.Kind == vector.Array {
			return sqltype.Stack(out, elements)
		}
		out.AppendElements(elements)
		return nil
	}
}
