package linear

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

// unnest pairs each row with the rows that a set-returning function gives for it.
type unnest struct {
	node  *plan.Node
	input core.Operator
	args  []*expr.Compiled
	*widthEstimator
}

// NewUnnest returns the operator of physical.Unnest.
func NewUnnest(c *core.Compiler, n *physical.Node) core.Operator {
	args := n.Bound.Unnest.Args
	return &unnest{n.Bound, c.Compile(n.Inputs[0]), c.Expressions(args), newWidthEstimator(c, args...)}
}

func (o *unnest) Changes(s *core.Step, emit core.Emitter) error {
	return o.input.Changes(s, func(b *vector.Batch) error {
		return core.InPieces(b, o.PieceRows(s.Env, b), func(piece *vector.Batch, _ int) error {
			return o.expand(s, piece, emit)
		})
	})
}

func (o *unnest) expand(s *core.Step, b *vector.Batch, emit core.Emitter) error {
	args, err := core.EvalAll(s.Env, o.args, b)
	if err != nil {
		return err
	}
	spec, yielded := o.node.Unnest, make([]int64, b.Len)
	err = expr.ExpandSet(s.Env, spec.Function, args, func(rows []int32, cols []*vector.Vector) error {
		if err := s.CheckInterrupt(); err != nil || len(rows) == 0 {
			return err
		}
		out := b.Take(rows)
		out.Cols = append(out.Cols, cols...)
		if spec.Ordinality || spec.Outer {
			positions := vector.New(vector.Int8.Type(), len(rows))
			for i, row := range rows {
				yielded[row]++
				positions.Words[i] = yielded[row]
			}
			if spec.Ordinality {
				out.Cols = append(out.Cols, positions)
			}
		}
		core.Conform(out.Cols, o.node)
		return out.Split(emit)
	})
	if err != nil || !spec.Outer {
		return err
	}
	padded := b.Take(core.RowsWhere(b.Len, func(i int) bool { return yielded[i] == 0 }))
	for _, column := range o.node.Columns[len(b.Cols):] {
		padded.Cols = append(padded.Cols, vector.NewNulls(column.Type, padded.Len))
	}
	return padded.Split(emit)
}

func (o *unnest) Explain(x *core.Explainer) []core.Operator {
	x.Line("Expand %s", o.node.Unnest.Function)
	return []core.Operator{o.input}
}
