package core

import (
	"slices"
	"sync"
)

// morselQueue gives each lane neighbouring morsels, so that keys which grow with time seldom
// reach two lanes. A lane that has finished its own takes the later half of another's.
type morselQueue struct {
	mutex sync.Mutex
	left  []morselRange
	// err is that of the morsel failed. The ones after it are not wanted.
	err    error
	failed int
}

type morselRange struct{ from, until int }

func (r morselRange) size() int { return r.until - r.from }

func newMorselQueue(morsels, lanes int) *morselQueue {
	q := &morselQueue{left: make([]morselRange, lanes), failed: morsels}
	for lane := range q.left {
		q.left[lane] = morselRange{lane * morsels / lanes, (lane + 1) * morsels / lanes}
	}
	return q
}

// next returns a lane's next morsel, or -1 if none is left.
func (q *morselQueue) next(lane int) int {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	own := &q.left[lane]
	if own.size() <= 0 {
		longest := slices.MaxFunc(q.left, func(a, b morselRange) int { return a.size() - b.size() })
		if longest.size() <= 0 {
			return -1
		}
		middle := longest.from + longest.size()/2
		q.left[slices.Index(q.left, longest)].until = middle
		*own = morselRange{middle, longest.until}
	}
	own.from++
	return own.from - 1
}

func (q *morselQueue) fail(morsel int, err error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if morsel > q.failed {
		return
	}
	q.failed, q.err = morsel, err
	for lane := range q.left {
		q.left[lane].until = min(q.left[lane].until, morsel)
	}
}

func (q *morselQueue) failure() error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.err
}
