// Package parallel runs the parts of one job at the same time.
package parallel

import (
	"cmp"
	"sync"
)

// smallestShare is the least number of rows that is worth handing to another core.
const smallestShare = 2048

// Parts returns how many parts a job over that many rows should have.
func Parts(rows, workers int) int { return max(1, min(workers, rows/smallestShare)) }

// Do calls work for each part in [0, parts), the first on the calling goroutine,
// and returns the first error. A panic in any part is raised again in the caller.
func Do(parts int, work func(part int) error) error {
	if parts == 1 {
		return work(0)
	}
	errs, panics := make([]error, parts), make([]any, parts)
	run := func(part int) {
		defer func() { panics[part] = recover() }()
		errs[part] = work(part)
	}
	var running sync.WaitGroup
	for part := 1; part < parts; part++ {
		running.Go(func() { run(part) })
	}
	run(0)
	running.Wait()
	for _, value := range panics {
		if value != nil {
			panic(value)
		}
	}
	return cmp.Or(errs...)
}
