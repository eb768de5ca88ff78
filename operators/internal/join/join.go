package join

import (
	"sync/atomic"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/access"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// join maintains L ⋈ R from the changes of both, forming only pairs that really existed.
//
//	retract = del(L) ⋈ R(before) + kept(L) ⋈ del(R)
//	insert  = ins(L) ⋈ R(after)  + kept(L) ⋈ ins(R)
//
// Outer, semi, anti and mark joins also return unpaired rows, depending on whether
// they have a match. A changed row is tested at its own moment, and a kept row
// again when the other side changes under its key.
//
// State: none where the inputs can be searched through table indexes or group
// state; otherwise an arrangement of the input. A count for each key, where
// finding out whether a row has a match would mean reading all its matches.
// Cost: changed rows plus their matches.
type join struct {
	node     *plan.Node
	spec     *physical.Join
	sides    [2]*joinSide
	residual *expr.Compiled
	// residualCols lists the columns that residual reads.
	residualCols []int
	// strictKeys lists the keys in which NULL matches nothing.
	strictKeys []int
	// isDivisible is set if a build may match its left rows on several cores.
	isDivisible bool
	rights      core.Local[*builtRight]
}

const left, right = plan.LeftSide, plan.RightSide

type joinSide struct {
	node *plan.Node
	op   core.Operator
	keys []int
	// access is nil in a query, or if counts is all that the other side needs.
	access core.AccessPath
	counts *keyCounts
	// arranged is access, if that is an arrangement.
	arranged *access.Arrangement
	// intervals is set if the rows are ordered as such.
	intervals *intervals
	cache     core.Local[[3]probeCache]
	recent    atomic.Pointer[recentHash]
}

// New returns a join in the form that its plan calls for.
func New(c *core.Compiler, n *physical.Node, spec *physical.Join) core.Operator {
	o := &join{node: n.Bound, spec: spec, residual: c.Expression(n.Bound.Join.Residual)}
	for d, input := range n.Inputs {
		o.sides[d] = &joinSide{
			node: input.Bound, op: c.Compile(input), keys: spec.Sides[d].Keys, cache: core.NewLocal[[3]probeCache](c),
		}
	}
	for i, key := range o.node.Join.Keys {
		if !key.NullsMatch {
			o.strictKeys = append(o.strictKeys, i)
		}
	}
	o.rights, o.isDivisible = core.NewLocal[*builtRight](c), !o.testsForMatch(right) && spec.Invariant == nil
	if o.residual != nil {
		o.residualCols = expr.Columns(o.node.Join.Residual)
		o.isDivisible = o.isDivisible && expr.IsPure(o.node.Join.Residual)
	}
	o.prepare(c, left)
	o.prepare(c, right)
	switch {
	case spec.Filter != nil:
		return o.withRuntimeFilter(c, spec.Filter)
	case spec.Invariant != nil:
		return &loopJoin{o, 1 - *spec.Invariant, c.Loops[len(c.Loops)-1]}
	}
	return o
}

// prepare gives side d what the other side needs in order to match against it.
func (o *join) prepare(c *core.Compiler, d int) {
	side, spec := o.sides[d], o.spec.Sides[d]
	if spec.Intervals != nil {
		side.intervals = &intervals{spec.Intervals.Low, spec.Intervals.High, d}
	}
	if spec.Counts != nil {
		side.counts = &keyCounts{o, d, core.NewTreeSlot(spec.Counts.Trees[0], state.Add, nil)}
		c.Register(spec.Counts, side.counts)
	}
	switch {
	case spec.Access != nil:
		side.access = c.CompilePath(spec.Access)
	case spec.Arrangement != nil:
		side.arranged = access.NewArrangement(c, side.node, side.op, spec.Arrangement)
		if side.intervals != nil {
			side.arranged.Order = side.intervals.order
		}
		side.access = side.arranged
		c.Register(spec.Arrangement.State, side.arranged)
	}
}

func (o *join) kind() plan.JoinKind { return o.node.Join.Kind }

func (o *join) hasRanges() bool { return len(o.spec.Ranges) > 0 }

func (o *join) returnsPairs() bool { return o.kind().ReturnsPairs() }

func (o *join) testsForMatch(d int) bool { return o.kind().TestsForMatch(d) }

func (o *join) Changes(s *core.Step, emit core.Emitter) error {
	if s.IsBuild() {
		return o.build(s, emit)
	}
	out := func(b *vector.Batch, _ []int32) error { return b.Split(emit) }
	if err := o.leftChanges(s, out); err != nil {
		return err
	}
	if o.returnsPairs() {
		if err := o.rightChanges(s, out); err != nil {
			return err
		}
	}
	for d := range o.sides {
		if o.testsForMatch(d) {
			if err := o.recheckMatches(s, d, out); err != nil {
				return err
			}
		}
	}
	return nil
}

// eachChange passes on side d's retractions and insertions, with the moment at which they exist.
func (o *join) eachChange(s *core.Step, d int, visit func(*vector.Batch, core.Moment) error) error {
	return o.sides[d].op.Changes(s, func(b *vector.Batch) error {
		retracted, inserted := core.BySign(b)
		if retracted != nil {
			if err := visit(retracted, core.Before); err != nil {
				return err
			}
		}
		if inserted == nil {
			return nil
		}
		return visit(inserted, core.After)
	})
}

func (o *join) leftChanges(s *core.Step, out core.FoundFunc) error {
	probe := func(b *vector.Batch, at core.Moment) error { return o.probe(s, left, b, o.matcher(s, left, at), out) }
	if rights := o.sides[right].access; rights == nil || rights.Tables(s, core.Before) == nil {
		return o.eachChange(s, left, probe)
	}
	// The right side is the same at both moments, so one look-up or hash table serves retractions and insertions.
	small := smallBatches{use: func(b *vector.Batch) error { return probe(b, core.After) }}
	if err := o.sides[left].op.Changes(s, small.add); err != nil {
		return err
	}
	return small.flush()
}

func (o *join) rightChanges(s *core.Step, out core.FoundFunc) error {
	small := smallBatches{use: func(b *vector.Batch) error {
		return o.emitPairs(s, right, b, o.matcher(s, right, core.Kept), nil, out)
	}}
	err := o.eachChange(s, right, func(b *vector.Batch, at core.Moment) error {
		if err := small.add(b); err != nil {
			return err
		}
		if !o.testsForMatch(right) {
			return nil
		}
		matched, err := o.hasMatch(s, right, b, o.matcher(s, right, at))
		if err != nil {
			return err
		}
		return o.emitUnpaired(right, b, nil, matched, out)
	})
	if err != nil {
		return err
	}
	return small.flush()
}

// probe passes on all the output that rows of side d give against m, each with the row it came from.
func (o *join) probe(s *core.Step, d int, b *vector.Batch, m matcher, out core.FoundFunc) (err error) {
	if d == left && o.kind() == plan.Left && o.residual == nil {
		table, err := m.hashed(b.Len)
		if err != nil {
			return err
		} else if table != nil && table.unique && table.rows.Weights == nil {
			return o.probeInPlace(b, table, out)
		}
	}
	var matched []bool
	switch {
	case !o.returnsPairs():
		matched, err = o.hasMatch(s, d, b, m)
	case o.testsForMatch(d):
		matched = make([]bool, b.Len)
		fallthrough
	default:
		err = o.emitPairs(s, d, b, m, matched, out)
	}
	if err != nil || matched == nil {
		return err
	}
	return o.emitUnpaired(d, b, nil, matched, out)
}

// probeInPlace is a left join in which each row of b gives exactly one row, so b need not be copied.
func (o *join) probeInPlace(b *vector.Batch, table *hashTable, out core.FoundFunc) error {
	joined, err := o.output(pairs{[2]selection{{batch: b}, {table.rows, table.firstMatches(b)}}, b.Len})
	if err != nil {
		return err
	}
	return out(joined, nil)
}
