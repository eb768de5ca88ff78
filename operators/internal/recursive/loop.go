package recursive

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators/internal/core"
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
	seed, term core.Operator
	memory     core.Local[core.LoopMemory]
}

// newLoop also returns the stateful parts of the term.
func newLoop(c *core.Compiler, n *physical.Node) (l loop, parts []core.Stateful) {
	l = loop{node: n.Bound, seed: c.Compile(n.Inputs[0]), memory: core.NewLocal[core.LoopMemory](c)}
	l.term, parts = c.CompileTerm(n.Inputs[1], l.memory)
	return l, parts
}

// subStep returns a step in which the term's operators start afresh, and work is the work table's change.
func (l *loop) subStep(s *core.Step, work *core.Spool) *core.Step {
	l.memory.In(s).Work = work
	return &core.Step{Context: s.Context, Trees: slices.Clone(s.Trees), Inputs: s.Inputs, Locals: slices.Clone(s.Locals)}
}

// conformed gives b exactly the result's types.
func (l *loop) conformed(b *vector.Batch) *vector.Batch {
	return b.WithCols(core.Conform(slices.Clone(b.Cols), l.node))
}

func (l *loop) describe(x *core.Explainer) []core.Operator {
	if l.node.Recursive.Distinct {
		x.Line("Recursive union")
	} else {
		x.Line("Recursive union all")
	}
	return []core.Operator{l.seed, l.term}
}

// workTable is the recursive reference.
type workTable struct {
	node   *plan.Node
	memory core.Local[core.LoopMemory]
}

// NewWorkTable returns the operator of a physical.WorkTable.
func NewWorkTable(c *core.Compiler, n *physical.Node, spec physical.WorkTable) core.Operator {
	return &workTable{n.Bound, c.Loops[spec.Loop]}
}

func (o *workTable) Changes(s *core.Step, emit core.Emitter) error {
	work := o.memory.In(s).Work
	if work == nil {
		return nil
	}
	return work.Replay(func(b *vector.Batch) error { return emit(b.WithCols(core.Conform(slices.Clone(b.Cols), o.node))) })
}

func (o *workTable) Explain(x *core.Explainer) []core.Operator {
	x.Line("Work table")
	return nil
}
