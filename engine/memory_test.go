package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

func TestAJoinKeyWithTooManyRowsStaysWithinTheMemoryLimit(t *testing.T) {
	const limit, rows = 16 << 20, 1_000_000
	db := open(t, "", engine.WithMemoryLimit(limit))
	exec(t, db, fmt.Sprintf(`CREATE TABLE few AS SELECT 0 AS k, g AS n FROM generate_series(1, 3) g;
		CREATE TABLE many AS SELECT 0 AS k, g AS n FROM generate_series(1, %d) g`, rows))
	for i, condition := range []string{"few.k = many.k AND few.n + many.n > 0", "few.n + many.n > 0"} {
		exec(t, db, fmt.Sprintf(`CREATE DYNAMIC TABLE v%d WITH (auto_refresh_mode = 'full') AS
			SELECT count(many.n) AS pairs FROM few LEFT JOIN many ON %s`, i, condition))
		var pairs, peak int
		require.NoError(t, db.QueryRow(t.Context(), fmt.Sprintf(`SELECT pairs, peak_memory_bytes
			FROM v%[1]d, system.refresh_history WHERE table_name = 'v%[1]d'`, i)).Scan(&pairs, &peak))
		require.Equal(t, 3*rows, pairs)
		require.Less(t, peak, limit/2)
	}
}

func TestReturningPastTheMemoryLimitFailsAndChangesNothing(t *testing.T) {
	db := open(t, "CREATE TABLE t (n bigint)", engine.WithMemoryLimit(16<<20))
	fails(t, db, "53200", "INSERT INTO t SELECT generate_series(1, 3000000) RETURNING n")
	require.Equal(t, "0", query(t, db, "SELECT count(*) FROM t"))
}

func TestUnreadResultsAndNestedQueriesDoNotKeepOthersWaitingForEver(t *testing.T) {
	const sorted = "SELECT s FROM t ORDER BY s"
	var db *engine.DB
	nested := engine.WithFunction("nested", func(depth int64) (count int64, err error) {
		// The function is called while its statement holds memory for the sort below it.
		sql := "SELECT count(s) FROM (" + sorted + " OFFSET 0) x"
		if depth > 0 {
			sql = fmt.Sprintf("SELECT nested(%d + length(s) - 32) FROM (%s OFFSET 99999 LIMIT 1) x", depth-1, sorted)
		}
		err = db.QueryRow(t.Context(), sql).Scan(&count)
		return count, err
	})
	// Under this limit two statements can spill at a time.
	db = open(t, `CREATE TABLE t (s text); CREATE DYNAMIC TABLE v AS SELECT DISTINCT s FROM t;
		INSERT INTO t SELECT md5(g::text) FROM generate_series(1, 100000) g`, engine.WithMemoryLimit(16<<20), nested)
	var unread []*engine.Rows
	for range 2 {
		rows, err := db.Query(t.Context(), sorted)
		require.NoError(t, err)
		unread = append(unread, rows)
	}
	require.Equal(t, "100000", query(t, db, "SELECT count(s) FROM (SELECT s FROM v ORDER BY s OFFSET 0) x"))
	require.Equal(t, "100000", query(t, db, "SELECT nested(2)"))
	for _, rows := range unread {
		count := 0
		for rows.Next() {
			count++
		}
		require.NoError(t, rows.Err())
		require.Equal(t, 100000, count)
	}
}
