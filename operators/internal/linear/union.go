package linear

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// union adds its inputs together.
type union struct {
	node   *plan.Node
	inputs []core.Operator
}

// NewUnion returns the operator of physical.UnionAll.
func NewUnion(c *core.Compiler, n *physical.Node) core.Operator {
	o := &union{node: n.Bound}
	for _, input := range n.Inputs {
		o.inputs = append(o.inputs, c.Compile(input))
	}
	return o
}

func (o *union) conformed(b *vector.Batch) *vector.Batch {
	return b.WithCols(core.Conform(slices.Clone(b.Cols), o.node))
}

func (o *union) Changes(s *core.Step, emit core.Emitter) error {
	for _, input := range o.inputs {
		if err := input.Changes(s, func(b *vector.Batch) error { return emit(o.conformed(b)) }); err != nil {
			return err
		}
	}
	return nil
}

func (o *union) Search(_ *physical.AccessPath, inputs []core.AccessPath) core.AccessPath {
	return &unionPath{o, inputs}
}

// unionPath asks each input in turn.
type unionPath struct {
	op     *union
	inputs []core.AccessPath
}

func (p *unionPath) Size(*core.Step, core.Moment) int64 { return -1 }

func (p *unionPath) Tables(*core.Step, core.Moment) []*state.Table { return nil }

func (p *unionPath) Describe(x *core.Explainer) string {
	var parts []string
	for _, input := range p.inputs {
		parts = append(parts, input.Describe(x))
	}
	return strings.Join(parts, " and ")
}

func (p *unionPath) Lookup(s *core.Step, at core.Moment, wanted *core.Probes, found core.FoundFunc) error {
	for _, input := range p.inputs {
		err := input.Lookup(s, at, wanted, func(b *vector.Batch, probeRows []int32) error {
			return found(p.op.conformed(b), probeRows)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *union) Explain(x *core.Explainer) []core.Operator {
	x.Line("Union all")
	return o.inputs
}
