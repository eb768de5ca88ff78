package expr_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

var (
	sample      = binder{columns: sampleBatch(0).Types()}
	sampleNames = []string{"a", "b", "c", "d", "e", "f"}
)

func TestCastsAndFolding(t *testing.T) {
	for sql, want := range map[string]string{
		"a = 1":                   "a = 1",
		"a = 2.0":                 "a = 2",
		"a < 2.5":                 "a::numeric < 2.5",
		"a in (1.0, 2)":           "a IN (1, 2)",
		"a = any ('{1,2}')":       "a IN (1, 2)",
		"b < 24":                  "b < 24.00",
		"b > 0.06 - 0.01":         "b > 0.05",
		"b < 0.005":               "b < 0.005",
		"c > 1":                   "c > '1'",
		"d = 'x'::varchar(3)":     "d = 'x'",
		"e > '2024-01-01 00:00Z'": "e > '2024-01-01 00:00:00+00'",
		"e > '2024-01-01'":        "e > '2024-01-01'::timestamp with time zone",
		"f <= date '1998-12-01' - interval '90 days'":                   "f <= '1998-09-02'",
		"f > current_date - 7":                                          "f > (now()::date - 7)",
		"true and (a > 1 and 1 < 2)":                                    "a > 1",
		"a > 1 or 1 < 2":                                                "true",
		"case when 1 > 2 then 0 when a > 1 then a when true then 2 end": "CASE WHEN a > 1 THEN a ELSE 2 END",
		"coalesce(NULL, a, 1, 2)":                                       "coalesce(a, 1)",
		"random() < 1 / 0":                                              "random() < (1 / 0)::double precision",
		"not d like 'a''%' and d <> all (array[d])":                     "(NOT (d LIKE 'a''%')) AND (d <> ALL (ARRAY[d]))",
	} {
		assert.Equal(t, want, expr.Format(expr.Fold(sample.mustParse(t, sql), nil), sampleNames), sql)
	}
	folded := expr.Fold(sample.mustParse(t, "e > '2024-01-01'"), &expr.Env{})
	assert.Equal(t, expr.OpConst, folded.Args[1].Op)
}

func TestParametersTakeTheTypeOfTheirUse(t *testing.T) {
	for sql, want := range map[string]vector.Kind{
		"a = $1": vector.Int8, "b + $1": vector.Numeric, "d like $1": vector.Text, "e > $1": vector.TimestampTZ, "a = any ($1)": vector.Array,
	} {
		param := sample.mustParse(t, sql).Args[1]
		assert.Equal(t, expr.OpParam, param.Op, sql)
		assert.Equal(t, want, param.Type.Kind, sql)
	}
}

func TestProperties(t *testing.T) {
	isA := func(column int) bool { return column == 0 }
	for name, property := range map[string]struct {
		test    func(*expr.Expr) bool
		yes, no []string
	}{
		"CanFail": {
			expr.CanFail,
			[]string{"a + 1", "a / -1", "1 / a", "d::int4", "d like d", `d like 'a\'`, "extract(hour from f)", "substr(d, 1, -1)", "a::int4"},
			[]string{"a < b", "a % 10", "d like 'a%'", "extract(year from f)", "substr(d, 1, 2)", "lower(d) || a", "a = any (array[a])"},
		},
		"IsVolatile": {expr.IsVolatile, []string{"1 + random()", "clock_timestamp()"}, []string{"now()", "a"}},
		"ReadsClock": {expr.ReadsClock, []string{"current_date", "age(e)", "localtimestamp"}, []string{"e", "random()"}},
		"IsStrict": {
			func(e *expr.Expr) bool { return expr.IsStrict(e, isA) },
			[]string{"a + b", "a::text", "a in (1, 2)", "coalesce(a, a + 1)"},
			[]string{"b", "coalesce(a, 1)", "a is null", "concat(a)", "1 in (a, 1)", "a > 1 and b > 1", "a > all ('{}')"},
		},
		"RejectsNulls": {
			func(e *expr.Expr) bool { return expr.RejectsNulls(e, isA) },
			[]string{"a > 1 and b > 1", "a is not null", "a = 1 or a = 2", "not a = 1"},
			[]string{"a > 1 or b > 1", "a is null", "not (a > 1 and b > 1)", "a is distinct from 1"},
		},
	} {
		for _, sql := range property.yes {
			assert.True(t, property.test(sample.mustParse(t, sql)), "%s(%s)", name, sql)
		}
		for _, sql := range property.no {
			assert.False(t, property.test(sample.mustParse(t, sql)), "%s(%s)", name, sql)
		}
	}
}

func TestTreeHelpers(t *testing.T) {
	e := sample.mustParse(t, "c > 1 and (a = 1 and c < a)")
	assert.Len(t, expr.Conjuncts(e), 3)
	assert.Empty(t, expr.Conjuncts(expr.And(nil)))
	assert.Equal(t, []int{0, 2}, expr.Columns(e))

	moved := expr.Remap(e, func(column int) int { return column + 1 })
	assert.Equal(t, []int{1, 3}, expr.Columns(moved))
	assert.False(t, expr.Equal(e, moved))
	assert.True(t, expr.Equal(e, expr.Remap(moved, func(column int) int { return column - 1 })))
	assert.False(t, expr.Equal(sample.mustParse(t, "1.0"), sample.mustParse(t, "1.00")))

	substituted := expr.Substitute(sample.mustParse(t, "a * a"), []*expr.Expr{sample.mustParse(t, "a + 1")})
	assert.Equal(t, "(a + 1) * (a + 1)", expr.Format(substituted, sampleNames))
}

func TestAssignmentKeepsToModifiers(t *testing.T) {
	short := vector.Type{Kind: vector.Varchar, Precision: 2}
	for value, want := range map[string]string{"ab": "ab", "ab  ": "ab", "abc": "error 22001", "éé": "éé"} {
		cast, err := expr.Cast(expr.Column(0, text), short, expr.Assignment)
		assert.NoError(t, err)
		got := evaluate(cast, &expr.Env{}, vector.NewBatch(column(t, text, value)))
		assert.Contains(t, got, want)
		assert.NotContains(t, got, `"`)
	}
	_, err := expr.Cast(expr.Column(0, text), int4, expr.Assignment)
	assert.ErrorContains(t, err, "42804")

	v := vector.New(short, 0)
	assert.ErrorContains(t, expr.ParseAppend(v, "abc", nil), "22001")
	assert.ErrorContains(t, expr.ParseAppend(v, "\xff", nil), "22021")
	assert.Zero(t, v.Len())
}
