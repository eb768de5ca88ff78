package expr_test

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/testkit/pgtest"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the generated expressions")
	cases = flag.Int("expressions", 3000, "how many expressions of each kind to generate")
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// dice makes up the parts of an expression.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) word(words string) string { return d.pick(strings.Fields(words)...) }

// several joins up to most results of one.
func (d dice) several(most int, one func() string) string {
	var text strings.Builder
	for range d.IntN(most + 1) {
		text.WriteString(one())
	}
	return text.String()
}

func (d dice) text(most int, pieces ...string) string {
	return d.several(most, func() string { return d.pick(pieces...) })
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// connect returns a session on the server that -postgres names, or else on one of the tests' own.
func connect(t *testing.T) *pgconn.PgConn {
	if *postgres == "" {
		return pgtest.Connect(t).PgConn()
	}
	conn, err := pgconn.Connect(t.Context(), *postgres+" timezone=UTC")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Conn().Close()) })
	return conn
}

// postgresAnswers returns each expression's value as a literal, or its error.
func postgresAnswers(t *testing.T, expressions []string) (answers []string) {
	conn := connect(t)
	require.NoError(t, conn.Exec(t.Context(), `CREATE FUNCTION pg_temp.attempt(expression text, OUT answer text) LANGUAGE plpgsql AS $$
		BEGIN EXECUTE 'SELECT quote_nullable((' || expression || ')::text)' INTO answer;
		EXCEPTION WHEN OTHERS THEN answer = 'error ' || SQLSTATE; END $$`).Close())
	result := conn.ExecParams(t.Context(), "SELECT pg_temp.attempt(e) FROM string_to_table($1, chr(1)) e",
		[][]byte{[]byte(strings.Join(expressions, "\x01"))}, nil, nil, nil).Read()
	require.NoError(t, result.Err)
	for _, row := range result.Rows {
		answers = append(answers, string(row[0]))
	}
	return answers
}

func ourAnswer(expression string) string {
	e, err := binder{}.parse("quote_nullable((" + expression + ")::text)")
	if err != nil {
		return failure(err)
	}
	value, err := expr.Evaluate(e, &expr.Env{})
	if err != nil {
		return failure(err)
	}
	return value.Text(0)
}

// compareAll requires PostgreSQL's answer to each expression, or a refusal by name. Most must have a value.
func compareAll(t *testing.T, expressions []string) {
	const mostReported = 40
	values, differences := 0, 0
	for i, want := range postgresAnswers(t, expressions) {
		got := ourAnswer(expressions[i])
		if !strings.HasPrefix(got, "error") {
			values++
		}
		if got == want || got == "error "+sqlerr.FeatureNotSupported {
			continue
		}
		if differences++; differences <= mostReported {
			t.Errorf("%q: want %q, got %q", expressions[i], want, got)
		}
	}
	assert.Zero(t, differences)
	assert.Greater(t, values, len(expressions)/5)
}

func compareGenerated(t *testing.T, generate func(dice) string) {
	d := dice{rand.New(rand.NewPCG(*seed, 0))}
	expressions := make([]string, *cases)
	for i := range expressions {
		expressions[i] = generate(d)
	}
	compareAll(t, expressions)
}
