package linear

import (
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

func rowwiseChanges(s *core.Step, input core.Operator, o core.Rowwise, emit core.Emitter) error {
	return input.Changes(s, func(b *vector.Batch) error { return core.ApplyTo(s.Env, o, b, emit) })
}

// rowwisePath applies an operator to the rows that an access path below it finds.
type rowwisePath struct {
	core.AccessPath
	op core.Rowwise
}

func (p rowwisePath) Lookup(s *core.Step, at core.Moment, wanted *core.Probes, found core.FoundFunc) error {
	return p.AccessPath.Lookup(s, at, wanted, func(b *vector.Batch, probeRows []int32) error {
		return core.InPieces(b, p.op.PieceRows(s.Env, b), func(piece *vector.Batch, first int) error {
			out, rows, err := p.op.Apply(s.Env, piece)
			if err != nil {
				return err
			}
			return core.SplitFound(out, core.PickProbeRows(core.SliceProbeRows(probeRows, first, first+piece.Len), rows), found)
		})
	})
}

type filter struct {
	node      *plan.Node
	input     core.Operator
	predicate *expr.Compiled
	*widthEstimator
}

// NewFilter returns the operator of physical.Filter.
func NewFilter(c *core.Compiler, n *physical.Node) core.Operator {
	predicate := n.Bound.Filter.Predicate
	return &filter{n.Bound, c.Compile(n.Inputs[0]), c.Expression(predicate), newWidthEstimator(c, predicate)}
}

func (o *filter) Changes(s *core.Step, emit core.Emitter) error {
	return rowwiseChanges(s, o.input, o, emit)
}

func (o *filter) Apply(env *expr.Env, b *vector.Batch) (*vector.Batch, []int32, error) {
	rows, err := o.predicate.Select(env, b)
	if err != nil || len(rows) == b.Len {
		return b, nil, err
	}
	return b.Take(rows), rows, nil
}

func (o *filter) Search(_ *physical.AccessPath, inputs []core.AccessPath) core.AccessPath {
	return rowwisePath{inputs[0], o}
}

type project struct {
	node  *plan.Node
	input core.Operator
	exprs []*expr.Compiled
	*widthEstimator
}

// NewProject returns the operator of physical.Project.
func NewProject(c *core.Compiler, n *physical.Node) core.Operator {
	exprs := n.Bound.Project.Exprs
	return &project{n.Bound, c.Compile(n.Inputs[0]), c.Expressions(exprs), newWidthEstimator(c, exprs...)}
}

func (o *project) Changes(s *core.Step, emit core.Emitter) error {
	return rowwiseChanges(s, o.input, o, emit)
}

func (o *project) Apply(env *expr.Env, b *vector.Batch) (*vector.Batch, []int32, error) {
	out := vector.Blank(len(o.exprs), b.Len)
	out.Weights = b.Weights
	if err := core.EvalInto(out.Cols, env, o.exprs, b); err != nil {
		return nil, nil, err
	}
	core.Conform(out.Cols, o.node)
	return out, nil, nil
}

func (o *project) Search(_ *physical.AccessPath, inputs []core.AccessPath) core.AccessPath {
	return rowwisePath{inputs[0], o}
}

func (o *filter) Explain(x *core.Explainer) []core.Operator {
	x.Line("Filter %s", expr.Format(o.node.Filter.Predicate, o.node.ColumnLabels()))
	return []core.Operator{o.input}
}

func (o *project) Explain(x *core.Explainer) []core.Operator {
	names := o.node.Inputs[0].ColumnLabels()
	var list []string
	for _, e := range o.node.Project.Exprs {
		list = append(list, expr.Format(e, names))
	}
	x.Line("Project %s", strings.Join(list, ", "))
	return []core.Operator{o.input}
}
