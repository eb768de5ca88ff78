package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// The operators in this file treat each row by itself, so the change of their
// output is their output for the change. They have no state.

// rowwise is a filter or a projection.
type rowwise interface {
	operator
	source() operator
	// pieceRows returns how many rows of b to give to apply at once.
	pieceRows(env *expr.Env, b *vector.Batch) int
	// apply returns the output for b, and the rows of b that it comes from, or nil for all.
	apply(env *expr.Env, b *vector.Batch) (*vector.Batch, []int32, error)
}

func rowwiseChanges(s *step, o rowwise, emit emitter) error {
	return o.source().changes(s, func(b *vector.Batch) error { return applyTo(s.Env, o, b, emit) })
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

func (c *compiler) newFilter(n *plan.Node) *filter {
	o := &filter{node: n, predicate: c.expression(n.Filter.Predicate), widening: c.newWidening(n.Filter.Predicate)}
	if input := n.Inputs[0]; input.Scan != nil {
		o.input = c.measure(c.newScan(input, n.Filter.Predicate))
	} else {
		o.input = c.compile(input)
	}
	return o
}

func (o *filter) source() operator { return o.input }

func (o *filter) changes(s *step, emit emitter) error { return rowwiseChanges(s, o, emit) }

func (o *filter) apply(env *expr.Env, b *vector.Batch) (*vector.Batch, []int32, error) {
	rows, err := o.predicate.Select(env, b)
	if err != nil || len(rows) == b.Len {
		return b, nil, err
	}
	return b.Take(rows), rows, nil
}

func (o *filter) canSearch(cols []int, withNulls bool) bool {
	return canSearch(o.input, cols, withNulls)
}

func (o *filter) search(c *compiler, cols []int) path {
	return rowwisePath{search(c, o.input, cols), o}
}

type project struct {
	node  *plan.Node
	input operator
	exprs []*expr.Compiled
	*widening
}

func (c *compiler) newProject(n *plan.Node) *project {
	return &project{n, c.compile(n.Inputs[0]), c.expressions(n.Project.Exprs), c.newWidening(n.Project.Exprs...)}
}

func (o *project) source() operator { return o.input }

func (o *project) changes(s *step, emit emitter) error { return rowwiseChanges(s, o, emit) }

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

// inputColumns returns the input columns that cols repeat, or nil if any is computed.
func (o *project) inputColumns(cols []int) []int {
	sources := make([]int, len(cols))
	for i, col := range cols {
		e := o.node.Project.Exprs[col]
		if e.Op != expr.OpColumn {
			return nil
		}
		sources[i] = e.Index
	}
	return sources
}

func (o *project) canSearch(cols []int, withNulls bool) bool {
	return canSearch(o.input, o.inputColumns(cols), withNulls)
}

func (o *project) search(c *compiler, cols []int) path {
	return rowwisePath{search(c, o.input, o.inputColumns(cols)), o}
}

type union struct {
	node   *plan.Node
	inputs []operator
}

func (c *compiler) newUnion(n *plan.Node) *union {
	o := &union{node: n}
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

func (o *union) canSearch(cols []int, withNulls bool) bool {
	return !slices.ContainsFunc(o.inputs, func(input operator) bool { return !canSearch(input, cols, withNulls) })
}

func (o *union) search(c *compiler, cols []int) path {
	p := &unionPath{op: o}
	for _, input := range o.inputs {
		p.inputs = append(p.inputs, search(c, input, cols))
	}
	return p
}

type unionPath struct {
	op     *union
	inputs []path
}

func (p *unionPath) size(*step, moment) int64 { return -1 }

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

func (c *compiler) newUnnest(n *plan.Node) *unnest {
	return &unnest{n, c.compile(n.Inputs[0]), c.expressions(n.Unnest.Args), c.newWidening(n.Unnest.Args...)}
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
