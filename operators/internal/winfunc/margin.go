package winfunc

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

// Zone says how a row stands to a changed row.
type Zone int

// The zones, in the order in which a walk away from the change meets them.
const (
	// Affected rows may have the changed row in a frame.
	Affected Zone = iota
	// Context rows may be in a frame of an affected row.
	Context
	// Outside rows are neither.
	Outside
)

// The directions of a Margin.
const (
	Forward  = 1
	Backward = -1
)

// Margin follows a walk through one partition, away from a changed row. It does
// not look at the unbounded ends of frames.
type Margin struct {
	window    *Window
	env       *expr.Env
	direction int

	zone Zone
	// origin is the row from which the zone is measured, and walked the distance from it.
	origin, last row
	walked       extent
	// originLimits is set in the Context zone.
	originLimits []limitValues
}

type row struct {
	batch *vector.Batch
	index int
}

// NewMargin starts a walk from row i of b. Rows must stay as they are while it lasts.
func (w *Window) NewMargin(env *expr.Env, direction int, b *vector.Batch, i int) *Margin {
	return &Margin{window: w, env: env, direction: direction, origin: row{b, i}, last: row{b, i}}
}

// Next takes row i of b, with all its copies, as the next of the walk. It must not be called after it returns Outside.
func (m *Margin) Next(b *vector.Batch, i int) Zone {
	next := row{b, i}
	tied := m.window.readsPeers && m.window.arePeers(m.last.batch, m.last.index, b, i)
	if !tied {
		m.walked.groups++
	}
	for !tied && m.zone != Outside && !m.covers(next) {
		m.zone++
		if m.zone == Context {
			m.origin, m.walked, m.originLimits = m.last, extent{groups: 1}, m.limitsOf(m.last, m.direction)
		}
	}
	m.last = next
	m.walked.rows += b.Weight(i)
	return m.zone
}

// covers reports whether r is still in the current zone.
func (m *Margin) covers(r row) bool {
	// Affected rows look back towards the change, and need context from further on.
	reach := m.window.ahead
	if (m.zone == Affected) == (m.direction == Forward) {
		reach = m.window.back
	}
	if m.walked.rows < reach.rows || m.walked.groups <= reach.groups {
		return true
	}
	limits, target, direction := m.originLimits, r, m.direction
	if m.zone == Affected {
		limits, target, direction = m.limitsOf(r, -m.direction), m.origin, -m.direction
	}
	for _, limit := range limits {
		if direction*limit.compare(target.batch.Cols[limit.key.Column], target.index, 0) <= 0 {
			return true
		}
	}
	return false
}

func (m *Margin) limitsOf(r row, direction int) []limitValues {
	limits := make([]limitValues, len(m.window.limits))
	for i, limit := range m.window.limits {
		limits[i] = limit.of(m.env, r.batch.Cols[limit.key.Column].Slice(r.index, r.index+1)).loosened(m.env, direction)
	}
	return limits
}
