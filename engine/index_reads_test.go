package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

// The reference for each read is a subquery with an OFFSET, through which no condition or order reaches the scan.
func TestReadsThroughKeys(t *testing.T) {
	var rowsRead *int64
	knobs := tuning.Knobs{NoBackground: true, ChunkRows: 256, PageRows: 32, WatchRowsRead: func(counter *int64) { rowsRead = counter }}
	db := openAt(t, engine.Memory, tuning.With(knobs))
	defer func() { require.NoError(t, db.Close()) }()
	exec(t, db, `CREATE TABLE t (id int PRIMARY KEY, code int, name text, team int, day date);
		CREATE INDEX ON t (code); CREATE INDEX ON t (name); CREATE INDEX ON t (team, code);
		INSERT INTO t SELECT n, nullif(c, 77), 'user ' || c, c % 50, date '2024-01-01' + n / 1000
			FROM (SELECT n, n * 7919 % 10000 AS c FROM generate_series(0, 9999) n) s;
		CREATE DYNAMIC TABLE daily AS SELECT code / 10 AS band, day, count(*) FROM t GROUP BY 1, 2;
		CREATE DYNAMIC TABLE totals AS SELECT id / 2 AS player, sum(code) AS total FROM t GROUP BY 1;
		CREATE INDEX ON totals (total, player)`)

	const all = 20_000
	reads := []struct {
		from, rest string
		mostRead   int64
	}{
		{"t", "ORDER BY id DESC LIMIT 20", 20},
		{"t", "ORDER BY code DESC, id LIMIT 5 OFFSET 5", 30},
		{"t", "ORDER BY code DESC NULLS LAST, id LIMIT 5", 20},
		{"t", "WHERE code > $1 ORDER BY code, id LIMIT 5", 20},
		{"t", "WHERE code BETWEEN $1 AND $1 + 9 ORDER BY id", 30},
		{"t", "WHERE team = $1 % 50 AND code < $1 ORDER BY code DESC, id LIMIT 3", 20},
		{"t", "WHERE (team, code) > ($1 % 50, $1) ORDER BY team, code, id LIMIT 3", 20},
		{"t", "WHERE name LIKE 'user ' || $1::int + 1000 || '%' ORDER BY id", 20},
		{"t", "WHERE code = $1 OR id = $1 OR name = 'user ' || $1 ORDER BY id", 20},
		{"t", "WHERE code = $1 ORDER BY id DESC LIMIT 20", 20},
		{"totals", "ORDER BY total DESC, player LIMIT 20", 60},
		{"totals", "WHERE (total, player) < ($1, 7) ORDER BY total DESC, player DESC LIMIT 20", 60},
		{"daily", "WHERE band = $1 / 10 ORDER BY day", 20},
		{"daily", "WHERE day = '2024-01-03' AND band >= $1 / 10 ORDER BY band LIMIT 4", 20},
		// These walks are given up.
		{"t", "WHERE id % 1000 = $1 % 1000 ORDER BY code DESC, id LIMIT 8", all},
		{"t", "ORDER BY team, day DESC, id LIMIT 210", all},
		{"daily", "ORDER BY day DESC, count DESC, band LIMIT 5", all},
		{"t", "WHERE code < $1 OR team = 3 ORDER BY id", all},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 8 {
		k := random.IntN(9000)
		exec(t, db, fmt.Sprintf("UPDATE t SET code = code + 1 WHERE id %% 97 = %d; DELETE FROM t WHERE id BETWEEN %d AND %[2]d + 40", k%97, k))
		for _, read := range reads {
			rest := strings.ReplaceAll(read.rest, "$1", fmt.Sprint(k))
			want := query(t, db, fmt.Sprintf("SELECT * FROM (TABLE %s OFFSET 0) s %s", read.from, rest))
			assert.Equal(t, want, query(t, db, "SELECT * FROM "+read.from+" "+rest), rest)
			assert.LessOrEqual(t, *rowsRead, read.mostRead, rest)
		}
	}
}

func TestAPreparedReadMayReturnFewRowsAndThenVeryMany(t *testing.T) {
	db := open(t, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 150000)")
	statement, err := db.Prepare(t.Context(), "SELECT id FROM t WHERE id <= $1")
	require.NoError(t, err)
	for _, rows := range []int64{3, 5, 150000, 2, 0, 1000, 150000} {
		result, err := statement.Exec(t.Context(), rows)
		require.NoError(t, err)
		require.Equal(t, rows, result.RowsAffected)
	}
}
