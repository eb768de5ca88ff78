package metrics_test

import (
	"os"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/metrics"
)

func TestCollector(t *testing.T) {
	db, err := engine.Open(engine.Memory)
	require.NoError(t, err)
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(metrics.NewCollector(db))
	manual, err := os.ReadFile("../docs/embedding.md")
	require.NoError(t, err)
	gather := func() map[string]float64 {
		families, err := registry.Gather()
		require.NoError(t, err)
		values := map[string]float64{}
		for _, family := range families {
			name, m := family.GetName()[len("deltaloom_"):], family.GetMetric()[0]
			assert.Contains(t, string(manual), "`"+name+"`")
			for _, label := range m.GetLabel() {
				name += " " + label.GetValue()
			}
			values[name] = m.GetGauge().GetValue() + m.GetCounter().GetValue()
		}
		return values
	}

	_, err = db.Exec(t.Context(), "CREATE TABLE t (v int); CREATE DYNAMIC TABLE d AS SELECT 1 / v FROM t; INSERT INTO t VALUES (0), (1); TABLE d")
	require.Error(t, err)
	assert.Subset(t, gather(), map[string]float64{
		"up": 1, "commits_total": 3, "calls_total": 1, "failed_calls_total": 1, "storage_failed": 0, "table_rows t": 2, "dynamic_table_failing d": 1,
	})
	require.NoError(t, db.Close())
	assert.Equal(t, map[string]float64{"up": 0}, gather())
}

func TestTablesWhoseNamesLookAlikeHaveLabelsOfTheirOwn(t *testing.T) {
	db, err := engine.Open(engine.Memory)
	require.NoError(t, err)
	defer func() { assert.NoError(t, db.Close()) }()
	_, err = db.Exec(t.Context(), `CREATE SCHEMA a; CREATE SCHEMA "a.b"; CREATE SCHEMA """a";
		CREATE TABLE a.b (); CREATE TABLE "a.b" (); CREATE TABLE """a"."b""" (); CREATE TABLE "Plain name" (); CREATE TEMP TABLE "Plain name" ();
		CREATE DYNAMIC TABLE "a.b".c AS SELECT 1; CREATE DYNAMIC TABLE a."b.c" AS SELECT 1; CREATE DYNAMIC TABLE "a.b.c" AS SELECT 1`)
	require.NoError(t, err)
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(metrics.NewCollector(db))
	families, err := registry.Gather()
	require.NoError(t, err)
	labels := map[string][]string{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			for _, label := range m.GetLabel() {
				labels[family.GetName()] = append(labels[family.GetName()], label.GetValue())
			}
		}
	}
	assert.ElementsMatch(t, []string{`a.b`, `"a.b"`, `"""a".b"`, `Plain name`}, labels["deltaloom_table_rows"])
	assert.ElementsMatch(t, []string{`"a.b".c`, `a."b.c"`, `"a.b.c"`}, labels["deltaloom_refreshes_total"])
}
