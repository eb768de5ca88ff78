// Package metrics offers a database's statistics to Prometheus.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/deltaloom/deltaloom/engine"
)

// NewCollector returns a collector of what db.Stats reports, under names that start
// with deltaloom_. To register several, tell them apart with prometheus.WrapRegistererWith.
func NewCollector(db *engine.DB) prometheus.Collector { return collector{db} }

// metric is one figure of a T.
type metric[T any] struct {
	description *prometheus.Desc
	kind        prometheus.ValueType
	value       func(T) float64
}

func newMetric[T any](name, help string, kind prometheus.ValueType, value func(T) float64, labels ...string) metric[T] {
	return metric[T]{prometheus.NewDesc("deltaloom_"+name, help, labels, nil), kind, value}
}

const (
	gauge   = prometheus.GaugeValue
	counter = prometheus.CounterValue
)

type (
	database = engine.Stats
	table    = engine.TableStats
	dynamic  = engine.DynamicTableStats
)

var upMetrics = []metric[error]{
	newMetric("up", "1 if the database is open.", gauge, func(err error) float64 { return 1 - failed(err) }),
}

var databaseMetrics = []metric[database]{
	newMetric("commits_total", "Commits since the database was created.", counter, func(s database) float64 { return float64(s.Version) }),
	newMetric("calls_total", "Calls that ran SQL or loaded rows.", counter, func(s database) float64 { return float64(s.Calls) }),
	newMetric("failed_calls_total", "Calls that failed.", counter, func(s database) float64 { return float64(s.FailedCalls) }),
	newMetric("disk_bytes", "Size of the database's files.", gauge, func(s database) float64 { return float64(s.DiskBytes) }),
	newMetric("cache_bytes", "Size of the cached columns and pages.", gauge, func(s database) float64 { return float64(s.CacheBytes) }),
	newMetric("storage_failed", "1 while a failure of storage keeps the database read-only.", gauge, func(s database) float64 { return failed(s.Err) }),
}

var tableMetrics = []metric[table]{
	newMetric("table_rows", "Rows of a table.", gauge, func(s table) float64 { return float64(s.Rows) }, "table"),
	newMetric("table_bytes", "Size of a table's rows.", gauge, func(s table) float64 { return float64(s.Bytes) }, "table"),
}

var dynamicMetrics = []metric[dynamic]{
	newMetric("dynamic_table_bytes", "Size of a dynamic table's result and state.", gauge, func(s dynamic) float64 { return float64(s.Bytes) }, "table"),
	newMetric("dynamic_table_lag_seconds", "How far a dynamic table is behind.", gauge, func(s dynamic) float64 { return s.Lag.Seconds() }, "table"),
	newMetric("dynamic_table_failing", "1 if a dynamic table's latest refresh failed.", gauge, func(s dynamic) float64 { return failed(s.Err) }, "table"),
	newMetric("refreshes_total", "Refreshes of a dynamic table.", counter, func(s dynamic) float64 { return float64(s.Refreshes) }, "table"),
	newMetric("failed_refreshes_total", "Refreshes that failed.", counter, func(s dynamic) float64 { return float64(s.FailedRefreshes) }, "table"),
	newMetric("refresh_seconds_total", "Time that refreshes took.", counter, func(s dynamic) float64 { return s.RefreshTime.Seconds() }, "table"),
	newMetric("refresh_rows_read_total", "Rows of inputs and state that refreshes read.", counter, func(s dynamic) float64 { return float64(s.RowsRead) }, "table"),
	newMetric("refresh_rows_changed_total", "Rows of the result that refreshes changed.", counter, func(s dynamic) float64 { return float64(s.RowsChanged) }, "table"),
}

func failed(err error) float64 {
	if err != nil {
		return 1
	}
	return 0
}

type collector struct{ db *engine.DB }

func (collector) Describe(out chan<- *prometheus.Desc) {
	describe(out, upMetrics)
	describe(out, databaseMetrics)
	describe(out, tableMetrics)
	describe(out, dynamicMetrics)
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	stats, err := c.db.Stats()
	if collect(out, upMetrics, err); err != nil {
		return
	}
	collect(out, databaseMetrics, stats)
	for _, s := range stats.Tables {
		collect(out, tableMetrics, s, s.Name)
	}
	for _, s := range stats.DynamicTables {
		collect(out, dynamicMetrics, s, s.Name)
	}
}

func describe[T any](out chan<- *prometheus.Desc, metrics []metric[T]) {
	for _, m := range metrics {
		out <- m.description
	}
}

func collect[T any](out chan<- prometheus.Metric, metrics []metric[T], of T, labels ...string) {
	for _, m := range metrics {
		out <- prometheus.MustNewConstMetric(m.description, m.kind, m.value(of), labels...)
	}
}
