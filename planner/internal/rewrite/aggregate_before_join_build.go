package rewrite

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// subtotals is the lower aggregate of a split, while it is being made.
type subtotals struct {
	*split
	// attempts are computed from the facts, and failures from those two.
	attempts, failures addedColumns
	calls              []plan.AggregateCall
	results            []id
}

// addedColumns is a Map in the making.
type addedColumns struct {
	ids    []id
	values logical.ExprList
}

// columnFor returns a column that holds e.
func (a *addedColumns) columnFor(c *logical.Context, e *expr.Expr) id {
	if e.Op == expr.OpColumn {
		return e.Index
	}
	position, isNew := a.values.Add(e)
	if isNew {
		a.ids = append(a.ids, c.New("", e.Type))
	}
	return a.ids[position]
}

func (a *addedColumns) over(input *node) *node { return logical.Extend(input, a.ids, a.values.Exprs) }

// build returns the upper aggregate, which has the columns of the unsplit one.
func (s *split) build() *node {
	lower, total := &subtotals{split: s}, s.aggregate.Copy()
	var inputs addedColumns
	total.Unsplit = s.aggregate
	total.Aggregates = logical.Each(s.aggregate.Aggregates, func(call plan.AggregateCall) plan.AggregateCall {
		var arg *expr.Expr
		switch {
		case s.hasSubtotal(call):
			arg = lower.subtotalOf(call)
			if call.Filter != nil && s.isOfFacts(*call.Filter) {
				call.Filter = nil
			}
		case ignoresRepeats(call):
			return call
		default:
			arg = lower.multiplied(call)
		}
		if call.Func == plan.Count {
			call.Func = plan.CountSum
		}
		call.Args, call.OrderBy = []id{inputs.columnFor(s.Context, arg)}, nil
		return call
	})
	joined := lower.node()
	for i, n := range slices.Backward(s.path) {
		if n.Op == logical.Map {
			columns, values := s.remainingIn(n)
			joined = logical.Extend(joined, columns, values)
			continue
		}
		replaced := slices.Clone(n.Inputs)
		replaced[slices.Index(replaced, s.below(i))] = joined
		joined = n.With(replaced...)
	}
	total.Inputs = []*node{inputs.over(joined)}
	return total
}

func (t *subtotals) node() *node {
	computed, _ := logical.Partition(t.keys, func(key id) bool { return t.computed[key] != nil })
	input := logical.Extend(t.facts, computed, logical.Each(computed, func(key id) *expr.Expr { return t.computed[key] }))
	// Tables share subtotals that are exactly alike. So the calls get a fixed order, and
	// include the number of facts, which takes no room, if any other changes with it.
	if slices.ContainsFunc(t.calls, func(call plan.AggregateCall) bool { return !ignoresRepeats(call) }) {
		t.factCount()
	}
	order := plan.FirstColumns(len(t.calls))
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Or(slices.Compare(t.calls[i].Args, t.calls[j].Args), cmp.Compare(t.calls[i].Func, t.calls[j].Func))
	})
	grouped := &node{
		Op: logical.Aggregate, Inputs: []*node{t.failures.over(t.attempts.over(input))},
		Keys: t.keys, Defines: vector.Pick(t.results, order), Aggregates: vector.Pick(t.calls, order),
	}
	return t.withKeysOrdered(grouped)
}

// result returns the column of the lower aggregate that has the result of call.
func (t *subtotals) result(call plan.AggregateCall, name string, result vector.Type) *expr.Expr {
	at := slices.IndexFunc(t.calls, func(other plan.AggregateCall) bool { return reflect.DeepEqual(other, call) })
	if at < 0 {
		at, t.calls, t.results = len(t.calls), append(t.calls, call), append(t.results, t.New(name, result))
	}
	return t.Ref(t.results[at])
}

func (t *subtotals) factCount() *expr.Expr {
	return t.result(plan.AggregateCall{Func: plan.Count}, string(plan.Count), vector.Int8.Type())
}

// subtotalOf returns what the upper aggregate reads for a call over the facts. A fact may match nothing,
// so an error in its arguments waits in its group, and is raised only if that gets through the joins.
func (t *subtotals) subtotalOf(call plan.AggregateCall) *expr.Expr {
	if call.Filter != nil && !t.isOfFacts(*call.Filter) {
		call.Filter = nil
	}
	if call.Func == plan.Count && len(call.Args) > 0 && t.facts.NotNull().Has(call.Args[0]) {
		call.Args = nil
	}
	var failures []*expr.Expr
	call.OrderBy = nil
	call = logical.RenameAggregate(call, func(column id) id {
		value := t.computed[column]
		switch {
		case value == nil || slices.Contains(t.keys, column):
			return column
		case !expr.CanFail(value):
			return t.attempts.columnFor(t.Context, value)
		}
		attempt := t.attempts.columnFor(t.Context, expr.Attempt(value))
		failure := t.failures.columnFor(t.Context, logical.When(expr.IsNull(t.Ref(attempt)), expr.Failure(value)))
		first := plan.AggregateCall{Func: plan.Min, Args: []id{failure}}
		failures = append(failures, t.result(first, "failure", t.Columns[failure].Type))
		return attempt
	})
	result := vector.Int8.Type()
	if call.Func != plan.Count {
		result = t.Columns[call.Args[0]].Type
	}
	if call.Func == plan.Sum {
		call.Func, result = plan.Subtotal, subtotalType(result)
	}
	subtotal := t.result(call, string(call.Func), result)
	for _, failure := range failures {
		subtotal = expr.Raise(failure, subtotal)
	}
	return subtotal
}

// subtotalType has a precision if all values have one scale, which makes their sum cheaper.
func subtotalType(arg vector.Type) vector.Type {
	const widest = 1000
	switch {
	case arg.Kind.IsFloat():
		return vector.Bytea.Type()
	case arg.Kind.IsInteger():
		return vector.Type{Kind: vector.Numeric, Precision: widest}
	case arg.HasOneSpelling():
		arg.Precision = widest
	}
	return arg
}

// multiplied returns what the upper aggregate reads for a count or sum whose argument is the same for all facts of a group.
func (t *subtotals) multiplied(call plan.AggregateCall) *expr.Expr {
	facts := t.factCount()
	if t.padded {
		facts = logical.Must(expr.Coalesce(facts, logical.BigInt(1)))
	}
	if len(call.Args) == 0 {
		return facts
	}
	arg := t.Ref(call.Args[0])
	if call.Func == plan.Count {
		return logical.When(expr.IsNotNull(arg), facts)
	}
	exact := func(e *expr.Expr) *expr.Expr { return logical.Must(expr.Cast(e, vector.Numeric.Type(), expr.Explicit)) }
	return t.Call("*", exact(arg), exact(facts))
}

func (r rewriter) isExact(column id) bool {
	kind := r.Columns[column].Type.Kind
	return kind.IsInteger() || kind == vector.Numeric
}
