package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// dimensionJoin matches each left row once, with the right input as it is then.
//
//	retract = what was emitted for del(L)
//	insert  = ins(L) ⋈ R(now)
//
// The right input is no input of the view: it runs as a query in each step that has
// new rows. Where identical left rows can come and go apart, they are rematched together.
// Its rows are the left columns, their number of copies, and the right columns.
//
// State: the right columns emitted for each left row, or none if L is append-only.
// Cost: the changed left rows plus their matches.
type dimensionJoin struct {
	node  *plan.Node
	input operator
	// identity lists the left columns that state is found by. They are a key if unique is set, and otherwise all.
	identity []int
	unique   bool
	emitted  *arrangement

	// lookup runs match, whose left input is arrivals.
	lookup    *program
	match     *join
	arrivals  arrivals
	narrowing *narrowing
}

// arrivals is the left rows that one run of a dimension join's look-up matches.
type arrivals struct{ rows local[func(emitter) error] }

// newArrivals returns the operator of physical.NewFacts.
func newArrivals(c *compiler) operator { return arrivals{newLocal[func(emitter) error](c)} }

func (o arrivals) changes(s *step, emit emitter) error { return (*o.rows.in(s))(emit) }

func (arrivals) explain(*explainer) []operator { return nil }

// newDimensionJoin returns a view's dimension join.
func newDimensionJoin(c *compiler, n *physical.Node, spec *physical.DimensionJoin) operator {
	o := &dimensionJoin{node: n.Bound, input: c.compile(n.Inputs[left]), identity: spec.Identity, unique: spec.Unique}
	o.lookup = c.nested(spec.Lookup, func(query *compiler) {
		if spec.Filter != nil {
			o.narrowing = newNarrowing(query, spec.Filter)
		}
	})
	root := spec.Lookup.Root
	o.match, o.arrivals = o.lookup.operatorOf(root).(*join), o.lookup.operatorOf(root.Inputs[left]).(arrivals)
	if spec.Matches == nil {
		return picked{o, spec.Output}
	}
	rows := share(c, o, physical.Shared)
	stored := &plan.Node{Columns: vector.Pick(root.Bound.Columns, spec.Stored)}
	o.emitted = newArrangement(c, stored, picked{rows, spec.Stored}, spec.Matches)
	c.register(spec.Matches.State, matches{o.emitted, o})
	return picked{rows, spec.Output}
}

func (o *dimensionJoin) changes(s *step, emit emitter) error {
	changed := func(emit emitter) error { return o.input.changes(s, emit) }
	if s.isBuild() && (o.unique || o.emitted == nil) {
		return o.matchRows(s, func(emit emitter) error {
			return changed(func(b *vector.Batch) error { return emit(withCopies(b)) })
		}, emit)
	}
	if o.emitted != nil {
		net, err := o.netChange(s)
		if err != nil {
			return err
		}
		changed = func(emit emitter) error { return net.Scan(func(e state.Entries) error { return emit(e.Rows) }) }
	}
	var arrived spool
	err := changed(func(b *vector.Batch) (err error) {
		if o.emitted != nil && !s.isBuild() {
			if b, err = o.retract(s, b, emit); err != nil {
				return err
			}
		}
		return arrived.add(s, withCopies(b))
	})
	if err != nil || len(arrived.batches) == 0 {
		return err
	}
	return o.matchRows(s, arrived.replay, emit)
}

func withCopies(b *vector.Batch) *vector.Batch {
	copies := b.Weights
	if copies == nil {
		copies = vector.Ones(b.Len)
	}
	return b.WithCols(append(slices.Clip(b.Cols), vector.FromWords(vector.Int8.Type(), copies...)))
}

// netChange returns the left input's change without the rows that were retracted and inserted again.
func (o *dimensionJoin) netChange(s *step) (*state.Tree, error) {
	w := s.newSorter(state.Add, o.node.Inputs[0].Types())
	err := o.input.changes(s, func(b *vector.Batch) error {
		parts := keys.Ascending(vector.Pick(b.Cols, o.identity)...)
		for _, col := range b.Cols {
			parts = append(parts, keys.Column{Values: col, Exact: true})
		}
		return w.Write(keys.Encode(b.Len, parts), b)
	})
	if err != nil {
		return nil, err
	}
	return w.Finish()
}

// retract takes back what was emitted for rows of a net change, and returns the rows to be matched.
func (o *dimensionJoin) retract(s *step, b *vector.Batch, emit emitter) (*vector.Batch, error) {
	known, copies := b, make([]int64, b.Len)
	if o.unique {
		if known, _ = bySign(b); known == nil {
			return b, nil
		}
	}
	identity, width := vector.Pick(known.Cols, o.identity), len(o.identity)
	err := o.emitted.lookup(s, before, &probes{known.Len, identity}, func(stored *vector.Batch, owners []int32) error {
		// Values that are only equal, as 0 and -0 are, share a place in the state.
		own := rowsWhere(stored.Len, func(i int) bool {
			for col, values := range identity {
				if !vector.Identical(values, int(owners[i]), stored.Cols[col], i) {
					return false
				}
			}
			return true
		})
		stored, owners = stored.Keep(own), vector.Pick(owners, own)
		facts := known.Take(owners)
		if o.unique {
			facts = withCopies(facts.WithWeights(nil))
		} else {
			for i, owner := range owners {
				copies[owner] = stored.Cols[width].Words[i]
			}
		}
		return stored.WithCols(slices.Concat(facts.Cols, stored.Cols[width:])).Negated().Split(emit)
	})
	for i := range copies {
		copies[i] += b.Weight(i)
	}
	return b.WithWeights(copies).Keep(rowsWhere(b.Len, func(i int) bool { return copies[i] > 0 })), err
}

func (o *dimensionJoin) matchRows(s *step, rows func(emitter) error, emit emitter) error {
	query := o.lookup.newStep(s.Context)
	*o.arrivals.rows.in(query) = rows
	if o.narrowing != nil && !s.isBuild() {
		if err := o.narrowing.observe(query, rows, discard); err != nil {
			return err
		}
	}
	return o.match.changes(query, emit)
}

func (o *dimensionJoin) explain(x *explainer) []operator {
	x.line("Dimension join (%s)", o.node.Join.Kind)
	explainCondition(x, o.node)
	if o.emitted == nil {
		x.note("State: none, since the left input is append-only")
	} else {
		x.tree("matches by ("+o.node.Inputs[0].ListColumns(o.identity)+")", o.emitted.tree)
	}
	return []operator{o.input, asQuery{o.match.sides[right].op}}
}

// asQuery explains a part of a view that runs as a query.
type asQuery struct{ operator }

func (o asQuery) explain(x *explainer) []operator {
	derived := x.derived
	x.maintained, x.derived = false, nil
	x.visit(o.operator)
	x.maintained, x.derived = true, derived
	return nil
}

// picked is some columns of an operator.
type picked struct {
	input operator
	cols  []int
}

func (o picked) changes(s *step, emit emitter) error {
	return o.input.changes(s, func(b *vector.Batch) error { return emit(b.Select(o.cols)) })
}

func (o picked) explain(*explainer) []operator { return []operator{o.input} }
