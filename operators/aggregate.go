package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/operators/internal/aggregates"
	"github.com/deltaloom/deltaloom/state"
)

// aggregate maintains GROUP BY. It gathers a change by group,
// then folds those groups, in key order, into their stored state.
//
//	output change = result(state after) - result(state before), for touched groups
//
// State: one entry a group, whose weight is its number of input rows. Where min,
// max or a list must survive retractions, also the group's values in order. Each
// DISTINCT argument has an aggregate of its own that feeds this one.
// Cost: the changed rows, and a seek for each retracted extreme.
type aggregate struct {
	node *plan.Node
	// feeds[0] is the input itself.
	feeds   []*feed
	calls   []*call
	members []*memberSet
	groups  treeSlot
	// keyTypes are the group columns' types. Unless they are read back from the key, the state starts with them.
	keyTypes   []vector.Type
	keyIsValue bool
	touched    local[touchedGroups]
}

// feed is a stream of rows for some of the calls.
type feed struct {
	op      operator
	node    *plan.Node
	keyCols []int
}

// reading says which rows and columns of a feed something takes.
type reading struct {
	feed   int
	cols   []int
	filter *int
}

type call struct {
	reading
	// function is nil for a count(*) that is the entry's weight.
	function aggregates.Function
	// stateFrom and stateTo locate its state columns.
	stateFrom, stateTo int
	members            *memberSet
}

type memberSet struct {
	reading
	*aggregates.Members
	tree treeSlot
}

// newAggregate returns a GROUP BY, with the aggregates that feed its DISTINCT calls.
func newAggregate(c *compiler, n *physical.Node, spec *physical.Aggregate) operator {
	return aggregateOver(c, c.compile(n.Inputs[0]), n, spec)
}

func aggregateOver(c *compiler, input operator, n *physical.Node, spec *physical.Aggregate) *aggregate {
	keyCols := n.Bound.Aggregate.Keys
	o := &aggregate{
		node: n.Bound, feeds: []*feed{{input, n.Inputs[0].Bound, keyCols}},
		keyTypes: n.Bound.Types()[:len(keyCols)], touched: newLocal[touchedGroups](c),
	}
	for _, distinct := range spec.Distinct {
		rows := aggregateOver(c, input, distinct, distinct.Op.(*physical.Aggregate))
		o.feeds = append(o.feeds, &feed{rows, distinct.Bound, plan.FirstColumns(len(keyCols))})
	}
	for _, set := range spec.Members {
		first := spec.Calls[set.Call]
		members := aggregates.NewMembers(first.AggregateCall, o.feeds[first.Feed].node.Types())
		o.members = append(o.members, &memberSet{readingOf(first), members, newTreeSlot(set.Tree, state.Add, members.Types)})
	}
	o.keyIsValue = len(keyCols) == 1 && keys.IsReversible(o.keyTypes[0])
	var stateTypes []vector.Type
	if !o.keyIsValue {
		stateTypes = slices.Clone(o.keyTypes)
	}
	for i, planned := range spec.Calls {
		made := &call{}
		o.calls = append(o.calls, made)
		if planned.IsWeight {
			continue
		}
		function, err := aggregates.New(planned.AggregateCall, o.feeds[planned.Feed].node.Types(), o.node.Columns[len(keyCols)+i].Type)
		if err != nil {
			c.fail(err)
			continue
		}
		made.reading, made.function, made.stateFrom = readingOf(planned), function, len(stateTypes)
		stateTypes = append(stateTypes, function.StateTypes()...)
		made.stateTo = len(stateTypes)
		if planned.Members != physical.NoMembers {
			made.members = o.members[planned.Members]
		}
	}
	o.groups = newTreeSlot(spec.State.Trees[0], state.Replace, stateTypes)
	c.register(spec.State, o)
	return o
}

func readingOf(c physical.AggregateCall) reading { return reading{c.Feed, c.InputColumns(), c.Filter} }

// results returns the output rows for stored entries, without weights.
func (o *aggregate) results(e state.Entries) (*vector.Batch, error) {
	out := &vector.Batch{Cols: make([]*vector.Vector, len(o.keyTypes), len(o.node.Columns)), Len: e.Len()}
	if o.keyIsValue {
		out.Cols[0] = e.Keys.Values(o.keyTypes[0])
	} else {
		copy(out.Cols, e.Rows.Cols)
	}
	for _, c := range o.calls {
		if c.function == nil {
			out.Cols = append(out.Cols, vector.FromWords(vector.Int8.Type(), e.Rows.Weights...))
			continue
		}
		col, err := c.function.Result(e.Rows.Cols[c.stateFrom:c.stateTo])
		if err != nil {
			return nil, err
		}
		out.Cols = append(out.Cols, col)
	}
	conform(out.Cols, o.node)
	return out, nil
}

