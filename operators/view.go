package operators

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// View maintains a plan's result from the changes of its inputs. It is immutable.
type View struct {
	*program
	fingerprint uint64
	// grouped is set if the result can be read from an aggregate's state.
	grouped *groupedResult
	// owner may be nil.
	owner *owner
}

// CompileView prepares a plan for incremental maintenance. Its state will be marked with the fingerprint.
func CompileView(n *plan.Node, functions *expr.Registry, fingerprint uint64) (*View, error) {
	p, err := compileProgram(n, functions, true)
	if err != nil {
		return nil, err
	}
	return &View{p, fingerprint, findGroupedResult(p.root), findOwner(p.root, n.ShortestKey())}, nil
}

// Indexes lists, by table, the indexes that the view borrows. They must exist before it is built.
func (v *View) Indexes() map[uint64][]state.IndexSpec { return v.indexes }

// currentInputs returns the version of each input that c offers.
func (p *program) currentInputs(c *Context) (map[uint64]*state.Table, error) {
	inputs := make(map[uint64]*state.Table, len(p.tables))
	for _, id := range p.tables {
		source, err := c.Source(id)
		if err != nil {
			return nil, err
		}
		if source.Table == nil {
			return nil, sqlerr.New(sqlerr.Internal, "input %d of a dynamic table has no stored rows", id)
		}
		inputs[id] = source.Table
	}
	return inputs, nil
}

// Refresh returns o brought up to the inputs in c, from their changes alone. It
// builds instead if o has no state, or state from another plan.
func (v *View) Refresh(c *Context, o *state.Object) (*state.Object, error) {
	if o.Derived == nil || o.Derived.Fingerprint != v.fingerprint {
		return v.Rebuild(c, o)
	}
	return v.run(c, o, o.Derived)
}

// Rebuild returns o with new state, built from the inputs in c. A stored result gets only the difference.
func (v *View) Rebuild(c *Context, o *state.Object) (*state.Object, error) { return v.run(c, o, nil) }

func (v *View) run(c *Context, o *state.Object, from *state.Derived) (_ *state.Object, err error) {
	c.begin()
	defer c.end()
	s := v.newStep(c)
	if s.inputs, err = v.currentInputs(c); err != nil {
		return nil, err
	}
	if s.before = from; from != nil {
		copy(s.trees, from.Trees)
	}
	for _, part := range v.stateful {
		if err := part.advance(s); err != nil {
			return nil, err
		}
	}
	// A build leaves several large runs, whose merge would otherwise fall on an early refresh.
	for i, tree := range s.trees {
		if tree != nil && s.isBuild() {
			if s.trees[i], err = tree.Compact(c.Workers); err != nil {
				return nil, err
			}
		}
	}
	next := *o
	changes := func(emit emitter) error {
		return v.root.changes(s, func(b *vector.Batch) error {
			c.Stats.hold(heldBatch, int64(b.MemorySize()))
			return emit(b)
		})
	}
	switch {
	case o.Table == nil && v.grouped != nil:
		// Nothing is stored, but a row that cannot be computed must fail the refresh and not a later read.
		s.resultOf = v.grouped.aggregate
		err = changes(func(b *vector.Batch) error {
			c.Stats.RowsChanged += int64(b.Len)
			return nil
		})
	case from == nil:
		next.Table, err = replaceRows(c, v.resultTable(c, o), changes)
	default:
		if v.owner != nil {
			next.Table, err = v.owner.retract(s, o.Table, v.plan.ShortestKey())
		}
		if err == nil {
			next.Table, err = applyChanges(c, next.Table, changes)
		}
	}
	if err != nil {
		return nil, err
	}
	next.Derived = &state.Derived{Inputs: s.inputs, Trees: s.trees, Fingerprint: v.fingerprint, Clock: c.Env.Now}
	return &next, nil
}

// resultTable returns o's stored result, or an empty one that finds rows by the plan's shortest key.
func (p *program) resultTable(c *Context, o *state.Object) *state.Table {
	if o.Table != nil {
		return o.Table
	}
	return c.Store.NewTable(p.plan.Types()).WithLocator(p.plan.ShortestKey())
}

// Materialize returns o with its result stored as a table, which other dynamic tables and indexes need.
func (v *View) Materialize(c *Context, o *state.Object) (*state.Object, error) {
	if o.Table != nil {
		return o, nil
	}
	next := *o
	var err error
	next.Table, err = replaceRows(c, v.resultTable(c, o), func(emit emitter) error {
		return v.Source(o).read(c, firstColumns(len(v.plan.Columns)), nil, emit)
	})
	return &next, err
}

// Source returns the way to read o's result.
func (v *View) Source(o *state.Object) Source {
	if o.Table != nil {
		return Source{Table: o.Table}
	}
	return Source{View: v, Derived: o.Derived}
}

// Rows counts the rows of o's result.
func (v *View) Rows(c *Context, o *state.Object) (rows int64, err error) {
	if o.Table != nil {
		return o.Table.Rows(), nil
	}
	err = v.Source(o).read(c, nil, nil, func(b *vector.Batch) error {
		rows += int64(b.Len)
		return nil
	})
	return rows, err
}

// ReadState passes on some columns of a result that is held in operator state.
func (v *View) ReadState(c *Context, derived *state.Derived, slots []int, emit func(*vector.Batch) error) error {
	return Source{View: v, Derived: derived}.read(c, slots, nil, emit)
}
