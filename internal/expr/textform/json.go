package textform

import (
	"math"
	"strconv"
	"time"

	"github.com/deltaloom/deltaloom/internal/expr/datetime"
	"github.com/deltaloom/deltaloom/internal/expr/jsonb"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// JSON returns v[i] as to_jsonb does.
func JSON(v *vector.Vector, i int, zone *time.Location) jsonb.Value {
	switch kind := v.Type.Kind; {
	case v.IsNull(i):
		return jsonb.Null
	case kind == vector.JSONB:
		return jsonb.Value(v.Text(i))
	case kind == vector.Bool:
		return jsonb.Value(strconv.FormatBool(v.Words[i] != 0))
	case kind.IsInteger() || kind == vector.Numeric:
		return jsonb.Value(Append(nil, v, i, nil))
	case kind.IsFloat() && math.Abs(v.Float(i)) <= math.MaxFloat64:
		number, _ := jsonb.Parse(string(Append(nil, v, i, nil))) // a finite float's text is a JSON number
		return number
	case kind == vector.Timestamp:
		return jsonb.String(string(datetime.AppendJSON(nil, datetime.Local(v.Words[i]))))
	case kind == vector.TimestampTZ:
		return jsonb.String(string(datetime.AppendJSON(nil, datetime.In(v.Words[i], zone))))
	case kind == vector.Array:
		elements := v.Elements(i)
		members := make([]jsonb.Member, elements.Len())
		for e := range members {
			members[e].Value = JSON(elements, e, zone)
		}
		return jsonb.Array(members)
	}
	return jsonb.String(string(Append(nil, v, i, zone)))
}
