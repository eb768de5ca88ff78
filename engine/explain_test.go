package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestExplainNamesComputedColumns(t *testing.T) {
	db := open(t, "CREATE TABLE t (a int, b int); CREATE TABLE u (c int)", noBackground)
	for sql, want := range map[string]string{
		"SELECT sum(a * b) FROM t":                    "sum((a * b))",
		"SELECT count(*) FILTER (WHERE a > 1) FROM t": "count(*) FILTER (a > 1)",
		"SELECT count(*) FROM t GROUP BY abs(a)":      "Group key: abs",
		"SELECT a FROM t LEFT JOIN u ON a + b = c":    "left rows by ((a + b))",
		"SELECT a FROM t ORDER BY a - b DESC LIMIT 1": "(a - b) DESC",
		"SELECT a, c FROM t, u":                       "all left rows",
	} {
		exec(t, db, "CREATE OR REPLACE DYNAMIC TABLE d AS "+sql)
		assert.Contains(t, query(t, db, "EXPLAIN REFRESH TABLE d"), want, sql)
	}
}
