package operators

import (
	"errors"
	"slices"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// maxRounds limits how many rounds in a row may produce new rows.
const maxRounds = 100_000

func errTooManyRounds() error {
	err := sqlerr.New(sqlerr.LimitExceeded, "recursive query exceeded the iteration limit of %d rounds", maxRounds)
	return sqlerr.WithHint(err, "check the recursive term's stop condition, or use UNION if the data has cycles")
}

// loop is what both forms of WITH RECURSIVE share.
type loop struct {
	node *plan.Node
	// term is the recursive term, which reads the work table.
	seed, term operator
	memory     local[loopMemory]
}

// loopMemory passes from a recursion to the operators of its term.
type loopMemory struct {
	// work is the work table's change in the current round, or nil.
	work *spool
	// invariant holds, for operators in an ad hoc query, what they have computed that no round changes.
	invariant map[operator]any
}

// newLoop also returns the stateful parts of the term.
func newLoop(c *compiler, n *physical.Node) (l loop, parts []stateful) {
	l = loop{node: n.Bound, seed: c.compile(n.Inputs[0]), memory: newLocal[loopMemory](c)}
	l.term, parts = c.compileTerm(n.Inputs[1], l.memory)
	return l, parts
}

// subStep returns a step in which the term's operators start afresh, and work is the work table's change.
func (l *loop) subStep(s *step, work *spool) *step {
	l.memory.in(s).work = work
	return &step{Context: s.Context, trees: slices.Clone(s.trees), inputs: s.inputs, locals: slices.Clone(s.locals)}
}

// conformed gives b exactly the result's types.
func (l *loop) conformed(b *vector.Batch) *vector.Batch {
	return b.WithCols(conform(slices.Clone(b.Cols), l.node))
}

func (l *loop) describe(x *explainer) []operator {
	if l.node.Recursive.Distinct {
		x.line("Recursive union")
	} else {
		x.line("Recursive union all")
	}
	return []operator{l.seed, l.term}
}

// workTable is the recursive reference.
type workTable struct {
	node   *plan.Node
	memory local[loopMemory]
}

// newWorkTable returns the operator of a physical.WorkTable.
func newWorkTable(c *compiler, n *physical.Node, spec physical.WorkTable) operator {
	return &workTable{n.Bound, c.loops[spec.Loop]}
}

func (o *workTable) changes(s *step, emit emitter) error {
	work := o.memory.in(s).work
	if work == nil {
		return nil
	}
	return work.replay(func(b *vector.Batch) error { return emit(b.WithCols(conform(slices.Clone(b.Cols), o.node))) })
}

func (o *workTable) explain(x *explainer) []operator {
	x.line("Work table")
	return nil
}

// iteration is WITH RECURSIVE in an ad hoc query. It runs the term on each
// round's rows until none are new, passing them on as they appear, so that a LIMIT can stop it.
//
// Memory: one round's rows, and for UNION the keys of all rows. Both spill.
// Cost: the term once a round, except that the other inputs of its joins are read once.
type iteration struct{ loop }

// newIteration returns the operator of physical.Iteration.
func newIteration(c *compiler, n *physical.Node) operator {
	l, _ := newLoop(c, n)
	return &iteration{l}
}

func (o *iteration) explain(x *explainer) []operator { return o.describe(x) }

func (o *iteration) changes(s *step, emit emitter) error {
	*o.memory.in(s) = loopMemory{invariant: map[operator]any{}}
	seen := &seenRows{spilled: s.work.NewTree(state.Replace, nil)}
	next := &spool{}
	collect := func(b *vector.Batch) (err error) {
		if b = o.conformed(b); o.node.Recursive.Distinct {
			if b, err = seen.fresh(s, b); err != nil || b.Len == 0 {
				return err
			}
		}
		if err := next.add(s, b); err != nil {
			return err
		}
		return emit(b)
	}
	if err := o.seed.changes(s, collect); err != nil {
		return err
	}
	for range maxRounds + 1 {
		if err := s.interrupted(); err != nil {
			return err
		}
		work, round := next, o.subStep(s, next)
		next = &spool{}
		if err := o.term.changes(round, collect); err != nil || next.isEmpty() {
			return err
		}
		work.discard(s)
		for i, tree := range round.trees {
			if tree != s.trees[i] {
				tree.Discard()
			}
		}
	}
	return errTooManyRounds()
}

func (sp *spool) isEmpty() bool { return len(sp.batches) == 0 && sp.spilled == nil }

// seenRows is a set of rows that moves to a tree whenever it outgrows work memory.
type seenRows struct {
	recent  keys.Set
	memory  state.Hold
	spilled *state.Tree
}

// fresh adds b's rows, and returns one copy of each that is new.
func (r *seenRows) fresh(s *step, b *vector.Batch) (*vector.Batch, error) {
	all := keys.Of(b.Len, b.Cols...)
	rows := r.recent.Add(all, make([]int32, b.Len))
	if !r.spilled.IsEmpty() {
		sorted, order := all.Take(rows).Sorted()
		found, err := r.spilled.Get(sorted)
		if err != nil {
			return nil, err
		}
		rows = vector.Pick(rows, vector.Pick(order, rowsWhere(found.Len, func(i int) bool { return found.Weights[i] == 0 })))
		slices.Sort(rows)
	}
	var err error
	size := int64(r.recent.MemorySize())
	if !s.work.Resize(&r.memory, size) || size > s.workMem() {
		sorted, _ := r.recent.Keys.Sorted()
		r.spilled, err = r.spilled.Put(state.Entries{Keys: sorted, Rows: &vector.Batch{Len: sorted.Len()}})
		r.recent = keys.Set{}
	}
	return b.WithWeights(nil).Keep(rows), err
}

// loopJoin is a join in an iteration's term. It streams the side that has the
// work table past a hash table of the other side, which lasts for all rounds.
type loopJoin struct {
	*join
	streamed int
	memory   local[loopMemory]
}

func (o *loopJoin) changes(s *step, emit emitter) error {
	invariant := o.memory.in(s).invariant
	// The table is nil if the other side is too large.
	table, known := invariant[o].(*hashTable)
	if !known {
		other := o.sides[1-o.streamed]
		rows, tooLarge := heldRows{types: other.node.Types()}, errors.New("the join's input does not fit in memory")
		err := other.op.changes(s, func(b *vector.Batch) error {
			if rows.add(b); rows.outgrows(s) {
				return tooLarge
			}
			return nil
		})
		if err == nil {
			table = o.newHashTable(1-o.streamed, rows.all())
		} else if errors.Is(err, tooLarge) {
			rows.release(s)
		} else {
			return err
		}
		invariant[o] = table
	}
	if table == nil {
		return o.join.changes(s, emit)
	}
	return o.sides[o.streamed].op.changes(s, func(b *vector.Batch) error {
		return o.extend(s, o.streamed, b, table, func(out *vector.Batch, _ []int32) error { return out.Split(emit) })
	})
}
