package core

import (
	"fmt"
	"sync"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Profile is what EXPLAIN ANALYZE counts. Only a program compiled for one has
// counters, so that other runs pay nothing for them.
type Profile struct {
	mutex sync.Mutex
	// running is charged with the time since it was set.
	running *measured
	since   time.Time
}

// switchTo charges the time from now on to o, which may be nil, and returns the one charged so far.
func (p *Profile) switchTo(o *measured) *measured {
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
	op      Operator
	profile *Profile
	// inLoop is set if each call is another round, and not a repeat of the same change.
	inLoop              bool
	inserted, retracted int64
	time                time.Duration
}

// measure wraps the operator that has just been compiled, and the state that it registered.
func (c *Compiler) measure(op Operator) Operator {
	if c.profile == nil {
		return op
	}
	o := &measured{op: op, profile: c.profile, inLoop: len(c.Loops) > 0}
	for i, part := range c.Stateful {
		if _, done := part.(measuredPart); !done {
			c.Stateful[i] = measuredPart{part, o}
		}
	}
	return o
}

func (o *measured) Changes(s *Step, emit Emitter) error {
	var inserted, retracted int64
	caller := o.profile.switchTo(o)
	defer o.profile.switchTo(caller)
	err := o.op.Changes(s, func(b *vector.Batch) error {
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

func (o *measured) Explain(x *Explainer) []Operator {
	rows := fmt.Sprint(o.inserted)
	if x.Maintained {
		rows = fmt.Sprintf("+%d -%d", o.inserted, o.retracted)
	}
	x.actual = fmt.Sprintf(" (rows=%s time=%.3f ms)", rows, float64(o.time)/float64(time.Millisecond))
	return []Operator{o.op}
}

type measuredPart struct {
	part  Stateful
	owner *measured
}

func (p measuredPart) Advance(s *Step) error {
	defer p.owner.profile.switchTo(p.owner.profile.switchTo(p.owner))
	return p.part.Advance(s)
}
