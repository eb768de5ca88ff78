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
