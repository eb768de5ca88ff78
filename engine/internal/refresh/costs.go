package refresh

import (
	"math/bits"
	"sync"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/plan"
)

const (
	// After trialAfter rebuilds in a row that no timing of the change backs, and after
	// retrialAfter that one does, the change is applied to see what that costs now.
	trialAfter, retrialAfter = 3, 16
	// A trial also waits for this many rebuilds for each one that it is expected to waste.
	trialPayback = 20
	// A slow refresh that touched less than this part of the rows met a merge or a busy machine, which says nothing.
	leastEvidence = 32
)

// costs is what past refreshes say about each table. It is safe for concurrent use.
type costs struct {
	mutex  sync.Mutex
	tables map[uint64]*tableCosts
}

type tableCosts struct {
	// plan is the one that the rest was measured for.
	plan *plan.Node
	// rebuild is in nanoseconds for each input row, and apply for each row of work.
	rebuild float64
	apply   map[regime]float64
	// rebuilds counts those chosen since a change of some size was last applied.
	rebuilds int
	// fanOuts was estimated when the inputs had fanOutRows rows.
	fanOuts    map[uint64]float64
	fanOutRows int64
}

// regime is a kind of change. The cost of a row depends on its input and on how many come at once.
type regime struct {
	input     uint64
	magnitude int
}

func regimeOf(c *Choice) regime { return regime{c.busiest, bits.Len64(uint64(c.Work))} }

// of returns a table's costs. The caller holds the mutex.
func (c *costs) of(entry *catalog.Entry) *tableCosts {
	t := c.tables[entry.ID]
	if t == nil || t.plan != entry.Dynamic.Plan {
		if c.tables == nil {
			c.tables = map[uint64]*tableCosts{}
		}
		t = &tableCosts{plan: entry.Dynamic.Plan, apply: map[regime]float64{}}
		c.tables[entry.ID] = t
	}
	return t
}

func (c *costs) fanOut(s catalog.Snapshot, entry *catalog.Entry, input uint64, rows int64) float64 {
	c.mutex.Lock()
	t := c.of(entry)
	fanOuts, isStale := t.fanOuts, t.fanOuts == nil || 4*max(rows-t.fanOutRows, t.fanOutRows-rows) > t.fanOutRows+smallChange
	c.mutex.Unlock()
	if isStale {
		fanOuts = FanOuts(s, entry)
		c.mutex.Lock()
		t.fanOuts, t.fanOutRows = fanOuts, rows
		c.mutex.Unlock()
	}
	return max(fanOuts[input], 1)
}

// weigh decides by the timings of similar changes, or else by a guess at apply over rebuild.
func (c *costs) weigh(entry *catalog.Entry, choice *Choice, ratio float64) why {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	t, similar, patience := c.of(entry), regimeOf(choice), trialAfter
	for _, offset := range []int{0, 1, -1} {
		if perRow := t.apply[regime{similar.input, similar.magnitude + offset}]; perRow > 0 && t.rebuild > 0 {
			choice.Apply, choice.Rebuild = time.Duration(perRow*float64(choice.Work)), time.Duration(t.rebuild*float64(max(choice.Total, 1)))
			ratio, patience = float64(choice.Apply)/float64(choice.Rebuild), retrialAfter
			break
		}
	}
	switch {
	case ratio <= 1:
		return applyCostsLess
	case t.rebuilds >= patience && float64(t.rebuilds) >= trialPayback*(ratio-1):
		return trial
	}
	return costsLess
}

// learn takes in a refresh that succeeded.
func (c *costs) learn(entry *catalog.Entry, record *Record) {
	choice := &record.Choice
	if !entry.Dynamic.Incremental || !choice.Rebuilds() && choice.Work < leastWeighed {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	t := c.of(entry)
	switch {
	case choice.Rebuilds() && choice.Total >= leastWeighed:
		if t.rebuild = blend(t.rebuild, float64(record.Duration)/float64(choice.Total)); choice.FallsBack() {
			t.rebuilds++
		}
	case !choice.Rebuilds():
		perRow, touched := float64(record.Duration), record.RowsRead+record.RowsChanged
		if touched*leastEvidence < choice.Total && t.rebuild > 0 {
			perRow = min(perRow, t.rebuild*float64(choice.Total)/2)
		}
		similar := regimeOf(choice)
		t.apply[similar], t.rebuilds = blend(t.apply[similar], perRow/float64(choice.Work)), 0
	}
}

// blend trusts a faster timing more than a slower one, as noise only ever adds.
func blend(old, latest float64) float64 {
	switch {
	case old == 0:
		return latest
	case latest < old:
		return (old + 3*latest) / 4
	}
	return (2*old + latest) / 3
}

// Prune forgets what is known about tables that a catalog no longer has.
func (r *Runtime) Prune(c *catalog.Catalog) {
	r.costs.mutex.Lock()
	for id := range r.costs.tables {
		if c.Entry(id) == nil {
			delete(r.costs.tables, id)
		}
	}
	r.costs.mutex.Unlock()
	r.History.prune(c)
}
