package operators

import (
	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// spool holds batches in arrival order, on disk once they outgrow work memory.
type spool struct {
	batches []*vector.Batch
	size    int64
	spilled *state.Tree
	count   uint64
	memory  state.Hold
}

func (sp *spool) add(s *step, b *vector.Batch) error {
	if b.Len == 0 {
		return nil
	}
	b = vector.ConcatBatches(b)
	if sp.spilled == nil && sp.size < s.workMem() && s.work.Resize(&sp.memory, sp.size+int64(b.MemorySize())) {
		sp.batches, sp.size = append(sp.batches, b), sp.size+int64(b.MemorySize())
		s.Stats.hold(heldSpool, sp.size)
		return nil
	}
	if sp.spilled == nil {
		sp.spilled = s.work.NewTree(state.Keep, b.Types())
	}
	positions := keys.Keys{Heads: make([]uint64, b.Len)}
	for i := range positions.Heads {
		positions.Heads[i], sp.count = sp.count, sp.count+1
	}
	var err error
	sp.spilled, err = sp.spilled.Put(state.Entries{Keys: positions, Rows: b})
	return err
}

// discard gives back what the spool holds, which must not be used again.
func (sp *spool) discard(s *step) {
	sp.batches = nil
	sp.spilled.Discard()
	s.work.Resize(&sp.memory, 0)
}

func (sp *spool) replay(emit emitter) error {
	for _, b := range sp.batches {
		if err := b.Split(emit); err != nil {
			return err
		}
	}
	if sp.spilled == nil {
		return nil
	}
	return sp.spilled.Scan(func(e state.Entries) error { return emit(e.Rows) })
}

// shared lets several readers have an operator's change for the price of computing it once.
type shared struct {
	input  operator
	memory local[*spool]
	// onceInBuild is set if a build has only one reader, and so needs no copy.
	onceInBuild bool
}

// share returns op in a form that may be read more than once in a step.
func share(c *compiler, op operator, sharing physical.Sharing) operator {
	return &shared{op, newLocal[*spool](c), sharing == physical.SharedInRefresh}
}

func (o *shared) changes(s *step, emit emitter) error {
	if o.onceInBuild && s.isBuild() {
		return o.input.changes(s, emit)
	}
	recorded := o.memory.in(s)
	if *recorded == nil {
		sp := &spool{}
		if err := o.input.changes(s, func(b *vector.Batch) error { return sp.add(s, b) }); err != nil {
			return err
		}
		*recorded = sp
	}
	return (*recorded).replay(emit)
}
