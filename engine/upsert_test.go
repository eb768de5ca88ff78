package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// These upserts have more keys than they keep in memory.
func TestALargeUpsertKnowsTheRowsItHasMet(t *testing.T) {
	db := open(t, "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0), (2, 2)")
	// The last row repeats one that was updated, one that was left as it was, or a new one.
	for _, repeated := range []int{1, 2, 3} {
		fails(t, db, "21000", `
			INSERT INTO t SELECT CASE WHEN i = 150000 THEN $1 ELSE i END, i FROM generate_series(1, 150000) i
			ON CONFLICT (id) DO UPDATE SET v = excluded.v`, repeated)
	}

	exec(t, db, "INSERT INTO t SELECT i % 150000, i FROM generate_series(1, 160000) i ON CONFLICT DO NOTHING")
	require.Equal(t, "150000|150000|11250074999", query(t, db, "SELECT count(*), max(v), sum(v) FROM t"))
}
