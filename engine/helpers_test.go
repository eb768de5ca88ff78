package engine_test

import (
	"context"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

// runner is a DB, a Session or a Tx.
type runner interface {
	Exec(ctx context.Context, sql string, args ...any) (engine.Result, error)
	Query(ctx context.Context, sql string, args ...any) (*engine.Rows, error)
}

var noBackground = tuning.With(tuning.Knobs{NoBackground: true})

func openAt(t testing.TB, dir string, options ...engine.Option) *engine.DB {
	t.Helper()
	db, err := engine.Open(dir, options...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// open returns a database in memory in which a script has run.
func open(t testing.TB, script string, options ...engine.Option) *engine.DB {
	t.Helper()
	db := openAt(t, engine.Memory, options...)
	exec(t, db, script)
	return db
}

func newSession(t *testing.T, db *engine.DB, options ...engine.SessionOption) *engine.Session {
	s := db.Session(options...)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func exec(t testing.TB, r runner, sql string, args ...any) engine.Result {
	t.Helper()
	result, err := r.Exec(t.Context(), sql, args...)
	require.NoError(t, err, sql)
	return result
}

// tryQuery returns rows as text: values separated by | and rows by a space.
func tryQuery(ctx context.Context, r runner, sql string, args ...any) (string, error) {
	rows, err := r.Query(ctx, sql, args...)
	if err != nil {
		return "", err
	}
	lines := linesOf(rows)
	return strings.Join(lines, " "), rows.Err()
}

func linesOf(rows *engine.Rows) (lines []string) {
	for rows.Next() {
		values := make([]string, len(rows.Columns()))
		for i := range values {
			var isNull bool
			if values[i], isNull = rows.Text(i); isNull {
				values[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	return lines
}

func query(t testing.TB, r runner, sql string, args ...any) string {
	t.Helper()
	text, err := tryQuery(t.Context(), r, sql, args...)
	require.NoError(t, err, sql)
	return text
}

func requireCode(t *testing.T, code string, err error) engine.Error {
	t.Helper()
	var failure *engine.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, code, failure.Code, failure.Error())
	return *failure
}

// fails requires a statement to fail with a SQLSTATE.
func fails(t *testing.T, r runner, code, sql string, args ...any) engine.Error {
	t.Helper()
	_, err := r.Exec(t.Context(), sql, args...)
	return requireCode(t, code, err)
}

// record returns a batch of bigint columns, whose names are separated by spaces.
func record(names string, columns ...[]int64) arrow.RecordBatch {
	var fields []arrow.Field
	var arrays []arrow.Array
	for i, name := range strings.Fields(names) {
		builder := array.NewInt64Builder(memory.DefaultAllocator)
		builder.AppendValues(columns[i], nil)
		fields, arrays = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64}), append(arrays, builder.NewArray())
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(len(columns[0])))
}
