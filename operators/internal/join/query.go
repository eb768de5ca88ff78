package join

import (
	"errors"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/access"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

// withRuntimeFilter returns a query's join in which the rows of one side restrict the scans of the other.
func (o *join) withRuntimeFilter(c *core.Compiler, spec *physical.RuntimeFilter) core.Operator {
	side := o.sides[spec.Side]
	side.op = &filterSource{side.op, access.NewRuntimeFilter(c, spec)}
	if spec.Side == right {
		return o
	}
	side.op, o.isDivisible = core.Share(c, side.op, physical.Shared), false
	return leftFirst{o}
}

// filterSource is the deciding input of a runtime filter.
type filterSource struct {
	input  core.Operator
	filter *access.RuntimeFilter
}

func (o *filterSource) Changes(s *core.Step, emit core.Emitter) error {
	return o.filter.Observe(s, func(emit core.Emitter) error { return o.input.Changes(s, emit) }, emit)
}

func (o *filterSource) Explain(*core.Explainer) []core.Operator { return []core.Operator{o.input} }

// leftFirst is a join whose left rows, which are spooled, filter its right input.
type leftFirst struct{ *join }

func (o leftFirst) Changes(s *core.Step, emit core.Emitter) error {
	if err := o.sides[left].op.Changes(s, core.Discard); err != nil {
		return err
	}
	return o.join.Changes(s, emit)
}

// loopJoin is a join in an iteration's term. It streams the side that has the
// work table past a hash table of the other side, which lasts for all rounds.
type loopJoin struct {
	*join
	streamed int
	memory   core.Local[core.LoopMemory]
}

func (o *loopJoin) Changes(s *core.Step, emit core.Emitter) error {
	invariant := o.memory.In(s).Invariant
	// The table is nil if the other side is too large.
	table, known := invariant[o].(*hashTable)
	if !known {
		other := o.sides[1-o.streamed]
		rows, tooLarge := hashInput{types: other.node.Types(), keys: other.keys}, errors.New("the join's input does not fit in memory")
		err := other.op.Changes(s, func(b *vector.Batch) error {
			rows.add(b)
			if rows.outgrows(s) {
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
		return o.join.Changes(s, emit)
	}
	return o.sides[o.streamed].op.Changes(s, func(b *vector.Batch) error {
		return o.probe(s, o.streamed, b, table, func(out *vector.Batch, _ []int32) error { return out.Split(emit) })
	})
}
