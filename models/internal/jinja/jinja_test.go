package jinja

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

func render(t testing.TB, source string) (sqltext.Text, error) {
	library, err := Parse(`{% macro twice(x, by=2) %}{{ return(x * by) }}{% endmacro %}
{% macro broken() %}
  {{ nothing }}{% endmacro %}{% macro forever() %}{{ forever() }}{% endmacro %}`, sqltext.Place{File: "m.sql", Line: 1, Column: 1})
	require.NoError(t, err)
	macros := Macros{}
	require.NoError(t, library.AddTo(macros))
	return Render(source, sqltext.Place{File: "a.sql", Line: 1, Column: 1}, macros, map[string]any{
		"echo":   Func(func(c Call) (any, error) { return []any{c.Args, c.Named}, nil }),
		"refuse": Func(func(Call) (any, error) { return nil, errors.New("refused") }),
		"this":   &Object{Text: "s.t", Attributes: map[string]any{"name": "t"}},
	})
}

func TestRenderAsJinjaDoes(t *testing.T) {
	for source, want := range map[string]string{
		"{{\necho(\n'a',\nb='c',\n)\n}}":                                                 "[['a'], {'b': 'c'}]",
		"{{ echo('a',) }} {{ {'a': 1,}['a'] }} {{ (1,) | length }}":                      "[['a'], {}] 1 1",
		"{{ echo(a='x' if 1 > 2 else 'y' if true else 'z') }}":                           "[[], {'a': 'y'}]",
		"{{ ('' if this.name is defined else nothing) ~ 'b' }}":                          "b",
		"a  {#- note -#}\n b {%- if true -%} c {%- endif %} d":                           "abc d",
		"{% raw %}{{ a }}\n{% endraw %}":                                                 "{{ a }}\n",
		`{{ '\d+\\' }}{{ "a\"b" }}{{ 'x` + "\n" + `y' }} \\`:                             `\d+\a"bx` + "\n" + `y \\`,
		"{{ twice(3) + twice(1, by=10) }} {{ this }} {{ this.name }}":                    "16 s.t t",
		"{{ none is none }} {{ nothing | default('d') }}":                                "True d",
		"{% for i in [1, 2, 3] if i > 1 %}{{ i }}{{ ',' if not loop.last }}{% endfor %}": "2,3",
		"{% set l = [] %}{% for i in [1, 2] %}{% do l.append(i) %}{% endfor %}{{ l | join('+') }} {{ l[1] }} {{ 2 in l }} {{ l + [3] }}":       "1+2 2 True [1, 2, 3]",
		"{% set d = {'z': 1} %}{% for k in ['a'] %}{% do d.update({k: 2}) %}{% endfor %}{% for k, v in d.items() %}{{ k }}{{ v }}{% endfor %}": "z1a2",
		"{% set s %}a{{ 1 }}{% endset %}{{ s | upper }}": "A1",
	} {
		got, err := render(t, source)
		if assert.NoError(t, err, source) {
			assert.Equal(t, want, got.String(), source)
		}
	}
}

func TestErrorsNameTheirPlace(t *testing.T) {
	for source, want := range map[string]string{
		"a\n {{ thiss }}":                          `a.sql:2:2: "thiss" is not defined; did you mean "this"?`,
		"\n{% if twise(1) %}{% endif %}":           `a.sql:2:1: "twise" is not defined; did you mean "twice"?`,
		"{% if true %}\n{{ refuse() }}{% endif %}": "a.sql:2:1: refused",
		"{{ echo([nothing]) }}":                    `a.sql:1:1: "nothing" is not defined`,
		"\n\n{{ broken() }}":                       `a.sql:3:1: in a macro at m.sql:3:3: "nothing" is not defined`,
		"{{ forever() }}":                          "macros call each other more than 100 deep",
		"{{ this.namee }}":                         `a.sql:1:1: unknown attribute "namee"; did you mean "name"?`,
		"\n{% if true %}\n{{ 1 }}":                 "a.sql:2:1: {% if %} has no {% endif %}",
		"{% if true %}\n{% endiff %}":              `a.sql:2:1: unexpected tag {% endiff %}; did you mean "endif"?`,
		"\n{{ echo('a) }}\n":                       "a.sql:2:1: the tag that begins with {{ is not closed",
		"\n{% if true %\nb {{ 1 }} {% endif %}":    "a.sql:2:",
		"\n{# note":                                "a.sql:2:1: the tag that begins with {# is not closed",
		"{{ echo(\n1 +) }}":                        `a.sql:2:4: invalid tag near ")"`,
		"\n{{ 1 | uper }}":                         "a.sql:2:1: filter 'uper' not found",
		"\n{{ 1 % 0 }}":                            "a.sql:2:1: the template failed",
		"{% include 'other.sql' %}":                "a.sql:1:1: unexpected tag {% include %}",
	} {
		_, err := render(t, source)
		assert.ErrorContains(t, err, want, source)
	}
}

func TestOutputIsTracedToItsSource(t *testing.T) {
	text, err := render(t, "{{ echo(\n) and '' }}\n{%- if false %}\nx\n{% endif -%}\n  select é, {{ this }},\n  b")
	require.NoError(t, err)
	require.Equal(t, "select é, s.t,\n  b", text.String())
	for position, want := range map[sqlerr.Pos]string{{Line: 1, Column: 9}: "a.sql:6:11", {Line: 1, Column: 13}: "a.sql:6:13", {Line: 2, Column: 3}: "a.sql:7:3"} {
		assert.ErrorContains(t, text.Locate(sqlerr.At(sqlerr.New("42703", "bad"), position)), want+": bad")
	}
}

func FuzzRender(f *testing.F) {
	f.Add("{% set l = [1 if true else 2,] %}{{ echo(l, a={'b': 1},) }}{#- c #}{% raw %}x{% endraw %}")
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := render(t, source); err != nil {
			require.ErrorContains(t, err, "a.sql:")
		}
	})
}