func (o *aggregate) emitResults(e state.Entries, emit emitter) error {
	if e = e.WithoutZeros(); e.Len() == 0 {
		return nil
	}
	rows, err := o.results(e)
	if err != nil {
		return err
	}
	return rows.Split(emit)
}

func (o *aggregate) changes(s *step, emit emitter) error {
	touched := o.touched.in(s)
	if !touched.done {
		if err := o.advance(s); err != nil {
			return err
		}
	}
	if s.isBuild() {
		return o.groups.after(s).Scan(func(e state.Entries) error { return o.emitResults(e, emit) })
	}
	return touched.each(s, o, func(k keys.Keys, old, current *vector.Batch) error {
		if s.resultOf == o {
			return o.emitResults(state.Entries{Keys: k, Rows: current}, emit)
		}
		was, is, same, err := o.compare(k, old, current)
		if err != nil {
			return err
		}
		retracted := was.Keep(rowsWhere(k.Len(), func(i int) bool { return old.Weights[i] != 0 && !same[i] }))
		if err := retracted.Negated().Split(emit); err != nil {
			return err
		}
		return is.Keep(rowsWhere(k.Len(), func(i int) bool { return current.Weights[i] != 0 && !same[i] })).Split(emit)
	})
}

// compare returns the results of groups before and after, and which exist at both times with the same row.
func (o *aggregate) compare(k keys.Keys, old, current *vector.Batch) (was, is *vector.Batch, same []bool, err error) {
	if was, err = o.results(state.Entries{Keys: k, Rows: old}); err != nil {
		return nil, nil, nil, err
	}
	if is, err = o.results(state.Entries{Keys: k, Rows: current}); err != nil {
		return nil, nil, nil, err
	}
	same = make([]bool, k.Len())
	for i := range same {
		same[i] = old.Weights[i] != 0 && current.Weights[i] != 0
		for col := len(was.Cols) - 1; col >= 0 && same[i]; col-- {
			same[i] = vector.Identical(was.Cols[col], i, is.Cols[col], i)
		}
	}
	return was, is, same, nil
}

func (o *aggregate) search(spec *physical.AccessPath, _ []path) path {
	p := &groupPath{o, make([]int, len(spec.Cols))}
	for i, col := range spec.Cols {
		p.probeCols[col] = i
	}
	return p
}

// groupPath finds an aggregate's rows in its own state.
type groupPath struct {
	op *aggregate
	// probeCols gives the probe column for each group column.
	probeCols []int
}

func (p *groupPath) size(*step, moment) int64 { return -1 }

func (p *groupPath) tables(*step, moment) []*state.Table { return nil }

func (p *groupPath) describe(*explainer) string { return "the aggregate's state" }

func (p *groupPath) lookup(s *step, at moment, wanted *probes, found finder) error {
	o := p.op
	sorted, owners := keys.Of(wanted.count, vector.Pick(wanted.cols, p.probeCols)...).Sorted()
	s.Stats.RowsRead += int64(wanted.count)
	return eachStretch(sorted, []*state.Tree{o.groups.before(s), o.groups.after(s)}, func(from, to int) error {
		return o.findGroups(s, at, sorted.Slice(from, to), owners[from:to], found)
	})
}

func (o *aggregate) findGroups(s *step, at moment, sorted keys.Keys, owners []int32, found finder) error {
	tree := o.groups.after(s)
	if at == before {
		tree = o.groups.before(s)
	}
	stored, err := tree.Get(sorted)
	if err != nil {
		return err
	}
	exists := func(i int) bool { return stored.Weights[i] != 0 }
	var rows, old *vector.Batch
	if at != kept {
		rows, err = o.results(state.Entries{Keys: sorted, Rows: stored})
	} else if old, err = o.groups.before(s).Get(sorted); err == nil {
		var same []bool
		_, rows, same, err = o.compare(sorted, old, stored)
		exists = func(i int) bool { return same[i] }
	}
	if err != nil {
		return err
	}
	present := rowsWhere(sorted.Len(), exists)
	if len(present) == 0 {
		return nil
	}
	return found(rows.Keep(present), vector.Pick(owners, present))
}
