package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/deltaloom/deltaloom/dialect/mysql"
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
