package workload

import (
	"fmt"
	"strings"
)

// Checksum sums up a result: its number of rows, and a sum of their hashes.
type Checksum struct {
	Rows int64 `json:"rows"`
	Hash int64 `json:"hash"`
}

var multipliers = []int64{48_271, 69_621, 16_807, 39_373, 742_939, 950_707}

// ChecksumQuery returns the SQL that computes a result's Checksum.
func (w *Workload) ChecksumQuery(result string) string {
	terms := make([]string, len(w.Output))
	for i, c := range w.Output {
		number := c.Name
		if c.Prefix != "" {
			number = fmt.Sprintf("substr(%s, %d)", c.Name, len(c.Prefix)+1)
		}
		terms[i] = fmt.Sprintf("coalesce(CAST(%s AS bigint) + 1, 0) * %d", number, multipliers[i])
	}
	return fmt.Sprintf("SELECT count(*), CAST(sum(x * x %% %[1]d) AS bigint) FROM (SELECT (%[2]s) %% %[1]d AS x FROM %[3]s) AS mixed",
		prime, strings.Join(terms, " + "), result)
}

// Expected returns the checksum of the right result after the given steps.
// Plain Go computes it, so it can judge systems that had time for different steps.
func (w *Workload) Expected(steps []Step) Checksum {
	var sum Checksum
	w.answer(steps, func(row ...int64) {
		var x int64
		for i, value := range row {
			x += (value + 1) * multipliers[i]
		}
		x %= prime
		sum.Rows++
		sum.Hash += x * x % prime
	})
	return sum
}

// liveFacts passes on each fact that is left after steps, and how often it was updated.
func liveFacts(facts Table, steps []Step, emit func(id, updates int64)) {
	const deleted = -1
	rows := facts.Rows
	var updates []int32
	for _, step := range steps {
		switch step.Kind {
		case Append, Commit, InsertAndRefresh:
			rows = step.Last + 1
		case Update, Delete:
			updates = append(updates, make([]int32, max(0, int(step.Last)+1-len(updates)))...)
			for id := step.First; id <= step.Last; id++ {
				if updates[id]++; step.Kind == Delete {
					updates[id] = deleted
				}
			}
		}
	}
	for id := range rows {
		if id >= int64(len(updates)) {
			emit(id, 0)
		} else if updates[id] != deleted {
			emit(id, int64(updates[id]))
		}
	}
}
