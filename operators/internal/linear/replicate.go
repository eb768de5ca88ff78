package linear

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

// replicate turns its input's last column into a weight.
type replicate struct{ input core.Operator }

// NewReplicate returns the operator of physical.Replicate.
func NewReplicate(c *core.Compiler, n *physical.Node) core.Operator {
	return &replicate{c.Compile(n.Inputs[0])}
}

func (o *replicate) Changes(s *core.Step, emit core.Emitter) error {
	return o.input.Changes(s, func(b *vector.Batch) error {
		last := len(b.Cols) - 1
		copies := b.Cols[last].Words
		weights, err := core.MultiplyWeights(copies, b.Weights)
		if err != nil {
			return err
		}
		present := core.RowsWhere(b.Len, func(i int) bool { return copies[i] > 0 })
		return b.WithCols(b.Cols[:last]).WithWeights(weights).Keep(present).Split(emit)
	})
}

func (o *replicate) Explain(x *core.Explainer) []core.Operator {
	x.Line("Replicate")
	return []core.Operator{o.input}
}
