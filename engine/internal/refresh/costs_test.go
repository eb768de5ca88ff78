package refresh

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/plan"
)

func TestTimingsOverruleTheGuess(t *testing.T) {
	const total, work = 1_000_000, 100_000
	var c costs
	entry := &catalog.Entry{Dynamic: &catalog.Dynamic{Incremental: true, Plan: &plan.Node{}}}
	// refresh weighs a change, and then learns that a rebuild took 100 ms or that applying took so long.
	refresh := func(guess float64, applying time.Duration, rowsRead int64) why {
		record := Record{Choice: Choice{Work: work, Total: total}, Duration: applying, RowsRead: rowsRead}
		if record.Choice.Why = c.weigh(entry, &record.Choice, guess); record.Choice.Rebuilds() {
			record.Duration = 100 * time.Millisecond
		}
		c.learn(entry, &record)
		return record.Choice.Why
	}
	for range trialPayback {
		assert.Equal(t, costsLess, refresh(2, 10*time.Millisecond, work))
	}
	assert.Equal(t, trial, refresh(2, 10*time.Millisecond, work))
	assert.Equal(t, applyCostsLess, refresh(2, time.Minute, 10), "the trial showed the guess to be wrong")
	assert.Equal(t, applyCostsLess, refresh(2, time.Second, work), "a slow refresh that touched few rows is no evidence")
	assert.Equal(t, costsLess, refresh(0.1, time.Second, work))

	entry.Dynamic.Plan = &plan.Node{}
	assert.Equal(t, applyCostsLess, refresh(0.1, time.Second, work), "a new plan starts afresh")
}
