package report

import (
	"fmt"
	"slices"

	"github.com/deltaloom/deltaloom/bench/internal/measure"
	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

var systemTitles = map[string]string{
	workload.Deltaloom: "Deltaloom", workload.DuckDB: "DuckDB incremental", workload.DuckDBRecompute: "DuckDB recompute",
	workload.InMemory: "Deltaloom in memory", workload.SQLite: "SQLite", workload.PgIVM: "pg_ivm", workload.Fsync: "write and fsync",
}

// A quantity is one figure of a cell, of which less is better.
type quantity struct {
	of    func(*measure.Cell) float64
	spell func(float64) string
	// better and worse describe a ratio.
	better, worse string
}

var (
	medianTime = quantity{func(c *measure.Cell) float64 { return c.MedianMS }, duration, "faster", "slower"}
	timePerRow = quantity{func(c *measure.Cell) float64 { return c.MedianMS / float64(c.Rows) }, duration, "faster", "slower"}
	cpuTime    = quantity{func(c *measure.Cell) float64 { return c.CPUMS }, duration, "less", "more"}
	peakMemory = quantity{func(c *measure.Cell) float64 { return float64(c.PeakMemoryBytes) }, size, "smaller", "larger"}
	diskSize   = quantity{func(c *measure.Cell) float64 { return float64(c.DiskBytes) }, size, "smaller", "larger"}
)

// verdict compares a figure of Deltaloom's with another. The target is met if theirs/ours reaches factor.
type verdict struct {
	workload, caseName, against string
	quantity
	ours, theirs, factor float64
}

func (v verdict) met() bool { return v.theirs >= v.ours*v.factor }

func (v verdict) row() []string {
	ratio := fmt.Sprintf("%sx %s", significant(v.theirs/v.ours), v.better)
	if v.theirs < v.ours {
		ratio = fmt.Sprintf("%sx %s", significant(v.ours/v.theirs), v.worse)
	}
	target := fmt.Sprintf("%gx %s", v.factor, v.better)
	if v.factor == 1 {
		target = "no " + v.worse
	} else if v.factor < 1 {
		target = fmt.Sprintf("at most %.3gx %s", 1/v.factor, v.worse)
	}
	outcome := "MISSED"
	if v.met() {
		outcome = "met"
	}
	return []string{v.workload, v.caseName, v.spell(v.ours), v.against, v.spell(v.theirs), ratio, target, outcome}
}

// judge collects a verdict for each target whose figures were measured.
type judge struct {
	*Results
	verdicts []verdict
}

func (r *Results) verdicts() []verdict {
	j := &judge{Results: r}
	j.changeTargets()
	j.statementTargets()
	j.variantTargets()
	j.longTargets()
	return j.verdicts
}

func (j *judge) changeTargets() {
	for _, w := range []string{"agg", "agg-many", "join", "join-agg", "agg-text", "agg-nulls", "agg-mutable"} {
		j.againstPeer(w, "append-1", workload.Fsync, 1/2.5)
		j.againstPeer(w, "append-1", workload.DuckDB, 9)
		j.againstPeer(w, "append-100", workload.DuckDB, 12)
		j.againstPeer(w, "append-100", workload.SQLite, 4)
	}
	j.againstPeer("agg", "append-0.1%", workload.DuckDB, 5)
	j.againstPeer("agg", "append-0.1%", workload.DuckDBRecompute, 100)
	j.againstPeer("agg", "append-1%", workload.DuckDB, 3)
	j.againstPeer("agg-many", "append-0.1%", workload.DuckDB, 25)
	j.againstPeer("agg-many", "append-0.1%", workload.DuckDBRecompute, 400)
	j.againstPeer("agg-many", "append-1%", workload.DuckDB, 10)
	j.againstPeer("join", "append-1%", workload.DuckDB, 2)
	j.againstPeer("join", "append-1%", workload.DuckDBRecompute, 50)
	j.againstPeer("join", "update-1%", workload.DuckDB, 1.4)
	j.againstPeer("join", "delete-1%", workload.DuckDB, 1.8)
	j.againstPeer("join", "products-10", workload.DuckDB, 30)
	for _, c := range []string{"append-1%", "update-1%", "delete-1%"} {
		j.againstPeer("join-agg", c, workload.DuckDB, 1)
	}
	for _, w := range []string{"agg", "agg-many", "join", "join-agg", "agg-mutable"} {
		j.againstPeer(w, measure.Build, workload.DuckDB, 1/2.0)
	}
}

func (j *judge) statementTargets() {
	const inMemoryMS = 0.03
	for _, w := range []string{"agg", "join", "join-agg"} {
		j.againstPeer(w, "append-1", workload.SQLite, 1)
		if c := j.cell(w, workload.InMemory, "append-1"); c != nil {
			j.verdicts = append(j.verdicts, verdict{w, "append-1 in memory", "limit on time", medianTime, c.MedianMS, inMemoryMS, 1})
		}
	}
	j.againstPeer("agg", "insert-refresh-1%", workload.DuckDB, 4)
	j.againstPeer("join", "insert-refresh-1%", workload.DuckDB, 3)
}

func (j *judge) variantTargets() {
	for _, w := range []string{"agg-text", "agg-nulls"} {
		for _, c := range []string{measure.Build, "append-0.1%", "append-1%"} {
			j.compare(w, c, medianTime, "integer keys, no NULLs", j.own("agg", c), 1/2.0)
		}
	}
	j.againstPeer("agg-mutable", "update-0.1%", workload.DuckDB, 1)
	j.againstPeer("agg-mutable", "delete-0.1%", workload.DuckDB, 1)
	j.againstPeer("agg", "lookup", workload.SQLite, 1)
	j.againstPeer("agg-many", "lookup", workload.SQLite, 1)
	j.compare("agg", "commit-64", timePerRow, "one writer, per commit", j.own("agg", "commit-1"), 10)
	// One more copy of the join's indexes for each view would take several times the space.
	j.compare("views-20", measure.Build, diskSize, "disk with one view", j.own("join-agg", measure.Build), 1/1.5)
	for _, c := range []string{"append-1", "append-0.1%"} {
		j.compare("views-20", c, medianTime, "one view", j.own("join-agg", c), 1/4.0)
	}
}

func (j *judge) longTargets() {
	const megabyte, gigabyte = 1 << 20, 1 << 30
	for _, w := range []string{"scale-medium", "scale-large"} {
		j.compare(w, "append-0.1%", medianTime, "scale-small", j.own("scale-small", "append-0.1%"), 1/1.5)
	}
	for _, w := range []string{"cold-large", "cold-swapped"} {
		j.compare(w, "append-0.1%", medianTime, "cold-small", j.own("cold-small", "append-0.1%"), 1/1.5)
	}
	for _, w := range []string{"memory-groups", "memory-join", "memory-insert"} {
		j.peakWithin(w, gigabyte)
	}
	j.peakWithin("steady-commits", 200*megabyte)
	j.peakWithin("join-large", 2*gigabyte)
	if run := j.run("join-large", workload.Deltaloom); run != nil {
		j.verdicts = append(j.verdicts, verdict{run.Workload, measure.Build, "limit on state", diskSize, float64(run.StateBytes), 500 * megabyte, 1})
	}
	if j.Rows == workload.FullSize {
		const published = "Hologres's published CPU time, on other hardware"
		j.compare("join-large", measure.Build, cpuTime, published, &measure.Cell{CPUMS: 255_000}, 3)
		j.compare("join-large", "append-1%", cpuTime, published, &measure.Cell{CPUMS: 6886}, 3)
	}
	for _, w := range []string{"steady-updates", "steady-commits"} {
		j.compare(w, "part-10", medianTime, "time in part 2", j.own(w, "part-2"), 1/1.5)
		j.compare(w, "part-10", peakMemory, "peak memory in part 2", j.own(w, "part-2"), 1/1.5)
		j.compare(w, "part-10", diskSize, "disk in part 2", j.own(w, "part-2"), 1/2.0)
	}
}

func (j *judge) own(w, caseName string) *measure.Cell { return j.cell(w, workload.Deltaloom, caseName) }

func (j *judge) againstPeer(w, caseName, peer string, factor float64) {
	j.compare(w, caseName, medianTime, systemTitles[peer], j.cell(w, peer, caseName), factor)
}

func (j *judge) peakWithin(w string, limit int64) {
	if run := j.run(w, workload.Deltaloom); run != nil {
		last := run.Cells[len(run.Cells)-1]
		j.compare(w, last.Case, peakMemory, "limit on peak memory", &measure.Cell{PeakMemoryBytes: limit}, 1)
	}
}

func (j *judge) compare(w, caseName string, q quantity, against string, theirs *measure.Cell, factor float64) {
	if ours := j.own(w, caseName); ours != nil && theirs != nil {
		j.verdicts = append(j.verdicts, verdict{w, caseName, against, q, q.of(ours), q.of(theirs), factor})
	}
}

func countMet(verdicts []verdict) int {
	return len(slices.DeleteFunc(slices.Clone(verdicts), func(v verdict) bool { return !v.met() }))
}
