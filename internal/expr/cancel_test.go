package expr_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

// endsAfter is a context that ends once it has been looked at so many times.
type endsAfter struct {
	context.Context
	looks int
}

func (c *endsAfter) Err() error {
	if c.looks--; c.looks < 0 {
		return context.Canceled
	}
	return nil
}

// The context is alive when each call begins, so only a look from within the call can stop it.
func TestLongCallsStop(t *testing.T) {
	as := expr.Text(strings.Repeat("a", 200_000))
	json := func(text string) *expr.Expr { return expr.Const(column(t, vector.JSONB.Type(), text)) }
	deep := json(strings.Repeat("[", 900) + `"` + strings.Repeat("a", 100_000) + `"` + strings.Repeat("]", 900))
	path := expr.Const(column(t, vector.ArrayOf(vector.Text), "{0"+strings.Repeat(",0", 899)+"}"))
	heavy, rescanning := expr.Text("(a{100}){100}"), expr.Text("a*b|a")
	for name, args := range map[string][]*expr.Expr{
		"like":                  {as, expr.Text("%" + strings.Repeat("a_", 500) + "b%")},
		"ilike":                 {as, expr.Text("%" + strings.Repeat("_A", 500) + "b%")},
		"~":                     {as, heavy},
		"!~*":                   {as, heavy},
		"regexp_like":           {as, heavy},
		"regexp_match":          {as, heavy},
		"regexp_instr":          {as, heavy},
		"regexp_substr":         {as, heavy},
		"substring":             {as, heavy},
		"regexp_count":          {as, rescanning},
		"regexp_split_to_array": {as, expr.Text(`a*\yb|a`)},
		"regexp_replace":        {as, rescanning, expr.Text(""), expr.Text("g")},
		"regexp_matches":        {as, rescanning, expr.Text("g")},
		"regexp_split_to_table": {as, rescanning},
		"@>":                    {json("[" + strings.Repeat("[1], ", 5000) + "[2]]"), json("[" + strings.Repeat("[2], ", 5000) + "[2]]")},
		"<@":                    {deep, deep},
		"#>":                    {deep, path},
		"#-":                    {deep, path},
	} {
		env := &expr.Env{Context: &endsAfter{t.Context(), 5}}
		var err error
		if expr.IsSetFunction(name) {
			values := make([]*vector.Vector, len(args))
			for i, arg := range args {
				values[i] = arg.Value
			}
			err = expr.ExpandSet(env, name, values, func([]int32, []*vector.Vector) error { return nil })
		} else {
			call, callErr := expr.Call(name, args, nil)
			require.NoError(t, callErr)
			_, err = expr.Evaluate(call, env)
		}
		require.ErrorIs(t, err, context.Canceled, name)
	}
}

// Two large values take turns, so no row is computed for its neighbour.
func TestBatchesOfLargeValuesStop(t *testing.T) {
	rows := make([]int32, 100)
	for i := range rows {
		rows[i] = int32(i % 2)
	}
	texts := column(t, vector.Text.Type(), strings.Repeat("1", 1000), strings.Repeat("2", 1000)).Take(rows)
	text := expr.Column(0, texts.Type)
	must := func(e *expr.Expr, err error) *expr.Expr {
		require.NoError(t, err)
		return e
	}
	for _, e := range []*expr.Expr{
		must(expr.Call("md5", []*expr.Expr{text}, nil)),
		must(expr.Call("<", []*expr.Expr{text, text}, nil)),
		must(expr.Call("like", []*expr.Expr{text, expr.Text("%3%")}, nil)),
		must(expr.Cast(text, vector.JSONB.Type(), expr.Explicit)),
		must(expr.TryCast(text, vector.JSONB.Type())),
		must(expr.TryCast(text, vector.Int4.Type())),
	} {
		compiled, err := expr.Compile(e, nil)
		require.NoError(t, err)
		_, err = compiled.Eval(&expr.Env{Context: &endsAfter{t.Context(), 5}}, vector.NewBatch(texts))
		require.ErrorIs(t, err, context.Canceled, expr.Format(e, nil))
	}
}
