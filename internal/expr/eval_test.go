package expr_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var (
	int4 = vector.Int4.Type()
	text = vector.Text.Type()
)

func column(t *testing.T, typ vector.Type, values ...string) *vector.Vector {
	v := vector.New(typ, 0)
	for _, value := range values {
		if value == "NULL" {
			v.AppendNull()
		} else {
			require.NoError(t, expr.ParseAppend(v, value, nil))
		}
	}
	return v
}

func showAll(v *vector.Vector) string {
	cells := make([]string, v.Len())
	for i := range cells {
		cells[i] = show(v, i, nil)
	}
	return strings.Join(cells, " ")
}

func compileFor(t *testing.T, sql string, env *expr.Env, batch *vector.Batch) *expr.Compiled {
	compiled, err := expr.Compile(binder{batch.Types(), env.Functions}.mustParse(t, sql), env.Functions)
	require.NoError(t, err)
	return compiled
}

func run(t *testing.T, sql string, env *expr.Env, batch *vector.Batch) string {
	values, err := compileFor(t, sql, env, batch).Eval(env, batch)
	if err != nil {
		return failure(err)
	}
	return showAll(values)
}

func TestErrorsOnlyForRowsThatReachThem(t *testing.T) {
	batch := vector.NewBatch(column(t, int4, "0", "2", "NULL", "5"), column(t, text, "x", "7", "NULL", "8"))
	for sql, want := range map[string]string{
		"10 / a":                      "error 22012",
		"10 / nullif(a, 0)":           "NULL 5 NULL 2",
		"10.0::float8 / nullif(a, 0)": "NULL 5 NULL 2",
		"case when a <> 0 then 10 / a else 0 end":           "0 5 0 2",
		"case when a = 0 then 1 when 10 / a > 2 then 2 end": "1 2 NULL NULL",
		"case when a > 9 then 1 / 0 else a end":             "0 2 NULL 5",
		"case when a > 4 then 1 / 0 else a end":             "error 22012",
		"case when a > 9 then 70000::int2 end":              "NULL NULL NULL NULL",
		"a <> 0 and 10 / a > 2":                             "f t NULL f",
		"a = 0 or b::int4 > 7":                              "t f NULL t",
		"coalesce(a, 1, 1 / 0)":                             "0 2 1 5",
		"coalesce(a, 1 / 0)":                                "error 22012",
		"a in (0, 10 / a)":                                  "t f NULL f",
		"nullif(b, b) like '\\'":                            "NULL NULL NULL NULL",
	} {
		assert.Equal(t, want, run(t, sql, &expr.Env{}, batch), sql)
	}
	assert.Empty(t, run(t, "1 / 0", &expr.Env{}, batch.Slice(0, 0)))
}

// A batch takes shortcuts that one row does not: shared constants, narrowed
// scopes, scattered results and filters on words.
func TestBatchAgreesWithSingleRows(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	batch := sampleBatch(200)
	for _, col := range batch.Cols {
		for range 40 {
			col.SetNull(random.IntN(batch.Len))
		}
	}
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	var condition, number, word func(depth int) string
	condition = func(depth int) string {
		op := pick("=", "<>", "<", "<=", ">", ">=")
		if depth == 0 {
			return pick("a "+op+" 500000", "500 "+op+" b", "f "+op+" '2023-06-01'", "d like '%1_'", "c is null", "true", "NULL::bool")
		}
		return "(" + pick(
			condition(depth-1)+pick(" and ", " or ")+condition(depth-1)+" and "+condition(0), "not "+condition(depth-1),
			number(depth-1)+" "+op+" "+number(0), number(0)+" in (1, b, "+number(depth-1)+")", word(depth-1)+" > 'customer 5'",
		) + ")"
	}
	choice := func(value func(int) string, depth int) string {
		return pick(
			fmt.Sprintf("case when %s then %s when %s then %s end", condition(depth-1), value(depth-1), condition(0), value(0)),
			fmt.Sprintf("coalesce(%s, %s, %s)", value(depth-1), value(0), value(0)),
		)
	}
	number = func(depth int) string {
		if depth == 0 {
			return pick("a", "b", "1", "b / 7", "trim_scale(b)", "100000000000000000000.5", "NULL::numeric")
		}
		return pick(choice(number, depth), "("+number(depth-1)+pick(" + ", " - ")+number(0)+")")
	}
	word = func(depth int) string {
		if depth == 0 {
			return pick("d", "'z'::text", "''::text", "a::text", "substr(d, 9)", "date_trunc('day', e)::text")
		}
		return pick(choice(word, depth), "("+word(depth-1)+" || "+word(0)+")")
	}

	env := &expr.Env{}
	for round := range 300 {
		sql := []func(int) string{condition, number, word}[round%3](3)
		compiled := compileFor(t, sql, env, batch)
		values, err := compiled.Eval(env, batch)
		require.NoError(t, err, sql)
		for i := range batch.Len {
			single, err := compiled.Eval(env, batch.Slice(i, i+1))
			require.NoError(t, err, sql)
			require.True(t, vector.Identical(single, 0, values, i), "%s, row %d", sql, i)
		}
		if values.Type.Kind == vector.Bool {
			rows, err := compiled.Select(env, batch)
			require.NoError(t, err, sql)
			require.Equal(t, fmt.Sprint(values.TrueRows(nil)), fmt.Sprint(rows), sql)
		}
	}
}

