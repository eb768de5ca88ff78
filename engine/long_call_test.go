package engine_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// The match would take minutes. Wherever it is evaluated, at planning too, the statement's end has to reach it.
func TestTimeoutStopsOneLongCall(t *testing.T) {
	const match = "LIKE '%' || repeat('a_', 400000) || 'b%'"
	const constant = "repeat('a', 1000000) LIKE '%' || repeat('a_', 250000) || 'b%'"
	db := openAt(t, engine.Memory)
	_, err := db.Exec(t.Context(), "CREATE TABLE t AS SELECT repeat('a', 5000000) AS s")
	require.NoError(t, err)
	session := db.Session(engine.Setting("statement_timeout", "30ms"))
	defer func() { require.NoError(t, session.Close()) }()
	for _, sql := range []string{
		"SELECT s ? FROM t", "DELETE FROM t WHERE s ?", "ALTER TABLE t ADD CHECK (s ?)", "SELECT try_cast(s ? AS int) FROM t",
		"CREATE DYNAMIC TABLE d AS SELECT FROM t WHERE s ?",
		"SELECT !", "CREATE VIEW v AS SELECT !", "CREATE DYNAMIC TABLE d AS SELECT ! FROM t", "ALTER TABLE t ADD b bool DEFAULT (!)",
	} {
		_, err := session.Exec(t.Context(), strings.NewReplacer("?", match, "!", constant).Replace(sql))
		require.Equal(t, sqlerr.QueryCanceled, sqlerr.CodeOf(err), "%s: %v", sql, err)
	}
}

func TestCancellingStopsABatchOfGoCalls(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	calls := 0
	db := openAt(t, engine.Memory, engine.WithFunction("slow", func(n int64) int64 {
		calls++
		cancel()
		return n
	}))
	_, err := db.Exec(ctx, "SELECT slow(g) FROM generate_series(1, 1000) g")
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, 1, calls)
}
