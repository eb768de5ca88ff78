package operators

import (
	"fmt"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// profile is what EXPLAIN ANALYZE counts. Only a program compiled for one has
// counters, so that other runs pay nothing for them.
type profile struct {
	mutex sync.Mutex
	// running is charged with the time since it was set.
	running *measured
	since   time.Time
}

// Measured returns a copy of the query whose Explain shows what its one run did.
func (q *Query) Measured(functions *expr.Registry) (*Query, error) {
	p, err := compile(q.program.plan, functions, &profile{})
	return &Query{p}, err
}

// Measured returns a copy of the view whose Explain shows what its one refresh did.
func (v *View) Measured(functions *expr.Registry) (*View, error) {
	counting, err := compileView(v.program.plan, functions, v.fingerprint, &profile{})
	if err != nil {
		return nil, err
	}
	counting.owner = nil // so that every deleted row passes the counters
	return counting, nil
}

// Chunks counts the chunks that the scans of a measured query read and skipped.
func (q *Query) Chunks() (read, skipped int) {
	for _, op := range q.program.byNode {
		if o, isScan := op.(*scan); isScan {
			r, s := o.chunks()
			read, skipped = read+r, skipped+s
		}
	}
	return read, skipped
}

// switchTo charges the time from now on to o, which may be nil, and returns the one charged so far.
func (p *profile) switchTo(o *measured) *measured {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	previous, now := p.running, time.Now()
	if previous != nil {
		previous.time += now.Sub(p.since)
	}
	p.running, p.since = o, now
	return previous
}

// measured counts an operator's rows, and the time spent in it and not in its inputs.
type measured struct {
	op      operator
	profile *profile
	// inLoop is set if each call is another round, and not a repeat of the same change.
	inLoop              bool
	inserted, retracted int64
	time                time.Duration
}

// measure wraps the operator that has just been compiled, and the state that it registered.
func (c *compiler) measure(op operator) operator {
	if c.profile == nil {
		return op
	}
	o := &measured{op: op, profile: c.profile, inLoop: len(c.loops) > 0}
	for i, part := range c.stateful {
		if _, done := part.(measuredPart); !done {
			c.stateful[i] = measuredPart{part, o}
		}
	}
	return o
}

func (o *measured) changes(s *step, emit emitter) error {
	var inserted, retracted int64
	caller := o.profile.switchTo(o)
	defer o.profile.switchTo(caller)
	err := o.op.changes(s, func(b *vector.Batch) error {
		o.profile.mutex.Lock()
		for i := range b.Len {
			inserted, retracted = inserted+max(b.Weight(i), 0), retracted-min(b.Weight(i), 0)
		}
		o.profile.mutex.Unlock()
		o.profile.switchTo(caller)
		defer o.profile.switchTo(o)
		return emit(b)
	})
	if o.inLoop {
		inserted, retracted = inserted+o.inserted, retracted+o.retracted
	}
	o.inserted, o.retracted = max(o.inserted, inserted), max(o.retracted, retracted)
	return err
}

func (o *measured) explain(x *explainer) []operator {
	rows := fmt.Sprint(o.inserted)
	if x.maintained {
		rows = fmt.Sprintf("+%d -%d", o.inserted, o.retracted)
	}
	x.actual = fmt.Sprintf(" (rows=%s time=%.3f ms)", rows, float64(o.time)/float64(time.Millisecond))
	return []operator{o.op}
}

type measuredPart struct {
	part  stateful
	owner *measured
}

func (p measuredPart) advance(s *step) error {
	defer p.owner.profile.switchTo(p.owner.profile.switchTo(p.owner))
	return p.part.advance(s)
}

// scanProfile is what one scan took from its table. Its methods do nothing on nil.
type scanProfile struct {
	mutex sync.Mutex
	// table is nil unless the scan ran as a query does.
	table    *state.Table
	read     roaring.Bitmap
	keySlots []int
	lookedUp int64
}

// chunks counts the chunks that a measured scan read and skipped.
func (o *scan) chunks() (read, skipped int) {
	p := o.profile
	if p.table == nil {
		return 0, 0
	}
	read = int(p.read.GetCardinality())
	return read, p.table.Chunks() - read
}

func (p *scanProfile) noteChunk(t *state.Table, chunk int) {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.table = t; chunk >= 0 {
		p.read.AddInt(chunk)
	}
}

func (p *scanProfile) noteLookup(rows int) {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.lookedUp += int64(rows)
}

// readTable is readSource for a table, which notes the chunks that the rows come from.
func (p *scanProfile) readTable(c *Context, t *state.Table, slots []int, r restriction, emit emitter) error {
	p.noteChunk(t, -1)
	if r.isEmpty() {
		return nil
	}
	p.keySlots, _ = r.bestKey(t)
	return readSource(c, Source{Table: t}, withRowID(slots), r, func(b *vector.Batch) error {
		ids := b.Cols[len(slots)].Words
		for len(ids) > 0 {
			chunk := t.ChunkOf(ids[0])
			p.noteChunk(t, chunk)
			if ids = ids[1:]; len(ids) > 0 && t.ChunkOf(ids[len(ids)-1]) == chunk {
				break // rows come in id order
			}
		}
		return emit(b.WithCols(b.Cols[:len(slots)]))
	})
}