func TestBareColumnIsNotCopied(t *testing.T) {
	batch := sampleBatch(3)
	values, err := compileFor(t, "d", &expr.Env{}, batch).Eval(nil, batch)
	require.NoError(t, err)
	assert.Same(t, batch.Cols[3], values)
}

func TestEnvironment(t *testing.T) {
	zone, err := expr.LoadZone("Asia/Tokyo")
	require.NoError(t, err)
	env := &expr.Env{
		Params: []*vector.Vector{column(t, int4, "41")},
		Now:    column(t, vector.TimestampTZ.Type(), "2024-01-31 20:00:00.6Z").Words[0],
		Zone:   zone,
	}
	for sql, want := range map[string]string{
		"$1 + 1":                      "42 42",
		"$2 + 1":                      "error 42P02",
		"current_date":                "2024-02-01 2024-02-01",
		"localtimestamp(0)::text":     "2024-02-01 05:00:01 2024-02-01 05:00:01",
		"age(timestamp '2023-01-01')": "1 year 1 mon 1 year 1 mon",
		"current_timestamp = now()":   "t t",
	} {
		assert.Equal(t, want, run(t, sql, env, &vector.Batch{Len: 2}), sql)
	}
}

func TestVolatileCallsDifferByRow(t *testing.T) {
	for _, sql := range []string{"random() + 0", "gen_random_uuid()"} {
		first, second, _ := strings.Cut(run(t, sql, &expr.Env{}, &vector.Batch{Len: 2}), " ")
		assert.NotEqual(t, first, second, sql)
	}
}

func TestConcurrentEvaluation(t *testing.T) {
	batch := sampleBatch(100)
	compiled := compileFor(t, "case when d ~ '1$' and a in (1, 2) is not null then to_char(e, 'MI') else d end", &expr.Env{}, batch)
	want, err := compiled.Eval(nil, batch)
	require.NoError(t, err)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			got, err := compiled.Eval(nil, batch)
			assert.NoError(t, err)
			assert.Equal(t, showAll(want), showAll(got))
		})
	}
	group.Wait()
}

func TestSetsStreamInBoundedBatches(t *testing.T) {
	args := []*vector.Vector{column(t, int4, "1", "NULL", "5", "1"), column(t, int4, "3", "9", "4", "10000")}
	counts, sum := map[int32]int{}, int64(0)
	err := expr.ExpandSet(nil, "generate_series", args, func(rows []int32, cols []*vector.Vector) error {
		require.LessOrEqual(t, len(rows), vector.BatchSize)
		require.Equal(t, len(rows), cols[0].Len())
		for i, row := range rows {
			counts[row]++
			sum += cols[0].Words[i]
		}
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, map[int32]int{0: 3, 3: 10000}, counts)
	assert.EqualValues(t, 6+10000*10001/2, sum)

	stop := errors.New("enough")
	bigint := vector.Int8.Type()
	endless := []*vector.Vector{column(t, bigint, "-9223372036854775808"), column(t, bigint, "9223372036854775807")}
	assert.ErrorIs(t, expr.ExpandSet(nil, "generate_series", endless, func([]int32, []*vector.Vector) error { return stop }), stop)
}

func TestGoFunctions(t *testing.T) {
	refusal := errors.New("no sevens")
	twice := expr.Function{
		Name: "twice", Args: []vector.Type{vector.Int8.Type()}, Result: vector.Int8.Type(),
		Row: func(args []*vector.Vector, row int, out *vector.Vector) error {
			switch value := args[0].Words[row]; value {
			case 7:
				return refusal
			case 8:
				panic("eight")
			case 9:
			default:
				out.AppendWord(2 * value)
			}
			return nil
		},
	}
	env := &expr.Env{Functions: &expr.Registry{}}
	require.NoError(t, env.Functions.Register(twice))
	batch := vector.NewBatch(column(t, int4, "1", "NULL"))
	assert.Equal(t, "2 NULL", run(t, "twice(a)", env, batch))
	assert.Equal(t, "6 6", run(t, "twice('3')", env, batch))
	assert.Equal(t, "error 38000", run(t, "twice(8)", env, batch))
	assert.Equal(t, "error 38000", run(t, "twice(9)", env, batch))
	_, err := compileFor(t, "twice(7)", env, batch).Eval(env, batch)
	assert.ErrorIs(t, err, refusal)

	_, err = binder{functions: env.Functions}.parse("twise(1)")
	assert.ErrorContains(t, err, `did you mean "twice"?`)
	assert.Equal(t, sqlerr.DuplicateFunction, sqlerr.CodeOf(env.Functions.Register(twice)))

	stored := binder{functions: env.Functions}.mustParse(t, "twice(1)")
	changed := &expr.Registry{}
	_, err = expr.Compile(stored, changed)
	assert.Equal(t, sqlerr.UndefinedFunction, sqlerr.CodeOf(err))
	twice.Result = text
	require.NoError(t, changed.Register(twice))
	_, err = expr.Compile(stored, changed)
	assert.Equal(t, sqlerr.UndefinedFunction, sqlerr.CodeOf(err))

	twice.Name = "lower"
	assert.Equal(t, sqlerr.DuplicateFunction, sqlerr.CodeOf(changed.Provide(twice)))
}
