package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// aggregateBeforeJoin splits a maintained GROUP BY over joins in two (Yan and Larson, 1995). One input of
// the joins, the facts, is first grouped by the columns that anything above still reads from it. Rows
// that agree on those find the same matches and end in the same groups, so their subtotals can stand in.
//
//	sum(amount) by country over events ⋈ users
//	sum(subtotal) by country over (subtotal(amount) by user over events) ⋈ users
//
// A changed user then meets one row of subtotals, and the facts need no index.
//
// A query is left alone: it stores nothing, and its joins can rule facts out before they are read.
func (r rewriter) aggregateBeforeJoin(root *node) *node {
	if !r.Maintained || r.holdsOnlyCopy(root) {
		return root
	}
	return root.Transform(func(n *node) *node {
		// Each split keeps its unsplit form, so nested ones would double the plan at each level.
		if n.Op != logical.Aggregate || n.Any(func(below *node) bool { return below.Unsplit != nil }) || n.Volatile() != "" {
			return n
		}
		var best *split
		eachJoinInput(n.Input(), nil, func(facts *node, path []*node) {
			// Of inputs that are about as large, the lowest spares the most joins.
			if s := r.trySplit(n, path, facts); s != nil && (best == nil || s.factRows() > 2*best.factRows()) && s.pays() {
				best = s
			}
		})
		if best == nil {
			return n
		}
		return best.build()
	})
}

// holdsOnlyCopy reports whether a maintained plan has state that cannot be rebuilt. That must stay
// with the aggregates that the query names, whatever the statistics say when it is planned again.
func (r rewriter) holdsOnlyCopy(root *node) bool {
	return r.KeepsTotals || root.Any(func(n *node) bool { return isDimension(n) || n.Op == logical.Scan && n.Table.Forgets })
}

// eachJoinInput visits, lowest first, the inputs of joins whose rows reach n one by one. path leads down to each.
func eachJoinInput(n *node, path []*node, visit func(input *node, path []*node)) {
	if n.Op != logical.Filter && n.Op != logical.Map && n.Op != logical.Join {
		return
	}
	path = append(slices.Clip(path), n)
	for side, input := range n.Inputs {
		if side == plan.RightSide && !n.KeepsRight() {
			continue
		}
		eachJoinInput(input, path, visit)
		if n.Op == logical.Join {
			visit(input, path)
		}
	}
}

// split is one way to divide an aggregate.
type split struct {
	rewriter
	aggregate, facts *node
	// path has the nodes between those two, highest first.
	path []*node
	// padded is set if an outer join can put NULLs in place of the facts.
	padded bool
	// computed has, in terms of the facts' columns, the columns of path that depend on nothing else.
	computed map[id]*expr.Expr
	// keys are what the facts are grouped by, and needed all the columns that path has to deliver or test.
	keys   []id
	needed logical.Set
}

// trySplit returns nil if the result might differ.
func (r rewriter) trySplit(aggregate *node, path []*node, facts *node) *split {
	s := &split{rewriter: r, aggregate: aggregate, facts: facts, path: path, computed: map[id]*expr.Expr{}}
	s.findComputed()
	// Equal values can be spelled differently, which matters for all but an equality.
	spelled := logical.SetOf(aggregate.Keys...)
	for _, call := range aggregate.Aggregates {
		switch {
		case !s.hasSubtotal(call) && !ignoresRepeats(call) && !s.canMultiply(call):
			return nil
		case !s.hasSubtotal(call):
			logical.RenameAggregate(call, func(column id) id {
				spelled.Add(column)
				return column
			})
		case call.Filter != nil && !s.isOfFacts(*call.Filter):
			spelled.Add(*call.Filter)
		}
	}
	s.needed = spelled
	for _, n := range path {
		reads := slices.DeleteFunc(slices.Clone(n.Conds), equatesColumns)
		if n.Op == logical.Map {
			_, reads = s.remainingIn(n)
		}
		spelled = spelled.Union(logical.Reads(reads...))
		s.needed = s.needed.Union(spelled).Union(logical.Reads(n.Conds...))
	}
	s.keys, _ = logical.Partition(s.needed.IDs(), s.canBeKey)
	keepsValue := func(key id) bool {
		t := r.Columns[key].Type
		return t.HasOneSpelling() || !spelled.Has(key) && !t.IsCollated()
	}
	// Without a key, no facts would still give a row.
	if len(s.keys) == 0 || !logical.All(s.keys, keepsValue) {
		return nil
	}
	return s
}

func equatesColumns(cond *expr.Expr) bool {
	q, ok := logical.AsEquality(cond)
	return ok && q.Left.Op == expr.OpColumn && q.Right.Op == expr.OpColumn
}

// below returns the input of path[i] that leads to the facts.
func (s *split) below(i int) *node {
	if i+1 < len(s.path) {
		return s.path[i+1]
	}
	return s.facts
}

func (s *split) findComputed() {
	for i, n := range slices.Backward(s.path) {
		if n.Op == logical.Join {
			s.padded = s.padded || n.Kind == plan.Full || n.Kind == plan.Left && n.Inputs[plan.RightSide] == s.below(i)
		}
		for at, e := range n.Exprs {
			reads := expr.Columns(e)
			// What is computed early gets padded with NULL, so it must come to that anyway.
			if len(reads) == 0 || !logical.All(reads, s.isOfFacts) || s.padded && !expr.IsStrict(e, s.isOfFacts) || callsHost(e) {
				continue
			}
			if value, ok := substitute(e, s.computed); ok {
				s.computed[n.Defines[at]] = value
			}
		}
	}
}

// callsHost reports whether e has a Go function, which may notice the rows that it is shown.
func callsHost(e *expr.Expr) bool {
	return e.Op == expr.OpHostCall || slices.ContainsFunc(e.Args, callsHost)
}

func (s *split) isOfFacts(column id) bool {
	return s.facts.Outputs().Has(column) || s.computed[column] != nil
}

func (s *split) canBeKey(column id) bool {
	return s.facts.Outputs().Has(column) || s.computed[column] != nil && !expr.CanFail(s.computed[column])
}

// remainingIn returns what a Map of the path still has to compute.
func (s *split) remainingIn(n *node) (columns []id, values []*expr.Expr) {
	for i, column := range n.Defines {
		if s.needed.Has(column) && !s.canBeKey(column) {
			columns, values = append(columns, column), append(values, n.Exprs[i])
		}
	}
	return columns, values
}

// hasSubtotal reports whether a call can be worked out for the facts' groups, and then combined.
func (s *split) hasSubtotal(call plan.AggregateCall) bool {
	if call.Distinct || !logical.All(call.Args, s.isOfFacts) {
		return false
	}
	switch call.Func {
	case plan.Min, plan.Max:
		return true
	case plan.Count:
		return len(call.Args) > 0 || call.Filter != nil && s.isOfFacts(*call.Filter)
	case plan.Sum:
		return s.isExact(call.Args[0]) || s.Columns[call.Args[0]].Type.Kind.IsFloat()
	}
	return false
}

func ignoresRepeats(call plan.AggregateCall) bool {
	return call.Distinct || call.Func == plan.Min || call.Func == plan.Max || call.Func == plan.First
}

// canMultiply reports whether one row, with the number of facts that it stands for, tells a call as much as they do.
func (s *split) canMultiply(call plan.AggregateCall) bool {
	return call.Func == plan.Count || call.Func == plan.Sum && s.isExact(call.Args[0])
}
