package mysql_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/dialect/mysql"
	"github.com/deltaloom/deltaloom/engine"
)

// Lowering puts casts and constants beside a parameter, which must not narrow it.
func TestParameters(t *testing.T) {
	db, err := engine.Open(":memory:", mysql.Dialect())
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	_, err = db.Exec(t.Context(), "CREATE TABLE t (n int, price decimal(5,2), flag boolean)")
	require.NoError(t, err)
	_, err = db.Exec(t.Context(), "INSERT INTO t VALUES (?, ?, ?), (1, 1, 0)", 5, 2.5, 1)
	require.NoError(t, err)

	for _, c := range []struct {
		query string
		args  []any
		want  float64
	}{
		{"SELECT n / ? FROM t WHERE flag", []any{2.5}, 2},
		{"SELECT ? / n FROM t WHERE flag = ?", []any{2.5, 1}, 0.5},
		{"SELECT n * ? FROM t WHERE flag", []any{0.5}, 2.5},
		{"SELECT ? * price FROM t WHERE flag", []any{0.5}, 1.25},
		{"SELECT ? + 1", []any{0.5}, 1.5},
		{"SELECT n DIV ? + n % ? FROM t WHERE flag", []any{2, 3}, 4},
		{"SELECT n FROM t ORDER BY n LIMIT ?, ?", []any{1, 1}, 5},
		{"SELECT SUM(n) FROM t WHERE n IN (?, ?) AND ?", []any{1, 5, 1}, 6},
		{"SELECT LENGTH(CONCAT(?, ?, LEFT('abc', ?)))", []any{"x", 12, 2}, 5},
		{"SELECT DAY(? + INTERVAL ? DAY)", []any{time.Date(2024, 2, 28, 0, 0, 0, 0, time.UTC), 2}, 1},
	} {
		var got float64
		if assert.NoError(t, db.QueryRow(t.Context(), c.query, c.args...).Scan(&got), c.query) {
			assert.Equal(t, c.want, got, c.query)
		}
	}
}

func TestDateArguments(t *testing.T) {
	db := open(t, ":memory:", mysql.Dialect())
	_, err := db.Exec(t.Context(), "CREATE TABLE t (day DATE, at TIMESTAMP NULL, took TIME, name VARCHAR(9) COLLATE utf8mb4_unicode_ci)")
	require.NoError(t, err)
	noonInParis := time.Date(2024, 1, 2, 12, 0, 0, 9e8, time.FixedZone("", 3600))
	_, err = db.Exec(t.Context(), "INSERT INTO t VALUES (?, ?, ?, ?), (NULL, NULL, ?, NULL)", "09-10-11", noonInParis, "1112", "ß", 25*time.Hour)
	require.NoError(t, err)
	rows, err := textRows(db.Query(t.Context(), "SELECT *, day < ?, name = ? FROM t ORDER BY took", "2009-10-11 08:30", "SS"))
	require.NoError(t, err)
	assert.Equal(t, [][]string{
		{"2009-10-11", "2024-01-02 11:00:00", "00:11:12", "ß", "1", "1"}, {"NULL", "NULL", "25:00:00", "NULL", "NULL", "NULL"},
	}, rows)
}
