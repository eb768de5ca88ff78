package console_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/console"
	"github.com/deltaloom/deltaloom/engine"
)

const endless = "SELECT sum(i) FROM generate_series(1, 1000000000000) AS i"

func TestQueryGivesTextAndPlacedErrors(t *testing.T) {
	f := open(t, console.Config{}, "CREATE TABLE t (price numeric(5,2)); INSERT INTO t VALUES (1.5)")
	a := f.query("SET TIME ZONE 'UTC'; SELECT price, 9007199254740993 AS big, NULL::text AS nothing, '' AS empty FROM t")
	assert.Equal(t, [][]any{{"1.50", "9007199254740993", nil, ""}}, a.Rows)
	assert.Equal(t, struct{ Name, Type string }{"price", "numeric(5,2)"}, a.Columns[0])
	assert.Len(t, f.query("SELECT /*+HINT Nothing(t) */ * FROM t").Warnings, 1)

	a = f.query("SELECT 1,\n  prise FROM t")
	assert.Equal(t, []any{400, "42703", 2, 3}, []any{a.status, a.Error.Code, a.Error.Line, a.Error.Column})
	assert.Contains(t, a.Error.Hint, "price")
	assert.Equal(t, "22012", f.query("SELECT 1 / (i - 500) FROM generate_series(1, 600) AS i").Error.Code)

	for _, body := range []string{"", "SELECT 1", `{}`, `{"sql": " "}`, `{"sql": 1}`, `{"sql": "SELECT 1", "limit": 5}`, `{"sql": "SELECT 1"}}`} {
		w := f.send(request("POST", "/api/query", body))
		assert.Equal(t, 400, w.Code, body)
		assert.Contains(t, w.Body.String(), "the body must be like", body)
	}
	require.NoError(t, f.db.Close())
	assert.Equal(t, 503, f.query("SELECT 1").status)
}

func TestQueryChangesNothingAndTouchesNoFile(t *testing.T) {
	f := open(t, console.Config{}, "CREATE TABLE t (a int); INSERT INTO t VALUES (1); CREATE DYNAMIC TABLE d AS SELECT * FROM t")
	before, err := f.db.Stats()
	require.NoError(t, err)
	for _, sql := range []string{
		"INSERT INTO t VALUES (2)", "SELECT 1; DELETE FROM t", "DROP TABLE t CASCADE", "CREATE TEMP TABLE u (a int)", "REFRESH OVERWRITE TABLE d",
		"BEGIN READ WRITE; DELETE FROM t; COMMIT", "COMMIT; DELETE FROM t", "RESET ALL; TRUNCATE t", "EXPLAIN ANALYZE DELETE FROM t",
		"EXPLAIN ANALYZE REFRESH TABLE d", "CHECKPOINT",
	} {
		assert.Equal(t, "25006", f.query(sql).Error.Code, sql)
	}
	after, err := f.db.Stats()
	require.NoError(t, err)
	assert.Equal(t, before.Version, after.Version)

	in, out := filepath.Join(t.TempDir(), "in.csv"), filepath.Join(t.TempDir(), "out.csv")
	require.NoError(t, os.WriteFile(in, []byte("a\n1\n"), 0o600))
	for _, sql := range []string{"SELECT * FROM read_csv('" + in + "')", "COPY t TO '" + out + "'"} {
		assert.Equal(t, "42501", f.query(sql).Error.Code, sql)
	}
	assert.NoFileExists(t, out)
	assert.Equal(t, 400, f.query("COPY t TO STDOUT").status)

	assert.Equal(t, 200, f.query("BEGIN; SELECT * FROM t").status)
	assert.Empty(t, f.query("SELECT * FROM system.snapshots WHERE held_by LIKE '%transaction%'").Rows, "a transaction outlived its request")
}

func TestQueryLimits(t *testing.T) {
	f := open(t, console.Config{}, "")
	a := f.query("SELECT * FROM generate_series(1, 1000)")
	assert.Equal(t, []any{1000, false}, []any{len(a.Rows), a.MoreRows})
	a = f.query("SELECT * FROM generate_series(1, 1000000000000)")
	assert.Equal(t, []any{1000, true}, []any{len(a.Rows), a.MoreRows})

	a = f.query("SELECT repeat('日', 2000), repeat('a', 4096)")
	assert.Equal(t, [][]any{{strings.Repeat("日", 4096/3) + "…", strings.Repeat("a", 4096)}}, a.Rows)
	assert.Equal(t, 1, a.ClippedCells)
	assert.Less(t, len(f.query("SELECT repeat('a', 100000)::int").Error.Message), 5000)

	a = f.query("SELECT t, t, t, t FROM repeat('a', 4096) AS t, generate_series(1, 1000)")
	assert.True(t, a.MoreRows)
	assert.InDelta(t, 4<<20/(4*4096), len(a.Rows), 1)

	assert.Equal(t, 413, f.query("SELECT 1"+strings.Repeat(" ", 256<<10)).status)
}

func TestQueryTimesOutWhateverItSets(t *testing.T) {
	a := open(t, console.Config{QueryTimeout: 20 * time.Millisecond}, "").query("SET statement_timeout = 0; " + endless)
	assert.Equal(t, "57014", a.Error.Code)
	assert.Contains(t, a.Error.Message, "20ms")
}

func TestBusyQueriesAreLimitedAndEndWithTheirClients(t *testing.T) {
	started := make(chan struct{})
	f := open(t, console.Config{QueryTimeout: time.Hour}, "", engine.WithVolatileFunction("started", func() bool {
		started <- struct{}{}
		return true
	}))
	ctx, leave := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			assert.Contains(t, f.send(f.queryRequest("SELECT started(); "+endless).WithContext(ctx)).Body.String(), "57014")
		})
		<-started
	}
	assert.Equal(t, 429, f.query("SELECT 1").status)
	assert.Equal(t, 200, f.send(request("GET", "/api/overview", "")).Code, "the page needs no query's slot")
	leave()
	clients.Wait()
	assert.Equal(t, 200, f.query("SELECT 1").status)
}
