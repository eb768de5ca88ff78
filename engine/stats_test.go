package engine_test

import (
	"bytes"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

func TestStats(t *testing.T) {
	var seconds atomic.Int64
	db := openAt(t, t.TempDir(), noBackground, engine.WithClock(func() time.Time { return time.Unix(seconds.Load(), 0) }))
	stats := func() engine.Stats {
		s, err := db.Stats()
		require.NoError(t, err)
		return s
	}
	exec(t, db, "CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 1 AS v; CREATE VIEW w AS TABLE s.t; CREATE DYNAMIC TABLE d AS SELECT 6 / v FROM w")
	exec(t, db, "INSERT INTO s.t VALUES (0), (2)")
	seconds.Store(7)
	fails(t, db, "22012", "TABLE d")
	writer := newSession(t, db)
	exec(t, writer, "BEGIN; CREATE TEMP TABLE private (v int)")

	s := stats()
	assert.Equal(t, []any{uint64(5), int64(4), int64(1), nil}, []any{s.Version, s.Calls, s.FailedCalls, s.Err})
	assert.Positive(t, s.DiskBytes)
	require.Len(t, s.Tables, 1)
	assert.Equal(t, []any{"s.t", int64(3), true}, []any{s.Tables[0].Name, s.Tables[0].Rows, s.Tables[0].Bytes > 0})
	d := s.DynamicTables[0]
	assert.Equal(t, []any{"d", uint64(4), 7 * time.Second, int64(2), int64(1)}, []any{d.Name, d.Version, d.Lag, d.Refreshes, d.FailedRefreshes})
	requireCode(t, "22012", d.Err)

	version := exec(t, writer, "DELETE FROM s.t WHERE v = 0; COMMIT").Version
	exec(t, db, "TABLE d")
	d = stats().DynamicTables[0]
	assert.Equal(t, []any{version, time.Duration(0), nil, int64(2), 1}, []any{d.Version, d.Lag, d.Err, d.RowsChanged, len(stats().Tables)})
	require.NoError(t, db.Close())
	assert.ErrorIs(t, second(db.Stats()), engine.ErrClosed)
}

func TestLogging(t *testing.T) {
	var log bytes.Buffer
	db := openAt(t, engine.Memory, noBackground, engine.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	require.NoError(t, second(db.Migrate(t.Context(), "CREATE TABLE t (v int); CREATE DYNAMIC TABLE d AS SELECT 1 / v FROM t", engine.MigrateOptions{})))
	exec(t, db, "INSERT INTO t VALUES (0)")
	fails(t, db, "22012", "TABLE d")
	fails(t, db, "22012", "TABLE d")
	exec(t, db, "DELETE FROM t; TABLE d")
	require.NoError(t, db.Close())
	require.NoError(t, db.Close())
	assert.Regexp(t, `^.*INFO msg="database opened" dir=:memory: version=0 .*
.*INFO msg="schema changed" action="create table" object=t .*
.*INFO msg="schema changed" action="create dynamic table" object=d .*
.*WARN msg="refresh failed" table=d error=".*division by zero.*
.*INFO msg="refresh recovered" table=d
.*INFO msg="database closed" .*
$`, log.String())
}
