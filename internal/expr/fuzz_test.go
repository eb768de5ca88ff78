package expr_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// FuzzText checks that any text is either refused or read as a value whose
// output reads back the same, and that no pattern or template causes a panic.
func FuzzText(f *testing.F) {
	for _, seed := range [][2]string{
		{"2024-02-29 10:11:12.5+05:30", "YYYY-MM-DD HH24:MI:SS.MS TZH"}, {"Jan 5 99 BC", "FMMon DDth"}, {"-1.5e3", "FMS9,990.09th"},
		{"1 year -2 days 3:04 ago", `%y_\%`}, {"P1DT2H", `(\w)[^]a]*?`}, {`{"a": [1, "\u00e9"]}`, "%1$-5L"}, {`{a,"b\"",NULL}`, `\x00`},
	} {
		f.Add(seed[0], seed[1])
	}
	var calls []*expr.Compiled
	for _, sql := range []string{
		"to_timestamp(a, b)", "to_char(a::timestamp, b)", "to_char(a::interval, b)", "to_char(a::numeric, b)", "to_char(a::float4, b)",
		"a like b", "a similar to b", "regexp_replace(a, b, a, 'g')", "regexp_split_to_array(a, b)", "format(b, a, a)",
		"a::jsonb #- b::text[]", "jsonb_pretty(a::jsonb)", "a::jsonb < b::jsonb", "a::numeric ^ b::numeric", "a::timestamp + b::interval",
	} {
		compiled, err := expr.Compile(binder{columns: []vector.Type{text, text}}.mustParse(f, sql), nil)
		require.NoError(f, err)
		calls = append(calls, compiled)
	}
	f.Fuzz(func(t *testing.T, value, pattern string) {
		for kind := vector.Bool; kind <= vector.Array; kind++ {
			v := vector.New(kind.Type(), 0)
			if kind == vector.Array {
				v.Type.Elem = vector.Text
			}
			if err := expr.ParseAppend(v, value, nil); err != nil {
				require.NotEmpty(t, sqlerr.CodeOf(err))
				continue
			}
			output := string(expr.AppendText(nil, v, 0, nil))
			require.NoError(t, expr.ParseAppend(v, output, nil), v.Type)
			require.Equal(t, output, string(expr.AppendText(nil, v, 1, nil)), v.Type)
		}
		batch := vector.EmptyBatch([]vector.Type{text, text})
		if expr.ParseAppend(batch.Cols[0], value, nil) != nil || expr.ParseAppend(batch.Cols[1], pattern, nil) != nil {
			return
		}
		batch.Len = 1
		for _, call := range calls {
			if _, err := call.Eval(nil, batch); err != nil {
				require.NotEmpty(t, sqlerr.CodeOf(err))
			}
		}
	})
}
