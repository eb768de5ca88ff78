package expr_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

var (
	caseFiles = flag.String("cases", "testdata/postgres/*", "the files of expressions that PostgreSQL has answered")
	postgres  = flag.String("postgres", "", "a connection string: rewrite the answers in -cases from this server first")
)

// A line of a case file is a comment, "zone NAME", or an expression and its outcome.
const (
	arrow      = "  =>  "
	zonePrefix = "zone "
)

func TestAgainstPostgres(t *testing.T) {
	paths, err := filepath.Glob(*caseFiles)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if *postgres != "" {
				rewriteAnswers(t, path)
			}
			runCases(t, path)
		})
	}
}

func TestDifferencesFromPostgres(t *testing.T) { runCases(t, "testdata/differences") }

func readLines(t *testing.T, path string) []string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.Split(string(text), "\n")
}

func isComment(line string) bool { return line == "" || strings.HasPrefix(line, "#") }

func runCases(t *testing.T, path string) {
	env := &expr.Env{}
	for i, line := range readLines(t, path) {
		if name, ok := strings.CutPrefix(line, zonePrefix); ok {
			var err error
			env.Zone, err = expr.LoadZone(name)
			require.NoError(t, err)
		} else if !isComment(line) {
			sql, want, _ := strings.Cut(line, arrow)
			if got := outcome(t, sql, env); got != want {
				t.Errorf("%s:%d: %s\n\twant %s\n\t got %s", path, i+1, sql, want, got)
			}
		}
	}
}

func quoted(text string) string {
	if strings.TrimSpace(text) != text || text == "" || text == "NULL" || strings.ContainsAny(text, "\n\r\t") {
		return strconv.Quote(text)
	}
	return text
}

func show(v *vector.Vector, i int, zone *time.Location) string {
	if v.IsNull(i) {
		return "NULL"
	}
	return quoted(string(expr.AppendText(nil, v, i, zone)))
}

func typeName(t vector.Type) string { return t.Unconstrained().String() }

func failure(err error) string { return "error " + sqlerr.CodeOf(err) }

// outcome evaluates sql, and checks that other routes to its value agree.
func outcome(t *testing.T, sql string, env *expr.Env) string {
	tree, err := sqlparse.ParseExpr(sql)
	if call, ok := tree.(*sqlparse.Call); ok && err == nil && expr.IsSetFunction(call.Name) {
		return setOutcome(call, env)
	}
	e, err := binder{}.parse(sql)
	if err != nil {
		return failure(err)
	}
	e = expr.Typed(e)
	result := evaluate(e, env, &vector.Batch{Len: 1})

	stored, err := json.Marshal(e)
	require.NoError(t, err)
	var restored *expr.Expr
	require.NoError(t, json.Unmarshal(stored, &restored))
	assert.Equal(t, result, evaluate(restored, env, &vector.Batch{Len: 1}), "%s, stored", sql)
	assert.Equal(t, result, evaluate(expr.Fold(expr.Fold(e, nil), env), env, &vector.Batch{Len: 1}), "%s, folded", sql)
	for _, lift := range []func(int) bool{
		func(int) bool { return true }, func(n int) bool { return n%2 == 0 }, func(n int) bool { return n%2 == 1 },
	} {
		lifted, batch := overColumns(e, lift)
		assert.Equal(t, result, evaluate(lifted, env, batch), "%s, over columns", sql)
	}
	return result
}

// evaluate describes the value of e for the last row of a batch.
func evaluate(e *expr.Expr, env *expr.Env, batch *vector.Batch) string {
	compiled, err := expr.Compile(e, nil)
	if err != nil {
		return failure(err)
	}
	values, err := compiled.Eval(env, batch)
	if err != nil {
		return failure(err)
	}
	if values.Type != e.Type || values.Len() != batch.Len {
		return "a result of the wrong type or length"
	}
	for i, null := range values.Nulls {
		if null && values.Words[i] != 0 {
			return "a NULL whose word is not 0"
		}
	}
	if e.Type.Kind == vector.Bool {
		if rows, err := compiled.Select(env, batch); err != nil || !slices.Equal(rows, values.TrueRows(nil)) {
			return "a selection that differs from the values"
		}
	}
	if batch.Len == 3 && !values.IsNull(1) {
		return "a value from a strict expression over NULLs"
	}
	return show(values, batch.Len-1, env.Zone) + " :: " + typeName(e.Type)
}

