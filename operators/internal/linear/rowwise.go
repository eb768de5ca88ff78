package linear

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

// stage is what a filter and a projection have in common.
type stage struct {
	node  *plan.Node
	input core.Operator
	*widthEstimator
	isPure bool
}

func newStage(c *core.Compiler, n *physical.Node) stage {
	exprs := n.Bound.Expressions()
	isImpure := func(e *expr.Expr) bool { return !expr.IsPure(e) }
	return stage{n.Bound, c.Compile(n.Inputs[0]), newWidthEstimator(c, exprs...), !slices.ContainsFunc(exprs, isImpure)}
}

func (o *stage) divide(s *core.Step, op core.Rowwise) (core.Morsels, error) {
	if !o.isPure {
		return core.Morsels{}, nil
	}
	morsels, err := core.Divide(s, o.input)
	if morsels.Count == 0 {
		return morsels, err
	}
	return morsels.Through(func(lane *core.Step, b *vector.Batch, emit core.Emitter) error {
		return core.ApplyTo(lane.Env, op, b, emit)
	}), nil
}

func (o *stage) changes(s *core.Step, op core.Rowwise, emit core.Emitter) error {
	morsels, err := o.divide(s, op)
	switch {
	case err != nil:
		return err
	case morsels.Count > 0:
		return morsels.InOrder(s, emit)
	}
	return o.input.Changes(s, func(b *vector.Batch) error { return core.ApplyTo(s.Env, op, b, emit) })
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
	stage
	predicate *expr.Compiled
}

// NewFilter returns the operator of physical.Filter.
func NewFilter(c *core.Compiler, n *physical.Node) core.Operator {
	return &filter{newStage(c, n), c.Expression(n.Bound.Filter.Predicate)}
}

func (o *filter) Changes(s *core.Step, emit core.Emitter) error { return o.changes(s, o, emit) }

func (o *filter) Divide(s *core.Step) (core.Morsels, error) { return o.divide(s, o) }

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
	stage
	exprs []*expr.Compiled
}

// NewProject returns the operator of physical.Project.
func NewProject(c *core.Compiler, n *physical.Node) core.Operator {
	return &project{newStage(c, n), c.Expressions(n.Bound.Project.Exprs)}
}

func (o *project) Changes(s *core.Step, emit core.Emitter) error { return o.changes(s, o, emit) }

func (o *project) Divide(s *core.Step) (core.Morsels, error) { return o.divide(s, o) }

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
