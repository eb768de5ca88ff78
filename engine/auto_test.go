package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func lastRefresh(t *testing.T, r runner, table, columns string) string {
	t.Helper()
	return query(t, r, "SELECT "+columns+" FROM system.refresh_history WHERE table_name = $1 ORDER BY refresh_start DESC LIMIT 1", table)
}

const sales = `CREATE TABLE sales AS SELECT i AS id, i % 10 AS shop, i % 7 AS amount FROM generate_series(1, 7000) i;
	CREATE TABLE shops (id int PRIMARY KEY, region int); INSERT INTO shops SELECT i, i % 2 FROM generate_series(0, 9) i;`

func TestAutoModeWeighsTheChangeAndSaysWhy(t *testing.T) {
	db := open(t, sales+`CREATE DYNAMIC TABLE totals AS SELECT shop, count(*) AS n, sum(amount) AS total FROM sales GROUP BY shop;
		CREATE DYNAMIC TABLE above AS SELECT shop, total FROM totals;
		CREATE DYNAMIC TABLE always WITH (auto_refresh_mode = incremental) AS SELECT sum(amount) FROM sales`, noBackground)
	assert.Equal(t, "21000|21000", query(t, db, "UPDATE sales SET amount = amount + 0 WHERE id = 1; SELECT sum(total), (TABLE always) FROM above"))
	assert.Equal(t, "incremental|applying is cheaper: 2 changes to 7000 input rows", lastRefresh(t, db, "totals", "refresh_mode, reason"))

	assert.Equal(t, "21700|21700", query(t, db, "UPDATE sales SET amount = amount + (shop = 3)::int; SELECT sum(total), (TABLE always) FROM above"))
	assert.Equal(t, "full|rebuilding is cheaper: 14000 changes to 7000 input rows|t|t",
		lastRefresh(t, db, "totals", "refresh_mode, reason, peak_memory_bytes > 0, cpu_ms >= 0"))
	assert.Equal(t, "incremental|2", lastRefresh(t, db, "above", "refresh_mode, rows_changed"), "a dependant gets only the difference")
	assert.Equal(t, "incremental", lastRefresh(t, db, "always", "refresh_mode"))

	exec(t, db, "UPDATE sales SET amount = 1; REFRESH TABLE totals WITH (refresh_mode = incremental)")
	assert.Equal(t, "incremental", lastRefresh(t, db, "totals", "refresh_mode"))
	assert.Equal(t, "7001", query(t, db, "INSERT INTO sales VALUES (0, 0, 1); SELECT sum(total) FROM above"))
}

func TestAutoModeCountsFanOut(t *testing.T) {
	db := open(t, sales+`CREATE DYNAMIC TABLE regions AS SELECT region, count(DISTINCT sales.id) FROM sales JOIN shops ON shop = shops.id GROUP BY 1;
		CREATE DYNAMIC TABLE matched AS SELECT region, sum(amount) FROM sales JOIN shops FOR SYSTEM_TIME AS OF PROCTIME() s ON shop = s.id GROUP BY 1`, noBackground)
	assert.Equal(t, "2|3500 3|3500", query(t, db, "UPDATE shops SET region = region + 2; SELECT * FROM regions ORDER BY 1"))
	assert.Equal(t, "full|rebuilding is cheaper: 20 changes to 7010 input rows, about 14000 with fan-out", lastRefresh(t, db, "regions", "refresh_mode, reason"))

	exec(t, db, "UPDATE sales SET amount = 9; SELECT * FROM matched")
	assert.Contains(t, lastRefresh(t, db, "matched", "refresh_mode, reason"), "incremental|a rebuild would rematch")
}

func TestARefreshThatOnlyItsTransactionSawSaysSo(t *testing.T) {
	db := open(t, summed, noBackground)
	exec(t, db, "BEGIN; INSERT INTO t VALUES (2); SELECT * FROM total; COMMIT; SELECT * FROM total")
	assert.Equal(t, "unpublished succeeded", query(t, db, "SELECT status FROM system.refresh_history WHERE started_by = 'read'"))
}
