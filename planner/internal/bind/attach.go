package bind

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// guard is a chain of conditions under which a part of an expression is evaluated.
// The nil guard always holds.
type guard struct {
	outer *guard
	depth int
	// test is the function of value that must be true.
	test  string
	value *expr.Expr
}

func (g *guard) and(test string, value *expr.Expr) *guard {
	return &guard{outer: g, depth: g.length() + 1, test: test, value: value}
}

func (g *guard) length() int {
	if g == nil {
		return 0
	}
	return g.depth
}

// shared returns the conditions that both guards start with.
func (g *guard) shared(other *guard) *guard {
	for g != other {
		if g.length() < other.length() {
			g, other = other, g
		}
		g = g.outer
	}
	return g
}

// occurrence is how some expressions use a subquery.
type occurrence struct {
	*subquery
	guard *guard
	// threeValued is false if a NULL result would have the effect of false.
	threeValued bool
}

// occurrences finds the subqueries that are not attached yet, in the order of evaluation.
type occurrences struct {
	*Binder
	found []*occurrence
}

func (o *occurrences) visit(e *expr.Expr, g *guard, threeValued bool) {
	if sub := o.subqueries[e.Index]; e.Op == expr.OpColumn && sub != nil && !sub.attached {
		o.add(sub, g, threeValued)
	}
	for i, arg := range e.Args {
		switch e.Op {
		case expr.OpAnd:
			o.visit(arg, g, threeValued)
			g = g.and("is_not_false", arg)
		case expr.OpOr:
			o.visit(arg, g, threeValued)
			g = g.and("is_not_true", arg)
		case expr.OpCoalesce:
			o.visit(arg, g, true)
			g = g.and("is_null", arg)
		case expr.OpCase:
			if i%2 == 0 {
				o.visit(arg, g, i == len(e.Args)-1)
			} else {
				o.visit(arg, g.and("is_true", e.Args[i-1]), true)
				g = g.and("is_not_true", e.Args[i-1])
			}
		default:
			o.visit(arg, g, true)
		}
	}
}

func (o *occurrences) add(sub *subquery, g *guard, threeValued bool) {
	if sub.test != nil {
		o.visit(sub.test, g, true)
	}
	if i := slices.IndexFunc(o.found, func(seen *occurrence) bool { return seen.subquery == sub }); i >= 0 {
		seen := o.found[i]
		seen.guard, seen.threeValued = seen.guard.shared(g), seen.threeValued || threeValued
		return
	}
	o.found = append(o.found, &occurrence{subquery: sub, guard: g, threeValued: threeValued})
	logical.CheckJoinCount(len(o.found))
}

func (b *Binder) findSubqueries(threeValued bool, exprs ...*expr.Expr) []*occurrence {
	if len(b.subqueries) == 0 {
		return nil
	}
	o := occurrences{Binder: b}
	for _, e := range exprs {
		o.visit(e, nil, threeValued)
	}
	return o.found
}

// pending returns the subqueries of a condition that are not attached yet.
func (b *Binder) pending(cond *expr.Expr) []*occurrence { return b.findSubqueries(false, cond) }

// resolve replaces the columns that stand for attached subqueries by their values.
func (b *Binder) resolve(e *expr.Expr) *expr.Expr {
	if len(b.subqueries) == 0 {
		return e
	}
	return expr.Rewrite(e, func(e *expr.Expr) *expr.Expr {
		if sub := b.subqueries[e.Index]; e.Op == expr.OpColumn && sub != nil && sub.attached {
			return sub.values[e.Index]
		}
		return e
	})
}

// attach joins the subqueries of exprs to input, and returns exprs over the result.
func (b *Binder) attach(input *logical.Node, exprs ...*expr.Expr) (*logical.Node, []*expr.Expr) {
	if len(b.subqueries) == 0 {
		return input, exprs
	}
	for _, o := range b.findSubqueries(true, exprs...) {
		input = b.joinSubquery(input, o)
	}
	// An expression that is listed twice stays one expression, which matters if it is volatile.
	resolved := map[*expr.Expr]*expr.Expr{}
	return input, logical.Each(exprs, func(e *expr.Expr) *expr.Expr {
		if resolved[e] == nil {
			resolved[e] = b.resolve(e)
		}
		return resolved[e]
	})
}

// compute returns input with a column for each of exprs, and those columns.
func (b *Binder) compute(input *logical.Node, exprs ...*expr.Expr) (*logical.Node, []logical.ID) {
	input, exprs = b.attach(input, exprs...)
	return b.Materialize(input, exprs...)
}

// keep returns the rows of input that pass cond. A subquery sees only the rows
// that the conjuncts before it accept.
func (b *Binder) keep(input *logical.Node, cond *expr.Expr) *logical.Node {
	var conds []*expr.Expr
	for _, conjunct := range expr.Conjuncts(logical.AsCondition(cond)) {
		for _, o := range b.pending(conjunct) {
			input, conds = b.joinSubquery(logical.Where(input, conds...), o), nil
		}
		conds = append(conds, b.resolve(conjunct))
	}
	return logical.Where(input, conds...)
}

