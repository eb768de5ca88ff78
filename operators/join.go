package operators

import (
	"slices"
	"sync/atomic"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// join maintains L ⋈ R from the changes of both, forming only pairs that really existed.
//
//	retract = del(L) ⋈ R(before) + kept(L) ⋈ del(R)
//	insert  = ins(L) ⋈ R(after)  + kept(L) ⋈ ins(R)
//
// Outer, semi, anti and mark joins also return single rows, depending on whether
// they have a match. A changed row is judged at its own moment, and a kept row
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
}

const left, right = plan.LeftSide, plan.RightSide

type joinSide struct {
	node *plan.Node
	op   operator
	keys []int
	// path is nil in a query, or if counts is all that the other side needs.
	path   path
	counts *keyCounts
	// stored is path, if that is an arrangement.
	stored *arrangement
	// intervals is set if the rows are ordered as such.
	intervals *intervals
	cache     local[[3]probeCache]
	recent    atomic.Pointer[recentHash]
}

// newJoin returns a join in the form that its plan calls for.
func newJoin(c *compiler, n *physical.Node, spec *physical.Join) operator {
	o := &join{node: n.Bound, spec: spec, residual: c.expression(n.Bound.Join.Residual)}
	for d, input := range n.Inputs {
		o.sides[d] = &joinSide{node: input.Bound, op: c.compile(input), keys: spec.Sides[d].Keys, cache: newLocal[[3]probeCache](c)}
	}
	for i, key := range o.node.Join.Keys {
		if !key.NullsMatch {
			o.strictKeys = append(o.strictKeys, i)
		}
	}
	if o.residual != nil {
		o.residualCols = expr.Columns(o.node.Join.Residual)
	}
	o.prepare(c, left)
	o.prepare(c, right)
	switch {
	case spec.Filter != nil:
		return o.narrowed(c, spec.Filter)
	case spec.Invariant != nil:
		return &loopJoin{o, 1 - *spec.Invariant, c.loops[len(c.loops)-1]}
	}
	return o
}

// prepare gives side d what the other side needs in order to match against it.
func (o *join) prepare(c *compiler, d int) {
	side, spec := o.sides[d], o.spec.Sides[d]
	if spec.Intervals != nil {
		side.intervals = &intervals{spec.Intervals.Low, spec.Intervals.High, d}
	}
	if spec.Counts != nil {
		side.counts = &keyCounts{o, d, newTreeSlot(spec.Counts.Trees[0], state.Add, nil)}
		c.register(spec.Counts, side.counts)
	}
	switch {
	case spec.Access != nil:
		side.path = c.compilePath(spec.Access)
	case spec.Arrangement != nil:
		side.stored = newArrangement(c, side.node, side.op, spec.Arrangement)
		if side.intervals != nil {
			side.stored.order = side.intervals.order
		}
		side.path = side.stored
		c.register(spec.Arrangement.State, side.stored)
	}
}

func (o *join) kind() plan.JoinKind { return o.node.Join.Kind }

func (o *join) hasRanges() bool { return len(o.spec.Ranges) > 0 }

func (o *join) returnsPairs() bool { return o.kind().ReturnsPairs() }

func (o *join) judges(d int) bool { return o.kind().TestsForMatch(d) }

func (o *join) changes(s *step, emit emitter) error {
	out := func(b *vector.Batch, _ []int32) error { return b.Split(emit) }
	if s.isBuild() {
		return o.build(s, out)
	}
	err := o.eachChange(s, left, func(b *vector.Batch, at moment) error {
		return o.extend(s, left, b, o.matcher(s, left, at), out)
	})
	if err != nil {
		return err
	}
	if o.returnsPairs() {
		if err := o.rightChanges(s, out); err != nil {
			return err
		}
	}
	for d := range o.sides {
		if o.judges(d) {
			if err := o.rejudge(s, d, out); err != nil {
				return err
			}
		}
	}
	return nil
}

// eachChange passes on side d's retractions and insertions, with the moment at which they exist.
func (o *join) eachChange(s *step, d int, visit func(*vector.Batch, moment) error) error {
	return o.sides[d].op.changes(s, func(b *vector.Batch) error {
		retracted, inserted := bySign(b)
		if retracted != nil {
			if err := visit(retracted, before); err != nil {
				return err
			}
		}
		if inserted == nil {
			return nil
		}
		return visit(inserted, after)
	})
}

