package core

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/state"
)

// A subplan that takes the same step as another has the same change, and ends with state that holds the
// same. So only the first has to compute them: an earlier node of the same plan, or a node of another
// view. Trees are immutable, so the others simply point to its trees. Each still has a whole state of
// its own, as far as it can tell, and can take its next step alone.

// Outcome is what a node has computed in a step. It is immutable.
type Outcome struct {
	// Trees are the node's own, and not those of its inputs.
	Trees  []*state.Tree
	Change []*vector.Batch
	Bytes  int64
}

func (o *Outcome) replay(_ *Step, emit Emitter) error {
	for _, b := range o.Change {
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

// Peers passes outcomes between the views that have a subplan in common.
type Peers interface {
	// Room returns the most bytes that an outcome of n may have, or 0 if no other view could use it.
	Room(n *plan.Node) int64
	// Take returns the outcome of a step between the same versions of n's tables, or nil.
	Take(n *plan.Node, before, after map[uint64]*state.Table) *Outcome
	Give(n *plan.Node, before, after map[uint64]*state.Table, outcome *Outcome)
}

// reuser is an operator that takes its outcome from elsewhere when it can.
type reuser struct {
	op   Operator
	node *physical.Node
	// parts keep the node's own state, which is in trees. A join's are left out, as its change does not come from them.
	parts []Stateful
	trees []int
	// original is set if the node repeats an earlier one of the plan.
	original *compiledNode
	// taken passes on the change of a node with parts, once they have no need to.
	taken Local[func(*Step, Emitter) error]
}

// compiledNode is what a repeat needs of its original.
type compiledNode struct {
	output Operator
	trees  []int
}

// compileReuser returns op, or what stands in for it.
func (c *Compiler) compileReuser(n *physical.Node, op Operator) (_ Operator, trees []int) {
	if n.Repeats == nil && (c.Plan.Mode != physical.View || !n.Bound.IsWorthReusing() || len(c.Loops) > 0) {
		return op, nil
	}
	r := &reuser{op: op, node: n, taken: NewLocal[func(*Step, Emitter) error](c)}
	if n.Repeats != nil {
		r.original = &c.compiled[n.Repeats.ID]
	}
	if n.Bound.Join != nil {
		return r, nil
	}
	r.parts = append(r.parts, c.Stateful[c.inputParts:]...)
	for position, keeper := range c.ByState {
		if slices.Contains(r.parts, keeper) {
			c.reusers[keeper], r.trees = r, append(r.trees, c.Plan.State[position].Trees...)
		}
	}
	return r, r.trees
}

// Advance brings the state of a view up to date.
func (p *Program) Advance(s *Step) error {
	for _, part := range p.Stateful {
		var err error
		switch r := p.reusers[part]; {
		case r == nil || r.original == nil && r.room(s) == 0:
			err = part.Advance(s)
		case part == r.parts[0]:
			err = r.advance(s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reuser) room(s *Step) int64 {
	if s.Peers == nil || s.IsBuild() {
		return 0
	}
	return s.Peers.Room(r.node.Bound)
}

func (r *reuser) advance(s *Step) error {
	if r.original != nil {
		r.adopt(s, vector.Pick(s.Trees, r.original.trees), r.original.output.Changes)
		return nil
	}
	if outcome := s.Peers.Take(r.node.Bound, s.Before.Inputs, s.Inputs); outcome != nil {
		r.adopt(s, outcome.Trees, outcome.replay)
		return nil
	}
	for _, part := range r.parts {
		if err := part.Advance(s); err != nil {
			return err
		}
	}
	outcome, err := r.record(s, nil)
	if outcome != nil {
		*r.taken.In(s) = outcome.replay
	}
	return err
}

func (r *reuser) adopt(s *Step, trees []*state.Tree, change func(*Step, Emitter) error) {
	for i, tree := range trees {
		s.Trees[r.trees[i]] = tree
	}
	*r.taken.In(s) = change
}

// record computes the change, and gives it to the peers unless it is too large. emit may be nil.
func (r *reuser) record(s *Step, emit Emitter) (*Outcome, error) {
	outcome, room, stopped := &Outcome{Trees: vector.Pick(s.Trees, r.trees)}, r.room(s), false
	err := r.op.Changes(s, func(b *vector.Batch) error {
		if outcome.Bytes <= room {
			kept := b.Trimmed()
			outcome.Change, outcome.Bytes = append(outcome.Change, kept), outcome.Bytes+int64(kept.MemorySize())
		}
		if emit != nil {
			return emit(b)
		}
		if stopped = outcome.Bytes > room; stopped {
			return ErrStopped
		}
		return nil
	})
	switch {
	case stopped:
		return nil, nil
	case err != nil || outcome.Bytes > room:
		return nil, err
	}
	s.Peers.Give(r.node.Bound, s.Before.Inputs, s.Inputs, outcome)
	return outcome, nil
}

func (r *reuser) Changes(s *Step, emit Emitter) error {
	switch {
	case r.parts != nil && s.Locals[r.taken] != nil:
		return (*r.taken.In(s))(s, r.withoutUnwanted(s, emit))
	case r.parts != nil:
		return r.op.Changes(s, emit)
	case r.original != nil:
		return r.original.output.Changes(s, emit)
	case r.room(s) == 0 || !r.joinsAsPeersDo(s):
		return r.op.Changes(s, emit)
	}
	if outcome := s.Peers.Take(r.node.Bound, s.Before.Inputs, s.Inputs); outcome != nil {
		return outcome.replay(s, emit)
	}
	_, err := r.record(s, emit)
	return err
}

func (r *reuser) Divide(s *Step) (none Morsels, _ error) {
	if r.original != nil || !s.IsBuild() {
		return none, nil
	}
	return Divide(s, r.op)
}

// withoutUnwanted leaves out the retractions of an aggregate whose state is the result.
func (r *reuser) withoutUnwanted(s *Step, emit Emitter) Emitter {
	if s.ResultOf != r.op {
		return emit
	}
	return func(b *vector.Batch) error {
		if _, inserted := BySign(b); inserted != nil {
			return emit(inserted)
		}
		return nil
	}
}

// joinsAsPeersDo reports whether another view's change for a join would agree with the rest of this step.
// That is not so if deleted rows have been taken out ahead. Nor is it if a look-up passes through
// the join while a table has updates, since views differ in which of those they count as kept rows.
func (r *reuser) joinsAsPeersDo(s *Step) bool {
	hasUpdates := func(n *plan.Node) bool {
		if n.Scan == nil {
			return false
		}
		inserted, deleted := s.Inputs[n.Scan.Table].ChangedSince(s.Before.Inputs[n.Scan.Table])
		return inserted > 0 && deleted > 0
	}
	return s.Retracted == nil && (!r.node.IsSearched || !r.node.Bound.Any(hasUpdates))
}

func (r *reuser) Explain(x *Explainer) []Operator {
	if r.original != nil {
		x.Line("Repeat (computed once)")
	}
	return []Operator{r.op}
}
