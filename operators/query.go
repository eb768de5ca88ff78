package operators

import (
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/access"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// Query computes a plan's result from scratch and keeps no state. It is immutable.
type Query struct{ program *core.Program }

// CompileQuery prepares a query's plan to be run any number of times.
func CompileQuery(p *physical.Plan, functions *expr.Registry) (*Query, error) {
	compiled, err := compile(p, functions, nil)
	if err != nil {
		return nil, err
	}
	return &Query{compiled}, nil
}

// Run passes on the result in batches without weights. An error from emit ends the run.
func (q *Query) Run(c *Context, emit func(*vector.Batch) error) error {
	c.Begin()
	defer c.End()
	return q.program.Root.Changes(q.program.NewStep(c), func(b *vector.Batch) error {
		if b.Weights == nil {
			return emit(b.Trimmed())
		}
		return b.Expand(func(copies *vector.Batch) error {
			if err := c.Context.Err(); err != nil {
				return err
			}
			return emit(copies)
		})
	})
}

// Recompute returns o with the query's result as its table, and with no operator state.
func (q *Query) Recompute(c *Context, o *state.Object) (*state.Object, error) {
	c.Begin()
	defer c.End()
	inputs, err := currentInputs(c, q.program.Plan)
	if err != nil {
		return nil, err
	}
	next := *o
	next.Derived = &state.Derived{Inputs: inputs, Clock: c.Env.Now}
	next.Table, err = replaceRows(c, resultTable(c, q.program.Plan, o), func(emit core.Emitter) error { return q.Run(c, emit) })
	if err != nil {
		return nil, err
	}
	return &next, nil
}

// Verify compares stored rows with the query's result. It returns how many are
// stored, how many are missing from them, and how many should not be among them.
func (q *Query) Verify(c *Context, stored Source) (rows, missing, unexpected int64, err error) {
	c.Begin()
	defer c.End()
	w := c.Work.NewTree(state.Add, nil).NewWriter()
	tally := func(b *vector.Batch) error { return w.Write(keys.Of(b.Len, b.Cols...), b.WithCols(nil)) }
	if err := q.program.Root.Changes(q.program.NewStep(c), tally); err != nil {
		return 0, 0, 0, err
	}
	err = access.Read(c, stored, plan.FirstColumns(len(q.program.Plan.Root.Bound.Columns)), func(b *vector.Batch) error {
		rows += int64(b.Len)
		return tally(b.Negated())
	})
	if err != nil {
		return 0, 0, 0, err
	}
	difference, err := w.Finish()
	if err != nil {
		return 0, 0, 0, err
	}
	err = difference.Scan(func(e state.Entries) error {
		for i := range e.Len() {
			missing, unexpected = missing+max(e.Rows.Weight(i), 0), unexpected-min(e.Rows.Weight(i), 0)
		}
		return nil
	})
	return rows, missing, unexpected, err
}
