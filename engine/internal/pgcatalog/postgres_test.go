package pgcatalog_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func open(t *testing.T, dir string) *engine.DB {
	db, err := engine.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func newSession(t *testing.T, db *engine.DB, script string) *engine.Session {
	s := db.Session()
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	_, err := s.Exec(t.Context(), script)
	require.NoError(t, err)
	return s
}

// lines returns the heading and the rows of a result, or its SQLSTATE.
func lines(rows *engine.Rows, err error) []string {
	var out []string
	if err == nil {
		fields := make([]string, len(rows.Columns()))
		for i, column := range rows.Columns() {
			fields[i] = column.Name
		}
		for out = append(out, strings.Join(fields, "|")); rows.Next(); out = append(out, strings.Join(fields, "|")) {
			for i := range fields {
				var isNull bool
				if fields[i], isNull = rows.Text(i); isNull {
					fields[i] = "NULL"
				}
			}
		}
		err = rows.Err()
	}
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		return []string{"error " + failure.Code, failure.Message}
	} else if err != nil {
		return []string{"error", err.Error()}
	}
	return out
}

func postgresLines(t *testing.T, conn *pgtest.Conn, sql string) []string {
	result, err := conn.Run(sql)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return []string{"error " + failure.Code, failure.Message}
	}
	require.NoError(t, err)
	fields := make([]string, len(result.FieldDescriptions))
	for i, field := range result.FieldDescriptions {
		fields[i] = field.Name
	}
	out := []string{strings.Join(fields, "|")}
	for _, row := range result.Rows {
		for i, value := range row {
			if fields[i] = string(value); value == nil {
				fields[i] = "NULL"
			}
		}
		out = append(out, strings.Join(fields, "|"))
	}
	return out
}

func read(t *testing.T, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(text)
}

func TestQueriesEqualPostgres(t *testing.T) {
	conn := pgtest.Connect(t)
	_, err := conn.Run(`DROP ROLE IF EXISTS deltaloom; CREATE ROLE deltaloom SUPERUSER LOGIN; SET SESSION AUTHORIZATION deltaloom;
		CREATE SCHEMA system;` + read(t, "schema.sql"))
	require.NoError(t, err)
	database := postgresLines(t, conn, "SELECT current_database()")[1]
	s := newSession(t, open(t, engine.Memory), read(t, "schema.sql"))

	queries := strings.ReplaceAll(read(t, "queries.sql"), "IN OURS", "IN ('public', 'other', 'Odd Schema')")
	for sql := range strings.SplitSeq(strings.TrimSuffix(queries, ";\n"), ";\n") {
		want, got := postgresLines(t, conn, sql), lines(s.Query(t.Context(), sql))
		if strings.HasPrefix(want[0], "error") {
			assert.NotEqual(t, "error 42703", want[0], "the test names a column that does not exist: %s", sql)
			assert.Equal(t, want[0], got[0], "%s\n%v\n%v", sql, want, got)
		} else {
			assert.Equal(t, strings.ReplaceAll(strings.Join(want, "\n"), database, "deltaloom"), strings.Join(got, "\n"), sql)
		}
	}
}

func TestRelationsHavePostgresColumns(t *testing.T) {
	conn := pgtest.Connect(t)
	s := newSession(t, open(t, engine.Memory), read(t, "schema.sql"))
	for _, entry := range catalog.BuiltInEntries() {
		if entry.Schema != catalog.SystemSchema {
			sql := "SELECT * FROM " + entry.Schema + "." + entry.Name
			assert.Equal(t, postgresLines(t, conn, sql+" LIMIT 0")[0], lines(s.Query(t.Context(), sql))[0], sql)
		}
	}
}
