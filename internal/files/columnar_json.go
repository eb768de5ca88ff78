package files

import (
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
)

// asJSON returns a function that gives a row as to_jsonb would. A map is the list of its entries, each with a key and a value.
func (c *columnar) asJSON(source arrow.Array) func(row int) (jsonb.Value, error) {
	var value func(row int) (jsonb.Value, error)
	switch source := source.(type) {
	case *array.Struct:
		value = c.structAsJSON(source)
	case array.ListLike:
		value = c.listAsJSON(source)
	default:
		value = c.scalarAsJSON(source)
	}
	return func(row int) (jsonb.Value, error) {
		if source.IsNull(row) {
			return jsonb.Null, nil
		}
		return value(row)
	}
}

func (c *columnar) structAsJSON(source *array.Struct) func(int) (jsonb.Value, error) {
	fields := source.DataType().(*arrow.StructType).Fields()
	values := make([]func(int) (jsonb.Value, error), len(fields))
	for i := range fields {
		values[i] = c.asJSON(source.Field(i))
	}
	return func(row int) (_ jsonb.Value, err error) {
		members := make([]jsonb.Member, len(fields))
		for i, field := range fields {
			members[i].Key = field.Name
			if members[i].Value, err = values[i](row); err != nil {
				return "", err
			}
		}
		return jsonb.Object(members), nil
	}
}

func (c *columnar) listAsJSON(source array.ListLike) func(int) (jsonb.Value, error) {
	// The values may be those of a far longer array, of which this is a slice.
	first, last := int64(source.ListValues().Len()), int64(0)
	for row := range source.Len() {
		if from, to := source.ValueOffsets(row); source.IsValid(row) && from < to {
			first, last = min(first, from), max(last, to)
		}
	}
	element := c.asJSON(array.NewSlice(source.ListValues(), min(first, last), last))
	return func(row int) (_ jsonb.Value, err error) {
		from, to := source.ValueOffsets(row)
		members := make([]jsonb.Member, to-from)
		for i := range members {
			if members[i].Value, err = element(int(from-first) + i); err != nil {
				return "", err
			}
		}
		return jsonb.Array(members), nil
	}
}

func (c *columnar) scalarAsJSON(source arrow.Array) func(int) (jsonb.Value, error) {
	if own := c.imported(source, typeOf(source.DataType())); own != nil {
		return func(row int) (jsonb.Value, error) { return sqltype.JSON(own, row, c.Zone) }
	}
	// Unions and variants, and values that no type of ours holds, are as Arrow spells them.
	return func(row int) (jsonb.Value, error) {
		encoded, err := json.Marshal(source.GetOneForMarshal(row))
		if err != nil {
			return "", err
		}
		return jsonb.Parse(string(encoded))
	}
}
