package linear

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

// values is a fixed list of rows, which all arrive in the build.
type values struct {
	node *plan.Node
	// computed holds the cells that are neither constants nor parameters.
	computed map[*expr.Expr]*expr.Compiled
}

// NewValues returns the operator of physical.Values.
func NewValues(c *core.Compiler, n *physical.Node) core.Operator {
	o := &values{node: n.Bound}
	for _, row := range n.Bound.Values.Rows {
		for _, cell := range row {
			if cell.Op == expr.OpConst {
				continue
			}
			if o.computed == nil {
				o.computed = map[*expr.Expr]*expr.Compiled{}
			}
			o.computed[cell] = c.Expression(cell)
		}
	}
	return o
}

func (o *values) Changes(s *core.Step, emit core.Emitter) error {
	if !s.IsBuild() {
		return nil
	}
	for rows := o.node.Values.Rows; len(rows) > 0; {
		b := vector.EmptyBatch(o.node.Types())
		b.Len = min(len(rows), vector.BatchSize)
		for _, row := range rows[:b.Len] {
			for i, cell := range row {
				value := cell.Value
				if cell.Op != expr.OpConst {
					var err error
					if value, err = o.computed[cell].Eval(s.Env, core.OneRow); err != nil {
						return err
					}
				}
				b.Cols[i].AppendValue(value, 0)
			}
		}
		rows = rows[b.Len:]
		if err := b.Split(emit); err != nil {
			return err
		}
	}
	return nil
}

// Clock is a one-row table whose row is replaced whenever time has moved.
type Clock struct{}

func (Clock) Changes(s *core.Step, emit core.Emitter) error {
	typ := vector.TimestampTZ.Type()
	if s.IsBuild() {
		return emit(vector.NewBatch(vector.FromWords(typ, s.Env.Now)))
	}
	if s.Before.Clock == s.Env.Now {
		return nil
	}
	return emit(vector.NewBatch(vector.FromWords(typ, s.Before.Clock, s.Env.Now)).WithWeights([]int64{-1, 1}))
}

func (o *values) Explain(x *core.Explainer) []core.Operator {
	x.Line("Values (%d rows)", len(o.node.Values.Rows))
	return nil
}

func (Clock) Explain(x *core.Explainer) []core.Operator {
	x.Line("Clock")
	return nil
}
