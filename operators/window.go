package operators

import (
	"strings"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/operators/internal/windows"
	"github.com/deltaloom/deltaloom/state"
)

// window computes window functions. It finds the stretches of each partition that
// a change can alter, and evaluates them as they were and as they are.
//
//	change = output(stretches after) - output(stretches before)
//
// A stretch includes rows that are there only to fill frames. Their own results
// are incomplete, but the same on both sides, and cancel.
//
// State: every input row, in order. For ranks and running aggregates, also the
// carry after each row: a summary of its partition so far.
// Cost: with bounded frames, lag and lead, the rows within reach of a changed row.
// With ranks and running count, sum, min, max and first_value, the rest of its
// partition too. Otherwise its whole partition, which must fit in memory.
type window struct {
	ordering
	node      *plan.Node
	input     operator
	functions *windows.Window
	output    ordering
	rows      treeSlot
	carries   treeSlot
	// change is nil in a build, whose output is computed from rows.
	change local[*state.Tree]
}

// newWindow returns the operator of a physical.Window.
func newWindow(c *compiler, n *physical.Node, spec *physical.Window) operator {
	bound, types, input := n.Bound.Window, n.Inputs[0].Bound.Types(), c.compile(n.Inputs[0])
	functions, err := windows.Compile(n.Bound, c.functions)
	if err != nil {
		c.fail(err)
		return empty{}
	}
	o := &window{
		node: n.Bound, input: input, functions: functions, change: newLocal[*state.Tree](c),
		ordering: newOrdering(types, bound.PartitionBy, bound.OrderBy),
		output:   newOrdering(n.Bound.Types(), bound.PartitionBy, bound.OrderBy),
		rows:     newTreeSlot(spec.State.Trees[0], state.Add, types),
		carries:  newTreeSlot(spec.State.Trees[1], state.Add, functions.CarryTypes),
	}
	c.register(spec.State, o)
	return o
}

func (o *window) advance(s *step) error {
	change, err := o.sorted(s, o.input.changes)
	if err != nil {
		return err
	}
	if !s.isBuild() {
		return o.refresh(s, change)
	}
	o.rows.set(s, change)
	carries := o.carries.before(s).NewWriter().In(s.work)
	if o.functions.Reach == windows.Onward {
		if err := evaluateAll(change, o.newStream(s, func(*vector.Batch) error { return nil }, o.carrySink(carries, false))); err != nil {
			return err
		}
	}
	return o.carries.finish(s, carries)
}

func (o *window) changes(s *step, emit emitter) error {
	if !s.isBuild() {
		return (*o.change.in(s)).Scan(func(e state.Entries) error { return emit(e.Rows) })
	}
	rows := s.trees[o.rows.index]
	if rows == nil {
		var err error
		if rows, err = o.sorted(s, o.input.changes); err != nil {
			return err
		}
		defer rows.Discard()
	}
	return evaluateAll(rows, o.newStream(s, emit, nil))
}

func evaluateAll(rows *state.Tree, stream *windows.Stream) error {
	if err := rows.Scan(func(e state.Entries) error { return stream.Add(e.Rows) }); err != nil {
		return err
	}
	return stream.Finish()
}

func (o *window) newStream(s *step, emit emitter, emitCarries func(rows, carries *vector.Batch) error) *windows.Stream {
	const bytesPerRow = 1024 // generous, so that a piece and all its results fit in work memory
	var memory state.Hold
	return o.functions.NewStream(windows.Options{
		Context: s.Context.Context, Env: s.Env, Emit: emit, EmitCarries: emitCarries,
		PieceRows: int(min(max(s.workMem()/bytesPerRow, 2), 2*vector.BatchSize)),
		MaxBytes:  max(8*s.workMem(), s.Store.HeldBytes()),
		Hold:      func(bytes int64) { s.work.Resize(&memory, 2*bytes) }, // the rows, and their results
	})
}

// carrySink adds carries to w, or takes them away. A carry's key starts with that of its row.
func (o *window) carrySink(w *state.TreeWriter, retract bool) func(rows, carries *vector.Batch) error {
	return func(rows, carries *vector.Batch) error {
		parts := append(o.keyParts(rows), keys.Column{Values: carries.Cols[0]})
		for _, col := range carries.Cols[1:] {
			parts = append(parts, keys.Column{Values: col, Exact: true})
		}
		if retract {
			carries = carries.Negated()
		}
		return w.Write(keys.Encode(rows.Len, parts), carries)
	}
}

// finish makes what w has written the tree after the step.
func (t treeSlot) finish(s *step, w *state.TreeWriter) error {
	tree, err := w.Finish()
	t.set(s, tree)
	return err
}

func (o *window) explain(x *explainer) []operator {
	x.line("Window %s", strings.Join(o.node.ColumnLabels()[len(o.types):], ", "))
	if o.describe(x, o.node); x.maintained {
		x.note("A change recomputes: %s", [...]string{
			windows.Neighbours: "the rows near it", windows.Onward: "the rest of its partition", windows.Partition: "its whole partition",
		}[o.functions.Reach])
	}
	if x.tree("all rows in order", o.rows); o.functions.Reach == windows.Onward {
		x.tree("running totals", o.carries)
	}
	return []operator{o.input}
}
