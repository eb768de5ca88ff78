package sqldriver_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/dialect/mysql"
	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqldriver"
)

func open(t *testing.T, name, script string) *sqlx.DB {
	t.Helper()
	db, err := sqlx.Connect("deltaloom", name)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	db.MustExec(script)
	return db
}

func get[T any](t *testing.T, from sqlx.Queryer, query string, args ...any) (value T) {
	t.Helper()
	require.NoError(t, sqlx.Get(from, &value, query, args...))
	return value
}

func code[T any](_ T, err error) string { return sqlerr.CodeOf(err) }

func TestConnectionsShareOneEngine(t *testing.T) {
	db := open(t, ":memory:", "CREATE TABLE counter AS SELECT 0 AS n; CREATE MATERIALIZED VIEW twice AS SELECT 2 * sum(n) FROM counter")
	db.SetMaxIdleConns(0)
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for range 10 {
				tx := db.MustBegin()
				var n int
				assert.NoError(t, tx.Get(&n, "SELECT n FROM counter"))
				tx.MustExec("UPDATE counter SET n = $1", n+1)
				assert.NoError(t, tx.Commit())
			}
		})
	}
	workers.Wait()
	assert.Equal(t, 160, get[int](t, db, "TABLE twice"))
	assert.Equal(t, sqlerr.UndefinedTable, code(open(t, ":memory:", "").Exec("TABLE counter")))
}

func TestPoolsShareADirectoryUntilTheLastCloses(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "why?")
	require.NoError(t, os.Symlink(dir, link))
	first := open(t, dir, "CREATE TABLE t AS SELECT 1 AS v")
	second := open(t, link+"?", "INSERT INTO t VALUES (2)")
	assert.Equal(t, sqlerr.ObjectInUse, code(sql.Open("deltaloom", dir+"?memory_limit=64MB")))
	bare, err := first.Driver().Open(dir)
	require.NoError(t, err)

	require.NoError(t, first.Close())
	assert.Equal(t, 3, get[int](t, second, "SELECT sum(v) FROM t"))
	require.NoError(t, second.Close())
	assert.Equal(t, sqlerr.ObjectInUse, code(engine.Open(dir)))
	require.NoError(t, bare.Close())
	db, err := engine.Open(dir)
	require.NoError(t, err)
	require.NoError(t, db.Close())
}

func TestDataSourceOptions(t *testing.T) {
	db := open(t, ":memory:?memory_limit=64MB&file_access=false&timezone=Asia/Tokyo&search_path=app,public&application_name=it's", "CREATE SCHEMA app")
	db.SetMaxIdleConns(0)
	assert.Equal(t, "2MB", get[string](t, db, "SHOW work_mem"))
	assert.Equal(t, "it's", get[string](t, db, "SHOW application_name"))
	assert.Equal(t, 9, get[time.Time](t, db, "SELECT to_timestamp(0)").Hour())
	db.MustExec("CREATE TABLE t (v int); TABLE app.t")
	assert.Equal(t, sqlerr.InsufficientPrivilege, code(db.Exec("COPY t FROM 't.csv'")))

	dir := t.TempDir()
	for options, cause := range map[string]string{
		"memory_limit=lots": "memory_limit", "time_zone=UTC": "time_zone", "timezone=Mars": "Mars", "a=1&a=2": "twice", "%zz": "escape",
	} {
		_, err := sql.Open("deltaloom", dir+"?"+options)
		assert.ErrorContains(t, err, "in the data source name")
		assert.ErrorContains(t, err, cause)
	}
	assert.Equal(t, sqlerr.InvalidParameterValue, code(sql.Open("deltaloom", "")))
	open(t, dir+"?memory_limit=32MB", "") // The failures left it closed.
}

