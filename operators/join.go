package operators

import (
	"slices"
	"sync/atomic"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/vector"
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
	sides    [2]*joinSide
	residual *expr.Compiled
	// residualCols lists the columns that residual reads.
	residualCols []int
	// strictKeys lists the keys in which NULL matches nothing.
	strictKeys []int
	// ranges holds the inequalities that stand in for keys if there are none.
	ranges []rangeCondition
}

const (
	left = iota
	right
)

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

func (c *compiler) newJoin(n *plan.Node) *join {
	o := &join{node: n, residual: c.expression(n.Join.Residual)}
	for d, input := range n.Inputs {
		o.sides[d] = &joinSide{node: input, op: c.compile(input), cache: newLocal[[3]probeCache](c)}
	}
	for i, key := range n.Join.Keys {
		o.sides[left].keys = append(o.sides[left].keys, key.Left)
		o.sides[right].keys = append(o.sides[right].keys, key.Right)
		if !key.NullsMatch {
			o.strictKeys = append(o.strictKeys, i)
		}
	}
	if o.residual != nil {
		o.residualCols = expr.Columns(n.Join.Residual)
	}
	if o.findRanges(); c.maintained {
		o.prepare(c, left)
		o.prepare(c, right)
	}
	return o
}

// prepare gives side d what the other side needs in order to match against it.
func (o *join) prepare(c *compiler, d int) {
	side := o.sides[d]
	borrowed := canSearch(side.op, side.keys, o.matchesNulls())
	judged := o.judges(1 - d)
	counted := judged && o.residual == nil && (!borrowed || !isUniqueOn(side.node, side.keys))
	searched := d == left || o.returnsPairs() || !counted
	if judged || !borrowed {
		side.op = c.share(side.op, side.node, borrowed && !counted)
	}
	if counted {
		side.counts = c.newKeyCounts(o, d)
	}
	switch {
	case searched && borrowed:
		side.path = search(c, side.op, side.keys)
	case searched:
		if len(o.ranges) > 0 {
			o.arrangeForRanges(c, d)
		} else {
			side.stored = c.newArrangement(side.node, side.op, side.keys)
		}
		side.path = side.stored
	}
}

func (o *join) kind() plan.JoinKind { return o.node.Join.Kind }

func (o *join) matchesNulls() bool { return len(o.strictKeys) < len(o.node.Join.Keys) }

func (o *join) returnsPairs() bool {
	return o.kind() == plan.Inner || o.kind() == plan.Left || o.kind() == plan.Full
}

// judges reports whether the output depends on whether rows of side d have a match.
func (o *join) judges(d int) bool {
	return o.kind() == plan.Full || d == left && o.kind() != plan.Inner
}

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

func (o *join) canSearch(cols []int, withNulls bool) bool {
	d, sources := o.sideOf(cols)
	// Padding makes NULLs that no row of the padded side has.
	if o.kind() == plan.Full || d == right && o.kind() != plan.Inner && (withNulls || o.kind() != plan.Left) {
		return false
	}
	return canSearch(o.sides[d].op, sources, withNulls)
}

// sideOf maps output columns to the columns of one side. sources is nil if they span both.
func (o *join) sideOf(cols []int) (d int, sources []int) {
	width := len(o.sides[left].node.Columns)
	sources = vector.Pick(o.node.Join.Output, cols)
	if slices.Max(sources) < width {
		return left, sources
	}
	for i := range sources {
		if sources[i] -= width; sources[i] < 0 {
			return left, nil
		}
	}
	return right, sources
}

func (o *join) search(c *compiler, cols []int) path {
	d, sources := o.sideOf(cols)
	return &joinPath{o, d, search(c, o.sides[d].op, sources)}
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
	if other := p.join.sides[1-p.side]; !isUniqueOn(other.node, other.keys) {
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
