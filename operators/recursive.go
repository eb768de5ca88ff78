package operators

import (
	"errors"
	"slices"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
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
	// hashed holds the join inputs that no round of an ad hoc query changes. An entry is nil if it is too large.
	hashed map[*join]*hashTable
}

func (c *compiler) newRecursive(n *plan.Node) operator {
	l := loop{node: n, seed: c.compile(n.Inputs[0]), memory: newLocal[loopMemory](c)}
	outside := c.program.stateful
	c.program.stateful, c.loops = nil, append(c.loops, &l)
	l.term = c.compile(n.Inputs[1])
	inside := c.program.stateful
	c.program.stateful, c.loops = outside, c.loops[:len(c.loops)-1]
	if c.maintained {
		return c.newFixpoint(l, inside)
	}
	return &iteration{l}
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

// readsWorkTable reports whether l's work table is at or below n.
func (l *loop) readsWorkTable(n *plan.Node) bool {
	return n.WorkTable != nil && n.WorkTable.ID == l.node.Recursive.ID || slices.ContainsFunc(n.Inputs, l.readsWorkTable)
}

// workTable is the recursive reference.
type workTable struct {
	node   *plan.Node
	memory local[loopMemory]
}

func (c *compiler) newWorkTable(n *plan.Node) operator {
	for _, l := range slices.Backward(c.loops) {
		if l.readsWorkTable(n) {
			return &workTable{n, l.memory}
		}
	}
	c.fail(sqlerr.New(sqlerr.Internal, "a recursive reference is outside its query"))
	return &values{}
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

func (o *iteration) explain(x *explainer) []operator { return o.describe(x) }

func (o *iteration) changes(s *step, emit emitter) error {
	*o.memory.in(s) = loopMemory{hashed: map[*join]*hashTable{}}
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

// inLoop returns the best form of o for where it stands.
func (c *compiler) inLoop(o *join) operator {
	if c.maintained || len(c.loops) == 0 {
		return o
	}
	switch l := c.loops[len(c.loops)-1]; {
	case l.readsWorkTable(o.sides[left].node) && !o.judges(right):
		return &loopJoin{o, left, l.memory}
	case l.readsWorkTable(o.sides[right].node) && !o.judges(left):
		return &loopJoin{o, right, l.memory}
	}
	return o
}

func (o *loopJoin) changes(s *step, emit emitter) error {
	hashed := o.memory.in(s).hashed
	table, known := hashed[o.join]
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
		hashed[o.join] = table
	}
	if table == nil {
		return o.join.changes(s, emit)
	}
	return o.sides[o.streamed].op.changes(s, func(b *vector.Batch) error {
		return o.extend(s, o.streamed, b, table, func(out *vector.Batch, _ []int32) error { return out.Split(emit) })
	})
}
