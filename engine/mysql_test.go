package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/dialect/mysql"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

func TestMySQLWrites(t *testing.T) {
	db := open(t, "CREATE TABLE `t` (id int AUTO_INCREMENT PRIMARY KEY, name varchar(9) UNIQUE, n int);"+
		"CREATE DYNAMIC TABLE total AS SELECT IFNULL(sum(n), 0) FROM `t`", mysql.Dialect())
	const all = "SELECT * FROM t ORDER BY id"

	exec(t, db, "INSERT INTO t VALUES (NULL, 'a', 1), (10, 'b', 2), (NULL, ?, 3)", "c")
	assert.Equal(t, "1|a|1 10|b|2 11|c|3", query(t, db, all))

	// Each row meets those before it, on any key.
	exec(t, db, "INSERT INTO t VALUES (1, 'x', 10), (20, 'a', 100), (21, 'd', 4), (22, 'd', 40) ON DUPLICATE KEY UPDATE n = n + VALUES(n)")
	assert.Equal(t, "1|a|111 10|b|2 11|c|3 21|d|44", query(t, db, all))

	exec(t, db, "REPLACE INTO t VALUES (1, 'b', 5), (30, 'e', 6), (30, 'f', 7)")
	assert.Equal(t, "1|b|5 11|c|3 21|d|44 30|f|7", query(t, db, all))
	assert.Equal(t, "59", query(t, db, "SELECT * FROM total"))
}

func TestMySQLTakesBoolArguments(t *testing.T) {
	db := open(t, "CREATE TABLE t (id int, done boolean)", mysql.Dialect())
	exec(t, db, "INSERT INTO t VALUES (1, ?), (2, ?)", true, false)
	assert.Equal(t, "1|1", query(t, db, "SELECT * FROM t WHERE done = ?", true))
}

func TestReleasedColumnsKeepTheirCollation(t *testing.T) {
	released := fixtures(t)[0]
	db := openAt(t, released.unpack(t), append(fixtureOptions(tuning.Knobs{}), mysql.Dialect())...)
	exec(t, db, "INSERT INTO products VALUES (901, 'Odd'), (902, 'odd')")
	assert.Equal(t, "902", query(t, db, "SELECT id FROM products WHERE category = 'odd'"))
	assert.Equal(t, "2", query(t, db, "SELECT COUNT(DISTINCT category) FROM products WHERE id > 900"))
}

func TestMigrateKeepsTheTypesOfReleasedMySQLColumns(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir)
	// This is how format 1 translated the declaration below.
	exec(t, db, `CREATE TABLE t (name varchar(9), code varchar(2), size text NOT NULL DEFAULT 's' CHECK (size IN ('s', 'm')), took interval,
		edited timestamp(0) ON UPDATE date_trunc('second', localtimestamp))`)
	require.NoError(t, db.Close())

	db = openAt(t, dir, mysql.Dialect())
	assert.Equal(t, "add column t.added, add constraint t_took_check", migrate(t, db, `CREATE TABLE t (name VARCHAR(9), code CHAR(2),
		size ENUM('s', 'm') NOT NULL, took TIME, edited DATETIME ON UPDATE NOW(), added VARCHAR(9))`))
	exec(t, db, "INSERT INTO t (name, added) VALUES ('a', 'a')")
	assert.Equal(t, "0|1|s", query(t, db, "SELECT name = 'A', added = 'A', size FROM t"))
	_, err := db.Exec(t.Context(), "INSERT INTO t (size) VALUES ('xl')")
	requireCode(t, "23514", err)
}