// attachToSide attaches to one input of an outer join those subqueries of its
// condition that need nothing from the other, whose columns are given.
func (b *Binder) attachToSide(input *logical.Node, other logical.Set, cond *expr.Expr) (*logical.Node, *expr.Expr) {
	for _, o := range b.pending(cond) {
		needs := append(b.guardConds(o), expr.And(o.test))
		waiting := slices.ContainsFunc(needs, func(e *expr.Expr) bool {
			return len(b.pending(e)) > 0 || logical.Reads(b.resolve(e)).Meets(other)
		})
		if !waiting && !o.root.Free().Meets(other) {
			input = b.joinSubquery(input, o)
		}
	}
	return input, b.resolve(cond)
}

// guardConds returns the conditions that must keep rows from a subquery, if it can fail.
func (b *Binder) guardConds(o *occurrence) []*expr.Expr {
	if o.guard == nil || !o.root.CanFail() && (o.test == nil || !expr.CanFail(b.resolve(o.test))) {
		return nil
	}
	var conds []*expr.Expr
	for g := o.guard; g != nil; g = g.outer {
		value := b.resolve(b.repeat(o.at, g.value))
		if expr.IsVolatile(value) {
			// It would not give the same answer twice, and what follows it depends on it.
			conds = nil
			continue
		}
		conds = append(conds, b.Call(g.test, value))
	}
	slices.Reverse(conds)
	return conds
}

func (b *Binder) joinSubquery(input *logical.Node, o *occurrence) *logical.Node {
	guard := b.guardConds(o)
	o.attached = true
	join := func(kind plan.JoinKind, input, root *logical.Node, conds ...*expr.Expr) *logical.Node {
		node := dependentJoin(kind, input, root, slices.Concat(guard, conds)...)
		if len(guard) > 0 && root.CanFail() {
			node.Dependent, node.Lazy = true, true
		}
		return node
	}
	if o.test == nil {
		if len(guard) == 0 && o.root.ExactlyOneRow() {
			return lateral(input, o.root)
		}
		return join(plan.Left, input, o.root)
	}

	mark := func(root *logical.Node, test *expr.Expr) *expr.Expr {
		input = join(plan.Mark, input, root, expr.Conjuncts(test)...)
		input.Defines = []logical.ID{b.New("exists", vector.Bool.Type())}
		return b.Ref(input.Defines[0])
	}
	test, notNull := b.resolve(o.test), input.NotNull().Union(o.root.NotNull())
	value := mark(b.againstExtreme(o.root, test))
	if o.threeValued && !logical.IsNotNull(test, notNull) {
		unknown := mark(b.unknownRows(o, test, notNull))
		value = expr.Or(value, expr.And(unknown, expr.Null(vector.Bool.Type())))
	}
	for id := range o.values {
		o.values[id] = value
	}
	return input
}

// againstExtreme restates x < ANY (rows) as x < max(rows), and likewise the other
// inequalities, so that each x is compared with one row.
func (b *Binder) againstExtreme(rows *logical.Node, test *expr.Expr) (*logical.Node, *expr.Expr) {
	fn := map[string]plan.AggregateFunc{"<": plan.Max, "<=": plan.Max, ">": plan.Min, ">=": plan.Min}[test.Name]
	if fn == "" || !rows.Free().IsEmpty() || logical.Reads(test.Args[0]).Meets(rows.Outputs()) || !logical.IsMovable(test.Args[1]) {
		return rows, test
	}
	rows, values := b.Materialize(rows, test.Args[1])
	extreme := b.New(string(fn), test.Args[1].Type)
	return &logical.Node{
		Op: logical.Aggregate, Inputs: []*logical.Node{rows},
		Defines: []logical.ID{extreme}, Aggregates: []plan.AggregateCall{{Func: fn, Args: values}},
	}, logical.WithArgs(test, []*expr.Expr{test.Args[0], b.Ref(extreme)})
}

// unknownRows returns rows and a condition that one of them meets if test is NULL for a row of the subquery.
func (b *Binder) unknownRows(o *occurrence, test *expr.Expr, notNull logical.Set) (*logical.Node, *expr.Expr) {
	root, renaming := b.Clone(o.root, logical.Reads(test), "a subquery under NOT IN, ALL, or an IN whose result can be NULL")
	if !logical.IsComparison(test) {
		return root, expr.IsNull(renaming.Expr(test))
	}
	// Only whether the subquery has NULLs and other values matters, which is two rows at most.
	isNull := func(e *expr.Expr) *expr.Expr {
		if logical.IsNotNull(e, notNull) {
			return expr.Bool(false)
		}
		return expr.IsNull(renaming.Expr(e))
	}
	root, ids := b.Materialize(root, isNull(test.Args[1]))
	return b.DistinctOn(root, ids), expr.Or(b.Ref(ids[0]), isNull(test.Args[0]))
}
