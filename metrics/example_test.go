package metrics_test

import (
	"fmt"
	"log"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/metrics"
)

func ExampleNewCollector() {
	db, err := engine.Open(engine.Memory)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.NewCollector(db))

	families, err := registry.Gather()
	if err != nil {
		log.Fatal(err)
	}
	up := families[len(families)-1]
	fmt.Println(up.GetName(), up.GetMetric()[0].GetGauge().GetValue())
	// Output: deltaloom_up 1
}
