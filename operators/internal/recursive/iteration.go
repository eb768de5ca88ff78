package recursive

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// iteration is WITH RECURSIVE in an ad hoc query. It runs the term on each
// round's rows until none are new, passing them on as they appear, so that a LIMIT can stop it.
//
// Memory: one round's rows, and for UNION the keys of all rows. Both spill.
// Cost: the term once a round, except that the other inputs of its joins are read once.
type iteration struct{ loop }

// NewIteration returns the operator of physical.Iteration.
func NewIteration(c *core.Compiler, n *physical.Node) core.Operator {
	l, _ := newLoop(c, n)
	return &iteration{l}
}

func (o *iteration) Explain(x *core.Explainer) []core.Operator { return o.describe(x) }

func (o *iteration) Changes(s *core.Step, emit core.Emitter) error {
	*o.memory.In(s) = core.LoopMemory{Invariant: map[core.Operator]any{}}
	seen := &seenRows{spilled: s.Work.NewTree(state.Replace, nil)}
	next := &core.Spool{}
	collect := func(b *vector.Batch) (err error) {
		b = o.conformed(b)
		if o.node.Recursive.Distinct {
			b, err = seen.fresh(s, b)
			if err != nil || b.Len == 0 {
				return err
			}
		}
		if err := next.Add(s, b); err != nil {
			return err
		}
		return emit(b)
	}
	if err := o.seed.Changes(s, collect); err != nil {
		return err
	}
	for range maxRounds + 1 {
		if err := s.CheckInterrupt(); err != nil {
			return err
		}
		work, round := next, o.subStep(s, next)
		// The operators that read the recursion change the step's trees during a round.
		inherited := slices.Clone(round.Trees)
		next = &core.Spool{}
		if err := o.term.Changes(round, collect); err != nil || next.IsEmpty() {
			return err
		}
		work.Discard(s)
		for i, tree := range round.Trees {
			if tree != inherited[i] {
				tree.Discard()
			}
		}
	}
	return errTooManyRounds()
}

// seenRows is a set of rows that moves to a tree whenever it outgrows work memory.
type seenRows struct {
	recent  keys.Set
	memory  state.Hold
	spilled *state.Tree
}

// fresh adds b's rows, and returns one copy of each that is new.
func (r *seenRows) fresh(s *core.Step, b *vector.Batch) (*vector.Batch, error) {
	all := keys.Of(b.Len, b.Cols...)
	rows := r.recent.Add(all, make([]int32, b.Len))
	if !r.spilled.IsEmpty() {
		sorted, order := all.Take(rows).Sorted()
		found, err := r.spilled.Get(sorted)
		if err != nil {
			return nil, err
		}
		unseen := core.RowsWhere(found.Len, func(i int) bool { return found.Weights[i] == 0 })
		rows = vector.Pick(rows, vector.Pick(order, unseen))
		slices.Sort(rows)
	}
	var err error
	size := int64(r.recent.MemorySize())
	if !s.Work.Resize(&r.memory, size) || size > s.WorkBytes() {
		sorted, _ := r.recent.Keys.Sorted()
		r.spilled, err = r.spilled.Put(state.Entries{Keys: sorted, Rows: &vector.Batch{Len: sorted.Len()}})
		r.recent = keys.Set{}
	}
	return b.WithWeights(nil).Keep(rows), err
}
