package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// decorrelate replaces each dependent join, innermost first, by ordinary ones. It
// lifts the correlated parts out of the right input where it can, and otherwise
// runs that input for the domain: the distinct values that it reads from the left.
func (r rewriter) decorrelate(root *node) *node {
	return root.Transform(func(n *node) *node {
		if !n.Dependent {
			return n
		}
		return r.independent(n)
	})
}

func (r rewriter) independent(join *node) *node {
	if join.Lazy {
		return r.withDomain(join)
	}
	direct := r.withoutDomain(join)
	if direct == nil && readsPreviousRound(join.Inputs[0]) {
		r.eager = true
		direct = r.withoutDomain(join)
	}
	if direct == nil {
		return r.withDomain(join)
	}
	return direct
}

// readsPreviousRound reports whether n refers to a recursion that encloses it.
func readsPreviousRound(n *node) bool {
	return n.Any(func(work *node) bool {
		return work.Op == logical.WorkTable && !n.Any(func(loop *node) bool { return loop.Op == logical.Recursive && loop.Loop == work.Loop })
	})
}

// plainJoin is a dependent join over inputs that no longer depend on each other.
func plainJoin(join, left, right *node, conds []*expr.Expr) *node {
	join = withConds(join, conds, left, right)
	join.Dependent, join.Lazy = false, false
	return join
}

// withoutDomain returns nil if the join needs a domain.
func (r rewriter) withoutDomain(join *node) *node {
	left, right := join.Inputs[0], join.Inputs[1]
	always := len(join.Conds) == 0
	inner := join.Kind == plan.Inner || join.Kind == plan.Left && always && right.ExactlyOneRow()
	lift := lifter{rewriter: r, outer: left.Outputs()}
	switch {
	case inner && right.IsOneRow():
		return logical.Where(left, join.Conds...)
	case !right.Free().Meets(left.Outputs()):
		return plainJoin(join, left, right, join.Conds)
	case inner && (right.Op == logical.Map || right.Op == logical.Filter || right.Op == logical.Unnest):
		below := logical.NewJoin(plan.Inner, left, right.Input())
		below.Dependent = true
		return logical.Where(right.With(r.independent(below)), join.Conds...)
	case join.Kind == plan.Left && always && right.Op == logical.Unnest && right.Input().IsOneRow():
		unnest := right.With(left)
		unnest.Outer = true
		return unnest
	case inner && right.Op == logical.Aggregate && len(right.Keys) == 0:
		grouped, ok := lift.partitioned(right)
		if !ok {
			return nil
		}
		return logical.Where(r.joinEveryGroup(left, grouped.node, grouped.conds), join.Conds...)
	}

	rest, ok := lift.from(right)
	if !ok {
		return nil
	}
	conds, ok := rest.restate(join.Conds)
	if !ok {
		return nil
	}
	if !join.KeepsRight() {
		rest.columns, rest.values = nil, nil
	}
	if join.Kind == plan.Left && len(rest.columns) > 0 {
		// The lifted columns must be NULL in a row that had no match.
		matched := r.New("matched", vector.Bool.Type())
		rest.node = logical.Extend(rest.node, []id{matched}, []*expr.Expr{expr.Bool(true)})
		rest.values = logical.Each(rest.values, func(e *expr.Expr) *expr.Expr { return logical.When(r.Ref(matched), e) })
	}
	return logical.Extend(plainJoin(join, left, rest.node, slices.Concat(rest.conds, conds)), rest.columns, rest.values)
}

// joinEveryGroup joins left to an aggregate that had no keys until it was
// decorrelated. Where there is no group, it gives the result for no rows.
func (r rewriter) joinEveryGroup(left, aggregate *node, conds []*expr.Expr) *node {
	aggregate = aggregate.Copy()
	aggregate.Defines = slices.Clone(aggregate.Defines)
	var counts []id
	var values []*expr.Expr
	for i, call := range aggregate.Aggregates {
		if call.Func == plan.Count {
			counts = append(counts, aggregate.Defines[i])
			aggregate.Defines[i] = r.New("count", vector.Int8.Type())
			values = append(values, logical.Must(expr.Coalesce(r.Ref(aggregate.Defines[i]), logical.BigInt(0))))
		}
	}
	return logical.Extend(logical.NewJoin(plan.Left, left, aggregate, conds...), counts, values)
}

// limitByRank restates a Sort, in which only OFFSET and LIMIT matter, in nodes that can be partitioned.
func (r rewriter) limitByRank(sort *node) *node {
	if !isLimited(sort) {
		return sort.Input()
	}
	offset, limit := sort.Exprs[0], sort.Exprs[1]
	if !sort.AnyExpr(func(e *expr.Expr) bool { return e.Op != expr.OpConst }) {
		return logical.SortAsTopN(sort, "in a correlated subquery")
	}
	rank := r.New("row_number", vector.Int8.Type())
	numbered := &node{Op: logical.TopN, Inputs: sort.Inputs, Order: sort.Order, Ties: sort.Ties, Rank: "row_number", Limit: -1, Defines: []id{rank}}
	position := r.Ref(rank)
	if offset != nil {
		position = r.Call("-", position, r.Call("coalesce", offset, logical.BigInt(0)))
	}
	conds := []*expr.Expr{r.Call(">", position, logical.BigInt(0))}
	if limit != nil {
		conds = append(conds, r.Call("is_not_false", r.Call("<=", position, limit)))
	}
	return logical.Where(numbered, conds...)
}
