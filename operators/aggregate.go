package operators

import (
	"reflect"
	"slices"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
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

func (c *compiler) newAggregate(n *plan.Node, input operator) *aggregate {
	spec := n.Aggregate
	isDistinct := func(call plan.AggregateCall) bool {
		return call.Distinct && call.Func != plan.Min && call.Func != plan.Max
	}
	anyDistinct := slices.ContainsFunc(spec.Calls, isDistinct)
	if anyDistinct {
		input = c.share(input, n.Inputs[0], false)
	}
	o := &aggregate{
		node: n, feeds: []*feed{{input, n.Inputs[0], spec.Keys}},
		keyTypes: n.Types()[:len(spec.Keys)], touched: newLocal[touchedGroups](c),
	}
	o.keyIsValue = len(spec.Keys) == 1 && keys.IsReversible(o.keyTypes[0])
	var stateTypes []vector.Type
	if !o.keyIsValue {
		stateTypes = slices.Clone(o.keyTypes)
	}
	weightCounts := !anyDistinct && !spec.KeepsTotals
	for i, described := range spec.Calls {
		if described.Func == plan.Count && len(described.Args) == 0 && described.Filter == nil && len(spec.Keys) > 0 && weightCounts {
			o.calls = append(o.calls, &call{})
			continue
		}
		source := 0
		if isDistinct(described) {
			source, described = o.distinctFeed(c, described)
		}
		from := o.feeds[source].node
		function, members, err := aggregates.New(described, from.Types(), n.Columns[len(spec.Keys)+i].Type, from.AppendOnly || !c.maintained)
		if err != nil {
			c.fail(err)
			continue
		}
		made := &call{reading: reading{source, aggregates.InputColumns(described), described.Filter}, function: function, stateFrom: len(stateTypes)}
		stateTypes = append(stateTypes, function.StateTypes()...)
		made.stateTo, made.members = len(stateTypes), o.memberSet(c, made.reading, members)
		o.calls = append(o.calls, made)
	}
	o.groups = c.newTree(state.Replace, stateTypes)
	c.register(o)
	return o
}

// distinctFeed returns a feed of the distinct rows that a call reads, and the call in terms of it.
func (o *aggregate) distinctFeed(c *compiler, described plan.AggregateCall) (int, plan.AggregateCall) {
	input, groupCols := o.feeds[0], o.node.Aggregate.Keys
	cols := slices.Clone(groupCols)
	position := func(col int) int {
		if !slices.Contains(cols, col) {
			cols = append(cols, col)
		}
		return slices.Index(cols, col)
	}
	described.Args, described.OrderBy = slices.Clone(described.Args), slices.Clone(described.OrderBy)
	for i, col := range described.Args {
		described.Args[i] = position(col)
	}
	for i, key := range described.OrderBy {
		described.OrderBy[i].Column = position(key.Column)
	}
	if described.Filter != nil {
		described.Filter = new(position(*described.Filter))
	}
	for i, f := range o.feeds[1:] {
		if slices.Equal(f.node.Aggregate.Keys, cols) && !o.node.Aggregate.KeepsTotals {
			return i + 1, described
		}
	}
	n := &plan.Node{
		Inputs: []*plan.Node{input.node}, Columns: vector.Pick(input.node.Columns, cols),
		AppendOnly: input.node.AppendOnly, Aggregate: &plan.Aggregate{Keys: cols},
	}
	o.feeds = append(o.feeds, &feed{c.newAggregate(n, input.op), n, firstColumns(len(groupCols))})
	return len(o.feeds) - 1, described
}

// memberSet lets calls that keep the same members, such as min and max of one column, share them.
func (o *aggregate) memberSet(c *compiler, r reading, members *aggregates.Members) *memberSet {
	if members == nil {
		return nil
	}
	for _, set := range o.members {
		if reflect.DeepEqual(set.reading, r) && reflect.DeepEqual(set.Members, members) && !o.node.Aggregate.KeepsTotals {
			return set
		}
	}
	set := &memberSet{r, members, c.newTree(state.Add, members.Types)}
	o.members = append(o.members, set)
	return set
}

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

func (o *aggregate) canSearch(cols []int, _ bool) bool {
	return slices.Equal(slices.Sorted(slices.Values(cols)), firstColumns(len(o.keyTypes)))
}

func (o *aggregate) search(_ *compiler, cols []int) path {
	p := &groupPath{o, make([]int, len(cols))}
	for i, col := range cols {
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