func (o *join) rightChanges(s *step, out finder) error {
	// Small batches are paired together: an updated row's two versions usually have the same matches.
	var waiting []*vector.Batch
	rows, size := 0, 0
	pair := func() error {
		if rows == 0 {
			return nil
		}
		b := vector.ConcatSharedBatches(waiting...)
		waiting, rows, size = nil, 0, 0
		return o.emitPairs(s, right, b, o.matcher(s, right, kept), nil, out)
	}
	err := o.eachChange(s, right, func(b *vector.Batch, at moment) error {
		if rows+b.Len > vector.BatchSize/4 || size > vector.BatchBytes {
			if err := pair(); err != nil {
				return err
			}
		}
		waiting, rows, size = append(waiting, b), rows+b.Len, size+b.MemorySize()
		if !o.judges(right) {
			return nil
		}
		matched, err := o.hasMatch(s, right, b, o.matcher(s, right, at))
		if err != nil {
			return err
		}
		return o.emitSingles(right, b, nil, matched, out)
	})
	if err != nil {
		return err
	}
	return pair()
}

// extend passes on all the output that rows of side d give against m, each with the row it came from.
func (o *join) extend(s *step, d int, b *vector.Batch, m matcher, out finder) (err error) {
	if d == left && o.kind() == plan.Left && o.residual == nil {
		table, err := m.hashed(b.Len)
		if err != nil {
			return err
		} else if table != nil && table.unique && table.rows.Weights == nil {
			return o.extendInPlace(b, table, out)
		}
	}
	var matched []bool
	switch {
	case !o.returnsPairs():
		matched, err = o.hasMatch(s, d, b, m)
	case o.judges(d):
		matched = make([]bool, b.Len)
		fallthrough
	default:
		err = o.emitPairs(s, d, b, m, matched, out)
	}
	if err != nil || matched == nil {
		return err
	}
	return o.emitSingles(d, b, nil, matched, out)
}

// extendInPlace is a left join in which each row of b gives exactly one row, so b need not be copied.
func (o *join) extendInPlace(b *vector.Batch, table *hashTable, out finder) error {
	joined, err := o.output(pairs{[2]selection{{batch: b}, {table.rows, table.firstMatches(b)}}, b.Len})
	if err != nil {
		return err
	}
	return out(joined, nil)
}

func (o *join) search(spec *physical.AccessPath, inputs []path) path {
	return &joinPath{o, slices.Index(spec.Node.Inputs, spec.Inputs[0].Node), inputs[0]}
}

// joinPath finds a join's rows by finding those of one side and joining them
// again, so that a chain of joins stores nothing in between.
type joinPath struct {
	join  *join
	side  int
	first path
}

// size allows reading everything only where the join cannot multiply rows.
func (p *joinPath) size(s *step, at moment) int64 {
	if other := p.join.sides[1-p.side]; !other.node.IsUniqueOn(other.keys) {
		return -1
	}
	return p.first.size(s, at)
}

func (p *joinPath) lookup(s *step, at moment, wanted *probes, found finder) error {
	o, d := p.join, p.side
	return p.first.lookup(s, at, wanted, func(b *vector.Batch, owners []int32) error {
		out := func(joined *vector.Batch, rows []int32) error {
			return splitFound(joined, pickOwners(owners, rows), found)
		}
		if at != kept || !o.judges(d) {
			return o.extend(s, d, b, o.matcher(s, d, at), out)
		}
		if o.returnsPairs() {
			if err := o.emitPairs(s, d, b, o.matcher(s, d, kept), nil, out); err != nil {
				return err
			}
		}
		was, is, err := o.matchedAtBothEnds(s, d, b)
		if err != nil {
			return err
		}
		return o.emitSingles(d, b, func(i int) bool { return was[i] == is[i] }, is, out)
	})
}

func (p *joinPath) tables(s *step, at moment) []*state.Table {
	other := p.join.sides[1-p.side].path
	if other == nil {
		return nil
	}
	first, second := p.first.tables(s, at), other.tables(s, at)
	if first == nil || second == nil {
		return nil
	}
	return append(first, second...)
}

func (p *joinPath) describe(x *explainer) string { return p.first.describe(x) + ", then its join" }
