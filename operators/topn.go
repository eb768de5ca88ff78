package operators

import (
	"errors"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// topN keeps the rows of each partition whose rank is in (Offset, Offset+Limit].
// It walks the start of each changed partition, ranking every row as it was and
// as it is, and passes on the differences.
//
// State: every input row, in order, so that a delete can be refilled. If the
// input is append-only, just the rows that rank at most Offset+Limit.
// Cost: the changed rows, plus Offset+Limit rows (and their ties) of each changed partition.
type topN struct {
	ordering
	node  *plan.Node
	input operator
	// lastRank is Offset+Limit, or physical.NoLastRank.
	lastRank int64
	// forgets is true if a row beyond lastRank can never come back.
	forgets bool
	tree    treeSlot
	// change is nil in a build, whose output is read from the tree.
	change local[*spool]
}

// newTopN returns the operator of a physical.TopN.
func newTopN(c *compiler, n *physical.Node, spec *physical.TopN) operator {
	bound, types := n.Bound.TopN, n.Inputs[0].Bound.Types()
	o := &topN{
		ordering: newOrdering(types, bound.PartitionBy, bound.OrderBy), node: n.Bound, input: c.compile(n.Inputs[0]),
		lastRank: spec.LastRank, forgets: spec.DropsRest,
		tree: newTreeSlot(spec.State.Trees[0], state.Add, types), change: newLocal[*spool](c),
	}
	c.register(spec.State, o)
	return o
}

// candidates passes on the input's change, less some rows that would be forgotten at once.
func (o *topN) candidates(s *step, emit emitter) error {
	if !o.forgets || len(o.order) == 0 || o.lastRank == 0 || o.lastRank > longestShortlist {
		return o.input.changes(s, emit)
	}
	list := &shortlist{op: o, budget: s.workMem() / 2, emit: emit}
	if err := o.input.changes(s, list.add); err != nil {
		return err
	}
	return list.flush()
}

func (o *topN) advance(s *step) error {
	change, err := o.sorted(s, o.candidates)
	if err != nil {
		return err
	}
	tree := change
	if !s.isBuild() {
		tree, err = o.refresh(s, change)
	} else if o.forgets {
		tree, err = o.leaders(s, change)
	}
	o.tree.set(s, tree)
	return err
}

func (o *topN) changes(s *step, emit emitter) error {
	if !s.isBuild() {
		return (*o.change.in(s)).replay(emit)
	}
	tree := s.trees[o.tree.index]
	if tree == nil {
		var err error
		if tree, err = o.sorted(s, o.candidates); err != nil {
			return err
		}
	}
	return o.scanRanked(s, tree, func(e state.Entries, places []place) error { return o.emitPlaced(e.Rows, places, emit) })
}

// leaders returns the rows of tree that rank at most lastRank.
func (o *topN) leaders(s *step, tree *state.Tree) (*state.Tree, error) {
	w := o.tree.before(s).NewWriter()
	err := o.scanRanked(s, tree, func(e state.Entries, places []place) error {
		e = e.Take(rowsWhere(e.Len(), func(i int) bool { return places[i].leads }))
		return w.Write(e.Keys, e.Rows)
	})
	if err != nil {
		return nil, err
	}
	return w.Finish()
}

// scanRanked passes on the rows of tree with their places. It may leave out rows beyond lastRank.
func (o *topN) scanRanked(s *step, tree *state.Tree, visit func(state.Entries, []place) error) error {
	var partitions, groups boundaries
	var places []place
	ranks := o.newRanker()
	finished := errors.New("the only partition is full")
	err := tree.Scan(func(e state.Entries) error {
		if err := s.interrupted(); err != nil {
			return err
		}
		partitionKeys := o.partitionKeys(e.Rows)
		var orderKeys keys.Keys
		if ranks.sharesRanks {
			orderKeys = keys.Encode(e.Len(), plan.KeyParts(e.Rows, o.order))
		}
		places = places[:0]
		for i := range e.Len() {
			if partitions.startsAt(partitionKeys, i) {
				ranks.restart()
			}
			if !ranks.sharesRanks || groups.startsAt(orderKeys, i) {
				ranks.endGroup()
			}
			places = append(places, ranks.place(e.Rows.Weight(i)))
		}
		if err := visit(e, places); err != nil || len(o.partition) > 0 || ranks.rank <= o.lastRank {
			return err
		}
		return finished
	})
	if errors.Is(err, finished) {
		return nil
	}
	return err
}

func (o *topN) emitPlaced(b *vector.Batch, places []place, emit emitter) error {
	var rows []int32
	var weights, numbers []int64
	flush := func() error {
		out := b.WithWeights(nil).Take(rows).WithWeights(weights)
		if o.node.TopN.Numbered {
			out.Cols = append(out.Cols, vector.FromWords(vector.Int8.Type(), numbers...))
		}
		rows, weights, numbers = nil, nil, nil
		return out.Split(emit)
	}
	for i, p := range places {
		for number := p.first; number < p.end; number++ {
			rows, weights, numbers = append(rows, int32(i)), append(weights, p.copies), append(numbers, number)
			if len(rows) < vector.BatchSize {
				continue
			}
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

// place is what the output holds of one input row: that many copies under each
// number in [first, end). An output without numbers uses only number 0.
type place struct {
	first, end, copies int64
	// leads is true if the row is there and ranks at most lastRank.
	leads bool
}

func (p place) copiesOf(number int64) int64 {
	if number < p.first || number >= p.end {
		return 0
	}
	return p.copies
}

// ranker ranks the rows of one partition as they arrive in order.
type ranker struct {
	offset, lastRank             int64
	sharesRanks, dense, numbered bool
	// rank is that of the current group of ties, which has had groupRows so far.
	rank, groupRows int64
}

func (o *topN) newRanker() ranker {
	spec := o.node.TopN
	return ranker{
		offset: min(spec.Offset, physical.NoLastRank), lastRank: o.lastRank, rank: 1,
		sharesRanks: spec.Rank != "row_number", dense: spec.Rank == "dense_rank", numbered: spec.Numbered,
	}
}

func (r *ranker) restart() { r.rank, r.groupRows = 1, 0 }

// endGroup says that the next row does not tie with the last.
func (r *ranker) endGroup() {
	if r.dense {
		r.groupRows = min(r.groupRows, 1)
	}
	r.rank, r.groupRows = r.rank+r.groupRows, 0
}

// place takes the next row, of which there are weight copies.
func (r *ranker) place(weight int64) place {
	r.groupRows += weight
	if weight == 0 || r.rank > r.lastRank {
		return place{}
	}
	numbers, copies := weight, int64(1)
	if r.sharesRanks {
		numbers, copies = 1, weight
	}
	first, end := max(r.rank, r.offset+1), min(r.rank+numbers, r.lastRank+1)
	switch {
	case first >= end:
		return place{leads: true}
	case r.numbered:
		return place{first, end, copies, true}
	}
	return place{0, 1, copies * (end - first), true}
}

func (o *topN) explain(x *explainer) []operator {
	spec := o.node.TopN
	if x.line("Top-N by %s", spec.Rank); spec.Offset > 0 {
		x.note("Offset: %d", spec.Offset)
	}
	if spec.Limit >= 0 {
		x.note("Limit: %d", spec.Limit)
	}
	if o.describe(x, o.node); o.forgets {
		x.tree("leading rows of each partition", o.tree)
	} else {
		x.tree("all rows in order", o.tree)
	}
	return []operator{o.input}
}