func TestTransactions(t *testing.T) {
	db := open(t, ":memory:", "CREATE TABLE t (v int PRIMARY KEY)")
	count := func(from sqlx.Queryer) int { return get[int](t, from, "SELECT count(*) FROM t") }

	reader := db.MustBeginTx(t.Context(), &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	assert.Equal(t, 0, count(reader))
	tx := db.MustBegin()
	tx.MustExec("INSERT INTO t VALUES (1)")
	assert.Equal(t, 0, count(db))
	brief, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := db.ExecContext(brief, "INSERT INTO t VALUES (2)")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	require.NoError(t, tx.Commit())
	assert.Equal(t, []int{0, 1}, []int{count(reader), count(db)})
	assert.Equal(t, sqlerr.ReadOnlyTransaction, code(reader.Exec("DELETE FROM t")))
	require.NoError(t, reader.Rollback())

	tx = db.MustBegin()
	tx.MustExec("INSERT INTO t VALUES (2)")
	assert.Equal(t, sqlerr.UniqueViolation, code(tx.Exec("INSERT INTO t VALUES (1)")))
	assert.Equal(t, sqlerr.FailedTransaction, sqlerr.CodeOf(tx.Commit()))

	// Neither a cancelled transaction nor a bare BEGIN keeps the writer lock.
	doomed, cancel := context.WithCancel(t.Context())
	db.MustBeginTx(doomed, nil).MustExec("INSERT INTO t VALUES (3)")
	cancel()
	db.MustExec("BEGIN; INSERT INTO t VALUES (4)")
	db.MustExec("INSERT INTO t VALUES (5)")
	assert.Equal(t, 2, count(db))
	assert.Equal(t, sqlerr.FeatureNotSupported, code(db.BeginTx(t.Context(), &sql.TxOptions{Isolation: 99})))
}

func TestPreparedStatements(t *testing.T) {
	db := open(t, ":memory:", "")
	assert.Equal(t, sqlerr.UndefinedTable, code(db.Prepare("TABLE t")))
	tx := db.MustBegin()
	tx.MustExec("CREATE TABLE t (doc jsonb)")
	insert, err := tx.Preparex("INSERT INTO t VALUES (?), (?)")
	require.NoError(t, err)
	result := insert.MustExec(map[string]int{"a": 1}, `{"b": 2}`)
	affected, err := result.RowsAffected()
	require.NoError(t, err)
	assert.EqualValues(t, 2, affected)
	assert.Equal(t, sqlerr.FeatureNotSupported, code(result.LastInsertId()))

	having, err := tx.Preparex("SELECT doc FROM t WHERE doc ? 'a'")
	require.NoError(t, err)
	var doc json.RawMessage
	require.NoError(t, having.Get(&doc))
	assert.JSONEq(t, `{"a": 1}`, string(doc))
	require.NoError(t, tx.Commit())
	assert.Equal(t, 1, get[int](t, db, "SELECT count(*) FROM t WHERE doc ? $1", "b"))
	assert.Equal(t, sqlerr.FeatureNotSupported, code(db.Exec("SELECT $1::int", sql.Named("v", 1))))
	assert.Equal(t, sqlerr.UndefinedParameter, code(db.Exec("SELECT $1::int")))
}

func TestColumnTypesAndValues(t *testing.T) {
	db := open(t, ":memory:", "")
	day := time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		sqlType, name string
		arg, want     any
	}{
		{"bool", "BOOL", true, true}, {"smallint", "INT2", 1, int16(1)}, {"int", "INT4", 1, int32(1)}, {"bigint", "INT8", 1, int64(1)},
		{"real", "FLOAT4", 0.5, float32(0.5)}, {"float8", "FLOAT8", 0.1, 0.1}, {"numeric(30,2)", "NUMERIC", uint64(math.MaxUint64), "18446744073709551615.00"},
		{"text", "TEXT", "é", "é"}, {"varchar(3)", "VARCHAR", "abc", "abc"}, {"bytea", "BYTEA", []byte{0}, []byte{0}},
		{"date", "DATE", day, day}, {"timestamp(3)", "TIMESTAMP", day, day}, {"timestamptz", "TIMESTAMPTZ", day, day},
		{"interval", "INTERVAL", time.Minute, "00:01:00"}, {"jsonb", "JSONB", []int{1}, []byte("[1]")}, {"int[]", "_INT4", []int{1, 2}, "{1,2}"},
		{"varchar(3)[]", "_VARCHAR", []string{"abc"}, "{abc}"}, {"numeric(5,2)[]", "_NUMERIC", []float64{1.234}, "{1.23}"},
		{"uuid", "UUID", [16]byte{15: 1}, "00000000-0000-0000-0000-000000000001"},
	} {
		rows, err := db.Query("SELECT $1::"+c.sqlType+", NULL::"+c.sqlType, c.arg)
		require.NoError(t, err, c.sqlType)
		types, err := rows.ColumnTypes()
		require.NoError(t, err)
		assert.Equal(t, c.name, types[0].DatabaseTypeName())
		value, null := reflect.New(types[0].ScanType()), any(1)
		require.True(t, rows.Next())
		require.NoError(t, rows.Scan(value.Interface(), &null))
		require.NoError(t, rows.Close())
		assert.Equal(t, []any{c.want, nil}, []any{value.Elem().Interface(), null}, c.sqlType)

		if precision, scale, ok := types[0].DecimalSize(); assert.Equal(t, c.name == "NUMERIC", ok) && ok {
			assert.Equal(t, []int64{30, 2}, []int64{precision, scale})
		}
		length, _ := types[0].Length()
		assert.Equal(t, map[string]int64{"TEXT": math.MaxInt64, "BYTEA": math.MaxInt64, "VARCHAR": 3}[c.name], length)
	}
}

