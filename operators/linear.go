package operators

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// The operators in this file treat each row by itself, so the change of their
// output is their output for the change. They have no state.

// rowwise is a filter or a projection.
type rowwise interface {
	// pieceRows returns how many rows of b to give to apply at once.
	pieceRows(env *expr.Env, b *vector.Batch) int
	// apply returns the output for b, and the rows of b that it comes from, or nil for all.
	apply(env *expr.Env, b *vector.Batch) (*vector.Batch, []int32, error)
}

func rowwiseChanges(s *step, input operator, o rowwise, emit emitter) error {
	return input.changes(s, func(b *vector.Batch) error { return applyTo(s.Env, o, b, emit) })
}

// applyTo passes on o's output for b.
func applyTo(env *expr.Env, o rowwise, b *vector.Batch, emit emitter) error {
	return inPieces(b, o.pieceRows(env, b), func(piece *vector.Batch, _ int) error {
		out, _, err := o.apply(env, piece)
		if err != nil {
			return err
		}
		return out.Split(emit)
	})
}

// rowwisePath applies an operator to the rows that a path below it finds.
type rowwisePath struct {
	path
	op rowwise
}

func (p rowwisePath) lookup(s *step, at moment, wanted *probes, found finder) error {
	return p.path.lookup(s, at, wanted, func(b *vector.Batch, owners []int32) error {
		return inPieces(b, p.op.pieceRows(s.Env, b), func(piece *vector.Batch, first int) error {
			out, rows, err := p.op.apply(s.Env, piece)
			if err != nil {
				return err
			}
			return splitFound(out, pickOwners(sliceOwners(owners, first, first+piece.Len), rows), found)
		})
	})
}

type filter struct {
	node      *plan.Node
	input     operator
	predicate *expr.Compiled
	*widening
}

// newFilter returns the operator of physical.Filter.
func newFilter(c *compiler, n *physical.Node) operator {
	predicate := n.Bound.Filter.Predicate
	return &filter{node: n.Bound, predicate: c.expression(predicate), widening: newWidening(c, predicate), input: c.compile(n.Inputs[0])}
}

func (o *filter) changes(s *step, emit emitter) error { return rowwiseChanges(s, o.input, o, emit) }

func (o *filter) apply(env *expr.Env, b *vector.Batch) (*vector.Batch, []int32, error) {
	rows, err := o.predicate.Select(env, b)
	if err != nil || len(rows) == b.Len {
		return b, nil, err
	}
	return b.Take(rows), rows, nil
}

func (o *filter) search(_ *physical.AccessPath, inputs []path) path {
	return rowwisePath{inputs[0], o}
}

type project struct {
	node  *plan.Node
	input operator
	exprs []*expr.Compiled
	*widening
}

// newProject returns the operator of physical.Project.
func newProject(c *compiler, n *physical.Node) operator {
	exprs := n.Bound.Project.Exprs
	return &project{n.Bound, c.compile(n.Inputs[0]), c.expressions(exprs), newWidening(c, exprs...)}
}

func (o *project) changes(s *step, emit emitter) error { return rowwiseChanges(s, o.input, o, emit) }

func (o *project) apply(env *expr.Env, b *vector.Batch) (*vector.Batch, []int32, error) {
	cols, err := evalAll(env, o.exprs, b)
	if err != nil {
		return nil, nil, err
	}
	return b.WithCols(conform(cols, o.node)), nil, nil
}

// conform gives cols, in place, exactly the types of n, on which the form of stored keys depends.
func conform(cols []*vector.Vector, n *plan.Node) []*vector.Vector {
	for i, col := range cols {
		cols[i] = col.As(n.Columns[i].Type)
	}
	return cols
}

func (o *project) search(_ *physical.AccessPath, inputs []path) path {
	return rowwisePath{inputs[0], o}
}

type union struct {
	node   *plan.Node
	inputs []operator
}

