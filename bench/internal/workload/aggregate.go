package workload

import "fmt"

const (
	valueRange = 1_000_000
	valueShift = 271_829
)

// aggregateShape selects a variant of the aggregate workload.
type aggregateShape struct {
	rows, groups         int64
	text, nulls, mutable bool
}

// aggregate is count, sum, min and max by key.
func aggregate(name, title string, shape aggregateShape, cases ...Case) *Workload {
	key := Column{Name: "k", Distinct: shape.groups, formula: covering(shape.groups, 1)}
	value := Column{Name: "v", formula: uniform(valueRange, 2)}
	if shape.text {
		key.Prefix = "customer_"
	}
	if shape.nulls {
		key.formula, value.formula = nullable(key.formula, 101), nullable(value.formula, 11)
	}
	events := Table{Name: "events", Rows: shape.rows, Columns: []Column{{Name: "id", formula: identity}, key, value}}
	return &Workload{
		Name: name, Title: title, Cases: cases, Views: 1,
		Tables:     []Table{events},
		AppendOnly: !shape.mutable,
		Query:      "SELECT k, count(*) AS n, sum(v) AS total, min(v) AS lo, max(v) AS hi FROM events GROUP BY k",
		Output:     []Column{key, {Name: "n"}, {Name: "total"}, {Name: "lo"}, {Name: "hi"}},
		Statements: map[Kind]string{
			Update: fmt.Sprintf("UPDATE events SET v = (v + %d) %% %d WHERE id BETWEEN $1 AND $2", valueShift, valueRange),
			Delete: "DELETE FROM events WHERE id BETWEEN $1 AND $2",
		},
		DuckDB: duckDBAggregate(shape.nulls),
		SQLite: []string{
			"CREATE TABLE result (k integer PRIMARY KEY, n integer, total integer, lo integer, hi integer)",
			"INSERT INTO result SELECT k, count(*), sum(v), min(v), max(v) FROM events GROUP BY k",
			`CREATE TRIGGER maintain AFTER INSERT ON events BEGIN
				INSERT INTO result VALUES (new.k, 1, new.v, new.v, new.v)
				ON CONFLICT (k) DO UPDATE SET n = n + 1, total = total + new.v, lo = min(lo, new.v), hi = max(hi, new.v);
			END`,
		},
		answer: func(steps []Step, emit func(...int64)) { aggregateAnswer(events, steps, emit) },
	}
}

func duckDBAggregate(nulls bool) HandWritten {
	const (
		groups = "SELECT k, count(*) AS n, sum(v)::bigint AS total, min(v) AS lo, max(v) AS hi FROM events %s GROUP BY k"
		merge  = "MERGE INTO result r USING (%s) d ON r.k %s d.k "
		insert = " WHEN NOT MATCHED THEN INSERT VALUES (d.k, d.n, d.total, d.lo, d.hi)"
	)
	equals, total := "=", "r.total + d.total"
	if nulls {
		equals, total = "IS NOT DISTINCT FROM", "coalesce(r.total + d.total, r.total, d.total)"
	}
	change := fmt.Sprintf(merge, fmt.Sprintf(groups, "WHERE id BETWEEN $1 AND $2"), equals)
	add := change + "WHEN MATCHED THEN UPDATE SET n = r.n + d.n, total = " + total +
		", lo = least(r.lo, d.lo), hi = greatest(r.hi, d.hi)" + insert

	// A group that loses an extreme is marked with an impossible minimum, and only such groups are read again.
	retract := change + `WHEN MATCHED AND r.n = d.n THEN DELETE
		WHEN MATCHED THEN UPDATE SET n = r.n - d.n, total = r.total - d.total,
			lo = CASE WHEN d.lo = r.lo OR d.hi = r.hi THEN -1 ELSE r.lo END`
	repair := "UPDATE result r SET lo = d.lo, hi = d.hi FROM (" +
		fmt.Sprintf(groups, "WHERE k IN (SELECT k FROM result WHERE lo = -1)") + ") d WHERE r.k = d.k"
	return HandWritten{
		Query:  fmt.Sprintf(groups, ""),
		Before: map[Kind][]string{Update: {retract}, Delete: {retract}},
		After:  map[Kind][]string{Append: {add}, Update: {add, repair}, Delete: {repair}},
	}
}

func aggregateAnswer(events Table, steps []Step, emit func(...int64)) {
	type group struct{ n, values, total, lo, hi int64 }
	key, value := events.Columns[1], events.Columns[2]
	groups := make([]group, key.Distinct+1) // The first is for the NULL key.
	liveFacts(events, steps, func(id, updates int64) {
		g := &groups[key.value(id)+1]
		g.n++
		v := value.value(id)
		if v == null {
			return
		}
		v = (v + updates*valueShift) % valueRange
		if g.values++; g.values == 1 {
			g.lo = v
		}
		g.total, g.lo, g.hi = g.total+v, min(g.lo, v), max(g.hi, v)
	})
	for i, g := range groups {
		if g.values == 0 {
			g.total, g.lo, g.hi = null, null, null
		}
		if g.n > 0 {
			emit(int64(i)-1, g.n, g.total, g.lo, g.hi)
		}
	}
}
