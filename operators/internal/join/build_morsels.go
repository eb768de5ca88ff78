package join

import (
	"sync/atomic"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

// Divide takes the left side's morsels through a hash table of the right, which they only read.
// It reads the right side first, as that may narrow the left's scans, and keeps it for Changes if there are none.
func (o *join) Divide(s *core.Step) (none core.Morsels, _ error) {
	if !s.IsBuild() || !o.isDivisible || s.Lanes() < 2 {
		return none, nil
	}
	rights, err := o.readRight(s)
	if err != nil {
		return none, err
	}
	// A morsel's output is held until it is wanted, so no left row may give many.
	if rights.table == nil || o.returnsPairs() && !rights.table.unique {
		return none, nil
	}
	lefts, err := core.Divide(s, o.sides[left].op)
	if lefts.Count == 0 {
		return none, err
	}
	*o.rights.In(s) = nil
	joined := lefts.Through(func(lane *core.Step, b *vector.Batch, emit core.Emitter) error {
		return o.probe(lane, left, b, rights.table, func(out *vector.Batch, _ []int32) error { return out.Split(emit) })
	})
	var finished atomic.Int64
	return core.Morsels{Count: joined.Count, Run: func(lane *core.Step, morsel int, emit core.Emitter) error {
		err := joined.Run(lane, morsel, emit)
		if finished.Add(1) == int64(joined.Count) {
			rights.held.release(lane)
		}
		return err
	}}, nil
}
