package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRulesCanBeShownAndDisabled(t *testing.T) {
	s := newSession(t, open(t, "CREATE TABLE t AS SELECT generate_series(1, 5) AS n"))
	const best = "SELECT n FROM (SELECT n, rank() OVER (ORDER BY n DESC) AS r FROM t) q WHERE r <= 1"
	assert.Regexp(t, `Top.*Rules: .*rank_filters`, query(t, s, "EXPLAIN (RULES) "+best))
	assert.Contains(t, query(t, s, "EXPLAIN "+best), "Top")
	assert.NotContains(t, query(t, s, "EXPLAIN (RULES off) "+best), "Rules")

	exec(t, s, "SET disabled_rules = 'rank_filters, hoist_maps'; CREATE DYNAMIC TABLE d AS "+best)
	assert.NotContains(t, query(t, s, "EXPLAIN (RULES) "+best), "rank_filters")
	assert.Contains(t, query(t, s, "EXPLAIN "+best), "Window")
	assert.Contains(t, query(t, s, "EXPLAIN REFRESH TABLE d"), "Window")
	assert.Equal(t, "5", query(t, s, "TABLE d"))
	assert.Contains(t, fails(t, s, "22023", "SET disabled_rules = 'decorrelate'").Hint, "rank_filters")
}
