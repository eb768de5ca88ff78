package engine_test

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// The page is another product's advice on dynamic tables. It is not part of this project.
const advicePage = "../../shared/background/hologres-dynamic-tables.txt"

// A statement starts a line with its keyword, and ends at the first semicolon.
var printedStatement = regexp.MustCompile(`(?m)^(?:(?:CREATE|INSERT|REFRESH|SELECT|ALTER|CALL|EXPLAIN|DROP) [^;]*|BEGIN|END);`)

var placeholders = strings.NewReplacer(
	"hg_experimental_xxx = xxx", "work_mem = '16MB'", "hg_experimental_xxx", "work_mem",
	"  ...\n) AS ...", "freshness = '1 minutes') AS SELECT category_id, count(*) AS n FROM products GROUP BY 1",
)

// adviceStep is what goes with one statement of the page, which starts as given.
type adviceStep struct {
	starts string
	// fresh starts a new database, and before does what the page's prose asks for or takes for granted.
	fresh  bool
	before string
	// The rows of check, or else of the statement itself, must match want.
	check, want string
}

func adviceSteps() []adviceStep {
	const (
		sameSum   = "SELECT order_count, abs(amount_sum - (SELECT sum(amount) FROM orders WHERE user_id = 1)) < 1e-6 FROM order_agg WHERE user_id = 1"
		settings  = "SELECT refresh_settings FROM system.dynamic_tables"
		mutable   = "SELECT append_only FROM system.tables WHERE table_name = 'orders'"
		matched   = "SELECT count(*), count(user_name), count(*) FILTER (WHERE user_name = 'new') FROM order_customer"
		itemRows  = "; SELECT lineitem_id, product_name, category_name FROM "
		items     = `^1\|nail\|tools 2\|stray\|NULL 3\|NULL\|NULL$`
		smallJoin = `(?s)Scan lineitems.*[jJ]oin.*Scan products.*Scan categories`
	)
	return []adviceStep{
		{starts: "CREATE TABLE orders", fresh: true}, {starts: "INSERT"},
		{starts: "CREATE DYNAMIC", check: "SELECT count(*) FROM order_agg", want: "^0$"},
		{starts: "REFRESH", check: sameSum, want: `^10\|t$`}, {starts: "SELECT", want: `^1\|10\|[0-9.]+$`},
		{starts: "INSERT", check: "SELECT order_count FROM order_agg WHERE user_id = 1", want: "^10$"},
		{starts: "REFRESH", check: sameSum, want: `^11\|t$`}, {starts: "SELECT", want: `^1\|11\|[0-9.]+$`},
		{starts: "ALTER", check: "SELECT auto_refresh_enable, row_count FROM system.dynamic_tables", want: `^t\|100000$`},
		{starts: "ALTER", check: settings, want: "^work_mem=16MB$"}, {starts: "ALTER", check: settings, want: "^$"},
		{starts: "REFRESH", check: "SELECT refresh_mode, rows_read FROM system.refresh_history", want: `^full\|1000000 incremental\|[12]\d{4} incremental\|0$`},
		{starts: "CALL", before: "DROP TABLE order_agg", check: mutable, want: "^t$"}, {starts: "CALL", check: mutable, want: "^f$"},

		{starts: "CREATE TABLE order_details", fresh: true},
		{
			starts: "CREATE DYNAMIC", check: "REFRESH TABLE order_detail_summary; SELECT * FROM order_detail_summary ORDER BY 1",
			before: "INSERT INTO order_details SELECT i, 7, i, 8, i, timestamp '2030-01-01 09:00' + i * interval '25 s' FROM generate_series(1, 4) i",
			want:   `^09:00\|8\|7\|3 09:01\|8\|7\|7$`,
		},

		{starts: "CREATE TABLE orders", fresh: true}, {starts: "INSERT"}, {starts: "CREATE TABLE customers"}, {starts: "INSERT"},
		{
			starts: "CREATE DYNAMIC", want: `^1000000\|999990\|0$`,
			check: "REFRESH TABLE order_customer; UPDATE customers SET user_name = 'new' WHERE user_id = 5; REFRESH TABLE order_customer;" + matched,
		},
		{starts: "REFRESH OVERWRITE", check: matched, want: `^1000000\|999990\|10$`},

		{starts: "CREATE TABLE orders", fresh: true}, {starts: "INSERT"}, {starts: "CREATE TABLE lineitems"}, {starts: "INSERT"},
		{starts: "CREATE TABLE categories"}, {starts: "INSERT"},
		// Building over all ten million items would take too long, so only the first thousand orders stay.
		{
			starts: "CREATE DYNAMIC TABLE order_detail\n", before: "DELETE FROM orders WHERE order_id > 1000", want: `^10000\|9990\|category_1$`,
			check: "REFRESH TABLE order_detail; SELECT count(*), count(category_name), min(category_name) FROM order_detail",
		},
		{starts: "CREATE DYNAMIC TABLE order_detail_dt", check: "REFRESH TABLE order_detail_dt; SELECT count(*) FROM order_detail_dt", want: "^10000$"},
		{
			starts: "CREATE VIEW", before: "DROP TABLE order_detail; UPDATE categories SET category_name = 'new' WHERE category_id = 7",
			check: "SELECT count(*), min(category_name) FROM order_detail WHERE order_id = 7", want: `^10\|new$`,
		},

		{starts: "CREATE TABLE lineitems", fresh: true}, {starts: "CREATE TABLE products"}, {starts: "CREATE TABLE categories"},
		{
			starts: "CREATE DYNAMIC", check: "REFRESH TABLE lineitem_detail" + itemRows + "lineitem_detail WHERE lineitem_id < 4 ORDER BY 1", want: items,
			before: `INSERT INTO lineitems SELECT i, i, i FROM generate_series(1, 100) i; INSERT INTO categories VALUES (1, 'tools');
				INSERT INTO products VALUES (1, 'nail', 1), (2, 'stray', 9)`,
		},
		{starts: "EXPLAIN", want: smallJoin}, {starts: "DROP"},
		{starts: "CREATE DYNAMIC", check: "REFRESH TABLE lineitem_detail_opt" + itemRows + "lineitem_detail_opt WHERE lineitem_id < 4 ORDER BY 1", want: items},
		{starts: "EXPLAIN", want: smallJoin}, {starts: "DROP"},
		{starts: "CREATE DYNAMIC", check: "REFRESH TABLE lineitem_detail" + itemRows + "lineitem_detail WHERE lineitem_id < 4 ORDER BY 1", want: items},
		{starts: "EXPLAIN", want: smallJoin},

		{starts: "CREATE DYNAMIC TABLE orders_agg_dt", before: "CREATE DYNAMIC TABLE orders_agg AS SELECT count(*) FROM products"},
		{starts: "SELECT", want: `^[19]\|1$`}, {starts: "BEGIN"}, {starts: "DROP"}, {starts: "CREATE VIEW"},
		{starts: "END", check: "SELECT * FROM orders_agg ORDER BY 1", want: `^1\|1 9\|1$`},
	}
}

func TestEveryExampleOfTheAdvicePageRunsAsPrinted(t *testing.T) {
	page, err := os.ReadFile(advicePage)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip(err)
	}
	require.NoError(t, err)
	statements, steps := printedStatement.FindAllString(placeholders.Replace(string(page)), -1), adviceSteps()
	require.Len(t, statements, len(steps))
	var db *engine.DB
	var s *engine.Session
	for i, step := range steps {
		require.True(t, strings.HasPrefix(statements[i], step.starts), "statement %d is %s", i, statements[i])
		if step.fresh {
			if db != nil {
				require.NoError(t, db.Close())
			}
			db = openAt(t, engine.Memory)
			s = newSession(t, db)
		}
		exec(t, s, step.before)
		got := query(t, s, statements[i])
		if step.check != "" {
			got = query(t, s, step.check)
		}
		if step.want != "" {
			assert.Regexp(t, step.want, got, statements[i])
		}
	}
}
