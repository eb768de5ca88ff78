package workload

import "fmt"

// Each second of a timeline has rowsPerSecond events, from sensorCount sensors.
const (
	rowsPerSecond = 1000
	sensorCount   = 500
)

// timeline sums events by second and sensor, so that all but the latest groups
// are cold. groupBy lists "at" and "k" in either order.
func timeline(name string, rows int64, groupBy string, cases ...Case) *Workload {
	sensor := Column{Name: "k", Distinct: sensorCount, formula: uniform(sensorCount, 1)}
	value := Column{Name: "v", formula: uniform(valueRange, 2)}
	events := Table{Name: "events", Rows: rows, Columns: []Column{{Name: "id", formula: identity}, sensor, value}}
	return &Workload{
		Name: name, Title: fmt.Sprintf("%s events summed by second and sensor, as GROUP BY %s", Count(rows), groupBy),
		Cases: cases, Views: 1, Tables: []Table{events}, AppendOnly: true,
		Query: fmt.Sprintf("SELECT k, to_timestamp(id / %d) AS at, count(*) AS n, sum(v) AS total FROM events GROUP BY %s",
			rowsPerSecond, groupBy),
		RestOfKey: "at = to_timestamp(0)",
		Output:    []Column{sensor, {Name: "CAST(extract(epoch FROM at) AS bigint)"}, {Name: "n"}, {Name: "total"}},
		answer: func(steps []Step, emit func(...int64)) {
			var second int64
			var counts, totals [sensorCount]int64
			finishSecond := func() {
				for k, n := range counts {
					if n > 0 {
						emit(int64(k), second, n, totals[k])
					}
				}
				clear(counts[:])
				clear(totals[:])
			}
			liveFacts(events, steps, func(id, _ int64) {
				if id/rowsPerSecond != second {
					finishSecond()
					second = id / rowsPerSecond
				}
				counts[sensor.value(id)]++
				totals[sensor.value(id)] += value.value(id)
			})
			finishSecond()
		},
	}
}
