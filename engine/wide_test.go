package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// letters has 40 groups of 5 rows, with 8 kB of one letter each, so that few groups make a batch.
const letters = `CREATE TABLE t AS SELECT k, n, repeat(chr(96 + n), 8000 + k) AS s FROM generate_series(1, 40) k, generate_series(1, 5) n;`

func lettersOf(k int, of string) (list string) {
	for _, letter := range of {
		list += strings.Repeat(string(letter), 8000+k)
	}
	return list
}

func TestListsThatOutgrowABatchAreRightAfterEachRefresh(t *testing.T) {
	const lists = "SELECT k, count(*) AS c, string_agg(s, '' ORDER BY n) AS up, array_agg(s ORDER BY n DESC) AS down, max(s) AS m FROM t GROUP BY k"
	db := open(t, letters+`CREATE DYNAMIC TABLE v WITH (auto_refresh_mode = 'incremental') AS `+lists+`;
		CREATE DYNAMIC TABLE joined WITH (auto_refresh_mode = 'incremental') AS
			SELECT l.* FROM t JOIN (`+lists+`) l USING (k) WHERE n = 3`, engine.WithMemoryLimit(8<<20))
	requireLists := func(groups int, up, down string) {
		for _, source := range []string{"v", "joined", "(" + lists + ") x"} {
			rows, err := db.Query(t.Context(), "SELECT k, c, up, array_to_string(down, ''), m FROM "+source+" ORDER BY k")
			require.NoError(t, err)
			k := 0
			for rows.Next() {
				k++
				want := []string{fmt.Sprint(k), fmt.Sprint(len(up)), lettersOf(k, up), lettersOf(k, down), lettersOf(k, down[:1])}
				for i, value := range want {
					got, _ := rows.Text(i)
					require.True(t, got == value, "column %d of group %d in %s", i, k, source)
				}
			}
			require.NoError(t, rows.Err())
			require.Equal(t, groups, k, source)
		}
	}
	requireLists(40, "abcde", "edcba")
	exec(t, db, "DELETE FROM t WHERE n = 5 OR k > 35")
	requireLists(35, "abcd", "dcba")
	exec(t, db, "UPDATE t SET n = 9, s = replace(s, 'a', 'z') WHERE n = 1")
	requireLists(35, "bcdz", "zdcb")
}

func TestWindowListsThatOutgrowABatch(t *testing.T) {
	db := open(t, letters)
	rows, err := db.Query(t.Context(), `SELECT k, n, string_agg(s, '') OVER (PARTITION BY k ORDER BY n),
		string_agg(s, '' ) OVER (PARTITION BY k ORDER BY n ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING),
		string_agg(s, '') FILTER (WHERE n < 0) OVER (PARTITION BY k ORDER BY n) IS NULL FROM t`)
	require.NoError(t, err)
	count := 0
	for ; rows.Next(); count++ {
		var k, n int
		var running, whole string
		var isNull bool
		require.NoError(t, rows.Scan(&k, &n, &running, &whole, &isNull))
		require.True(t, running == lettersOf(k, "abcde"[:n]) && whole == lettersOf(k, "abcde") && isNull, "row %d of group %d", n, k)
	}
	require.NoError(t, rows.Err())
	require.Equal(t, 200, count)
}

func TestAWideningCountMayFailOnRowsThatDoNotReachIt(t *testing.T) {
	db := open(t, "")
	require.Equal(t, "150", query(t, db,
		"SELECT sum(length(CASE WHEN g > 0 THEN repeat('x', 100 / g) ELSE '' END)) FROM generate_series(0, 2) g"))
}