// newUnion returns the operator of physical.UnionAll.
func newUnion(c *compiler, n *physical.Node) operator {
	o := &union{node: n.Bound}
	for _, input := range n.Inputs {
		o.inputs = append(o.inputs, c.compile(input))
	}
	return o
}

func (o *union) conformed(b *vector.Batch) *vector.Batch {
	return b.WithCols(conform(slices.Clone(b.Cols), o.node))
}

func (o *union) changes(s *step, emit emitter) error {
	for _, input := range o.inputs {
		if err := input.changes(s, func(b *vector.Batch) error { return emit(o.conformed(b)) }); err != nil {
			return err
		}
	}
	return nil
}

func (o *union) search(_ *physical.AccessPath, inputs []path) path {
	return &unionPath{o, inputs}
}

type unionPath struct {
	op     *union
	inputs []path
}

func (p *unionPath) size(*step, moment) int64 { return -1 }

func (p *unionPath) tables(*step, moment) []*state.Table { return nil }

func (p *unionPath) describe(x *explainer) string {
	var parts []string
	for _, input := range p.inputs {
		parts = append(parts, input.describe(x))
	}
	return strings.Join(parts, " and ")
}

func (p *unionPath) lookup(s *step, at moment, wanted *probes, found finder) error {
	for _, input := range p.inputs {
		err := input.lookup(s, at, wanted, func(b *vector.Batch, owners []int32) error { return found(p.op.conformed(b), owners) })
		if err != nil {
			return err
		}
	}
	return nil
}

// replicate turns its input's last column into a weight.
type replicate struct{ input operator }

// newReplicate returns the operator of physical.Replicate.
func newReplicate(c *compiler, n *physical.Node) operator {
	return &replicate{c.compile(n.Inputs[0])}
}

func (o *replicate) changes(s *step, emit emitter) error {
	return o.input.changes(s, func(b *vector.Batch) error {
		last := len(b.Cols) - 1
		copies := b.Cols[last].Words
		weights, err := multiplyWeights(copies, b.Weights)
		if err != nil {
			return err
		}
		out := b.WithCols(b.Cols[:last]).WithWeights(weights).Keep(rowsWhere(b.Len, func(i int) bool { return copies[i] > 0 }))
		return out.Split(emit)
	})
}

// unnest pairs each row with the rows that a set-returning function gives for it.
type unnest struct {
	node  *plan.Node
	input operator
	args  []*expr.Compiled
	*widening
}

// newUnnest returns the operator of physical.Unnest.
func newUnnest(c *compiler, n *physical.Node) operator {
	args := n.Bound.Unnest.Args
	return &unnest{n.Bound, c.compile(n.Inputs[0]), c.expressions(args), newWidening(c, args...)}
}

func (o *unnest) changes(s *step, emit emitter) error {
	return o.input.changes(s, func(b *vector.Batch) error {
		return inPieces(b, o.pieceRows(s.Env, b), func(piece *vector.Batch, _ int) error { return o.expand(s, piece, emit) })
	})
}

func (o *unnest) expand(s *step, b *vector.Batch, emit emitter) error {
	args, err := evalAll(s.Env, o.args, b)
	if err != nil {
		return err
	}
	spec, yielded := o.node.Unnest, make([]int64, b.Len)
	err = expr.ExpandSet(s.Env, spec.Function, args, func(rows []int32, cols []*vector.Vector) error {
		if err := s.interrupted(); err != nil || len(rows) == 0 {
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
		conform(out.Cols, o.node)
		return out.Split(emit)
	})
	if err != nil || !spec.Outer {
		return err
	}
	padded := b.Take(rowsWhere(b.Len, func(i int) bool { return yielded[i] == 0 }))
	for _, column := range o.node.Columns[len(b.Cols):] {
		padded.Cols = append(padded.Cols, vector.NewNulls(column.Type, padded.Len))
	}
	return padded.Split(emit)
}
