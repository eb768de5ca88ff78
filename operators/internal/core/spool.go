package core

import (
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/state"
)

// Spool holds batches in arrival order, on disk once they outgrow work memory.
type Spool struct {
	batches []*vector.Batch
	size    int64
	spilled *state.Tree
	count   uint64
	memory  state.Hold
}

// Add appends a copy of b.
func (sp *Spool) Add(s *Step, b *vector.Batch) error {
	if b.Len == 0 {
		return nil
	}
	b = vector.ConcatBatches(b)
	if sp.spilled == nil && sp.size < s.WorkBytes() && s.Work.Resize(&sp.memory, sp.size+int64(b.MemorySize())) {
		sp.batches, sp.size = append(sp.batches, b), sp.size+int64(b.MemorySize())
		s.Stats.NotePeak(spoolMemory, sp.size)
		return nil
	}
	if sp.spilled == nil {
		sp.spilled = s.Work.NewTree(state.Keep, b.Types())
	}
	positions := keys.Keys{Heads: make([]uint64, b.Len)}
	for i := range positions.Heads {
		positions.Heads[i], sp.count = sp.count, sp.count+1
	}
	var err error
	sp.spilled, err = sp.spilled.Put(state.Entries{Keys: positions, Rows: b})
	return err
}

// Discard gives back what the spool holds, which must not be used again.
func (sp *Spool) Discard(s *Step) {
	sp.batches = nil
	sp.spilled.Discard()
	s.Work.Resize(&sp.memory, 0)
}

// Replay passes on all that was added.
func (sp *Spool) Replay(emit Emitter) error {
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

// sharedOperator lets several readers have an operator's change for the price of computing it once.
type sharedOperator struct {
	input  Operator
	memory Local[*Spool]
	// onceInBuild is set if a build has only one reader, and so needs no copy.
	onceInBuild bool
}

// Share returns op in a form that may be read more than once in a step.
func Share(c *Compiler, op Operator, sharing physical.Sharing) Operator {
	return &sharedOperator{op, NewLocal[*Spool](c), sharing == physical.SharedInRefresh}
}

func (o *sharedOperator) Changes(s *Step, emit Emitter) error {
	if o.onceInBuild && s.IsBuild() {
		return o.input.Changes(s, emit)
	}
	recorded := o.memory.In(s)
	if *recorded == nil {
		sp := &Spool{}
		if err := o.input.Changes(s, func(b *vector.Batch) error { return sp.Add(s, b) }); err != nil {
			return err
		}
		*recorded = sp
	}
	return (*recorded).Replay(emit)
}

func (o *sharedOperator) Divide(s *Step) (Morsels, error) {
	if o.onceInBuild && s.IsBuild() {
		return Divide(s, o.input)
	}
	return Morsels{}, nil
}

// IsEmpty reports whether no row was added.
func (sp *Spool) IsEmpty() bool { return len(sp.batches) == 0 && sp.spilled == nil }

func (o *sharedOperator) Explain(*Explainer) []Operator { return []Operator{o.input} }
