package operators

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// Query computes a plan's result from scratch and keeps no state. It is immutable.
type Query struct{ *program }

// CompileQuery prepares a plan to be run any number of times.
func CompileQuery(n *plan.Node, functions *expr.Registry) (*Query, error) {
	p, err := compileProgram(n, functions, false)
	if err != nil {
		return nil, err
	}
	return &Query{p}, nil
}

// Run passes on the result in batches without weights. An error from emit ends the run.
func (q *Query) Run(c *Context, emit func(*vector.Batch) error) error {
	c.begin()
	defer c.end()
	return q.root.changes(q.newStep(c), func(b *vector.Batch) error {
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
	c.begin()
	defer c.end()
	inputs, err := q.currentInputs(c)
	if err != nil {
		return nil, err
	}
	next := *o
	next.Derived = &state.Derived{Inputs: inputs, Clock: c.Env.Now}
	if next.Table, err = replaceRows(c, q.resultTable(c, o), func(emit emitter) error { return q.Run(c, emit) }); err != nil {
		return nil, err
	}
	return &next, nil
}

// Verify compares stored rows with the query's result. It returns how many are
// stored, how many are missing from them, and how many should not be among them.
func (q *Query) Verify(c *Context, stored Source) (rows, missing, unexpected int64, err error) {
	c.begin()
	defer c.end()
	w := c.work.NewTree(state.Add, nil).NewWriter()
	tally := func(b *vector.Batch) error { return w.Write(keys.Of(b.Len, b.Cols...), b.WithCols(nil)) }
	if err := q.root.changes(q.newStep(c), tally); err != nil {
		return 0, 0, 0, err
	}
	err = stored.read(c, firstColumns(len(q.plan.Columns)), nil, func(b *vector.Batch) error {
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
