package expr_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

var edgeValues = map[vector.Kind]string{
	vector.Bool:        "t|f",
	vector.Int2:        "0|1|-1|32767|-32768",
	vector.Int4:        "0|1|2|-1|2147483647|-2147483648",
	vector.Int8:        "0|1|2|-1|9223372036854775807|-9223372036854775808",
	vector.Float4:      "0|0.5|-3e38|1e-45|NaN|Infinity",
	vector.Float8:      "-0|0.5|1|1e308|-5e-324|NaN|-Infinity",
	vector.Numeric:     "0|0.00|1|-2.5|1e-400|36028797018963968|-99999999999999999999999999999999999999|1.0000000000000000000000000000000000001",
	vector.Text:        `|a|é日|day|week|epoch|UTC|hex|g|%|\|(a)?|FM990.9|YYYY Mon IW|0`,
	vector.Bytea:       `|\x00ff|a`,
	vector.Date:        "1970-01-01|4714-11-24 BC|5874897-12-31",
	vector.Timestamp:   "1969-12-31 23:59:59.5|4714-11-24 BC|294246-12-31 23:59:59.999999",
	vector.TimestampTZ: "2024-11-03 05:30|4714-11-24 BC|294246-12-31 23:59:59.999999",
	vector.Interval:    "0|1 us|1 mon -30 days|-2147483648 mons -2147483648 days|2147483647 days 9223372036854775807 us|-9223372036854775808 us",
	vector.UUID:        "00000000000000000000000000000000",
	vector.JSONB:       `null|""|-1.0|[]|{}|[[1],"a"]|{"a":{"0":[null]},"":1}`,
}

func edgeValue(t *testing.T, random *rand.Rand, typ vector.Type) *vector.Vector {
	if random.IntN(8) == 0 {
		return vector.NewNulls(typ, 1)
	}
	if typ.Kind != vector.Array {
		values := strings.Split(edgeValues[typ.Kind], "|")
		return column(t, typ, values[random.IntN(len(values))])
	}
	elements, array := vector.New(typ.Elem.Type(), 0), vector.New(typ, 0)
	for range random.IntN(4) {
		elements.Append(edgeValue(t, random, typ.Elem.Type()))
	}
	array.AppendElements(elements)
	return array
}

// Every overload, given the ends of each type's range, must give a value that
// can be written out or a SQL error, and must live up to what the planner is told of it.
func TestEveryOverloadAtTheEdges(t *testing.T) {
	zone, err := expr.LoadZone("America/New_York")
	require.NoError(t, err)
	random, env := rand.New(rand.NewPCG(7, 8)), &expr.Env{Zone: zone}
	for _, name := range slices.Sorted(slices.Values(builtin.Names())) {
		for _, overload := range builtin.Lookup(name) {
			for range 100 {
				args := edgeArguments(t, random, overload)
				call := expr.Format(&expr.Expr{Op: expr.OpCall, Name: name, Args: args}, nil)
				require.NotPanics(t, func() { checkCall(t, env, name, args, call) }, call)
			}
		}
	}
}

func edgeArguments(t *testing.T, random *rand.Rand, overload *builtin.Overload) (args []*expr.Expr) {
	element := vector.Bool + vector.Kind(random.IntN(int(vector.JSONB)))
	if element == vector.Varchar {
		element = vector.Text
	}
	count := len(overload.Params)
	if overload.Variadic {
		count += random.IntN(3)
	}
	for i := range count {
		param := overload.Param(i)
		switch param.Kind {
		case builtin.Any, builtin.AnyElement:
			param = element.Type()
		case builtin.AnyArray:
			param = vector.ArrayOf(element)
		}
		args = append(args, expr.Const(edgeValue(t, random, param)))
	}
	return args
}

func checkCall(t *testing.T, env *expr.Env, name string, args []*expr.Expr, call string) {
	if expr.IsSetFunction(name) {
		var values []*vector.Vector
		for _, arg := range args {
			values = append(values, arg.Value)
		}
		enough := errors.New("enough")
		if err := expr.ExpandSet(env, name, values, func([]int32, []*vector.Vector) error { return enough }); err != nil && !errors.Is(err, enough) {
			require.NotEmpty(t, sqlerr.CodeOf(err), call)
		}
		return
	}
	e, err := expr.Call(name, args, nil)
	if name == "nullif" && err != nil { // its second parameter is checked by Call, not by the signature
		return
	}
	require.NoError(t, err, call)
	value, err := expr.Evaluate(e, env)
	if err != nil {
		require.NotEmpty(t, sqlerr.CodeOf(err), call)
		atEndOfCalendar := name == "date_trunc" && sqlerr.CodeOf(err) == sqlerr.DatetimeOverflow
		require.True(t, expr.CanFail(e) || atEndOfCalendar, "%s: %v", call, err)
		return
	}
	require.Equal(t, e.Type, value.Type, call)
	if expr.IsStrict(e, nil) {
		require.True(t, value.IsNull(0), call)
	}
	if !value.IsNull(0) && value.Type.Kind != vector.Array {
		require.NoError(t, expr.ParseAppend(vector.New(value.Type, 0), string(expr.AppendText(nil, value, 0, nil)), nil), call)
	}
}
