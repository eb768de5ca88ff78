package soak

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
)

// wideText returns the text of a value with n parts, or "" for a type of fixed width. The two sides share few parts.
func wideText(t vector.Type, n, side int) string {
	switch t.Kind {
	case vector.Text, vector.Bytea:
		return list(n, [...]string{"é#", "#ü"}[side], "")
	case vector.JSONB:
		return `{"a": [` + list(n, "#", ", ") + "], " + list(n, `"#": null`, ", ") + "}"
	case vector.Array:
		return "{" + list(n, [...]string{"#", "-#"}[side], ",") + "}"
	}
	return ""
}

// wideCall evaluates an overload with its first few arguments wide. The others are 1, which most types can read.
func wideCall(t *testing.T, name string, overload *builtin.Overload, wide, n int) cost {
	var args []*vector.Vector
	var constants []*expr.Expr
	for i, param := range overload.Params {
		switch param.Kind {
		case builtin.Any, builtin.AnyElement:
			param = vector.Text.Type()
			if name == "nullif" && i > 0 {
				param = args[0].Type
			}
		case builtin.AnyArray:
			param = vector.ArrayOf(vector.Text)
		}
		text := wideText(param, 1, 0)
		if i < wide {
			text = wideText(param, n, min(i, 1))
		} else if param.Kind != vector.Array && param.Kind != vector.JSONB {
			text = "1"
		}
		value := vector.New(param, 0)
		if (text == "" || expr.ParseAppend(value, text, nil) != nil) && expr.ParseAppend(value, "1", nil) != nil {
			value = vector.New(param, 1)
		}
		args, constants = append(args, value), append(constants, expr.Const(value))
	}
	// A call may refuse these arguments, but must do that in linear time too.
	if overload.Set != nil {
		return costOf(func() { _ = expr.ExpandSet(nil, name, args, func([]int32, []*vector.Vector) error { return nil }) })
	}
	call, err := expr.Call(name, constants, nil)
	require.NoError(t, err)
	return costOf(func() { _, _ = expr.Evaluate(call, nil) })
}

func TestSweepOfFunctions(t *testing.T) {
	isWide := func(param vector.Type) bool {
		return param.Kind >= builtin.AnyElement && param.Kind != builtin.AnyEnum || wideText(param, 1, 0) != ""
	}
	for _, name := range slices.Sorted(slices.Values(builtin.Names())) {
		for _, overload := range builtin.Lookup(name) {
			if !slices.ContainsFunc(overload.Params, isWide) {
				continue
			}
			mostWide := min(len(overload.Params), 2)
			if name == "array_to_string" { // Its result has a separator for each element.
				mostWide = 1
			}
			for wide := 1; wide <= mostWide; wide++ {
				title := fmt.Sprintf("%s of %d, %d wide", strings.ReplaceAll(name, "/", "divide"), len(overload.Params), wide)
				sweep(t, title, 500, 20_000, func(t *testing.T, n int) cost { return wideCall(t, name, overload, wide, n) })
			}
		}
	}
}
