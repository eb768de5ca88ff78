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