// overColumns turns the constants that lift picks into columns that hold the value
// twice, with a NULL between if e is a strict call of them.
func overColumns(e *expr.Expr, lift func(n int) bool) (*expr.Expr, *vector.Batch) {
	batch, n := &vector.Batch{Len: 1}, 0
	e = expr.Rewrite(e, func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.OpConst {
			return part
		}
		if n++; !lift(n) {
			return part
		}
		batch.Cols = append(batch.Cols, part.Value)
		return expr.Column(len(batch.Cols)-1, part.Type)
	})
	for _, arg := range e.Args {
		if len(arg.Args) > 0 {
			return e, batch.Take([]int32{0, 0})
		}
	}
	if expr.IsStrict(e, func(int) bool { return true }) {
		return e, batch.Take([]int32{0, -1, 0})
	}
	return e, batch.Take([]int32{0, 0})
}

func setOutcome(call *sqlparse.Call, env *expr.Env) string {
	var rows, names []string
	_, err := binder{}.apply(func(args ...*expr.Expr) (*expr.Expr, error) {
		args, _, types, err := expr.ResolveSet(call.Name, args)
		values := make([]*vector.Vector, len(args))
		for i := 0; i < len(args) && err == nil; i++ {
			values[i], err = expr.Evaluate(args[i], env)
		}
		if err != nil {
			return nil, err
		}
		for _, t := range types {
			names = append(names, typeName(t))
		}
		return nil, expr.ExpandSet(env, call.Name, values, func(inputs []int32, cols []*vector.Vector) error {
			for i := range inputs {
				var cells []string
				for _, col := range cols {
					cells = append(cells, show(col, i, env.Zone))
				}
				rows = append(rows, strings.Join(cells, " | "))
			}
			return nil
		})
	}, call.Args...)
	if err != nil {
		return failure(err)
	}
	return describeRows(rows, names)
}

func describeRows(rows, types []string) string {
	if len(rows) == 0 {
		return "no rows"
	}
	return strings.Join(rows, " ; ") + " :: " + strings.Join(types, " | ")
}

func rewriteAnswers(t *testing.T, path string) {
	conn, err := pgconn.Connect(t.Context(), *postgres+" timezone=UTC")
	require.NoError(t, err)
	defer func() { assert.NoError(t, conn.Close(t.Context())) }()
	run := func(sql string) *pgconn.Result { return conn.ExecParams(t.Context(), sql, nil, nil, nil, nil).Read() }
	typeNames := map[string]string{}
	for _, row := range run("SELECT oid, format_type(oid, NULL) FROM pg_type").Rows {
		typeNames[string(row[0])] = string(row[1])
	}
	lines := readLines(t, path)
	for i, line := range lines {
		sql, _, _ := strings.Cut(line, arrow)
		name, _, _ := strings.Cut(sql, "(")
		switch zone, isZone := strings.CutPrefix(line, zonePrefix); {
		case isZone:
			require.NoError(t, run("SET TIME ZONE '"+zone+"'").Err)
		case isComment(line):
		case expr.IsSetFunction(name):
			lines[i] = sql + arrow + describeResult(run("SELECT * FROM "+sql), typeNames)
		default:
			lines[i] = sql + arrow + describeResult(run("SELECT "+sql), typeNames)
		}
	}
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o644))
}

func describeResult(result *pgconn.Result, typeNames map[string]string) string {
	if result.Err != nil {
		return "error " + result.Err.(*pgconn.PgError).Code //nolint:errorlint // pgconn returns it unwrapped
	}
	var rows, types []string
	for _, field := range result.FieldDescriptions {
		types = append(types, typeNames[strconv.Itoa(int(field.DataTypeOID))])
	}
	for _, row := range result.Rows {
		var cells []string
		for _, cell := range row {
			if cell == nil {
				cells = append(cells, "NULL")
			} else {
				cells = append(cells, quoted(string(cell)))
			}
		}
		rows = append(rows, strings.Join(cells, " | "))
	}
	return describeRows(rows, types)
}