func TestRowsStreamAndReportLateErrors(t *testing.T) {
	db := open(t, ":memory:", "")
	var quotients []int
	assert.Equal(t, sqlerr.DivisionByZero, sqlerr.CodeOf(db.Select(&quotients, "SELECT 1 / (140000 - i) FROM generate_series(1, 140000) i")))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows, err := db.QueryContext(ctx, "SELECT * FROM generate_series(1, $1::bigint)", int64(1)<<50)
	require.NoError(t, err)
	for rows.Next() {
		cancel()
	}
	assert.ErrorIs(t, rows.Err(), context.Canceled)
}

func TestSqlx(t *testing.T) {
	type person struct {
		ID    int
		Name  string
		Email sql.NullString
		Born  *time.Time `db:"born_on"`
	}
	db := open(t, ":memory:", "CREATE TABLE people (id int PRIMARY KEY, name text, email text, born_on date)")
	people := []person{{1, "who?", sql.NullString{}, new(time.Date(1990, 1, 2, 0, 0, 0, 0, time.UTC))}, {2, "bob", sql.NullString{String: "b@", Valid: true}, nil}}
	_, err := db.NamedExec("INSERT INTO people (id, name, email, born_on) VALUES (:id, :name, :email, :born_on)", people)
	require.NoError(t, err)

	query, args, err := sqlx.In("SELECT * FROM people WHERE id IN (?) ORDER BY id LIMIT ?", []int{1, 2, 3}, 10)
	require.NoError(t, err)
	var got []person
	require.NoError(t, db.Select(&got, db.Rebind(query), args...))
	assert.Equal(t, people, got)

	byName, err := db.PrepareNamed("SELECT * FROM people WHERE name=:name")
	require.NoError(t, err)
	var found person
	require.NoError(t, byName.Get(&found, map[string]any{"name": "bob"}))
	assert.Equal(t, people[1], found)
	assert.ErrorIs(t, byName.Get(&found, person{Name: "nobody"}), sql.ErrNoRows)
}

func TestReachingTheEngine(t *testing.T) {
	type row struct{ V int }
	db := open(t, ":memory:", "CREATE TABLE t (v int)")
	native, err := sqldriver.Engine(db.DB)
	require.NoError(t, err)
	_, err = engine.Append(t.Context(), native, "t", []row{{1}})
	require.NoError(t, err)

	conn, err := db.Connx(t.Context())
	require.NoError(t, err)
	tx, err := conn.BeginTxx(t.Context(), nil)
	require.NoError(t, err)
	require.NoError(t, sqldriver.WithSession(conn.Conn, func(s *engine.Session) error {
		_, err := engine.Append(t.Context(), s, "t", []row{{2}})
		return err
	}))
	assert.Equal(t, 3, get[int](t, tx, "SELECT sum(v) FROM t"))
	require.NoError(t, tx.Rollback())
	require.NoError(t, conn.Close())
	assert.Equal(t, 1, get[int](t, db, "SELECT sum(v) FROM t"))
	assert.Equal(t, sqlerr.InvalidParameterValue, code(sqldriver.Engine(nil)))
}

func TestOpenDBTakesAnyEngine(t *testing.T) {
	native, err := engine.Open(engine.Memory, mysql.Dialect())
	require.NoError(t, err)
	db := sqlx.NewDb(sqldriver.OpenDB(native), "deltaloom")
	require.NoError(t, db.Ping())
	tx := db.MustBegin()
	tx.MustExec("CREATE TABLE `t` (v int)")
	tx.MustExec("INSERT INTO t VALUES (?)", 7)
	require.NoError(t, tx.Commit())
	require.NoError(t, db.MustBeginTx(t.Context(), &sql.TxOptions{ReadOnly: true}).Rollback())
	require.NoError(t, db.Close())

	v, err := engine.QueryRow[int](t.Context(), native, "SELECT v FROM t")
	require.NoError(t, err)
	assert.Equal(t, 7, v)
	require.NoError(t, native.Close())
	assert.ErrorIs(t, sqldriver.OpenDB(native).Ping(), engine.ErrClosed)
}
